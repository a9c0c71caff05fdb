# SPDX-License-Identifier: GPL-2.0
# In a guest that was booted without "bpf" in lsm=.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # another shell expands these; exits sets $output

load helpers

@test "without bpf in lsm=, the daemon does not start, nothing runs, and doctor has the fix" {
	exits 1 cordond
	says "cordon doctor"
	exits 125 cell -- touch ran
	test ! -e ran
	exits 1 cordon doctor
	says "bpf is not among the security modules"
	says "Debian: add that to GRUB_CMDLINE_LINUX"
	says "Ubuntu: add that"
	says "Fedora: grubby"
	says "systemctl enable --now cordond"
	agent touch ran
}

# follow_the_fix: with the boot loader's own programs left out.
follow_the_fix() {
	exits 1 cordon doctor
	fix=$(sed -n 's/.*, or as root: \(.*\); then reboot/\1/p' <<<"$output")
	sh -c "${fix%% && *}"
}

@test "doctor gives the exact change for the boot loader that is there" {
	wanted="quiet lsm=$(</sys/kernel/security/lsm),bpf"
	mkdir -p /etc/kernel /boot/grub /etc/default
	echo quiet >/etc/kernel/cmdline
	echo GRUB_CMDLINE_LINUX_DEFAULT=quiet >/etc/default/grub
	follow_the_fix
	says grub-mkconfig
	same "$(sh -c '. /etc/default/grub; echo "$GRUB_CMDLINE_LINUX_DEFAULT"')" "$wanted"

	rmdir /boot/grub
	follow_the_fix
	says kernel-install
	same "$(</etc/kernel/cmdline)" "$wanted"

	mkdir /etc/default/grub.d
	follow_the_fix
	says update-grub
	same "$(GRUB_CMDLINE_LINUX_DEFAULT=quiet sh -c '. /etc/default/grub.d/*.cfg; echo "$GRUB_CMDLINE_LINUX_DEFAULT"')" "$wanted"
}

@test "doctor --fix changes the boot loader only for root, and only after a yes" {
	mkdir -p /etc/default/grub.d bin
	rm -f /etc/default/grub.d/*
	printf '%s\n' '#!/bin/sh' 'touch updated' | install /dev/stdin bin/update-grub
	PATH=$PWD/bin:$PATH
	exits 1 agent cordon doctor --fix <<<y
	says "only root"
	for answer in n ""; do
		exits 1 cordon doctor --fix <<<"$answer"
		says "nothing was changed"
	done
	same "$(find /etc/default/grub.d/* updated 2>/dev/null)" ""
	exits 0 cordon doctor --fix <<<y
	says "Reboot now"
	test -e updated
	grep -qF "lsm=$(</sys/kernel/security/lsm),bpf" /etc/default/grub.d/*.cfg

	rm updated
	echo 6.6.87.2-microsoft-standard-WSL2 >release
	exits 1 unshare --mount sh -c 'mount --bind release /proc/sys/kernel/osrelease && echo y | cordon doctor --fix'
	says "add kernelCommandLine=lsm=$(</sys/kernel/security/lsm),bpf under [wsl2]"
	test ! -e updated
}

@test "doctor knows a kernel that is too old, or has no BTF" {
	exits 1 setarch --uname-2.6 cordon doctor
	says "is too old"
	says "Fedora: dnf upgrade kernel"
	exits 1 unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && cordon doctor'
	says "/sys/kernel/btf/vmlinux is missing"
	says "Debian: apt install linux-image-amd64"
}
