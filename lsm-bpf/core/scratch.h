/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each thread's working memory. It is too large for the stack, and per-CPU memory will not do since
 * a program can be preempted. Loops keep their state here too, where the verifier does not follow
 * it from pass to pass.
 */
#ifndef CORDON_CORE_SCRATCH_H
#define CORDON_CORE_SCRATCH_H

#include "abi/binding.h"
#include "core/mounts.h"
#include "core/object.h"

/* An automaton that is part of the way through an object's text. */
struct matcher {
	u32 state;
	u32 cursor;
	u32 end;

	struct {
		u32 end;
		u32 before_dots; /* the state before the dots and spaces just read */
		bool in_dots;
		u8 next; /* of the bytes that stand for the last character */
		struct cordon_folding character;
	} fold;
};

/* Where one cell's automata stand after a path, and after one more '/'. */
struct position {
	u32 verdict;
	u32 beneath;
	u32 folded_beneath;
	u32 further_beneath; /* the sum over the file's other paths, and over other parts */
	/* A bit for each trigger. */
	u8 fired;	  /* whose part the verdict has taken in */
	u8 file_triggers; /* that name the path */
};

/* One cell's verdict on a file that has more than one path. See file/sandbox.bpf.c. */
struct view {
	u32 slot;
	u32 cause; /* that a denial would have */
	struct position position;
	/* What the denies on the other paths leave: outright, and on some condition. */
	u32 spared;
	u32 attainable;
};

/* What the cells' conditions need to know of a file, and what they have found. */
struct file_access {
	u64 source; /* of a link or a rename: the dentry that is to get this name */
	u32 mode;
	u32 actions; /* ACTION_* */
	u32 judge;   /* the slot of the outermost cell whose rule needs the review or the check */
	u32 holder;  /* the slot of the cell that is to hold the change, or 0 */
	u32 uid;     /* whose change it is */
	u32 refusal; /* the cause, if a check does not help */
};

/* A climb in search of an entry that a cell owns. */
struct owner_search {
	u64 dentry;
	u64 owner;
	struct cordon_inode program_dir; /* counts as such an entry, unless it is zeros */
	u32 found;
};

/* What an access will mean for one cell's triggers, a bit each, if all the cells allow it. */
struct consequence {
	u8 fires;
	u8 cuts; /* they have yet to fire, and would take this connection away */
};

/* One access, while the cells judge it one after another. */
struct access {
	struct object object;
	struct matcher matcher;
	struct position position; /* in the cell whose turn it is */
	struct file_access file;  /* only with object.dentry */
	struct owner_search owner_search;
	u32 asking;	 /* the places in the label whose cells want a person to say, a bit each */
	u32 masker;	 /* the slot of the outermost cell that masks the file, or 0 */
	u32 mask_op;	 /* for the event */
	u32 quiet_cause; /* of a refusal that is not reported, or 0 */
	u32 rank;
	struct view views[CORDON_LABEL_CELLS]; /* only with object.has_views */
	u32 has_consequences;
	struct consequence consequences[CORDON_LABEL_CELLS];
	u32 part_verdict;
};

/*
 * Flags that go with the rights of an access. The first marks the hook at which an open or a
 * connection begins, which uses up a yes.
 */
#define JUDGE_BEGINNING (1U << 24)
/* The name is to be given to a file of file.mode, which is file.source or a new one. */
#define JUDGE_NEW_NAME	  (1U << 25)
#define JUDGE_SECOND_NAME (1U << 26) /* by a hard link */
#define JUDGE_MASKABLE	  (1U << 27) /* a stand-in would do */
#define JUDGE_IDLE	  (1U << 28) /* the call would change nothing */

/* The actions that are due when @dentry gets its inode: a new one, or that of @source. */
struct pending_tags {
	u64 source;
	u64 dentry;
	u32 actions;
	u32 holder;
	u32 uid;
	u32 flags;
};

/* The hashes of a path's prefixes, to look up bindings by. */
struct prefixes {
	u32 count;
	u32 hash;
	u32 hashes[CORDON_HASHED_COMPONENTS + 1];
};

/* These lie side by side so that one lookup finds them all. */
struct scratch {
	struct access access;
	struct walk walk;
	struct prefixes prefixes;
	struct host_paths host_paths;
	struct {
		u64 vfsmount;
		u64 dentry;
		u32 rights;
		u32 origin;
		u32 main;   /* the place of the path that allows apply to */
		u32 blamed; /* plus one: of another path that is denied */
		u32 flags;  /* of the label */
		u32 cause;
	} sandbox;
	struct position old_name[CORDON_LABEL_CELLS]; /* of a rename or a link, in each cell */
	u32 programs; /* the entries that an exec matches, a bit each */

	/* These pass from one hook of a system call to a later one. */
	struct pending_tags pending;
	u64 untagged; /* a new inode that could not be given its pending tags */
	u64 message;  /* the msghdr of the datagram that the thread is sending */
};

HASH_MAP(scratch_areas, u64, struct scratch, 1);

/* The calling thread's entry in @map, which is made if need be. */
static __always_inline void *thread_entry_get(void *map)
{
	u64 thread = bpf_get_current_task();
	void *entry = bpf_map_lookup_elem(map, &thread);

	if (entry)
		return entry;
	bpf_map_update_elem(map, &thread, state.zeros, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, &thread);
}

/* This and the next two return NULL if there is no memory. */
static __always_inline struct scratch *scratch_get(void)
{
	return thread_entry_get(&scratch_areas);
}

static __always_inline struct access *access_get(void)
{
	return thread_entry_get(&scratch_areas);
}

static __always_inline struct object *object_get(void)
{
	return thread_entry_get(&scratch_areas);
}

_Static_assert(!__builtin_offsetof(struct scratch, access.object), "they share one address");

/* Returns NULL if the thread has needed none so far. */
static __always_inline struct scratch *scratch_find(void)
{
	u64 thread = bpf_get_current_task();

	return bpf_map_lookup_elem(&scratch_areas, &thread);
}

/* Makes a path the thread's object. @scratch may be NULL. */
static __always_inline int scratch_set_path(struct scratch *scratch, u64 vfsmount, u64 dentry)
{
	if (!scratch)
		return CORDON_NO_MEMORY;
	return object_from_path(&scratch->access.object, &scratch->walk, vfsmount, dentry);
}

/* For reporting, which does without an object if @scratch is NULL. */
static __always_inline struct object *scratch_object(struct scratch *scratch)
{
	return (struct object *)scratch;
}

#endif
