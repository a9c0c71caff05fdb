// SPDX-License-Identifier: GPL-2.0
#include "policy/secret/scan.h"

#include <ctype.h>

#include "policy/secret/token.h"

#define DIGITS	    "0123456789"
#define QUOTES	    "\"'\\"
#define OPERATORS   ";&|<>()`\r\n" QUOTES
#define MIN_KEY	    8
#define MAX_NAME    128
#define KEY_HEADING "KEY-----"

struct scanner {
	const char *start, *end;
	enum scanned kind;
	found_secret_vec *findings;
	bool has_arguments;
	struct wire previous;  /* name */
	const char *tracked;   /* how far @quote has been worked out */
	char quote;	       /* the one that is open there, or 0 */
	char password_option;  /* the letter by which the current program takes one, or 0 */
	bool takes_scripts;    /* the current program runs its operands, as ssh does */
	bool word_is_a_script; /* it follows -c */
	bool follows_set;      /* it is the first word after "set" */
	bool is_in_key, is_in_url;
};

static struct wire span(const char *start, const char *end)
{
	return (struct wire){ start, end - start };
}

static bool is(struct wire word, const char *text)
{
	return word.next && word.left == strlen(text) && !strncasecmp(word.next, text, word.left);
}

static bool has_at(const struct scanner *scanner, const char *at, const char *text)
{
	return (size_t)(scanner->end - at) >= strlen(text) && !memcmp(at, text, strlen(text));
}

/* A NUL is in every set. */
static const char *skip_to(const char *at, const char *end, const char *set)
{
	while (at < end && !strchr(set, *at))
		at++;
	return at;
}

static const char *skip(const char *at, const char *end, const char *set)
{
	while (at < end && *at && strchr(set, *at))
		at++;
	return at;
}

static bool is_in_a_name(char byte)
{
	return isalnum((uint8_t)byte) || byte == '_' || byte == '-' || byte == '.';
}

static bool is_script_option(struct wire name)
{
	return name.left && *name.next == '-' && strchr("cS", name.next[name.left - 1]);
}

/* The quote that is open at @place, which never goes back. */
static char quote_at(struct scanner *scanner, const char *place)
{
	for (; scanner->tracked < place; scanner->tracked++) {
		char byte = *scanner->tracked;

		if (!byte || byte == '\n' || byte == scanner->quote)
			scanner->quote = 0;
		else if (byte == '\\' && scanner->quote != '\'')
			scanner->tracked +=
				scanner->tracked + 1 < scanner->end && scanner->tracked[1];
		else if (!scanner->quote && (byte == '"' || byte == '\''))
			scanner->quote = byte;
	}
	return scanner->quote;
}

/* A command that the shell would run in it must stay in the trail. */
static struct wire quoted_from(const struct scanner *scanner, const char *start, char quote)
{
	const char *end = skip_to(start, scanner->end, (char[]){ quote, '\n', '\0' });

	if (quote == '"') {
		end = memmem(start, end - start, "$(", 2) ?: end;
		end = memchr(start, '`', end - start) ?: end;
	}
	return span(start, end);
}

/* If an argument or a quoted word begins at @start, and is no script, this is its end. */
static const char *end_of_word(struct scanner *scanner, const char *start)
{
	struct wire word;

	if (scanner->word_is_a_script && (start == scanner->start || !start[-1]))
		return NULL;
	if (start == scanner->start || !start[-1])
		return scanner->has_arguments ? skip_to(start, scanner->end, "") : NULL;
	if (start[-1] != quote_at(scanner, start) || is_script_option(scanner->previous))
		return NULL;
	word = quoted_from(scanner, start, start[-1]);
	return word.next + word.left;
}

static bool looks_like_a_command(struct wire text)
{
	static const char *const signs[] = { " /", " ./", " -", "; ", " && ", " | " };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (memmem(text.next, text.left, signs[i], strlen(signs[i])))
			return true;
	}
	return false;
}

/* It stops at a shell's operators, so that no command can hide from the trail as a value. */
static struct wire value_at(struct scanner *scanner, const char *at, const char *stops)
{
	const char *start;

