// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/parse/secrets.h"

#include <ctype.h>
#include <errno.h>
#include <sys/param.h>

#include "base/base64.h"
#include "base/text.h"
#include "policy/rules/credentials.h"

#define BASIC		 "Basic "
#define MAX_VALUE_LENGTH (64 << 10)

static void add_spelling(struct secrets *secrets, char *spelling)
{
	arena_keep(&secrets->arena, spelling);
	if (*spelling && !strings_have(&secrets->spellings, spelling))
		vec_push(&secrets->spellings, spelling);
}

/* The digits that depend on @value alone, if it begins @shift bytes into a group of three. */
static char *in_base64(const char *value, size_t shift)
{
	__free char *shifted = format("%*s%s", (int)shift, "", value),
		    *digits = base64_encode(shifted);
	size_t start = (shift * 8 + 5) / 6, end = strlen(shifted) * 8 / 6;

	return must(strndup(digits + start, end - MIN(start, end)));
}

static char *in_url(const char *value, bool in_capitals)
{
	byte_vec text = {};

	for (; *value; value++) {
		if (isalnum((unsigned char)*value) || strchr("-._~", *value))
			bytes_append(&text, value, 1);
		else
			bytes_printf(&text, in_capitals ? "%%%02X" : "%%%02x", (uint8_t)*value);
	}
	return text.items;
}

static char *in_json(const char *value, const char *escaped)
{
	byte_vec text = {};

	for (; *value; value++)
		bytes_printf(&text, "%s%c", strchr(escaped, *value) ? "\\" : "", *value);
	return text.items;
}

void secrets_add(struct secrets *secrets, struct secret secret)
{
	const char *value = secret.value;

	if (!*secret.placeholder || !*value)
		return;
	vec_push(&secrets->values,
		 { arena_keep(&secrets->arena, copy_string(secret.placeholder)),
		   arena_keep(&secrets->arena, copy_string(value)),
		   arena_keep(&secrets->arena, copy_string(secret.name ?: "")), secret.uses });
	add_spelling(secrets, copy_string(value));
	for (size_t shift = 0; shift < 3; shift++)
		add_spelling(secrets, in_base64(value, shift));
	add_spelling(secrets, in_url(value, true));
	add_spelling(secrets, in_url(value, false));
	add_spelling(secrets, in_json(value, "\"\\"));
	add_spelling(secrets, in_json(value, "\"\\/"));
}

void secrets_release(struct secrets *secrets)
{
	vec_for_each(block, &secrets->arena.blocks)
		explicit_bzero(*block, strlen(*block));
	arena_release(&secrets->arena);
	free(secrets->values.items);
	free(secrets->spellings.items);
	*secrets = (struct secrets){};
}

static size_t count_in(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text += strlen(part))
		count++;
	return count;
}

static char *replace_all(const struct secrets *secrets, const char *text)
{
	char *result = copy_string(text);

	vec_for_each(secret, &secrets->values) {
		__free char *former = result;

		if (strlen(former) + count_in(former, secret->placeholder) * strlen(secret->value) >
		    MAX_VALUE_LENGTH)
			return NULL;
		result = secret->uses & CREDENTIAL_SIGNS ?
				 take(former) :
				 text_replace(former, secret->placeholder, secret->value);
	}
	return result;
}

char *secrets_insert(const struct secrets *secrets, const char *name, const char *value)
{
	bool is_basic =
		!strcasecmp(name, "Authorization") && !strncasecmp(value, BASIC, strlen(BASIC));
	const char *digits = is_basic ? value + strlen(BASIC) : NULL;
	__free char *login = digits ? base64_decode(digits + strspn(digits, " ")) : NULL;
	__free char *real = login ? replace_all(secrets, login) : NULL, *encoded = NULL;

	if (!real || !strcmp(real, login))
		return replace_all(secrets, value);
	encoded = base64_encode(real);
	return format(BASIC "%s", encoded);
}

