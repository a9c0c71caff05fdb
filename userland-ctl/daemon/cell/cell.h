/* SPDX-License-Identifier: GPL-2.0 */
/* The daemon's view of a cell, from its making to the freeing of its slot. */
#ifndef CORDON_DAEMON_CELL_H
#define CORDON_DAEMON_CELL_H

#include <sys/socket.h>

#include "daemon/cell/compiler.h"
#include "daemon/cell/denial_summary.h"
#include "daemon/cell/workload.h"
#include "daemon/core/quota.h"
#include "daemon/kernel/kernel.h"

enum stage {
	STAGE_DRAFT, /* the kernel does not know it yet */
	STAGE_LIVE,
	STAGE_ENDING,	/* its processes are being killed */
	STAGE_CLEANING, /* a worker is removing its ${TMP} */
	STAGE_GONE,	/* its slot waits for the last label to be freed */
};

enum review_stage {
	REVIEW_OPEN,
	REVIEW_SETTLING,
	REVIEW_SETTLED,
};

/* Someone who has a stake in a cell. */
struct watcher {
	LIST_ENTRY(watcher) link;
	struct cell *cell;
	bool holds;	      /* the cell lives on while it has no processes */
	bool ends_it;	      /* when the watcher goes */
	uint64_t call;	      /* of a tool, which the cell is working on; or 0 */
	uint64_t lost_before; /* cell_lost_denials() when it began */
	void (*on_gone)(struct watcher *watcher);
	void (*on_denial)(struct watcher *watcher, const struct denial *denial);
};

/* An address that the cell was given for a name. */
struct synthetic_address {
	uint32_t address;
	char *name;
};

/* The cells that confine a process, outermost first. */
struct confines {
	struct cell *cells[CORDON_LABEL_CELLS];
	size_t count;
};

typedef VEC(struct cell *) cell_vec;

struct cell {
	uint32_t slot;
	uint64_t id;
	enum stage stage;
	uid_t owner;
	uid_t user; /* whom it runs as: not root, if root bound or attached another's */
	pid_t launcher;
	struct cell *parent;
	unsigned int children;	    /* that hold a slot */
	unsigned int live_children; /* that are not yet gone */

	/* The ids of all the cells that its creator was in. Only they may have a say in it. */
	uint64_t enclosing[CORDON_LABEL_CELLS];

	byte_vec encoded_terms;
	struct terms terms; /* points into those, and ends its values with ${TMP} */
	char *tmp;
	bool began_on_host;   /* in its mount namespace; known only if that matters */
	bool lacks_tmp;	      /* the disk had no room for it */
	char *cgroup;	      /* or NULL */
	char *binding;	      /* the name of one, or of what a container has it for; or NULL */
	uint32_t first_flags; /* of a binding's draft */
	struct workload workload;
	struct placement placement;

	LIST_HEAD(, watcher) watchers;
	struct denial_summary *unread; /* NULL until someone has asked */
	struct event *timer;
	unsigned int retries;
	VEC(struct synthetic_address)
	synthetics;		  /* the one that was looked up longest ago is first */
	unsigned int model_calls; /* that are not yet settled */
	enum review_stage review;
	bool has_stale_tags;
	bool has_changed_git;		 /* since its commits were last searched */
	unsigned int questions;		 /* that are open */
	struct bursts *bursts;		 /* NULL until it has changed something */
	struct checkpoints *checkpoints; /* NULL unless its launcher takes them */
	struct saver *saver;
	uint64_t kin;		  /* see struct create_request; the next daemon does not know it */
	struct recent_runs *runs; /* of a program's cell; NULL until the first */
	uint64_t change_bytes;	  /* that the trail has of the changes in its tree */
};

/* What the parts of the daemon that build on cells do as one passes through its stages. */
struct cell_hooks {
	void (*prepare)(struct cell *cell); /* just before the kernel knows it */
	void (*started)(struct cell *cell, const struct ucred *by);
	void (*woken)(struct cell *cell); /* while it is live */
	void (*ending)(struct cell *cell);
	bool (*has_settled)(struct cell *cell); /* once it has no process; if not, wakes it later */
	void (*ended)(struct cell *cell);	/* and once more before its slot is freed */
};

extern struct cell_hooks cell_hooks;
extern struct cell *cells[CORDON_MAX_CELLS];

static inline struct cordon_cell *cell_in_kernel(const struct cell *cell)
{
	return &kernel.state->cells[cell->slot];
}

