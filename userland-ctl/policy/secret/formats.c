// SPDX-License-Identifier: GPL-2.0
#include "policy/secret/formats.h"

#include <ctype.h>
#include <fnmatch.h>

#include "policy/secret/scan.h"
#include "policy/secret/token.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS		" \t"
#define DIGITS		"0123456789"
#define LINE_ENDS	"\r\n"
#define MAX_BRACKETED	4096
#define PEM_BEGIN	"-----BEGIN "
#define PEM_END		"-----END "

struct divider {
	const char *at, *end;
	piece_vec *pieces;
	struct wire last_key;
	bool is_in_section;
	bool has_no_equals;
};

enum secret_format secret_format_of(const char *path)
{
	static const struct {
		const char *pattern;
		enum secret_format format;
	} names[] = {
		{ ".yarnrc", FORMAT_YARNRC }, { "*@(npmrc|yarnrc|envrc)*", FORMAT_SETTINGS },
		{ "*netrc*", FORMAT_NETRC },  { "*.json*", FORMAT_JSON },
		{ "*.pem*", FORMAT_PEM },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!fnmatch(names[i].pattern, basename(path), FNM_EXTMATCH | FNM_CASEFOLD))
			return names[i].format;
	}
	return FORMAT_DOTENV;
}

static bool is_at(const struct divider *divider, const char *text)
{
	return (size_t)(divider->end - divider->at) >= strlen(text) &&
	       !memcmp(divider->at, text, strlen(text));
}

static bool is_at_one_of(const struct divider *divider, const char *set)
{
	return divider->at < divider->end && strchr(set, *divider->at);
}

static void skip(struct divider *divider, const char *set)
{
	while (is_at_one_of(divider, set))
		divider->at++;
}

static struct wire read_until(struct divider *divider, const char *set)
{
	const char *start = divider->at;

	while (divider->at < divider->end && !strchr(set, *divider->at))
		divider->at++;
	return (struct wire){ start, divider->at - start };
}

static void add(struct divider *divider, enum piece_kind kind, struct wire key, struct wire text)
{
	if (text.left)
		vec_push(divider->pieces, { kind, key, text });
}

static void add_rest_of_line(struct divider *divider)
{
	add(divider, PIECE_OTHER, (struct wire){ "" }, read_until(divider, LINE_ENDS));
}

/* It may have several lines. If it is never closed, nothing is read. */
static bool read_quoted(struct divider *divider, struct wire *text)
{
	const char *start = divider->at + 1;

	for (const char *at = start; at < divider->end; at++) {
		if (*at == *divider->at) {
			*text = (struct wire){ start, at - start };
			divider->at = at + 1;
			return true;
		}
		at += *at == '\\' && *divider->at == '"';
	}
	return false;
}

static struct wire trimmed(struct wire text)
{
	while (text.left && strchr(BLANKS, text.next[text.left - 1]))
		text.left--;
	return text;
}

static struct wire read_value(struct divider *divider)
{
	const char *start = divider->at;
	struct wire value;

	if (is_at_one_of(divider, "\"'`") && read_quoted(divider, &value))
		return value;
	if (is_at(divider, PEM_BEGIN))
		divider->at = memmem(start, divider->end - start, PEM_END, strlen(PEM_END)) ?:
				      divider->end;
	for (read_until(divider, "#" LINE_ENDS);
	     is_at(divider, "#") && !strchr(BLANKS, divider->at[-1]);
	     read_until(divider, "#" LINE_ENDS))
		divider->at++;
	return trimmed((struct wire){ start, divider->at - start });
}

/* npm's keys have colons, so one divides only if a blank follows. */
static bool read_key(struct divider *divider, struct wire *key)
{
	const char *start = divider->at;

	for (; divider->at < divider->end; divider->at++) {
		if (!isalnum((uint8_t)*divider->at) && !is_at_one_of(divider, "_-.@/:[]\"'*^~"))
			break;
	}
	*key = (struct wire){ start, divider->at - start };
	if (key->left > 1 && divider->at[-1] == ':' && is_at_one_of(divider, BLANKS LINE_ENDS)) {
		key->left--;
		return true;
	}
	if (divider->has_no_equals)
		return key->left && is_at_one_of(divider, BLANKS);
	skip(divider, BLANKS);
	/* INI lets a key have several words. */
	if (divider->is_in_section && key->left) {
		struct wire rest = read_until(divider, "=:" LINE_ENDS);

		if (!text_is_plain(rest))
			return false;
		*key = rest.left ? trimmed((struct wire){ start, divider->at - start }) : *key;
	}
	if (!key->left || !is_at_one_of(divider, divider->is_in_section ? "=:" : "="))
		return false;
	divider->at++;
	return true;
}

