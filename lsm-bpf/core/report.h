/* SPDX-License-Identifier: GPL-2.0 */
/* Every refusal passes through here, to be recorded and to become an error number. */
#ifndef CORDON_CORE_REPORT_H
#define CORDON_CORE_REPORT_H

#include "core/event.h"

/* In place of an op: refuse, but keep quiet about it. */
#define REPORT_NOTHING 0xff
/* With an op: only where everything is recorded. */
#define REPORT_QUIETLY 0x100

/* These return @cause, or CORDON_ALLOWED if no cell in question enforces anything. */
int cell_refuse(u32 slot, u32 op, int cause, u64 number, struct object *object);

/* Refuses unless @other lies within every cell of the caller. */
int refuse_outsider(const struct cordon_label *other, u32 op, int cause, u64 number,
		    struct object *object);

static __always_inline int refuse(u32 op, int cause, u64 number, struct object *object)
{
	return refuse_outsider(NULL, op, cause, number, object);
}

/* Whether @other lies outside any cell of the caller. */
int is_outsider(const struct cordon_label *other);

static __always_inline bool is_in_enforcing_cell(void)
{
	return is_outsider(NULL) && !(label_flags(current_label()) & CORDON_CELL_DRY_RUN);
}

/* Records what every cell allows, where one of them wants that. It may yet refuse. */
int report_allowed(struct object *object, u32 op);

/* Spelled out as constants, because the verifier checks the range of what a hook returns. */
static __always_inline int file_error(int cause)
{
	int error = -EACCES;

	if (!cause)
		return 0;
	barrier_var(error);
	if (cause == CORDON_GAINS)
		return -EXDEV;
	if (cause == CORDON_WAITING)
		return -ERESTARTSYS;
	if (cause == CORDON_IN_USE)
		return -ETXTBSY;
	if (cause == CORDON_SHARED_SETTING)
		return -EPERM;
	return error;
}

static __always_inline int task_error(int cause)
{
	int error = -EPERM;

	if (!cause)
		return 0;
	barrier_var(error);
	if (cause == CORDON_PROCESS_LIMIT)
		return -EAGAIN;
	return error;
}

#endif
