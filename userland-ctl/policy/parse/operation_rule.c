// SPDX-License-Identifier: GPL-2.0
#include "policy/parse/operation_rule.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "policy/match/match.h"
#include "policy/rules/glob.h"
#include "policy/rules/operation.h"

#define BIT(verb) (1U << (verb))

enum push_verb {
	CREATE,
	UPDATE,
	UPDATE_OWN,
	DELETE,
	OPTION,
	UPLOAD,
	ACTION
};

static const struct syntax {
	const char *example;
	const char *verbs[8];
} of_pushes = { "create github.com/acme/* refs/heads/agent/**",
		{ "create", "update", "update-own", "delete", "option", "upload", "action" } },
  of_graphql = { "mutation api.github.com addComment", { "query", "mutation", "subscription" } };

/* VERB HOST[/PATH] NAME */
struct words {
	struct arena arena;
	const struct syntax *syntax;
	const char *verb;
	const char *host;
	char *path;
	const char *name;
};

static void words_release(struct words *words)
{
	arena_release(&words->arena);
}

static int split(enum right right, const char *text, struct words *words, char **error)
{
	char *copy = arena_keep(&words->arena, copy_string(text)), *rest, *place;

	words->syntax = right == RIGHT_PUSHES ? &of_pushes : &of_graphql;
	words->verb = strtok_r(copy, " ", &rest);
	place = strtok_r(NULL, " ", &rest);
	words->name = strtok_r(NULL, " ", &rest);
	if (!words->name || strtok_r(NULL, " ", &rest))
		return fail(error, EINVAL, "write three words, as in \"%s\"",
			    words->syntax->example);
	if (strstr(place, "://"))
		return fail(error, EINVAL, "leave out the scheme, as in \"%s\"",
			    words->syntax->example);
	words->path = arena_keep(&words->arena, copy_string(strchrnul(place, '/')));
	words->host = strsep(&place, "/");
	if (text_ends_with(words->path, "/"))
		*strrchr(words->path, '/') = '\0';
	if (right != RIGHT_PUSHES)
		return 0;
	if (text_ends_with(words->path, ".git"))
		*strrchr(words->path, '.') = '\0';
	return *words->path ?
		       0 :
		       fail(error, EINVAL, "give a repository; \"/**\" stands for every one");
}

static int find_verbs(const struct words *words, unsigned int *verbs, char **error)
{
	const char *const *known = words->syntax->verbs;
	size_t count = 0;

	for (; known[count]; count++)
		*verbs |= glob_matches(words->verb, known[count]) << count;
	return *verbs ? 0 :
			fail(error, EINVAL, "unknown operation \"%s\"; did you mean \"%s\"?",
			     words->verb, text_nearest(words->verb, known, count, sizeof(*known)));
}

/* Some servers keep their refs where letter case is ignored. */
static const char *spell_name(struct words *words, bool any_case)
{
	__free char *name = format("/%s", strcmp(words->name, "*") ? words->name : "**");
	const char *at = name;
	byte_vec glob = {};
	struct token token;

	for (const char *start = at; glob_next(name, &at, &token, &ignored_error) > 0; start = at) {
		if (any_case && token.kind == TOKEN_BYTE && token.byte < 0x80 &&
		    isalpha(token.byte))
			bytes_printf(&glob, "[%c%c]", tolower(token.byte), toupper(token.byte));
		else
			bytes_append(&glob, start, at - start);
	}
	return (char *)arena_keep(&words->arena, glob.items) + 1;
}

/*
 * A pattern covers what lies beneath it, so a ** at the end can go, which spares the automaton many
 * states. A deny keeps it, since its exceptions may have to end where it does.
 */
static char *tail_for(const struct request_target *to, enum body body, const char *verb,
		      const char *name)
{
	char *tail = operation_key("", body, verb, name);
	const char end[] = { '/', '*', '*', '/', KEY_END, '\0' };

	if (!rule_denies(to->rule) && text_ends_with(tail, end))
		tail[strlen(tail) - strlen(end)] = '\0';
	return tail;
}

