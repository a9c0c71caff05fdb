// SPDX-License-Identifier: GPL-2.0
#include "policy/analyze/generalize.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "policy/analyze/warnings.h"
#include "policy/parse/template.h"
#include "policy/rules/glob.h"
#include "policy/rules/image.h"
#include "policy/rules/network.h"
#include "policy/rules/operation.h"

/* So many rules in one directory become one for the directory. */
#define CROWD 3

/* A path that is to get a rule. */
struct spot {
	enum right right;
	const char *path;
	bool exact;
	bool is_stem; /* of names that are made up anew at each run */
	const char *hazard;
};

struct generalizer {
	struct boundary *boundary;
	hazard_vec hazards;
	VEC(struct spot) spots;
	const char *home;
};

/* Where many programs keep their things, so that using a few says nothing of the rest. */
static bool is_broad(const struct generalizer *generalizer, const char *path)
{
	static const char *const anywhere[] = { "",	   "/*",	"/var/*",      "/usr/local",
						"/home/*", "/run/user", "/run/user/*", "/dev/*",
						"/proc/*", NULL };
	static const char *const at_home[] = { "/.config", "/.cache", "/.local",
					       "/.local/s[ht]a[rt]e", NULL };
	const char *rest = generalizer->home ? path_beneath(path, generalizer->home) : NULL;

	return text_matches_any(path, anywhere, FNM_PATHNAME) ||
	       (generalizer->home && path_beneath(generalizer->home, path)) ||
	       (rest && text_matches_any(rest, at_home, FNM_PATHNAME));
}

static bool is_own_place(const struct generalizer *generalizer, const char *path)
{
	if (vec_find(known, &generalizer->boundary->values,
		     !strcmp(known->path, path) &&
			     (known->variable == VARIABLE_TMP ||
			      known->variable == VARIABLE_CACHE ||
			      (known->variable == VARIABLE_WORKSPACE && *path &&
			       !(generalizer->home && path_beneath(generalizer->home, path))))))
		return true;
	return false;
}

static const char *hazard_at(const struct generalizer *generalizer, enum right right,
			     const char *path, bool is_stem)
{
	static const char *const telling[] = { "*credential*", "*secret*", "*token*", "*password*",
					       "*.key",	       "*.p12",	   NULL };
	static const char *const code[] = { "*.[ch]", "*.py", "*.pyc", "*.[jt]s",
					    "*.go",   "*.rs", "*.rb",  NULL };

	vec_for_each(hazard, &generalizer->hazards) {
		if (hazard_concerns(hazard, right) &&
		    (path_beneath(path, hazard->key) || (is_stem && text_after(hazard->key, path))))
			return hazard->what;
	}
	if (right_grants(right) & right_bit(RIGHT_READ) && !path_beneath(path, "/usr") &&
	    text_matches_any(basename(path), telling, FNM_CASEFOLD) &&
	    !text_matches_any(path, code, 0))
		return "its name suggests a secret";
	return NULL;
}

static bool may_widen_to(const struct generalizer *generalizer, enum right right, const char *path)
{
	vec_for_each(hazard, &generalizer->hazards) {
		const char *rest = path_beneath(hazard->key, path);

		if (hazard_concerns(hazard, right) && rest && *rest)
			return false;
	}
	return !is_broad(generalizer, path);
}

static bool has_vanished(const char *path)
{
	struct stat status;

	return !path_beneath(path, "/proc") && lstat(path, &status) && errno == ENOENT;
}

/* Up to the first digit, or past the first mark after the start of its name. NULL if it has
 * neither. */
static const char *stem_of(struct generalizer *generalizer, const char *path)
{
	const char *end = basename(path);

	end += *end == '.';
	while (isalpha((unsigned char)*end))
		end++;
	if (!*end)
		return NULL;
	return arena_keep(&generalizer->boundary->arena,
			  must(strndup(path, end + !isdigit((unsigned char)*end) - path)));
}

