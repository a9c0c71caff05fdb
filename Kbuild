# SPDX-License-Identifier: GPL-2.0
obj-m := cordon.o
cordon-y := module/main.o module/ask.o module/audit.o module/walk.o
ccflags-y := -I$(src)/lsm-bpf

# Not every kernel exports this. Without it, no call waits for an answer.
ccflags-y += $(shell grep -qsw task_work_add $(objtree)/Module.symvers && echo -DCORDON_CAN_PARK)
