// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/core/metrics.h"
#include "daemon/core/quota.h"
#include "daemon/kernel/kernel.h"
#include "daemon/kernel/pool.h"
#include "policy/compile/prefix_trie.h"
#include "proto/control.h"

#define MAX_IDLE_TABLES 32

static TAILQ_HEAD(, ruleset) rulesets = TAILQ_HEAD_INITIALIZER(rulesets);
static TAILQ_HEAD(table_list, cached_table) tables = TAILQ_HEAD_INITIALIZER(tables);
static size_t idle_tables;

static char *ruleset_path(uint64_t id)
{
	return format(RULES_DIR "/%" PRIu64, id);
}

static struct ruleset *ruleset_new(uid_t owner, uint64_t id)
{
	struct ruleset *ruleset = zalloc(sizeof(*ruleset));

	*ruleset = (struct ruleset){ .id = id, .owner = owner, .users = 1 };
	TAILQ_INSERT_HEAD(&rulesets, ruleset, link);
	return ruleset;
}

void ruleset_put(struct ruleset *ruleset)
{
	__free char *path = NULL;

	if (!ruleset || --ruleset->users)
		return;
	path = ruleset_path(ruleset->id);
	unlink(path);
	quota_refund(ruleset->owner, RESOURCE_BYTES, ruleset->bytes.count + ruleset->rules_size);
	TAILQ_REMOVE(&rulesets, ruleset, link);
	rules_release(&ruleset->rules);
	free(ruleset->digest);
	free(ruleset->bytes.items);
	free(ruleset);
}

static void note_hosts(struct ruleset *ruleset, const struct rule *rule)
{
	vec_for_each(pattern, &rule->patterns) {
		const char *glob = pattern->glob;

		if (rule->right != RIGHT_CONNECT || pattern->variable || rule->verb == VERB_QUIET)
			continue;
		ruleset->names_hosts |= *glob == CORDON_KEY_NAME && !text_after(glob + 1, "*:");
		ruleset->denies_addresses |= *glob == CORDON_KEY_TCP && rule->verb == VERB_DENY;
	}
}

static void note_models(struct ruleset *ruleset, const struct rule *rule)
{
	if (rule->right != RIGHT_MODELS)
		return;
	ruleset->names_models = true;
	ruleset->allows_models |= rule->verb == VERB_ALLOW && rule_is_written(rule);
}

const rule_vec *ruleset_rules(struct ruleset *ruleset)
{
	if (ruleset->rules_size)
		return &ruleset->rules;
	if (!rules_decode(wire_from(&ruleset->bytes), &ruleset->rules))
		rules_release(&ruleset->rules);
	ruleset->rules_size = 1 + ruleset->rules.capacity * sizeof(struct rule);
	vec_for_each(rule, &ruleset->rules) {
		note_hosts(ruleset, rule);
		note_models(ruleset, rule);
		ruleset->has_programs |= rule->verb == VERB_PROGRAM;
		ruleset->triggers |= rule->verb == VERB_TRIGGER ? 1 << rule->entry : 0;
		ruleset->program_rights |= rule->verb == VERB_PROGRAM_DIR ? rule_bits(rule) : 0;
		ruleset->reviews |= rule->verb == VERB_REVIEW;
		ruleset->restricts_commands |=
			rule->right == RIGHT_COMMANDS && rule_restricts(rule);
		ruleset->inspects |= right_is_proxied(rule->right);
		ruleset->spares_known |= rule->qualifier == UNLESS_KNOWN;
		ruleset->rules_size += rule->patterns.capacity * sizeof(struct pattern) +
				       rule->exceptions.capacity * sizeof(char *);
	}
	ruleset->guards_host = rules_guard_host(&ruleset->rules);
	quota_force(ruleset->owner, RESOURCE_BYTES, ruleset->rules_size);
	return &ruleset->rules;
}

struct sha256_ctx ruleset_digest(struct ruleset *ruleset)
{
	if (!ruleset->digest) {
		ruleset->digest = zalloc(sizeof(*ruleset->digest));
		*ruleset->digest = digest_rules(ruleset_rules(ruleset));
	}
	return *ruleset->digest;
}