static bool starts_other_names(const char *stem)
{
	__cleanup(globfree) glob_t found = {};
	__free byte_vec pattern = {};

	glob_quote(&pattern, stem);
	bytes_append_string(&pattern, "*");
	return glob(pattern.items, GLOB_NOSORT, NULL, &found) != GLOB_NOMATCH;
}

static void add_spot(struct generalizer *generalizer, enum right right, const char *path,
		     bool is_stem)
{
	bool is_own = is_own_place(generalizer, path);

	vec_push(&generalizer->spots,
		 { right, path, !is_own && !is_stem && !may_widen_to(generalizer, right, path),
		   is_stem, is_own ? NULL : hazard_at(generalizer, right, path, is_stem) });
}

/* The @uses all have one right, and lie at or beneath their first @length bytes. */
static void fold(struct generalizer *generalizer, const struct use *uses, size_t count,
		 size_t length)
{
	const char *path =
		arena_keep(&generalizer->boundary->arena, must(strndup(uses->key, length)));
	bool used_itself = !uses->key[length],
	     widens = may_widen_to(generalizer, uses->right, path), is_crowded = false;
	size_t before = generalizer->spots.count;

	if (is_own_place(generalizer, path)) {
		add_spot(generalizer, uses->right, path, false);
		return;
	}
	if (*path && has_vanished(path) &&
	    !path_beneath(variable_path(&generalizer->boundary->values, VARIABLE_TMP) ?: "",
			  path)) {
		const char *stem = stem_of(generalizer, path);

		add_spot(generalizer, uses->right, stem ?: path, stem);
		return;
	}
	for (size_t first = used_itself, end; first < count; first = end) {
		const char *child = uses[first].key;
		size_t child_length = strchrnul(child + length + 1, '/') - child;

		for (end = first + 1;
		     end < count && !strncmp(uses[end].key, child, child_length) &&
		     (!uses[end].key[child_length] || uses[end].key[child_length] == '/');
		     end++)
			;
		fold(generalizer, uses + first, end - first, child_length);
	}
	for (size_t i = before; i < generalizer->spots.count; i++) {
		widens &= !generalizer->spots.items[i].hazard &&
			  !is_own_place(generalizer, generalizer->spots.items[i].path);
		is_crowded |= generalizer->spots.items[i].is_stem || i + 1 - before >= CROWD;
	}
	if (widens && (is_crowded || used_itself))
		generalizer->spots.count = before;
	if (used_itself || (widens && is_crowded))
		add_spot(generalizer, uses->right, path, false);
}

static bool spot_covers(const struct spot *spot, const struct spot *other)
{
	const char *rest = spot->is_stem ? text_after(other->path, spot->path) :
					   path_beneath(other->path, spot->path);

	return rest && (*rest || spot->is_stem || !other->is_stem) && !spot->hazard &&
	       !spot->exact && right_grants(spot->right) & right_bit(other->right);
}

static bool is_implied(const struct generalizer *generalizer, const struct spot *spot)
{
	vec_for_each(other, &generalizer->spots) {
		/* Of two that are equal, the first stays. */
		if (other != spot && spot_covers(other, spot) &&
		    (other < spot || !spot_covers(spot, other)))
			return true;
	}
	return false;
}

/* The next run's processes will have other numbers. */
static void append_process_path(byte_vec *text, const char *path)
{
	__free char *names = copy_string(path + 1);
	char *rest = names;

	for (int depth = 0; rest; depth++) {
		const char *name = strsep(&rest, "/");

		bytes_append_string(text, "/");
		if (name[strspn(name, "0123456789")])
			glob_quote(text, name);
		else
			bytes_append_string(text, depth == 1 ? "{self,[0-9]*}" : "[0-9]*");
	}
}