static int add(const struct request_target *to, const char *start, const char *end,
	       const char *method, char *operation, char **error)
{
	__free char *path = format("%s%s", start, end), *kept = operation;

	return request_rule_add(to, path, method, kept ?: "", error);
}

/* What git asks before a push, and where large files go once the server has agreed to take them. */
static int add_preliminaries(const struct request_target *to, const char *repository, bool uploads,
			     char **error)
{
	static const char *const steps[][2] = { { "GET", REFS_PATH },
						{ "POST", "/info/lfs/locks/verify" },
						{ "POST", "/info/lfs/objects/verify" },
						{ "PUT", "/info/lfs/objects/**" },
						{ "PUT", "/gitlab-lfs/objects/**" } };
	int ret = 0;

	for (size_t i = 0; !ret && i < (uploads ? ARRAY_SIZE(steps) : 1); i++)
		ret = add(to, repository, steps[i][1], steps[i][0], NULL, error);
	return ret;
}

static int add_repository(const struct request_target *to, const char *repository,
			  unsigned int verbs, const char *name, char **error)
{
	int ret = 0;

	for (enum push_verb verb = 0; !ret && verb <= UPLOAD; verb++) {
		if (verbs & BIT(verb))
			ret = add(to, repository, verb == UPLOAD ? LFS_PATH : PUSH_PATH, "POST",
				  tail_for(to, verb == UPLOAD ? BODY_LFS : BODY_PUSH,
					   of_pushes.verbs[verb], name),
				  error);
	}
	if (ret || to->restricts || rule_restricts(to->rule) || !rule_opens(to->rule))
		return ret;
	return add_preliminaries(to, repository, verbs & BIT(UPLOAD), error);
}

/* The request may name its project by a number, so these hold for all of a host's. */
static int add_actions(const struct request_target *to, const char *name, char **error)
{
	static const char *const places[] = { "/**/merge_requests*", "/**/notes*",
					      "/**/discussions*" };
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(places); i++)
		ret = add(to, ACTION_PATH, places[i], "POST",
			  tail_for(to, BODY_COMMENT, of_pushes.verbs[ACTION], name), error);
	return ret;
}

static int add_pushes(const struct request_target *to, struct words *words, unsigned int verbs,
		      char **error)
{
	/* Servers find a repository under each of these. */
	static const char *const endings[] = { "", ".git", "/.git", ".git/.git" };
	const unsigned int adding = BIT(CREATE) | BIT(UPDATE);
	const char *name = spell_name(words, to->restricts);
	size_t count = text_ends_with(words->path, "**") ? 1 :
		       to->restricts			 ? ARRAY_SIZE(endings) :
							   2;
	int ret = verbs & BIT(ACTION) ? add_actions(to, name, error) : 0;

	if (verbs & BIT(UPDATE))
		verbs |= BIT(UPDATE_OWN);
	if (to->restricts ? (verbs & adding) == adding : verbs & (adding | BIT(UPDATE_OWN)))
		verbs |= BIT(UPLOAD);
	for (size_t i = 0; !ret && verbs != BIT(ACTION) && i < count; i++) {
		__free char *repository = format("%s%s", words->path, endings[i]);

		ret = add_repository(to, repository, verbs, name, error);
	}
	return ret;
}

static int add_graphql(const struct request_target *to, struct words *words, unsigned int verbs,
		       char **error)
{
	/* Rails also takes the name of a format at the end. */
	const char *given[] = { words->path,
				to->restricts && !text_ends_with(words->path, "*") ?
					arena_keep(&words->arena, format("%s.*", words->path)) :
					NULL };
	const char *usual[] = { "/graphql", "/api/graphql" },
		   *any[] = { "/**/graphql", "/**/graphql.*" };
	const char **paths = *words->path ? given : to->restricts ? any : usual;
	const char *name = spell_name(words, false);
	int ret = 0;

	for (int verb = 0; of_graphql.verbs[verb]; verb++) {
		for (int i = 0; !ret && verbs & BIT(verb) && i < 2 && paths[i]; i++)
			ret = add(to, paths[i], "", to->restricts ? "*" : "POST",
				  tail_for(to, BODY_GRAPHQL, of_graphql.verbs[verb], name), error);
	}
	return ret;
}

