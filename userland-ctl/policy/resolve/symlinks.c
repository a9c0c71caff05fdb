// SPDX-License-Identifier: GPL-2.0
#include "policy/resolve/symlinks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/automaton.h"
#include "base/files.h"
#include "base/text.h"
#include "policy/compile/dfa.h"
#include "policy/match/decide.h"
#include "policy/parse/path.h"
#include "policy/resolve/name_filter.h"

#define MAX_LINKS 40 /* as in the kernel */
#define UNOPENED  INT_MIN
/* Beyond this many steps, an automaton is the quicker way. */
#define MAX_EFFORT 20000

/* How one path resolves. */
struct route {
	string_vec links;     /* where each symlink on the way lies */
	string_vec spellings; /* the whole path as it reads from there */
	const char *end;
	bool is_lexical; /* no link is followed */
};

/* A pattern that has turned out to pass a symlink. */
struct detour {
	size_t rule;
	bool except;
	bool grants;
	const char *rest;
	struct route route;
};

typedef VEC(struct detour) detour_vec;

/* In a pattern, /proc/self is any process of the cell, and not the one that reads the profile. */
static bool is_per_process(const char *path)
{
	return path_beneath(path, "/proc/self") || path_beneath(path, "/proc/thread-self");
}

static void cut_at_last_slash(byte_vec *path)
{
	const char *slash = strrchr(path->items, '/');

	path->count = slash ? slash - path->items : 0;
	bytes_append(path, "", 0);
}

static void trace(const char *rest, bool follow_last, struct arena *arena, struct route *route)
{
	byte_vec done = {};

	bytes_append(&done, "", 0);
	while (*(rest += strspn(rest, "/"))) {
		size_t length = strcspn(rest, "/");
		char target[PATH_MAX];
		ssize_t size = -1;

		if (length == 2 && text_after(rest, ".."))
			cut_at_last_slash(&done);
		if (length <= 2 && strspn(rest, ".") == length) {
			rest += length;
			continue;
		}

		bytes_append_string(&done, "/");
		bytes_append(&done, rest, length);
		rest += length;
		if ((follow_last || *rest) && route->links.count < MAX_LINKS &&
		    !route->is_lexical && !is_per_process(done.items))
			size = readlink(done.items, target, sizeof(target));
		if (size <= 0)
			continue;

		vec_push(&route->links, arena_keep(arena, copy_string(done.items)));
		vec_push(&route->spellings, arena_keep(arena, format("%s%s", done.items, rest)));
		rest = arena_keep(arena, format("%.*s%s", (int)size, target, rest));
		if (*target == '/')
			done.items[0] = '\0';
		cut_at_last_slash(&done);
	}
	route->end = arena_keep(arena, done.items);
}

static void route_release(struct route *route)
{
	free(route->links.items);
	free(route->spellings.items);
}

char *symlinks_final_path(const char *path, bool follow_last)
{
	__cleanup(arena_release) struct arena arena = {};
	__cleanup(route_release) struct route route = {};

	trace(path, follow_last, &arena, &route);
	return copy_string(route.end);
}

char *symlinks_lexical_path(const char *path)
{
	__cleanup(arena_release) struct arena arena = {};
	struct route route = { .is_lexical = true };

	trace(path, false, &arena, &route);
	return copy_string(route.end);
}

struct search {
	struct arena *arena;
	detour_vec *detours;
	const relocation_vec *relocations;
	const char *top; /* the workspace */
	byte_vec path;
	/* Most patterns start in one of these, and name something that is not there. */
	struct name_filter workspace, home;
	/* The rest come in runs that share a directory. */
	byte_vec last_plain, directory;
	int directory_fd; /* a negative errno, or UNOPENED */
};

/* Returns a negative errno if there is a symlink on the way, too. */
static int open_plain(const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));

	return fd < 0 ? -errno : fd;
}

static bool is_missing(int ret)
{
	return ret == -ENOENT || ret == -ENOTDIR;
}

