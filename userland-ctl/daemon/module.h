/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_MODULE_H
#define CORDON_MODULE_H

#include <bpf/btf.h>

/* Succeeds only if cordon.ko is in the kernel afterwards, in a form that BPF can call. */
int module_load(const struct btf *kernel_btf, char **error);

#endif
