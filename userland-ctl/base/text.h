/* SPDX-License-Identifier: GPL-2.0 */
/* Error messages, and making other people's bytes safe to show. */
#ifndef CORDON_BASE_TEXT_H
#define CORDON_BASE_TEXT_H

#include <stdio.h>

#include "base/memory.h"

/* Replaces *@error with a message, which may quote the old one. */
void set_error(char **error, const char *template, ...) __printf(2, 3);
/* For a caller that has no use for the message. */
extern __thread char *ignored_error;

/* The same as an expression: return fail(error, EINVAL, "..."). */
#define fail(error, code, ...)                 \
	({                                     \
		int code_ = (code);            \
		set_error(error, __VA_ARGS__); \
		code_ > 0 ? -code_ : -1;       \
	})

/* Returns @result. If that is a negative errno, the message ends with its meaning. */
#define fail_on(error, result, ...)                                               \
	({                                                                        \
		int result_ = (result);                                           \
		if (result_ < 0) {                                                \
			set_error(error, __VA_ARGS__);                            \
			set_error(error, "%s: %s", *(error), strerror(-result_)); \
		}                                                                 \
		result_;                                                          \
	})

/* Valid UTF-8 on one line: controls, direction marks and stray bytes become \xNN. */
char *text_printable(const char *text);

/* One line, in which nothing can steer a terminal. */
void print_line(FILE *stream, const char *template, ...) __printf(2, 3);

/* Valid UTF-8 for JSON, which can escape controls itself: only stray bytes become \xNN. */
char *text_valid(const char *text);

bool text_is_valid(const char *text);
/* As a JSON string that is also printable. Stray bytes become \xNN, as in text_valid(). */
void text_append_json(byte_vec *out, const char *text);
/* For JSON on one line, in which any character that steers a terminal is thus in a string. */
void text_append_printable_json(byte_vec *out, const char *json);
/* Printable, and plain text in an element or an attribute. */
void text_append_html(byte_vec *out, const char *text);
/* One word for a shell, printable too. */
char *text_shell_word(const char *text);

/* The closest of @count words that lie @stride bytes apart, as in a column of a table. */
const char *text_nearest(const char *word, const char *const *words, size_t count, size_t stride);

/* With each @old, which is not empty, replaced by @new. */
char *text_replace(const char *text, const char *old, const char *new);

/* What follows @prefix, or NULL. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) ? NULL : text + length;
}

static inline bool text_ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

static inline bool text_is_option(const char *word)
{
	return *word == '-' && word[1];
}

/* Writes it before @end, and returns where it starts. For hot paths, where printf() is dear. */
static inline char *text_prepend_number(char *end, uint64_t number)
{
	do
		*--end = (char)('0' + number % 10);
	while (number /= 10);
	return end;
}

/* Writes two digits for each byte, and a NUL. */
void text_to_hex(char *hex, const void *bytes, size_t size);

/* The reverse, from the start of @hex, in lower case. */
bool text_from_hex(void *bytes, const char *hex, size_t size);

/* Decimal digits and nothing else. */
bool text_to_number(const char *text, uint64_t max, uint64_t *number);

/* @list has a space on both sides of every word. @word may be NULL. */
bool text_is_among(const char *word, const char *list);

/* Both lists end with a NULL. @flags are fnmatch()'s. */
bool text_matches_any(const char *text, const char *const *globs, int flags);
bool text_is_one_of(const char *word, const char *const *words);
#define ONE_OF(word, ...) text_is_one_of(word, (const char *const[]){ __VA_ARGS__, NULL })

#endif