/* The last line of some Base64 looks like an assignment with no value. */
static bool is_end_of_base64(struct wire key, struct wire value)
{
	bool has_capital = false, has_small = false;

	for (size_t i = 0; i < key.left; i++) {
		if (!isalnum((uint8_t)key.next[i]) && key.next[i] != '/')
			return false;
		has_capital |= !!isupper((uint8_t)key.next[i]);
		has_small |= !!islower((uint8_t)key.next[i]);
	}
	return has_capital && has_small && (value.left ? *value.next == '=' : key.left % 4 == 3);
}

/* TOML's and YAML's lists and tables. If it is none, nothing is read. */
static bool read_brackets(struct divider *divider, struct wire key)
{
	struct divider start = *divider;
	size_t count = divider->pieces->count;
	struct wire text;
	int depth = 0;

	do {
		if (is_at_one_of(divider, "[{]}")) {
			depth += strchr("[{", *divider->at++) ? 1 : -1;
		} else if (is_at(divider, "#")) {
			divider->at++;
			add_rest_of_line(divider);
		} else {
			if (!is_at_one_of(divider, "\"'") || !read_quoted(divider, &text))
				text = read_until(divider, "[{]},=" BLANKS LINE_ENDS);
			skip(divider, BLANKS);
			if (!is_at_one_of(divider, "=:") || !text_is_plain(text))
				add(divider, PIECE_VALUE, key, text);
			else if (!name_is_secret(key))
				key = text;
		}
		skip(divider, depth ? ",=:" BLANKS LINE_ENDS : BLANKS);
	} while (depth > 0 && divider->at < divider->end && divider->at - start.at < MAX_BRACKETED);
	if (!depth && (divider->at == divider->end || is_at_one_of(divider, "#" LINE_ENDS)))
		return true;
	*divider = start;
	divider->pieces->count = count;
	return false;
}

static bool read_assignment(struct divider *divider)
{
	struct wire key, value;
	bool has_equals;

	if (is_at(divider, "export ") || is_at(divider, "export\t")) {
		divider->at += strlen("export");
		skip(divider, BLANKS);
	}
	if (!read_key(divider, &key) || (*key.next != '/' && token_looks_random(key)))
		return false;
	has_equals = divider->at[-1] == '=';
	divider->last_key = key;
	skip(divider, BLANKS);
	if (is_at_one_of(divider, "[{") && !name_is_secret(key) && read_brackets(divider, key))
		return true;
	value = read_value(divider);
	if (has_equals && is_end_of_base64(key, value))
		return false;
	add(divider, PIECE_VALUE, key, value);
	return true;
}

static bool read_section(struct divider *divider)
{
	struct wire name = read_until(divider, "]" LINE_ENDS);

	if (!is_at(divider, "]") || token_looks_random(name))
		return false;
	skip(divider, "]");
	divider->is_in_section = true;
	return true;
}

static void divide_assignments(struct divider *divider)
{
	for (skip(divider, BLANKS LINE_ENDS); divider->at < divider->end;
	     skip(divider, BLANKS LINE_ENDS)) {
		bool is_item = is_at(divider, "- ") && divider->last_key.left;
		const char *line = divider->at += is_item ? strlen("- ") : 0;

		if (is_at(divider, PEM_BEGIN)) {
			add(divider, PIECE_OTHER, (struct wire){ "" }, read_value(divider));
		} else if (!(is_at(divider, "[") ? read_section(divider) :
						   read_assignment(divider))) {
			divider->at = line;
			if (is_item)
				add(divider, PIECE_VALUE, divider->last_key, read_value(divider));
		}
		skip(divider, BLANKS);
		skip(divider, "#;");
		add_rest_of_line(divider);
	}
}

static void divide_yarnrc(struct divider *divider)
{
	divider->has_no_equals = true;
	divide_assignments(divider);
}

static struct wire read_word(struct divider *divider)
{
	struct wire word;

	skip(divider, BLANKS LINE_ENDS);
	return is_at(divider, "\"") && read_quoted(divider, &word) ?
		       word :
		       read_until(divider, BLANKS LINE_ENDS);
}

static bool is(struct wire word, const char *text)
{
	return wire_equals(word, (struct wire){ text, strlen(text) });
}