	if (at < scanner->end && *at && *at == quote_at(scanner, at)) {
		at++;
		if (has_at(scanner, at, " "))
			return span(at, at);
	}
	at += has_at(scanner, at, "$'");
	start = skip(at, scanner->end, QUOTES);
	if (start == at)
		return span(at, skip_to(at, scanner->end, stops));
	if (start == at + 1 && *at != '\\' && !has_at(scanner, start, " "))
		return quoted_from(scanner, start, *at);
	/* A script that has been quoted for another shell, or else an empty string. */
	return span(start, start < scanner->end && strchr(" \t,}" OPERATORS, *start) ?
				   start :
				   skip_to(start, scanner->end, "\n" QUOTES));
}

/* The value at @at, in the word that begins at @word. */
static struct wire value_in(struct scanner *scanner, const char *word, const char *at,
			    const char *stops)
{
	const char *end = scanner->takes_scripts ? NULL : end_of_word(scanner, word);

	return end && at < end && !looks_like_a_command(span(at, end)) ?
		       span(at, end) :
		       value_at(scanner, at, stops);
}

/* $TOKEN, $token and $1 are, and $ecret123 is not. */
static bool is_reference(struct wire value)
{
	bool has_small = false, has_digit = false;
	size_t length = 1;

	if (*value.next != '$')
		return false;
	for (; length < value.left && is_in_a_name(value.next[length]); length++) {
		has_small |= !!islower((uint8_t)value.next[length]);
		has_digit |= !!isdigit((uint8_t)value.next[length]);
	}
	return length > 1 ? !has_small || !has_digit :
			    value.left == 1 || strchr("{(@*", value.next[1]);
}

/* A variable, a path or a switch only says where a secret is, or that there is one. */
static bool is_literal(struct wire value)
{
	static const char *const switches[] = { "0", "1", "true", "false", "yes", "no", "%s" };

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		if (is(value, switches[i]))
			return false;
	}
	if (!value.left || is_reference(value) ||
	    (value.left > strlen("op://") && !memcmp(value.next, "op://", strlen("op://"))))
		return false;
	if (value.left > 1 && strchr("/~.", *value.next) &&
	    memchr(value.next, '/', 3 - (value.left < 3)))
		return token_looks_random(value);
	return true;
}

/* Such a name is as often an ordinary word, and then a short one or a sentence follows. */
static bool is_ordinary_use(struct wire name, struct wire value)
{
	static const char *const words[] = { "key", "auth", "sig", "signature", "pat" };

	name = span(skip(name.next, name.next + name.left, "-"), name.next + name.left);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (is(name, words[i]))
			return value.left < MIN_KEY ||
			       (memchr(value.next, ' ', value.left) && text_is_plain(value));
	}
	return false;
}

/* These return where to go on, or NULL if they have found nothing. */
static const char *found(struct scanner *scanner, struct wire name, struct wire value)
{
	if (!value.left)
		return NULL;
	vec_push(scanner->findings, { name, value });
	return value.next + value.left;
}

static const char *found_if_literal(struct scanner *scanner, struct wire name, struct wire value)
{
	bool is_unexpanded = value.left > 1 && value.next[-1] == '\'' && *value.next == '$' &&
			     islower((uint8_t)value.next[1]);

	return (is_unexpanded || is_literal(value)) && !is_ordinary_use(name, value) ?
		       found(scanner, name, value) :
		       NULL;
}

struct wire url_secret(struct wire rest)
{
	const char *end = skip_to(rest.next, rest.next + rest.left, " \t\r\n\"");
	const char *path = skip_to(rest.next, end, "/?#");
	const char *colon = memchr(rest.next, ':', path - rest.next);
	const char *at = memrchr(rest.next, '@', path - rest.next);
	struct wire user;

	/* People put a slash in a password unescaped. What follows the colon is then no port. */
	if (!at && colon && *rest.next != '[' && path < end &&
	    (skip(colon + 1, path, DIGITS) < path || *path == '#'))
		at = memchr(path, '@', end - path);
	if (!at)
		return span(rest.next, rest.next);
	user = span(rest.next, colon && colon < at ? colon : at);
	if (token_looks_random(user))
		return span(rest.next, at);
	return user.next + user.left < at ? span(colon + 1, at) : span(at, at);
}

static const char *scan_assignment(struct scanner *scanner, struct wire name, const char *at)
{
	bool is_in_query =
		name.next > scanner->start && name.next[-1] && strchr("?&", name.next[-1]);
	bool is_secret = name_is_secret(name) && !is(scanner->previous, "alias");
	struct wire value;

	if (!is_secret && scanner->kind != SCAN_SCRIPT)
		return NULL;
	value = value_in(scanner, name.next, at, is_in_query ? " \t#" OPERATORS : " \t" OPERATORS);
	if (is_secret)
		return found_if_literal(scanner, name, value);
	if (token_looks_random(value) &&
	    skip_to(value.next, value.next + value.left, " $:;~") == value.next + value.left &&
	    *value.next != '/')
		return found(scanner, name, value);
	return NULL;
}