static char *pattern_for(const struct generalizer *generalizer, const struct spot *spot)
{
	static const enum variable variables[] = { VARIABLE_TMP, VARIABLE_CACHE, VARIABLE_WORKSPACE,
						   VARIABLE_HOME };
	const char *rest = NULL;
	byte_vec text = {};

	bytes_append_string(
		&text, spot->right == RIGHT_CONNECT || spot->right == RIGHT_LISTEN ? "unix:" : "");
	for (size_t i = 0; !rest && i < ARRAY_SIZE(variables); i++) {
		const char *value = variable_path(&generalizer->boundary->values, variables[i]);

		rest = value && *value ? path_beneath(spot->path, value) : NULL;
		if (rest && variables[i] == VARIABLE_HOME)
			bytes_append_string(&text, "~");
		else if (rest)
			bytes_printf(&text, "${%s}", variable_name(variables[i]));
	}
	if (!rest && text_after(spot->path, "/proc/"))
		append_process_path(&text, spot->path);
	else
		glob_quote(&text, rest ?: *spot->path ? spot->path : "/");
	bytes_append_string(&text, spot->is_stem ? "*" : "");
	return text.items;
}

static char *pattern_for_key(const struct use *use)
{
	__free char *address = use->right == RIGHT_TOOLS    ? copy_string(use->key + 1) :
			       use->right == RIGHT_IMAGES   ? image_text(use->key) :
			       right_is_proxied(use->right) ? operation_text(use->key) :
							      network_text(use->key);
	byte_vec text = {};

	if (!network_key_is_internet(use->key))
		glob_quote(&text, address);
	/* Port 0 asks for any, and the one that is given is judged. */
	else if (use->right == RIGHT_LISTEN && !strcmp(strrchr(address, ':'), ":0"))
		bytes_printf(&text, "%.*s*", (int)strlen(address) - 1, address);
	else
		bytes_append_string(&text, address);
	return text.items;
}

static void suggest(struct boundary *boundary, suggestion_vec *suggestions,
		    struct suggestion suggestion)
{
	arena_keep(&boundary->arena, (char *)suggestion.text);
	if (vec_find(known, suggestions,
		     known->right == suggestion.right && !strcmp(known->text, suggestion.text)))
		return;
	vec_push(suggestions, suggestion);
}

/* A slash comes first, so that all beneath a directory follows it. */
static int compare_uses(const void *a, const void *b)
{
	const struct use *left = a, *right = b;
	const char *one = left->key, *other = right->key;

	if (left->right != right->right)
		return (int)left->right - (int)right->right;
	while (*one && *one == *other)
		one++, other++;
	return (*one == '/' ? 1 : 2 * (uint8_t)*one) - (*other == '/' ? 1 : 2 * (uint8_t)*other);
}

static void sort_uses(use_vec *uses)
{
	size_t kept = 0;

	vec_sort(uses, compare_uses);
	vec_for_each(use, uses) {
		if (!kept || compare_uses(use, &uses->items[kept - 1]))
			uses->items[kept++] = *use;
	}
	uses->count = kept;
}

static bool is_path(const char *key)
{
	return !*key || *key == '/';
}

void generalize_uses(struct boundary *boundary, use_vec *uses, suggestion_vec *suggestions)
{
	struct generalizer generalizer = { boundary, .home = variable_path(&boundary->values,
									   VARIABLE_HOME) };

	hazards_list(boundary, &generalizer.hazards);
	sort_uses(uses);
	for (size_t first = 0, end; first < uses->count; first = end) {
		const struct use *use = &uses->items[first];

		for (end = first + 1;
		     is_path(use->key) && end < uses->count &&
		     uses->items[end].right == use->right && is_path(uses->items[end].key);
		     end++)
			;
		if (is_path(use->key))
			fold(&generalizer, use, end - first, 0);
		else
			suggest(boundary, suggestions,
				(struct suggestion){ use->right, pattern_for_key(use) });
	}
	vec_for_each(spot, &generalizer.spots) {
		if (spot->is_stem && !spot->hazard && starts_other_names(spot->path))
			spot->hazard = "it also covers files that the run did not use";
		if (spot->hazard || !is_implied(&generalizer, spot))
			suggest(boundary, suggestions,
				(struct suggestion){ spot->right, pattern_for(&generalizer, spot),
						     spot->exact, spot->hazard });
	}
	free(generalizer.hazards.items);
	free(generalizer.spots.items);
}
