// SPDX-License-Identifier: GPL-2.0
#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

void free_pointer(void *pointer)
{
	void *block;

	memcpy(&block, pointer, sizeof(block));
	free(block);
}

void close_descriptor(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

void *must(void *allocated)
{
	if (!allocated) {
		fputs("cordon: out of memory\n", stderr);
		abort();
	}
	return allocated;
}

void *zalloc(size_t size)
{
	return must(calloc(1, size));
}

char *copy_string(const char *string)
{
	return must(strdup(string));
}

char *vformat(const char *template, va_list arguments)
{
	char *text;

	return must(vasprintf(&text, template, arguments) < 0 ? NULL : text);
}

char *format(const char *template, ...)
{
	return format_arguments(template);
}

void *vec_reserve(void *items, size_t *capacity, size_t wanted, size_t size)
{
	*capacity = wanted + wanted / 2 + 64 / size;
	return must(reallocarray(items, *capacity, size));
}

void bytes_printf(byte_vec *bytes, const char *template, ...)
{
	__free char *text = format_arguments(template);

	bytes_append_string(bytes, text);
}

void bytes_consume(byte_vec *bytes, size_t count)
{
	if (!count)
		return;
	bytes->count -= count;
	memmove(bytes->items, bytes->items + count, bytes->count);
	bytes->items[bytes->count] = '\0';
}

void *arena_keep(struct arena *arena, void *block)
{
	vec_push(&arena->blocks, block);
	return block;
}

void arena_release(struct arena *arena)
{
	vec_for_each(block, &arena->blocks)
		free(*block);
	free(arena->blocks.items);
	*arena = (struct arena){};
}

int compare_numbers(const void *one, const void *other)
{
	uint64_t left = *(const uint64_t *)one, right = *(const uint64_t *)other;

	return (left > right) - (left < right);
}

int compare_strings(const void *one, const void *other)
{
	return strcmp(*(const char *const *)one, *(const char *const *)other);
}