/* A header, or a member in JSON or YAML. With no space it could be "npm run auth:build". */
static const char *scan_field(struct scanner *scanner, struct wire name, const char *colon)
{
	const char *at = skip(colon + 1, scanner->end, " \t"), *scheme, *end;

	if ((at == colon + 1 && colon == name.next + name.left && islower((uint8_t)*name.next) &&
	     !is(name, "authorization") && !has_at(scanner, name.next, "x-") &&
	     !(scanner->previous.left && has_at(scanner, scanner->previous.next, "-pass"))) ||
	    !name_is_secret(name))
		return NULL;
	/* ${TOKEN:-default} */
	if (name.next > scanner->start && name.next[-1] == '{' && at == colon + 1)
		return has_at(scanner, at, "-") || has_at(scanner, at, "=") ?
			       found_if_literal(scanner, name,
						value_at(scanner, at + 1, "}" OPERATORS)) :
			       NULL;
	end = end_of_word(scanner, name.next);
	for (scheme = at; scheme < scanner->end && isalpha((uint8_t)*scheme);)
		scheme++;
	if (has_at(scanner, scheme, " ") &&
	    (is(span(at, scheme), "bearer") || is(span(at, scheme), "basic") ||
	     is(span(at, scheme), "token")))
		at = scheme + 1;
	return found_if_literal(scanner, name,
				end && at < end ? span(at, end) :
						  value_at(scanner, at, "}" OPERATORS));
}

/* As curl takes it: USER:PASSWORD, or KEY:ANYTHING. Docker takes numbers there. */
static struct wire password_of_login(struct wire login)
{
	const char *end = login.next + login.left, *colon = skip_to(login.next, end, ":/");

	if (colon == end || *colon != ':' || skip(login.next, end, DIGITS ":") == end ||
	    (colon + 1 < end && colon[1] == '/'))
		return span(end, end);
	return token_looks_random(span(login.next, colon)) ? login : span(colon + 1, end);
}

static bool is_login_option(struct wire name)
{
	return name.left > 1 && *name.next == '-' &&
	       (name.next[1] == '-' ? is(name, "--user") || is(name, "--proxy-user") :
				      name.next[name.left - 1] == 'u');
}

static bool is_password_option(const struct scanner *scanner, struct wire name)
{
	return name.left >= 2 && name.next[0] == '-' && name.next[1] == scanner->password_option;
}

/* The word after @name, which is an option or stands for one. */
static const char *scan_operand(struct scanner *scanner, struct wire name, const char *at)
{
	bool is_login = is_login_option(name), is_cookie = is(name, "-b");
	struct wire value;

	if (!is_login && !is_cookie && !is(name, "bearer") && !is_password_option(scanner, name) &&
	    !((*name.next == '-' || scanner->follows_set) && name_is_secret(name)))
		return NULL;
	at = *at == '=' || !*at ? at + 1 : skip(at, scanner->end, " \t");
	value = value_in(scanner, at, at, " \t" OPERATORS);
	if (!value.left || *value.next == '-' ||
	    (is_cookie && !memchr(value.next, '=', value.left)))
		return NULL;
	return found_if_literal(scanner, name, is_login ? password_of_login(value) : value);
}

static const char *scan_key(struct scanner *scanner, struct wire name)
{
	const char *body = name.next + strlen(KEY_HEADING), *end = body;

	while (end < scanner->end && *end && (isalnum((uint8_t)*end) || strchr("+/=\\\r\n ", *end)))
		end++;
	return token_looks_random(span(body, end)) ? found(scanner, name, span(body, end)) : NULL;
}

static const char *scan_token(struct scanner *scanner, struct wire name)
{
	for (const char *at = name.next; at + MIN_KEY < name.next + name.left; at++) {
		size_t length =
			isalpha((uint8_t)*at) && (at == name.next || !isalnum((uint8_t)at[-1])) ?
				token_at(span(at, name.next + name.left)) :
				0;

		if (length)
			return found(scanner, span(at, at), span(at, at + length));
	}
	return NULL;
}

