/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_PROGRAMS_H
#define CORDON_PROGRAMS_H

/* Loads the module if it can, then the BPF programs, and pins them and their maps in @directory. */
int programs_load(const char *directory, char **error);

#endif