static void table_free(struct cached_table *cached)
{
	idle_tables--;
	TAILQ_REMOVE(&tables, cached, link);
	quota_refund(cached->ruleset->owner, RESOURCE_POOL_WORDS, cached->region.size);
	pool_free(&cached->region);
	ruleset_put(cached->ruleset);
	table_release(&cached->table);
	close_descriptor(&cached->copy);
	free(cached);
}

/* Drops the idle table that was used longest ago, of @owner's or else of anyone's. */
static bool evict(const uid_t *owner)
{
	struct cached_table *cached;

	TAILQ_FOREACH_REVERSE(cached, &tables, table_list, link)
	{
		if (!cached->users && (!owner || cached->ruleset->owner == *owner)) {
			table_free(cached);
			return true;
		}
	}
	return false;
}

static int charge(uid_t owner, enum resource resource, uint64_t amount, char **error)
{
	int ret;

	while ((ret = quota_charge(owner, resource, amount, error)) && evict(&owner))
		;
	return ret;
}

int ruleset_get(uid_t owner, struct wire rules, struct ruleset **found, char **error)
{
	__free char *path = NULL;
	struct ruleset *ruleset;
	int ret;

	TAILQ_FOREACH(ruleset, &rulesets, link) {
		if (ruleset->owner == owner && rules.left && ruleset->bytes.count == rules.left &&
		    !memcmp(ruleset->bytes.items, rules.next, rules.left)) {
			ruleset->users++;
			*found = ruleset;
			return 0;
		}
	}

	ret = charge(owner, RESOURCE_BYTES, rules.left, error);
	if (ret)
		return ret;
	ruleset = ruleset_new(owner, ++kernel.state->last_serial);
	bytes_append(&ruleset->bytes, rules.next, rules.left);

	path = ruleset_path(ruleset->id);
	ret = rules.left > 1 ? replace_file(path, rules.next, rules.left) : 0;
	if (ret) {
		ruleset_put(ruleset);
		return fail_on(error, ret, "cannot write %s", path);
	}
	*found = ruleset;
	return 0;
}

/* On success the region is mapped, unless it is empty, and @owner has paid for it. */
static int allocate(uid_t owner, uint32_t size, struct cordon_region *region, uint32_t **words,
		    char **error)
{
	int ret = charge(owner, RESOURCE_POOL_WORDS, size, error);
	bool allocated;

	if (ret)
		return ret;
	while (!(allocated = pool_allocate(size, region)) && evict(NULL))
		;
	*words = allocated && size ? pool_map(*region) : NULL;
	if (*words || !size)
		return 0;

	pool_free(region);
	quota_refund(owner, RESOURCE_POOL_WORDS, size);
	return fail(error, ENOSPC, "the kernel's pool of automata is full; end some cells first");
}

static struct cached_table *table_new(struct ruleset *ruleset, struct cordon_region region)
{
	struct cached_table *cached = zalloc(sizeof(*cached));

	*cached = (struct cached_table){ .ruleset = ruleset, .region = region, .copy = -1 };
	ruleset->users++;
	idle_tables++;
	TAILQ_INSERT_HEAD(&tables, cached, link);
	return cached;
}

int cache_add(struct ruleset *ruleset, struct table *table, char **error)
{
	struct cordon_region region;
	uint32_t *words;
	int ret = allocate(ruleset->owner, table->size, &region, &words, error);

	metrics->compilations++;
	if (ret)
		return ret;
	table_emit(table, region.base, words);
	pool_unmap(words, region);

	if (idle_tables >= MAX_IDLE_TABLES)
		evict(NULL);
	table_new(ruleset, region)->table = *table;
	*table = (struct table){};
	return 0;
}

static void table_use(struct cached_table *cached, struct placement *placement)
{
	idle_tables -= !cached->users++;
	TAILQ_REMOVE(&tables, cached, link);
	TAILQ_INSERT_HEAD(&tables, cached, link);
	placement->table = cached;
}