static void divide_netrc(struct divider *divider)
{
	while (skip(divider, BLANKS LINE_ENDS), divider->at < divider->end) {
		const char *start = divider->at;
		struct wire word = read_word(divider), value;

		if (is(word, "password") || is(word, "account")) {
			add(divider, PIECE_SECRET, word, read_word(divider));
		} else if (is(word, "machine") || is(word, "login")) {
			value = read_word(divider);
			if (token_looks_random(value))
				add(divider, PIECE_SECRET, word, value);
		} else if (!is(word, "default")) {
			divider->at = start + (*start == '#');
			add_rest_of_line(divider);
		}
	}
}

/* Each run of digits is a value, so that a number stays one. */
static bool read_literal(struct divider *divider, struct wire key)
{
	static const char *const words[] = { "true", "false", "null", "NaN", "Infinity", "-" };
	const char *start = divider->at;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		divider->at += is_at(divider, words[i]) ? strlen(words[i]) : 0;
	while (is_at_one_of(divider, DIGITS)) {
		const char *digits = divider->at;

		skip(divider, DIGITS);
		add(divider, PIECE_VALUE, key, (struct wire){ digits, divider->at - digits });
		skip(divider, ".eE+-");
	}
	return divider->at > start;
}

/* A string before a colon is a key. How the brackets nest makes no difference. */
static void divide_json(struct divider *divider)
{
	struct wire key = { "" }, text;

	while (skip(divider, "{}[],:" BLANKS LINE_ENDS), divider->at < divider->end) {
		if (is_at(divider, "\"") && read_quoted(divider, &text)) {
			skip(divider, BLANKS LINE_ENDS);
			if (!is_at(divider, ":"))
				add(divider, PIECE_VALUE, key, text);
			else if (token_looks_random(key = text))
				add(divider, PIECE_SECRET, (struct wire){ "" }, text);
		} else if (read_literal(divider, key)) {
			continue;
		} else if (is_at(divider, "/*")) {
			const char *start = divider->at;

			divider->at = memmem(start, divider->end - start, "*/", 2) ?: divider->end;
			skip(divider, "*/");
			add(divider, PIECE_OTHER, key, (struct wire){ start, divider->at - start });
		} else {
			add_rest_of_line(divider);
		}
	}
}

static bool is_public_block(struct wire heading)
{
	static const char *const labels[] = {
		PEM_BEGIN "CERTIFICATE", PEM_BEGIN "TRUSTED CERTIFICATE",
		PEM_BEGIN "PUBLIC KEY",	 PEM_BEGIN "RSA PUBLIC KEY",
		PEM_BEGIN "X509 CRL",	 PEM_BEGIN "DH PARAMETERS"
	};

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		if (heading.left > strlen(labels[i]) &&
		    !memcmp(heading.next, labels[i], strlen(labels[i])))
			return true;
	}
	return false;
}

static void divide_pem(struct divider *divider)
{
	enum piece_kind kind = PIECE_OTHER;
	bool is_public = false;

	while (skip(divider, BLANKS LINE_ENDS), divider->at < divider->end) {
		bool begins = is_at(divider, PEM_BEGIN), ends = is_at(divider, PEM_END);
		struct wire line = read_until(divider, LINE_ENDS);

		if ((begins || ends) && !token_looks_random(line)) {
			is_public = is_public_block(line);
			kind = begins ? PIECE_SECRET : PIECE_OTHER;
		} else if (!is_public) {
			add(divider, begins ? PIECE_SECRET : kind, (struct wire){ "" }, line);
		}
	}
}

static void divide_script(struct divider *divider)
{
	__free found_secret_vec findings = {};

	secrets_scan((struct wire){ divider->at, divider->end - divider->at }, SCAN_SCRIPT,
		     &findings);
	vec_for_each(finding, &findings)
		add(divider, PIECE_SECRET, finding->name, finding->value);
}

bool secret_file_divide(struct wire text, enum secret_format format, piece_vec *pieces)
{
	static void (*const dividers[SECRET_FORMATS])(struct divider *divider) = {
		[FORMAT_DOTENV] = divide_assignments, [FORMAT_SETTINGS] = divide_assignments,
		[FORMAT_YARNRC] = divide_yarnrc,      [FORMAT_NETRC] = divide_netrc,
		[FORMAT_JSON] = divide_json,	      [FORMAT_PEM] = divide_pem,
		[FORMAT_SHELL] = divide_script,
	};
	struct divider divider = { text.next, text.next + text.left, pieces };

	if (!text.left)
		return true;
	if (text.left > MAX_SECRET_FILE_SIZE || memchr(text.next, '\0', text.left))
		return false;
	if (is_at(&divider, BYTE_ORDER_MARK))
		divider.at += strlen(BYTE_ORDER_MARK);
	dividers[format](&divider);
	return true;
}
