/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_BINDING_H
#define CORDON_BINDING_H

#include "label.h"

/* Puts a task in the cell of each binding that matches it, running @program with @cred. */
int bindings_apply(u64 task, u64 cred, u64 program, enum admission admission);

#endif