/* Clients differ in how they escape a placeholder. */
static int insert_in_part(const struct secret *secret, unsigned int place, char **part,
			  char **error)
{
	__free char *upper = in_url(secret->placeholder, true),
		    *lower = in_url(secret->placeholder, false),
		    *value = in_url(secret->value, true);
	const char *const spellings[] = { secret->placeholder, upper, lower };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		size_t count = count_in(*part, spellings[i]);
		__free char *former = NULL;

		if (!count)
			continue;
		if (!(secret->uses & place))
			return fail(
				error, EPERM,
				"its %s has the placeholder of %s, which is replaced only in headers; give the credential \"in\": [\"%s\"]",
				place == CREDENTIAL_IN_PATH ? "path" : "query", secret->name,
				place == CREDENTIAL_IN_PATH ? "path" : "query");
		if (strlen(*part) + count * strlen(value) > MAX_VALUE_LENGTH)
			return fail(error, E2BIG,
				    "with the credentials in it, its target is too long");
		former = *part;
		*part = text_replace(former, spellings[i], value);
		break;
	}
	return 0;
}

int secrets_insert_in_target(const struct secrets *secrets, char **target, char **error)
{
	__free char *path = must(strndup(*target, strcspn(*target, "?"))),
		    *query = copy_string(strchrnul(*target, '?'));
	int ret = 0;

	vec_for_each(secret, &secrets->values) {
		ret = ret ?: insert_in_part(secret, CREDENTIAL_IN_PATH, &path, error);
		ret = ret ?: insert_in_part(secret, CREDENTIAL_IN_QUERY, &query, error);
	}
	free(*target);
	*target = format("%s%s", path, query);
	return ret;
}

const char *secrets_signing_key(const struct secrets *secrets, const struct secret *secret)
{
	const struct secret *last = secret;

	while (++secret < secrets->values.items + secrets->values.count)
		last = strcmp(secret->placeholder, last->value) ? last : secret;
	return last->uses & CREDENTIAL_SIGNS ? last->value : NULL;
}

/* How much of the end of @text is the start of @spelling, if that is more than @known. */
static size_t overlap(struct wire text, const char *spelling, size_t known)
{
	const char *end = text.next + text.left, *at = end - MIN(text.left, strlen(spelling) - 1);

	for (; (at = memchr(at, *spelling, end - at)) && (size_t)(end - at) > known; at++) {
		if (!memcmp(at, spelling, end - at))
			return end - at;
	}
	return known;
}

/*
 * Every search is in the text as it came. A nested cell chooses its own credentials, and with
 * one that overlaps the real one it could otherwise keep that from being found.
 */
void blanker_feed(struct blanker *blanker, struct wire bytes, bool is_last, byte_vec *out)
{
	size_t start = out->count, hold = 0, starred = blanker->starred;
	struct wire text = bytes;

	if (blanker->held.count) {
		bytes_append(&blanker->held, bytes.next, bytes.left);
		text = wire_from(&blanker->held);
	}
	bytes_append(out, text.next, text.left);
	memset(out->items + start, '*', starred);
	vec_for_each(spelling, &blanker->secrets->spellings) {
		const char *at = text.next, *end = at + text.left;
		size_t length = strlen(*spelling);

		for (; (at = memmem(at, end - at, *spelling, length)); at++) {
			memset(out->items + start + (at - text.next), '*', length);
			starred = MAX(starred, at - text.next + length);
		}
		hold = is_last ? 0 : overlap(text, *spelling, hold);
	}
	out->count -= hold;
	out->items[out->count] = '\0';
	blanker->starred = starred - MIN(starred, text.left - hold);
	if (blanker->held.count)
		bytes_consume(&blanker->held, text.left - hold);
	else
		bytes_append(&blanker->held, text.next + text.left - hold, hold);
}

void blanker_release(struct blanker *blanker)
{
	free(blanker->held.items);
}
