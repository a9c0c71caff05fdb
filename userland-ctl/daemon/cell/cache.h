/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rule lists and their compiled tables, kept while cells use them and for a while after. No table
 * can be shipped, because the rules depend on the user's symlinks.
 */
#ifndef CORDON_DAEMON_CACHE_H
#define CORDON_DAEMON_CACHE_H

#include <sys/queue.h>
#include <sys/types.h>

#include "audit/digest.h"
#include "policy/compile/table.h"

/* Never shared between users, so that one cannot learn of another's or spend their quota. */
struct ruleset {
	TAILQ_ENTRY(ruleset) link;
	uint64_t id; /* names its file, from which the next daemon reads it */
	uid_t owner;
	unsigned int users;
	byte_vec bytes;
	/* Worked out when they are first needed. */
	rule_vec rules;
	size_t rules_size;
	bool reviews;
	bool spares_known;
	bool restricts_commands;
	bool guards_host;
	bool has_programs;
	uint8_t triggers; /* a bit each */
	uint8_t program_rights;
	bool inspects;
	bool names_hosts; /* other than as * */
	bool denies_addresses;
	bool names_models;
	bool allows_models; /* other than by leaving it to the cell around */
	struct sha256_ctx *digest;
};

struct cached_table {
	TAILQ_ENTRY(cached_table) link; /* the most recently used is first */
	struct ruleset *ruleset;
	unsigned int users;
	struct cordon_region region;
	struct table table;    /* empty if adopted, and then it fits no new cell */
	int copy;	       /* see cache_copy_table(), or -1 */
	uint64_t remembered;   /* when, in milliseconds; see daemon/cell/recent.h */
	uint64_t notes_before; /* of other tables, at that time */
};

/* One cell's automaton in the pool. */
struct placement {
	struct cached_table *table;
	struct cordon_region prefixes;
	uint32_t entries[VIEW_COUNT];
};

/* As the kernel has them. */
static inline uint64_t placement_entries(const struct placement *placement)
{
	return (uint64_t)placement->entries[VIEW_FOLDED] << 32 | placement->entries[VIEW_EXACT];
}

/* Stores the list for the next daemon, unless it is empty. */
int ruleset_get(uid_t owner, struct wire rules, struct ruleset **ruleset, char **error);
void ruleset_put(struct ruleset *ruleset);
/* Empty if the list was lost. */
const rule_vec *ruleset_rules(struct ruleset *ruleset);
struct sha256_ctx ruleset_digest(struct ruleset *ruleset);

/* Takes over @table, compiled from @ruleset. */
int cache_add(struct ruleset *ruleset, struct table *table, char **error);

/* Fails with ENOENT if a table has to be compiled first. */
int cache_place(struct ruleset *ruleset, const variable_vec *values, struct placement *placement,
		char **error);
void placement_release(struct placement *placement);

/*
 * A sealed file of the pool's size that has only this table, since the pool has other users' too.
 * It stays the cache's. Returns -1 on failure.
 */
int cache_copy_table(struct cached_table *cached);

/* Takes on the automaton of a cell that an earlier daemon made. */
void cache_adopt(uid_t owner, uint64_t ruleset_id, const struct cordon_cell *cell,
		 struct placement *placement);

/* Removes the files of rule lists that no adopted cell has. */
void cache_prune_files(void);

#endif