static void note_program(struct scanner *scanner, struct wire name)
{
	static const struct {
		char name[12];
		char letter;
	} programs[] = { { "mysql", 'p' },   { "mysqldump", 'p' }, { "mysqladmin", 'p' },
			 { "mariadb", 'p' }, { "mongosh", 'p' },   { "sshpass", 'p' },
			 { "login", 'p' },   { "redis-cli", 'a' } };

	scanner->takes_scripts |= is(name, "ssh") || is(name, "eval");
	for (size_t i = 0; name.left >= strlen("mysql") && i < ARRAY_SIZE(programs); i++) {
		if (*name.next == *programs[i].name && is(name, programs[i].name))
			scanner->password_option = programs[i].letter;
	}
}

static const char *scan_after_name(struct scanner *scanner, struct wire name)
{
	const char *at = name.next + name.left, *unquoted;

	if (name.left > 2 && is_password_option(scanner, name))
		return found_if_literal(
			scanner, name,
			value_in(scanner, name.next, name.next + 2, " \t" OPERATORS));
	if (name.left > 2 && has_at(scanner, at, ":") && has_at(scanner, name.next, "-u"))
		return found_if_literal(
			scanner, name,
			password_of_login(
				value_in(scanner, name.next, name.next + 2, " \t" OPERATORS)));
	/* A service's URL may end in its key, and a bot's token begins with a number. */
	if (scanner->kind == SCAN_SCRIPT && name.next > scanner->start &&
	    (scanner->is_in_url || name.next[-1] == ':') && token_looks_random(name))
		return found(scanner, scanner->previous, name);
	if (scanner->is_in_key && has_at(scanner, name.next, KEY_HEADING))
		return scan_key(scanner, name);
	/* Most names are parts of paths. */
	if (at == scanner->end || name.left > MAX_NAME || (*at == '/' && !strchr("hw", *name.next)))
		return NULL;
	if (has_at(scanner, at, "://")) {
		struct wire secret = url_secret(span(at + 3, scanner->end));

		scanner->is_in_url = true;
		return is_literal(secret) ? found(scanner, name, secret) : NULL;
	}
	/* Such a URL is its own password. */
	if (*at == '/' &&
	    (is(name, "hooks.slack.com") || (is(name, "webhooks") && is(scanner->previous, "api"))))
		return found(scanner, name, value_at(scanner, at + 1, " \t" OPERATORS));
	if (*at == '=' && !is(name, "--user"))
		return scan_assignment(scanner, name, at + 1);
	unquoted = skip(at, scanner->end, QUOTES);
	if (has_at(scanner, unquoted, ":"))
		return scan_field(scanner, name, unquoted);
	return strchr(" \t=", *at) ? scan_operand(scanner, name, at) : NULL;
}

void secrets_scan(struct wire text, enum scanned kind, found_secret_vec *findings)
{
	struct scanner scanner = { text.next,
				   text.next + text.left,
				   kind,
				   findings,
				   text.left && memchr(text.next, 0, text.left),
				   .tracked = text.next };

	for (const char *at = text.next, *end; at < scanner.end; at = end) {
		struct wire name;

		for (end = at; end < scanner.end && is_in_a_name(*end);)
			end++;
		name = span(at, end);
		if (name.left) {
			if (!has_at(&scanner, end, "/"))
				note_program(&scanner, name);
			if (has_at(&scanner, at, "-----"))
				scanner.is_in_key = has_at(&scanner, at, "-----BEGIN");
			end = scan_token(&scanner, name) ?: scan_after_name(&scanner, name) ?: end;
			scanner.previous = name;
			continue;
		}
		end++;
		if (!*at || isspace((uint8_t)*at)) {
			scanner.follows_set = is(scanner.previous, "set");
			scanner.is_in_url = false;
		}
		if (!*at) {
			scanner.word_is_a_script =
				is_script_option(scanner.previous) &&
				at == scanner.previous.next + scanner.previous.left;
		} else if (*at != '/' && strchr(";|&\n", *at)) {
			scanner.password_option = 0;
			scanner.takes_scripts = false;
		}
	}
}

void secrets_blank(struct wire text, byte_vec *out)
{
	__free found_secret_vec findings = {};
	const char *done = text.next;

	secrets_scan(text, SCAN_COMMAND, &findings);
	vec_for_each(finding, &findings) {
		bytes_append(out, done, finding->value.next + token_prefix(finding->value) - done);
		bytes_append_string(out, BLANKED);
		done = finding->value.next + finding->value.left;
	}
	bytes_append(out, done, text.next + text.left - done);
}
