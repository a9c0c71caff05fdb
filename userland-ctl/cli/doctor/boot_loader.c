// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor/boot_loader.h"

#include <unistd.h>

#include "base/memory.h"

/* The last lsm= holds, and this variable comes after GRUB_CMDLINE_LINUX. */
#define ADD_TO_GRUB "echo 'GRUB_CMDLINE_LINUX_DEFAULT=\"$GRUB_CMDLINE_LINUX_DEFAULT "

/* Each is known by a file. Those that take another's place, and may leave its files, come first. */
static const struct {
	const char *file, *before, *after;
} loaders[] = {
	{ "/etc/kernelstub/configuration", "kernelstub --add-options ", "" },
	{ "/usr/sbin/grubby", "grubby --update-kernel=ALL --args=", "" },
	{ "/boot/firmware/cmdline.txt", "sed -i '1s/$/ ", "/' /boot/firmware/cmdline.txt" },
	{ "/etc/default/grub.d", ADD_TO_GRUB,
	  "\"' >/etc/default/grub.d/zz-cordon.cfg && update-grub" },
	{ "/boot/grub2", ADD_TO_GRUB,
	  "\"' >>/etc/default/grub && grub2-mkconfig -o /boot/grub2/grub.cfg" },
	{ "/boot/grub", ADD_TO_GRUB,
	  "\"' >>/etc/default/grub && grub-mkconfig -o /boot/grub/grub.cfg" },
	{ "/etc/kernel/cmdline", "sed -i '$s/$/ ",
	  "/' /etc/kernel/cmdline && kernel-install add $(uname -r) /boot/vmlinuz-$(uname -r)"
	  " $(ls /boot/initrd.img-$(uname -r) 2>/dev/null)" },
};

char *boot_loader_command(const char *parameter)
{
	for (size_t i = 0; i < ARRAY_SIZE(loaders); i++) {
		if (!access(loaders[i].file, F_OK))
			return format("%s%s%s", loaders[i].before, parameter, loaders[i].after);
	}
	return NULL;
}