/* One cheap system call for the usual answer. */
static bool may_pass_symlink(struct search *search, const char *path)
{
	const char *name = strrchr(path, '/') + 1;
	__close int fd = -1;
	char target;

	if (!wire_equals(wire_from(&search->directory), (struct wire){ path, name - path })) {
		close_descriptor(&search->directory_fd);
		search->directory_fd = UNOPENED;
		search->directory.count = 0;
		bytes_append(&search->directory, path, name - path);
		fd = open_plain(path);
		return fd < 0 && !is_missing(fd);
	}
	if (search->directory_fd == UNOPENED)
		search->directory_fd = open_plain(search->directory.items);
	if (search->directory_fd < 0)
		return !is_missing(search->directory_fd);
	return readlinkat(search->directory_fd, name, &target, 1) >= 0 ||
	       (errno != EINVAL && !is_missing(-errno));
}

static bool is_surely_plain(const struct name_filter *filter, const char *glob)
{
	size_t length = *glob == '/' ? strcspn(++glob, "/\\*?[") : 0;

	return length && (!glob[length] || glob[length] == '/') &&
	       !name_filter_may_have(filter, glob, length);
}

static void find_detour(struct search *search, struct detour detour,
			const struct variable_value *start, const char *glob)
{
	bool is_workspace =
		start->variable == VARIABLE_WORKSPACE ||
		(start->variable == VARIABLE_PROJECT && !strcmp(start->path, search->top));
	byte_vec *path = &search->path;

	if ((is_workspace && is_surely_plain(&search->workspace, glob)) ||
	    (start->variable == VARIABLE_HOME && is_surely_plain(&search->home, glob)))
		return;

	path->count = 0;
	bytes_append_string(path, start->path);
	detour.rest = glob_fixed_part(glob, path);
	/* The kernel's settings have no links, and a lookup there is dear. */
	if (detour.rest == glob || *path->items != '/' || is_per_process(path->items) ||
	    path_beneath(path->items, "/proc/sys") ||
	    (search->last_plain.count && path_beneath(search->last_plain.items, path->items)))
		return;
	if (!may_pass_symlink(search, path->items)) {
		search->last_plain.count = 0;
		bytes_append(&search->last_plain, path->items, path->count);
		return;
	}
	trace(path->items, true, search->arena, &detour.route);
	if (detour.route.links.count)
		vec_push(search->detours, detour);
}

/* As if the usual directory were a link to the chosen one. */
static void find_relocated(struct search *search, struct detour detour, const char *glob)
{
	vec_for_each(relocation, search->relocations) {
		const char *rest = path_beneath(glob, relocation->from);
		struct detour moved = detour;

		if (!rest)
			continue;
		search->path.count = 0;
		bytes_append_string(&search->path, relocation->to);
		moved.rest = glob_fixed_part(rest, &search->path);
		trace(search->path.items, true, search->arena, &moved.route);
		vec_push(search->detours, moved);
	}
}

/* What is under review at any depth is so at the top too, where a link can be followed. */
static const char *glob_to_follow(const struct rule *rule, const struct pattern *pattern)
{
	if (rule->verb != VERB_REVIEW || rule->exceptions.count || !pattern->variable ||
	    !text_after(pattern->glob, "/**/"))
		return pattern->glob;
	return pattern->glob + strlen("/**");
}

static void find_detours(const struct boundary *boundary, struct arena *arena, detour_vec *detours)
{
	struct search search = { arena, detours, &boundary->relocations,
				 variable_path(&boundary->values, VARIABLE_WORKSPACE) ?: "",
				 .directory_fd = UNOPENED };

	name_filter_fill(&search.workspace, search.top);
	name_filter_fill(&search.home, variable_path(&boundary->values, VARIABLE_HOME) ?: "");
	vec_for_each(rule, &boundary->rules) {
		/* A stray line in a report is not worth a system call at every start. */
		if (rule->verb == VERB_QUIET || right_is_named(rule->right) ||
		    rule->qualifier > UNLESS_KNOWN)
			continue;

		vec_for_each(pattern, &rule->patterns) {
			const char *glob = glob_to_follow(rule, pattern);
			struct detour detour = {
				.rule = rule - boundary->rules.items,
				.except = pattern->except,
				.grants = rule_restricts(rule) == pattern->except,
			};

			/* No link lies before a wildcard that comes first. */
			if ((detour.grants && boundary->distrusts_links) || key_on_host(glob) ||
			    (pattern->variable != VARIABLE_HOME && *glob == '/' && glob[1] == '*'))
				continue;
			if (!pattern->variable) {
				find_detour(&search, detour, &(struct variable_value){ .path = "" },
					    glob);
				continue;
			}
			if (pattern->variable == VARIABLE_HOME)
				find_relocated(&search, detour, glob);
			vec_for_each(known, &boundary->values) {
				if (known->variable == pattern->variable)
					find_detour(&search, detour, known, glob);
			}
		}
	}
	close_descriptor(&search.directory_fd);
	free(search.last_plain.items);
	free(search.directory.items);
	free(search.path.items);
}

