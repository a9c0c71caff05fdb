/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocation, growing arrays and scoped cleanup. Every input has a size limit, so running out of
 * memory is no input's doing: these abort, which confines nothing less.
 */
#ifndef CORDON_BASE_MEMORY_H
#define CORDON_BASE_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define __printf(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define __cleanup(function)	      __attribute__((cleanup(function)))
#define __free			      __cleanup(free_pointer) /* also for a VEC, whose items come first */
#define __close			      __cleanup(close_descriptor)

/* Moves a value out of a variable that has a cleanup. */
#define take(pointer)                              \
	({                                         \
		typeof(pointer) taken = (pointer); \
		(pointer) = NULL;                  \
		taken;                             \
	})
#define take_fd(fd)               \
	({                        \
		int taken = (fd); \
		(fd) = -1;        \
		taken;            \
	})

void free_pointer(void *pointer);
void close_descriptor(int *fd);

void *must(void *allocated) __attribute__((returns_nonnull));
void *zalloc(size_t size);
char *copy_string(const char *string);
char *vformat(const char *template, va_list arguments) __printf(1, 0);
char *format(const char *template, ...) __printf(1, 2);

/* In a function whose last parameters are @template and "...". */
#define format_arguments(template)                        \
	({                                                \
		va_list values_;                          \
		va_start(values_, template);              \
		char *text_ = vformat(template, values_); \
		va_end(values_);                          \
		text_;                                    \
	})

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

void *vec_reserve(void *items, size_t *capacity, size_t wanted, size_t size);

/* Makes room for just @more items. Growing step by step would touch three times the pages. */
#define vec_expect(vec, more)                                                                     \
	do {                                                                                      \
		size_t wanted_ = (vec)->count + (more) + 1;                                       \
		if (wanted_ > (vec)->capacity) {                                                  \
			(vec)->items =                                                            \
				must(reallocarray((vec)->items, wanted_, sizeof(*(vec)->items))); \
			(vec)->capacity = wanted_;                                                \
		}                                                                                 \
	} while (0)

/* Appends @more zeroed items and returns the first. Pointers into the vector go stale. */
#define vec_extend(vec, more)                                                        \
	({                                                                           \
		size_t more_ = (more), size_ = sizeof(*(vec)->items);                \
		if ((vec)->count + more_ >= (vec)->capacity)                         \
			(vec)->items = vec_reserve((vec)->items, &(vec)->capacity,   \
						   (vec)->count + more_ + 1, size_); \
		(vec)->count += more_;                                               \
		(typeof((vec)->items))memset((vec)->items + (vec)->count - more_, 0, \
					     more_ * size_);                         \
	})

#define vec_push(vec, ...)                                 \
	do {                                               \
		typeof(*(vec)->items) item_ = __VA_ARGS__; \
		*vec_extend(vec, 1) = item_;               \
	} while (0)

#define vec_for_each(item, vec)                          \
	for (typeof(&*(vec)->items) item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item += 1)

#define vec_push_all(vec, more)   \
	vec_for_each(each_, more) \
	vec_push(vec, *each_)

#define vec_remove(vec, item) \
	memmove(item, (item) + 1, (--(vec)->count - ((item) - (vec)->items)) * sizeof(*(item)))

/* The C library takes no NULL, even for no items. */
#define vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)
#define vec_search(vec, key, compare)                                                              \
	((vec)->count ? bsearch(key, (vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : \
			NULL)

/* The first @item for which @condition holds, or NULL. */
#define vec_find(item, vec, condition)                      \
	({                                                  \
		typeof(&*(vec)->items) found_##item = NULL; \
		vec_for_each(item, vec) {                   \
			if (condition) {                    \
				found_##item = item;        \
				break;                      \
			}                                   \
		}                                           \
		found_##item;                               \
	})

#define vec_has(vec, value)	  (vec_find(each_, vec, *each_ == (value)) != NULL)
#define strings_have(vec, string) (vec_find(each_, vec, !strcmp(*each_, string)) != NULL)

typedef VEC(const char *) string_vec;
typedef VEC(uint32_t) word_vec;
typedef VEC(uint64_t) number_vec;
typedef VEC(char) byte_vec;

/* For qsort() and its kin: of two pointers to strings, and of two uint64_t. */
int compare_strings(const void *one, const void *other);
int compare_numbers(const void *one, const void *other);

/* Keeps a NUL after the end, so that the items are a string too. Most sizes are small constants. */
static inline void bytes_append(byte_vec *bytes, const void *data, size_t size)
{
	size_t count = bytes->count + size;

	if (count >= bytes->capacity)
		bytes->items = vec_reserve(bytes->items, &bytes->capacity, count + 1, 1);
	if (size)
		memcpy(bytes->items + bytes->count, data, size);
	bytes->items[count] = '\0';
	bytes->count = count;
}

void bytes_printf(byte_vec *bytes, const char *template, ...) __printf(2, 3);
/* Drops the first @count. */
void bytes_consume(byte_vec *bytes, size_t count);

static inline void bytes_append_string(byte_vec *bytes, const char *string)
{
	bytes_append(bytes, string, strlen(string));
}

/* Owns allocations that all end together. */
struct arena {
	VEC(void *) blocks;
};

void *arena_keep(struct arena *arena, void *block);
void arena_release(struct arena *arena);

#endif
