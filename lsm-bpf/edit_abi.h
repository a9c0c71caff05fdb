/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An edit is a call that may change what is at a path. The kernel reports a cell's edits for the
 * trail, and anyone's beneath a watched directory for undo. Nothing is enforced by either.
 */
#ifndef CORDON_EDIT_ABI_H
#define CORDON_EDIT_ABI_H

#include "inode_abi.h"

#define CORDON_EDITS_BYTES  (1 << 23)
#define CORDON_MAX_WATCHES  (1 << 14)
#define CORDON_WATCH_FILTER (1 << 12)

/*
 * The "edits" ring holds a cordon_record for each, with these flags. Its @number is the id of a
 * watch, and its object a path from that directory. With no number, the path is absolute.
 */
#define CORDON_EDIT_MAPPABLE   0x01 /* it may be written with no change to its times */
#define CORDON_EDIT_BUSY       0x02 /* it was open for writing already */
#define CORDON_EDIT_TREE       0x04 /* and so is all beneath it */
#define CORDON_EDIT_MOVED_FROM 0x08 /* the thread's next edit says where to */
#define CORDON_EDIT_MOVED_TO   0x10

/* Only a directory's owner may learn what other users do in it. */
struct cordon_watch_key {
	struct cordon_inode directory;
	__u64 uid; /* whose edits, or CORDON_ANY_UID */
};

/* In the "watches" map. */
struct cordon_watch {
	__u64 id;
	__u64 lost; /* edits that found no room */
};

/*
 * prctl(CORDON_PR_WATCH, slot, ticket, fd) puts one of these in the ring, and fails with EISCONN.
 * Only the kernel knows a directory's key: stat() has other numbers for it on some filesystems.
 */
#define CORDON_PR_WATCH 0x43444e05

struct cordon_watch_request {
	__u64 cell;
	struct cordon_watch_key key;
};

/* The one value of the "editing" map. */
struct cordon_editing {
	__u64 secret; /* while it stands, an edit that is repeated need not be reported */
	__u32 watches;
	/* By the low bits of an inode's number, so that most directories skip the real lookup. */
	__u8 filter[CORDON_WATCH_FILTER];
};

#endif
