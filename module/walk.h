/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_WALK_H
#define CORDON_WALK_H

#include <linux/path.h>

#include "abi/core.h"

/* struct mount is private to fs/, so the loader finds these in BTF: offsets from its vfsmount. */
struct mount_layout {
	int parent;
	int mountpoint;
	int namespace;
	int start;
	int event; /* but this one within struct mnt_namespace */
};

extern struct mount_layout cordon_mount_layout;

int cordon_walk_init(void);
void cordon_walk_exit(void);
u32 cordon_walk_verdict(struct vfsmount *mnt, struct dentry *dentry,
			const struct cordon_label *label, const struct cordon_cells *cells,
			const struct cordon_pool *pool);

#endif