static int check_ref(const struct words *words, unsigned int verbs, char **error)
{
	if (verbs & ~(BIT(OPTION) | BIT(ACTION)) && !text_after(words->name, "refs/") &&
	    !strchr("*?[", *words->name))
		return fail(error, EINVAL, "give the ref's whole name, as in refs/heads/%s",
			    words->name);
	return 0;
}

static int add_choice(struct request_target *to, const char *text, char **error)
{
	__cleanup(words_release) struct words words = {};
	unsigned int verbs = 0;
	int ret = split(to->rule->right, text, &words, error) ?: find_verbs(&words, &verbs, error);

	if (ret)
		return ret;
	to->host = words.host;
	if (to->rule->right == RIGHT_GRAPHQL)
		return add_graphql(to, &words, verbs, error);
	return check_ref(&words, verbs, error) ?: add_pushes(to, &words, verbs, error);
}

/* A ** is a whole component also at either end of a word, so each is expanded by itself. */
static int expand(struct request_target *to, const char *done, const char *rest, size_t *room,
		  char **error)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec choices = {};
	__free char *word = NULL;
	size_t length;
	int ret;

	rest += strspn(rest, " ");
	length = strcspn(rest, " ");
	if (!(*room)--)
		return fail(error, E2BIG,
			    "it has too many words, or its braces make too many patterns");
	if (!length)
		return add_choice(to, done, error);
	word = format("%c/%.*s", KEY_REQUEST, (int)length, rest);
	ret = glob_expand(word, &arena, &choices, error);
	for (size_t i = 0; !ret && i < choices.count; i++) {
		__free char *text = format("%s %s", done, choices.items[i] + 2);

		ret = expand(to, text, rest + length, room, error);
	}
	return ret;
}

int operation_add_patterns(struct request_target *to, const char *text, char **error)
{
	size_t room = 1024;

	for (const char *at = text; *at; at++) {
		if ((uint8_t)*at < ' ')
			return fail(error, EINVAL, "it has a control character");
	}
	if (!strcmp(text, "*"))
		text = to->rule->right == RIGHT_PUSHES ? "* */** *" : "* * *";
	return expand(to, "", text, &room, error);
}

static int key_of_operation(enum right right, const char *text, char **key, char **error)
{
	__cleanup(words_release) struct words words = {};
	__free char *request = NULL, *base = NULL;
	enum body body = BODY_GRAPHQL;
	unsigned int verbs = 0;
	int ret = split(right, text, &words, error) ?: find_verbs(&words, &verbs, error);

	if (ret)
		return ret;
	if (verbs & (verbs - 1))
		return fail(error, EINVAL, "give one operation, as in \"%s\"",
			    words.syntax->example);
	if (right == RIGHT_PUSHES && check_ref(&words, verbs, error))
		return -EINVAL;
	if (right == RIGHT_PUSHES)
		body = verbs == BIT(UPLOAD) ? BODY_LFS :
		       verbs == BIT(ACTION) ? BODY_COMMENT :
					      BODY_PUSH;
	if (body == BODY_GRAPHQL)
		request = format("POST %s%s", words.host, *words.path ? words.path : "/graphql");
	else if (body == BODY_COMMENT)
		request = format("POST %s" ACTION_PATH "/0/notes", words.host);
	else
		request = format("POST %s%s.git%s", words.host, words.path,
				 body == BODY_LFS ? LFS_PATH : PUSH_PATH);
	ret = request_key_from_text(request, &base, error);
	*key = ret ? NULL :
		     operation_key(base, body, words.syntax->verbs[__builtin_ctz(verbs)],
				   words.name);
	return ret;
}

int proxied_key_from_text(enum right right, const char *text, char **key, char **error)
{
	return right == RIGHT_REQUESTS ? request_key_from_text(text, key, error) :
					 key_of_operation(right, text, key, error);
}
