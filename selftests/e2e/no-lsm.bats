# SPDX-License-Identifier: GPL-2.0
# In a guest that was booted without "bpf" in lsm=.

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

@test "doctor knows a kernel that is too old, or has no BTF" {
	exits 1 setarch --uname-2.6 cordon doctor
	says "is too old"
	says "Fedora: dnf upgrade kernel"
	exits 1 unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && cordon doctor'
	says "/sys/kernel/btf/vmlinux is missing"
	says "Debian: apt install linux-image-amd64"
}