static int add_spelling(struct boundary *boundary, const struct detour *detour, const char *path,
			char **error)
{
	return path_add_literal(boundary, &boundary->rules.items[detour->rule], path, detour->rest,
				detour->except, error);
}

static bool could_be_planted(const struct boundary *boundary, struct dfa *writable,
			     const struct route *route)
{
	const char *home = variable_path(&boundary->values, VARIABLE_HOME);

	vec_for_each(link, &route->links) {
		uint32_t state = dfa_run(writable, dfa_start(writable, VIEW_EXACT), *link);
		uint32_t verdict = dfa_verdict(writable, state);

		/* A home may lie in a shared directory, but no cell has made it. */
		if (!verdict_needs_own(verdict) || !home || !*home || !path_beneath(*link, home))
			verdict |= verdict_conditional(verdict);
		if (verdict_attainable(verdict) & CORDON_RIGHT(WRITE) || writable->exhausted)
			return true;
	}
	return false;
}

/* The usual links, such as /bin, are out of reach even with no deny. */
static bool any_link_in_reach(const struct boundary *boundary, const detour_vec *detours)
{
	uint64_t effort = MAX_EFFORT;

	vec_for_each(detour, detours) {
		for (size_t i = 0; detour->grants && i < detour->route.links.count; i++) {
			const char *link = detour->route.links.items[i];

			if (decide_without_denies(boundary, RIGHT_WRITE, link, &effort).rule ||
			    decide_own(boundary, link).outcome == OUTCOME_ALLOW || !effort)
				return true;
		}
	}
	return false;
}

/*
 * Builds what a cell could write at worst: as if every link in a granting pattern were honest, and
 * no deny were helped by one. The patterns that this takes are added only for the while. Returns 1
 * if it did, and 0 if there is no need.
 */
static int find_writable(struct boundary *boundary, const detour_vec *detours, struct dfa *writable,
			 char **error)
{
	__free rule_vec relevant = {};
	size_t added = 0;
	int ret = 0;

	for (; !ret && added < detours->count; added += !ret) {
		const struct detour *detour = &detours->items[added];

		ret = detour->grants ? add_spelling(boundary, detour, detour->route.end, error) : 0;
	}
	vec_for_each(rule, &boundary->rules) {
		if (rule_bits(rule) & CORDON_RIGHT(WRITE) || rule->right == RIGHT_OWN)
			vec_push(&relevant, *rule);
	}
	if (!ret &&
	    any_link_in_reach(&(struct boundary){ .rules = relevant, .values = boundary->values },
			      detours))
		ret = dfa_init(writable, &relevant, &boundary->values, error) ?: 1;

	while (added--) {
		if (detours->items[added].grants)
			boundary->rules.items[detours->items[added].rule].patterns.count--;
	}
	return ret;
}

static int apply_detours(struct boundary *boundary, const detour_vec *detours, char **error)
{
	__cleanup(dfa_release) struct dfa writable = {};
	int in_reach = find_writable(boundary, detours, &writable, error);
	int ret = in_reach < 0 ? in_reach : 0;

	vec_for_each(detour, detours) {
		const struct route *route = &detour->route;

		if (ret ||
		    (detour->grants && in_reach && could_be_planted(boundary, &writable, route)))
			continue;
		/* A deny also keeps each link of a chain from being pointed elsewhere. */
		for (size_t i = 1; !ret && !detour->grants && i < route->spellings.count; i++)
			ret = add_spelling(boundary, detour, route->spellings.items[i], error);
		ret = ret ?: add_spelling(boundary, detour, route->end, error);
	}
	return ret;
}

/* Nothing is cached between starts, since a link that has changed would lead round a deny. */
int symlinks_resolve(struct boundary *boundary, char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free detour_vec detours = {};
	int ret;

	find_detours(boundary, &arena, &detours);
	ret = detours.count ? apply_detours(boundary, &detours, error) : 0;
	vec_for_each(detour, &detours)
		route_release(&detour->route);
	return ret;
}