/* Whose quota its slot and its rules are taken from. */
static inline uid_t cell_creator(const struct cell *cell)
{
	return quota_user(cell->owner, cell->enclosing[0]);
}

/* Whose quota pays for what its processes cause. */
static inline uid_t cell_occupant(const struct cell *cell)
{
	return quota_user(cell->user, true);
}

static inline struct cell *cell_outermost(struct cell *cell)
{
	while (cell->parent)
		cell = cell->parent;
	return cell;
}

static inline bool cell_is_within(const struct cell *cell, uint64_t outer)
{
	for (int i = 0; i < CORDON_LABEL_CELLS && cell->enclosing[i]; i++) {
		if (cell->enclosing[i] == outer)
			return true;
	}
	return false;
}

static inline bool cell_is_open(const struct cell *cell)
{
	return cell_in_kernel(cell)->flags & CORDON_CELL_OPEN;
}

static inline bool cell_has_flag(const struct cell *cell, uint32_t flag)
{
	return cell_in_kernel(cell)->flags & flag;
}

/* The triggers that have fired, a bit each. */
static inline uint32_t cell_fired(const struct cell *cell)
{
	const struct cordon_cell *shared = cell_in_kernel(cell);

	return __atomic_load_n(&kernel.state->latches[shared->latch & CORDON_SLOT_MASK].fired,
			       __ATOMIC_SEQ_CST) &
	       shared->triggers;
}

static inline bool cell_is_brokered(const struct cell *cell)
{
	return cell_has_flag(cell, CORDON_CELL_BROKERED);
}

/* Whether a binding, or a container, still leads processes to it. */
static inline bool cell_is_standing(const struct cell *cell)
{
	return cell->stage == STAGE_LIVE && cell->binding &&
	       !cell_has_flag(cell, CORDON_CELL_OPEN | CORDON_CELL_RETIRED);
}

static inline uint64_t cell_lost_denials(const struct cell *cell)
{
	const struct cordon_cell *shared = cell_in_kernel(cell);

	return shared->lost[CORDON_VERDICT_DENY] + shared->lost[CORDON_VERDICT_WOULD_DENY];
}

/* Empty if it has none. */
static inline const char *cell_workspace(const struct cell *cell)
{
	const char *workspace = variable_path(&cell->terms.values, VARIABLE_WORKSPACE);

	return !workspace ? "" : *workspace ? workspace : "/";
}

/* Sets the flags in @mask as they are in @flags, at one instant. */
void cell_set_flags(struct cell *cell, uint32_t mask, uint32_t flags);
/* Names the rule for @key. Fails if that takes more time than the owner may have. */
bool cell_decide(struct cell *cell, enum right right, const char *key, struct decision *decision);
/* The same, for what is known to have been allowed. */
bool cell_decide_allowed(struct cell *cell, enum right right, const char *key,
			 struct decision *decision);

/* NULL if there is none, as for 0. */
struct cell *cell_by_id(uint64_t id);
/* Goes through the cells in the order of their slots. Start with NULL. */
struct cell *cell_next(const struct cell *cell);
size_t cell_count(void);

/* Takes a free slot, or @slot if that is not 0. */
struct cell *cell_new(uint32_t slot, uid_t owner);
void cell_set_parent(struct cell *cell, struct cell *parent);

/* Copies and checks the terms. The cell must have its ${TMP}. */
int cell_set_terms(struct cell *cell, struct wire terms, char **error);

/* Tells the kernel the cell's present placement and limits. */
void cell_update_kernel(struct cell *cell);

/* From now on it judges files by their paths on the host, wherever its processes are. */
void cell_tie_to_host(struct cell *cell);

/* Makes a draft live. It must have its placement, and should have its record. @by may be NULL. */
void cell_publish(struct cell *cell, const struct ucred *by);

void cell_watch(struct cell *cell, struct watcher *watcher);
void cell_unwatch(struct watcher *watcher);

/* These two may free the cell. */
void cell_end(struct cell *cell);
void cell_advance(struct cell *cell);
/* Has cell_advance() called from the event loop. */
void cell_wake(struct cell *cell);
/* The same after a pause, which grows with each call. */
void cell_retry(struct cell *cell);

/* Leaves out cells that have gone since the label was taken. */
void confines_from_label(struct confines *confines, const struct cordon_label *label);

#endif
