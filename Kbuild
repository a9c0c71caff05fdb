# SPDX-License-Identifier: GPL-2.0
obj-m := cordon.o
cordon-y := module/main.o module/walk.o
ccflags-y := -I$(src)/lsm-bpf -Werror
