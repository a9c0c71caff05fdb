// SPDX-License-Identifier: GPL-2.0
#include "base/number_set.h"

#define BLOCK_SIZE 64

/* Of the block that has @number, or of where that would go. */
static size_t find_place(const number_set *set, uint64_t number)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->items[middle].start / BLOCK_SIZE < number / BLOCK_SIZE)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool number_set_has(const number_set *set, uint64_t number)
{
	size_t place = find_place(set, number);

	return place < set->count && set->items[place].start <= number &&
	       set->items[place].bits >> number % BLOCK_SIZE & 1;
}

void number_set_add(number_set *set, uint64_t number)
{
	size_t place = find_place(set, number);

	if (place == set->count || set->items[place].start > number) {
		vec_extend(set, 1);
		memmove(set->items + place + 1, set->items + place,
			(set->count - place - 1) * sizeof(*set->items));
		set->items[place] = (struct number_block){ number - number % BLOCK_SIZE };
	}
	set->items[place].bits |= 1ULL << number % BLOCK_SIZE;
}
