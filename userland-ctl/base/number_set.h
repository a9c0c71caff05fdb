/* SPDX-License-Identifier: GPL-2.0 */
/* A set of numbers that mostly lie close together and come in rising order, as cells' ids do. */
#ifndef CORDON_BASE_NUMBER_SET_H
#define CORDON_BASE_NUMBER_SET_H

#include "base/memory.h"

struct number_block {
	uint64_t start; /* a multiple of 64 */
	uint64_t bits;
};

typedef VEC(struct number_block) number_set;

bool number_set_has(const number_set *set, uint64_t number);
void number_set_add(number_set *set, uint64_t number);

#endif
