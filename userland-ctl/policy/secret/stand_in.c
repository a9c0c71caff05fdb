// SPDX-License-Identifier: GPL-2.0
#include "policy/secret/stand_in.h"

#include <fnmatch.h>

#include "policy/secret/scan.h"
#include "policy/secret/token.h"

#define MAX_HARMLESS_LENGTH 255

/* Values that say nothing, whatever their key is. */
#define SWITCHES  "true|false|yes|no|on|off|null|none|0|1"
#define REFERENCE "$+([A-Z0-9_])|${+([A-Za-z0-9_])?([?]|?(:)-)}"
/* And those that are harmless unless their key names a secret. */
#define WORDS                                                                                    \
	"dev?(elopment)|prod?(uction)|test?(ing)|staging|local?(host)|debug|info|warn?(ing)|"    \
	"error|trace|verbose|silent|default|auto|always|never|enabled|disabled|utf?(-)8|utc|"    \
	"en?([-_]us)|http?(s)|tls|ssl|smtp|mysql|postgres?(ql)|pgsql|sqlite?(3)|redis|file|log|" \
	"database|sync|stack|array|memory|json|text|s3"
#define NUMBER "[0-9]?([0-9])?([0-9])?([0-9])?([0-9])"
#define USUAL  WORDS "|" NUMBER "?(." NUMBER ")"
/* Keys whose values are harmless if they are numbers or dates of any length. */
#define NUMBER_KEYS "*@(timeout|ttl|interval|delay|_ms|size|limit|bytes|age|before|check)"
/* And those whose values are harmless if they are plain. */
#define PLAIN_KEYS \
	"*@(env|host?(s|name)|module|server|region|level|mode|driver|locale|lang|timezone|tz|version|path|dir|file)"

struct masker {
	enum secret_format format;
	struct stand_in_maker *maker;
	byte_vec *out;
	const char *done; /* what comes before this is in @out */
	bool has_secret;
};

static bool matches(const char *pattern, struct wire text)
{
	char copy[MAX_HARMLESS_LENGTH + 1];

	if (text.left > MAX_HARMLESS_LENGTH)
		return false;
	*(char *)mempcpy(copy, text.next ?: "", text.left) = '\0';
	return !fnmatch(pattern, copy, FNM_EXTMATCH | FNM_CASEFOLD);
}

static void keep_up_to(struct masker *masker, const char *place)
{
	bytes_append(masker->out, masker->done, place - masker->done);
	masker->done = place;
}

/* A placeholder depends on its key, so that it is the same at each open and tells nothing. */
static void mask(struct masker *masker, struct wire key, struct wire value)
{
	struct stand_in_maker *maker = masker->maker;
	uint64_t seed = value.left;

	if (!value.left)
		return;
	keep_up_to(masker, value.next);
	masker->done += value.left;
	masker->has_secret = true;
	if (maker && maker->append_credential(maker, value, masker->out))
		return;
	for (size_t i = 0; i < key.left; i++)
		seed = seed * 131 + (uint8_t)key.next[i];
	placeholder_append(masker->out, value, seed);
}

static bool has_finding(struct wire text)
{
	__free found_secret_vec findings = {};

	secrets_scan(text, SCAN_SCRIPT, &findings);
	return findings.count;
}

/* Comments hold old passwords, so none is kept. */
static void blank(struct masker *masker, struct wire text)
{
	bool is_command = matches("@(PATH|MANPATH)_@(add|rm) *", text);
	size_t skipped = is_command ? strcspn(text.next, " ") : 0;

	masker->has_secret |= has_finding(text);
	/* Bundles describe each certificate, with its fingerprints. */
	if (masker->format != FORMAT_PEM)
		masker->has_secret |=
			!text_is_plain((struct wire){ text.next + skipped, text.left - skipped });
	keep_up_to(masker, text.next);
	for (; text.left--; masker->done++)
		bytes_append(masker->out, strchr("\r\n", *masker->done) ? masker->done : " ", 1);
}

static struct wire part_of(const char *at, const char *end, const char *stops)
{
	struct wire part = { at };

	while (at + part.left < end && !strchr(stops, at[part.left]))
		part.left++;
	return part;
}

/* Nothing but the last @ is sure to end a password that nobody has escaped. */
static struct wire login_secret(struct wire rest)
{
	const char *at = memrchr(rest.next, '@', rest.left);
	struct wire user = part_of(rest.next, at ?: rest.next, ":/?#");
	const char *colon = user.next + user.left;

