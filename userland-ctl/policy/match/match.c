// SPDX-License-Identifier: GPL-2.0
#include "policy/match/match.h"

#include "base/text.h"
#include "policy/rules/glob.h"

void match_init(struct match *match, size_t length)
{
	match->places = must(reallocarray(NULL, length + 1, sizeof(*match->places)));
	match->spare = must(reallocarray(NULL, length + 1, sizeof(*match->spare)));
}

void match_release(struct match *match)
{
	free(match->places);
	free(match->spare);
}

static void take_byte(struct match *match, char byte)
{
	size_t kept = 0;

	for (size_t i = 0; i < match->count; i++) {
		if (*match->places[i] == byte)
			match->places[kept++] = match->places[i] + 1;
	}
	match->count = kept;
}

static void take_character(struct match *match, const struct byte_set *set)
{
	size_t kept = 0;

	for (size_t i = 0; i < match->count; i++) {
		const char *at = match->places[i];
		uint8_t byte = *at++;

		if (!byte || !byte_set_has(set, byte))
			continue;
		while (byte >= 0xc0 && (*at & 0xc0) == 0x80)
			at++;
		/* A place inside a character may lead to where its start did, or short of that. */
		if (!kept || at > match->places[kept - 1])
			match->places[kept++] = at;
	}
	match->count = kept;
}

static void use_spare(struct match *match, size_t count)
{
	const char **old = match->places;

	match->places = match->spare;
	match->spare = old;
	match->count = count;
}

static void take_star(struct match *match)
{
	size_t count = 0;

	for (size_t i = 0; i < match->count; i++) {
		const char *at = match->places[i];

		if (count && at <= match->spare[count - 1])
			continue;
		for (match->spare[count++] = at; *at && *at != '/';)
			match->spare[count++] = ++at;
	}
	use_spare(match, count);
}

/* It follows a slash or begins the glob, so all places but the first are among those it adds. */
static void take_globstar(struct match *match)
{
	match->count = 1;
	for (const char *at = *match->places; (at = strchr(at, '/'));)
		match->places[match->count++] = ++at;
}

/* Returns its steps, beyond one for each place. */
static uint64_t take_wildcard(struct match *match, const char *glob, const char **cursor)
{
	const char *start = *cursor;
	struct token token;

	if (glob_next(glob, cursor, &token, &ignored_error) < 0)
		match->count = 0;
	else if (token.kind == TOKEN_BYTE)
		take_byte(match, (char)token.byte);
	else if (token.kind == TOKEN_SET)
		take_character(match, &token.set);
	else if (token.kind == TOKEN_STAR)
		take_star(match);
	else
		take_globstar(match);
	return *start == '[' || *start == '?' ? 32 * (*cursor - start) : 2;
}

uint64_t match_run(struct match *match, const char *glob, const char *text)
{
	uint64_t steps = 1;
	size_t kept = 0;

	match->places[0] = text;
	match->count = 1;
	for (const char *at = glob; *at && match->count; steps += match->count) {
		if (!glob_is_literal(*at))
			steps += take_wildcard(match, glob, &at);
		else
			take_byte(match, *at++);
	}
	for (size_t i = 0; i < match->count; i++) {
		if (!*match->places[i] || *match->places[i] == '/')
			match->places[kept++] = match->places[i];
	}
	match->count = kept;
	return steps;
}

bool glob_matches(const char *glob, const char *text)
{
	__cleanup(match_release) struct match match = {};

	match_init(&match, strlen(text));
	match_run(&match, glob, text);
	return match.count && !*match.places[match.count - 1];
}
