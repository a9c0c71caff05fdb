/* SPDX-License-Identifier: GPL-2.0 */
/* Reporting edits, once they have been allowed. */
#ifndef CORDON_EDIT_H
#define CORDON_EDIT_H

#include "edit_abi.h"
#include "label.h"

/* Among the flags: the call itself has the file open for writing. */
#define EDIT_AS_WRITER 0x100

struct cordon_editing editing SEC(".data.editing");

/* With no @vfsmount, it is only for the watches. */
int edit_report(u64 vfsmount, u64 dentry, u32 flags);
int watch_request(u32 slot, u64 ticket, u64 fd);

/* Passes on the @error of a hook. */
static __always_inline int edit_unless(int error, struct vfsmount *mnt, struct dentry *dentry,
				       u32 flags)
{
	if (!error)
		edit_report(address_of(mnt), address_of(dentry), flags);
	return error;
}

#endif
