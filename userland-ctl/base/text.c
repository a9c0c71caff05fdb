// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/param.h>

__thread char *ignored_error;

void set_error(char **error, const char *template, ...)
{
	char *message = format_arguments(template);

	free(*error);
	*error = message;
}

/* Returns the length of the character at @text, or 0 if it is not well-formed UTF-8. */
static size_t decode(const unsigned char *text, uint32_t *point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	*point = text[0];
	if (text[0] < 0x80)
		return 1;
	if (text[0] < 0xc0 || text[0] > 0xf4)
		return 0;

	*point &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (text[i] & 0x3f);
	}
	if (*point < smallest[length] || *point > 0x10ffff || (*point & ~0x7ffU) == 0xd800)
		return 0;
	return length;
}

static bool controls_terminal(uint32_t point)
{
	return point < 0x20 || (point >= 0x7f && point < 0xa0) ||
	       (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

static char *escape(const char *text, bool controls, const char *also)
{
	byte_vec out = {};

	bytes_append(&out, "", 0);
	while (*text) {
		uint32_t point;
		size_t length = decode((const unsigned char *)text, &point);

		if (length && !(controls && controls_terminal(point)) && !strchr(also, *text)) {
			bytes_append(&out, text, length);
			text += length;
		} else {
			char escaped[5];

			snprintf(escaped, sizeof(escaped), "\\x%02x", (unsigned char)*text++);
			bytes_append_string(&out, escaped);
		}
	}
	return out.items;
}

char *text_printable(const char *text)
{
	return escape(text, true, "");
}

char *text_valid(const char *text)
{
	return escape(text, false, "");
}

bool text_is_valid(const char *text)
{
	uint32_t point;
	size_t length;

	while (*text && (length = isascii(*text) ? 1 : decode((const unsigned char *)text, &point)))
		text += length;
	return !*text;
}

/* json-c passes stray bytes and C1 controls on, and is too slow for every event. */
void text_append_json(byte_vec *out, const char *text)
{
	bytes_append(out, "\"", 1);
	while (*text) {
		const char *plain = text;
		uint32_t point;
		size_t length;

		while (*text >= ' ' && *text < 0x7f && *text != '"' && *text != '\\')
			text++;
		bytes_append(out, plain, text - plain);
		if (!*text)
			break;
		length = decode((const unsigned char *)text, &point);
		if (!length)
			bytes_printf(out, "\\\\x%02x", (unsigned char)*text);
		else if (controls_terminal(point))
			bytes_printf(out, "\\u%04x", point);
		else
			bytes_printf(out, length == 1 ? "\\%.*s" : "%.*s", (int)length, text);
		text += length ?: 1;
	}
	bytes_append(out, "\"", 1);
}

void text_append_printable_json(byte_vec *out, const char *json)
{
	while (*json) {
		const char *plain = json;
		uint32_t point = 0;
		size_t length = 0;

		while (*json && (length = decode((const unsigned char *)json, &point)) &&
		       !controls_terminal(point))
			json += length;
		bytes_append(out, plain, json - plain);
		if (*json) {
			bytes_printf(out, "\\u%04x", length ? point : 0xfffd);
			json += length ?: 1;
		}
	}
}

void text_append_html(byte_vec *out, const char *text)
{
	__free char *printable = text_printable(text);

	for (const char *at = printable; *at; at++) {
		if (strchr("<>&\"'", *at))
			bytes_printf(out, "&#%d;", *at);
		else
			bytes_append(out, at, 1);
	}
}

char *text_shell_word(const char *text)
{
	static const char bare[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				   "0123456789_-+=.,:/@%";
	__free char *plain = escape(text, true, "'");
	__free char *escaped = escape(text, true, "'\\");

	if (*text && !text[strspn(text, bare)])
		return copy_string(text);
	return strcmp(plain, text) ? format("$'%s'", escaped) : format("'%s'", text);
}

/* Levenshtein's, over as much of each word as a misspelt key could have. */
static size_t edit_distance(const char *from, const char *to)
{
	size_t row[64], length = strnlen(to, ARRAY_SIZE(row) - 1);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; from[i] && i < ARRAY_SIZE(row); i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + ((from[i] | 0x20) != (to[j - 1] | 0x20));

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

const char *text_nearest(const char *word, const char *const *words, size_t count, size_t stride)
{
	const char *nearest = "";
	size_t least = SIZE_MAX;

	for (size_t i = 0; i < count; i++) {
		const char *candidate = words[i * stride / sizeof(*words)];
		size_t distance = candidate ? edit_distance(word, candidate) : SIZE_MAX;

		if (distance < least) {
			least = distance;
			nearest = candidate;
		}
	}
	return nearest;
}

void text_to_hex(char *hex, const void *bytes, size_t size)
{
	for (const uint8_t *byte = bytes; size--; byte++) {
		*hex++ = "0123456789abcdef"[*byte >> 4];
		*hex++ = "0123456789abcdef"[*byte & 0xf];
	}
	*hex = '\0';
}

bool text_from_hex(void *bytes, const char *hex, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	if (strspn(hex, digits) != 2 * size)
		return false;
	for (size_t i = 0; i < size; i++)
		((uint8_t *)bytes)[i] = (strchr(digits, hex[2 * i]) - digits) << 4 |
					(strchr(digits, hex[2 * i + 1]) - digits);
	return true;
}

bool text_to_number(const char *text, uint64_t max, uint64_t *number)
{
	unsigned long long value;

	if (!*text || text[strspn(text, "0123456789")])
		return false;
	errno = 0;
	value = strtoull(text, NULL, 10);
	if (errno || value > max)
		return false;
	*number = value;
	return true;
}

char *text_replace(const char *text, const char *old, const char *new)
{
	byte_vec out = {};

	for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
		bytes_append(&out, text, found - text);
		bytes_append_string(&out, new);
	}
	bytes_append_string(&out, text);
	return out.items;
}

bool text_is_one_of(const char *word, const char *const *words)
{
	while (*words && strcmp(*words, word))
		words++;
	return *words;
}

bool text_matches_any(const char *text, const char *const *globs, int flags)
{
	while (*globs && fnmatch(*globs, text, flags))
		globs++;
	return *globs;
}

bool text_is_among(const char *word, const char *list)
{
	__free char *spaced = word ? format(" %s ", word) : NULL;

	return word && *word && !strchr(word, ' ') && strstr(list, spaced);
}

void print_line(FILE *stream, const char *template, ...)
{
	__free char *line = format_arguments(template), *printable = text_printable(line);

	fprintf(stream, "%s\n", printable);
}