	if (at && colon == at)
		return matches("+([a-z_.-])", user) && text_is_plain(user) ? (struct wire){ at } :
									     user;
	if (!at || *colon != ':' || *rest.next == '[' || at[-1] == '/' || token_looks_random(user))
		return url_secret(rest);
	return (struct wire){ colon + 1, at - colon - 1 };
}

/* It stays a URL for the same host, since programs take it apart before they use it. */
static void mask_url(struct masker *masker, struct wire key, struct wire rest)
{
	struct wire secret = login_secret(rest), part;
	const char *end = rest.next + rest.left, *at = secret.next + secret.left;
	bool is_all_secret = name_is_secret(key) || matches("*hook*", key), hides_next = false;

	if (!secret.left && at > rest.next &&
	    !text_is_plain((struct wire){ rest.next, at - rest.next }))
		secret = (struct wire){ rest.next, at - rest.next };
	if (!matches("@(" REFERENCE ")", secret))
		mask(masker, key, secret);
	for (at += part_of(at, end, "/?#;, \t\r\n").left; at++ < end; at += part.left) {
		part = part_of(at, end, "/?#;,&=@");
		if (at + part.left < end && at[part.left] == '=' && at[-1] != '=' &&
		    !token_looks_random(part)) {
			hides_next = name_is_secret(part);
			continue;
		}
		if (is_all_secret || hides_next || memchr(part.next, ':', part.left) ||
		    (matches("*registry*", key) ? token_looks_random(part) : !text_is_plain(part)))
			mask(masker, key, part);
		hides_next &= at + part.left < end && !strchr("&;", at[part.left]);
	}
}

static bool is_harmless(const struct masker *masker, struct wire key, struct wire value)
{
	if (matches("@(" SWITCHES "|" REFERENCE ")", value) && !token_looks_random(value))
		return *value.next != '$' || value.next[1] == '{' || !name_is_secret(key) ||
		       format_is_settings(masker->format);
	if (name_is_secret(key))
		return false;
	if (matches("@(" USUAL "|${+([A-Z0-9_])?(:)-@(" USUAL "|" SWITCHES ")})", value) ||
	    (matches(NUMBER_KEYS, key) && matches("+([0-9:.TZ-])", value)))
		return true;
	if (has_finding(value) || matches("*:*@*", value))
		return false;
	if (matches("?(file:)?(.|..|~|${+([A-Z0-9_])})/*", value))
		return matches("*@(file|path|dir)", key) ? !token_looks_random(value) :
							   text_is_plain(value);
	return text_is_plain(value) &&
	       (format_is_settings(masker->format) || matches(PLAIN_KEYS, key));
}

static void mask_value(struct masker *masker, struct wire key, struct wire value)
{
	const char *slashes = memmem(value.next, value.left, "://", 3);
	struct wire scheme = { value.next, slashes ? slashes - value.next : 0 };

	if (slashes && matches("+([a-z0-9+:.-])", scheme) && text_is_plain(scheme) &&
	    !memchr(value.next, '\\', value.left))
		mask_url(masker, key, (struct wire){ slashes + 3, value.left - scheme.left - 3 });
	else if (!is_harmless(masker, key, value))
		mask(masker, key, value);
}

static bool make(struct masker *masker, struct wire text)
{
	__free piece_vec pieces = {};

	if (!secret_file_divide(text, masker->format, &pieces))
		return false;
	vec_for_each(piece, &pieces) {
		if (piece->kind == PIECE_OTHER)
			blank(masker, piece->text);
		else if (piece->kind == PIECE_SECRET)
			mask(masker, piece->key, piece->text);
		else
			mask_value(masker, piece->key, piece->text);
	}
	keep_up_to(masker, text.next + text.left);
	return true;
}

bool stand_in_make(struct wire text, enum secret_format format, struct stand_in_maker *maker,
		   byte_vec *out)
{
	text.next = text.next ?: "";
	return make(&(struct masker){ format, maker, out, text.next }, text);
}

bool secret_file_is_harmless(const char *path, struct wire text)
{
	__free byte_vec stand_in = {};
	struct masker masker = { secret_format_of(path), NULL, &stand_in, text.next ?: "" };

	text.next = masker.done;
	if (masker.format == FORMAT_PEM && !memmem(text.next, text.left, "-----BEGIN ", 11))
		return false;
	return (format_is_settings(masker.format) || masker.format == FORMAT_PEM) &&
	       make(&masker, text) && !masker.has_secret;
}
