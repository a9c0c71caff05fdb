/* SPDX-License-Identifier: GPL-2.0 */
/* The object of an access, as the text that an automaton reads: a path, an address or a command. */
#ifndef CORDON_CORE_OBJECT_H
#define CORDON_CORE_OBJECT_H

#include "abi/filesystems.h"
#include "core/label.h"

#define NAME_MAX 255

/* Where a filesystem ignores letter case. */
enum folding {
	FOLDS_NOWHERE,
	FOLDS_WHERE_MARKED,
	FOLDS_EVERYWHERE,
};

static __always_inline enum folding folding_of(struct super_block *sb)
{
	u32 magic = load(sb, s_magic);

	if (magic == XFS_SUPER_MAGIC) {
		struct xfs_start *xfs = peek(sb, s_fs_info);

		return xfs_keeps_case(peek_word(&xfs->magic), peek_word(&xfs->version)) ?
			       FOLDS_NOWHERE :
			       FOLDS_EVERYWHERE;
	}
	if (!fs_keeps_case(magic))
		return FOLDS_EVERYWHERE;
	return super_has_encoding(sb) ? FOLDS_WHERE_MARKED : FOLDS_NOWHERE;
}

struct object {
	u32 start;	 /* the text is built backwards and ends at CORDON_PATH_MAX */
	u32 folded_from; /* where the first name in a case-insensitive directory starts, or 0 */
	u32 pid_start;	 /* where the number of a /proc/PID stands, or 0 */
	u32 pid_end;
	struct cordon_label peer; /* of that process, or of the socket at the other end */
	u64 dentry;		  /* of a file whose conditions are to be judged, or 0 */
	u32 has_views; /* the cells' verdicts are worked out, and the text is only to be shown */
	u64 hash;      /* of the text, after object_hash() */

	/* The slack is for the verifier, which adds the largest offset to the largest length. */
	u8 text[CORDON_PATH_MAX + NAME_MAX + 1];
};

/* How far a climb from a dentry to the root has come. */
struct walk {
	u64 mount;
	u64 dentry; /* or a cgroup's kernfs_node */
	u64 digest; /* of the dentries seen, and of their sequence counts */
	u32 cause;
	bool copying;
	bool on_proc;
	bool ignores_mounts; /* it ends at the root of the filesystem */
	u8 folding;
};

/* For the callbacks of a climb. */
struct walk_context {
	struct object *object;
	struct walk *walk;
};

static __always_inline void object_clear(struct object *object)
{
	object->start = CORDON_PATH_MAX;
	object->folded_from = 0;
	object->pid_start = 0;
	object->peer.cells[0] = 0;
	object->dentry = 0;
	object->has_views = false;
}

static __always_inline u8 *object_text(struct object *object, u32 offset)
{
	return &object->text[offset & (CORDON_PATH_MAX - 1)];
}

/* The mask is for the verifier, which needs a bound. */
static __always_inline u32 object_length(const struct object *object)
{
	return (CORDON_PATH_MAX - object->start) & (CORDON_PATH_MAX - 1);
}

/* Few names are longer. */
#define SHORT_NAME_BYTES 32

/*
 * Puts a slash and a dentry's name in front of the path at @start of @text. A short name is copied
 * in whole words from its end, which takes no call. What comes before it in memory is its dentry's.
 */
static __always_inline int path_prepend(u8 *text, u32 *start, struct dentry *dentry)
{
	u64 name = (u64)load(dentry, d_name.name), window = *start - (u64)SHORT_NAME_BYTES;
	u32 length = load(dentry, d_name.len);
	u8 *slash;

	if (length > NAME_MAX || length + 1 >= *start)
		return CORDON_TOO_LONG;
	*start -= length + 1;
	slash = &text[*start & (CORDON_PATH_MAX - 1)];
	barrier_var(window);
	barrier_var(length);
	if (has_rdonly_cast && length <= SHORT_NAME_BYTES &&
	    window <= CORDON_PATH_MAX - SHORT_NAME_BYTES) {
		for (u32 done = 8; done <= SHORT_NAME_BYTES && done < length + 8; done += 8)
			*(u64 *)&text[window + SHORT_NAME_BYTES - done] =
				load_bytes(name + length - done, sizeof(u64));
	} else if (bpf_probe_read_kernel(slash + 1, length & NAME_MAX, (void *)name)) {
		return CORDON_UNSTABLE;
	}
	*slash = '/';
	return CORDON_ALLOWED;
}

int object_prepend_entry(struct object *object, u64 dentry);
int object_prepend(struct object *object, u8 lead, u64 name, u32 length);
/* One climb, which a rename can mislead. Unless it is @copying, it only fills @walk. */
int walk_once(struct object *object, struct walk *walk, u64 vfsmount, u64 dentry, bool copying);
/* With this bit in @vfsmount, only the path within its filesystem is spelled out. */
#define WITHOUT_MOUNTS 1
/* Afterwards walk->mount is the top of the path's namespace. */
int object_from_path(struct object *object, struct walk *walk, u64 vfsmount, u64 dentry);

#endif