int cache_place(struct ruleset *ruleset, const variable_vec *values, struct placement *placement,
		char **error)
{
	__cleanup(prefix_trie_release) struct prefix_trie prefixes = {};
	struct cached_table *cached;
	uint32_t *words;
	int ret;

	TAILQ_FOREACH(cached, &tables, link) {
		if (cached->ruleset == ruleset && cached->table.size &&
		    prefix_trie_fit(&prefixes, &cached->table, values))
			break;
	}
	if (!cached)
		return fail(error, ENOENT, "the compiled rules do not fit the cell");

	table_use(cached, placement);
	ret = allocate(ruleset->owner, prefixes.size, &placement->prefixes, &words, error);
	if (ret) {
		placement_release(placement);
		return ret;
	}
	prefix_trie_emit(&prefixes, &cached->table, cached->region.base, placement->prefixes.base,
			 words, placement->entries);
	if (words)
		pool_unmap(words, placement->prefixes);
	return 0;
}

void placement_release(struct placement *placement)
{
	struct cached_table *cached = placement->table;

	if (!cached)
		return;
	quota_refund(cached->ruleset->owner, RESOURCE_POOL_WORDS, placement->prefixes.size);
	pool_free(&placement->prefixes);
	*placement = (struct placement){};

	if (--cached->users)
		return;
	idle_tables++;
	if (!cached->table.size)
		table_free(cached);
	else if (idle_tables > MAX_IDLE_TABLES)
		evict(NULL);
}

int cache_copy_table(struct cached_table *cached)
{
	struct cordon_region region = cached->region;
	ssize_t size = (ssize_t)(region.size * sizeof(uint32_t));
	const uint32_t *words;
	__close int fd = -1;

	if (cached->copy >= 0)
		return cached->copy;
	fd = memfd_create("pool", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	words = pool_show(region);
	if (words && !ftruncate(fd, sizeof(struct cordon_pool)) &&
	    pwrite(fd, words + region.base, size, (off_t)(region.base * sizeof(*words))) == size &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW))
		cached->copy = take_fd(fd);
	return cached->copy;
}

static struct ruleset *ruleset_adopt(uid_t owner, uint64_t id)
{
	__free char *path = ruleset_path(id);
	struct ruleset *ruleset;

	TAILQ_FOREACH(ruleset, &rulesets, link) {
		if (ruleset->id == id) {
			ruleset->users++;
			return ruleset;
		}
	}
	/* Without the file a cell is as confined as ever, but cannot be joined. */
	ruleset = ruleset_new(owner, id);
	read_file(path, MAX_MESSAGE_SIZE, &ruleset->bytes);
	quota_force(owner, RESOURCE_BYTES, ruleset->bytes.count);
	return ruleset;
}

void cache_adopt(uid_t owner, uint64_t ruleset_id, const struct cordon_cell *cell,
		 struct placement *placement)
{
	struct cached_table *cached;

	TAILQ_FOREACH(cached, &tables, link) {
		if (cached->region.base == cell->table.base)
			break;
	}
	if (!cached) {
		cached = table_new(ruleset_adopt(owner, ruleset_id), cell->table);
		cached->ruleset->users--;
		pool_reserve(cell->table);
		quota_force(cached->ruleset->owner, RESOURCE_POOL_WORDS, cell->table.size);
	}
	table_use(cached, placement);
	placement->prefixes = cell->prefixes;
	placement->entries[VIEW_EXACT] = cell->entries;
	placement->entries[VIEW_FOLDED] = cell->entries >> 32;
	pool_reserve(cell->prefixes);
	quota_force(cached->ruleset->owner, RESOURCE_POOL_WORDS, cell->prefixes.size);
}

void cache_prune_files(void)
{
	glob_t files = {};

	glob(RULES_DIR "/*", 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct ruleset *ruleset;
		uint64_t id = 0;

		text_to_number(basename(files.gl_pathv[i]), UINT64_MAX, &id);
		TAILQ_FOREACH(ruleset, &rulesets, link) {
			if (ruleset->id == id)
				break;
		}
		if (!ruleset)
			unlink(files.gl_pathv[i]);
	}
	globfree(&files);
}
