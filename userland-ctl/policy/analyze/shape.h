/* SPDX-License-Identifier: GPL-2.0 */
/* A small automaton that admits only the keys that can occur. */
#ifndef CORDON_POLICY_ANALYZE_SHAPE_H
#define CORDON_POLICY_ANALYZE_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

enum shape {
	SHAPE_INVALID,
	SHAPE_ROOT,
	SHAPE_FIRST_SLASH, /* with these three, CORDON_HOST_PREFIX */
	SHAPE_FIRST_DOT,
	SHAPE_FIRST_DOTS,
	SHAPE_SLASH,
	SHAPE_DOT,
	SHAPE_DOTS,
	SHAPE_PATH,
	SHAPE_ABSTRACT,
	SHAPE_NAME_START,
	SHAPE_NAME,
	SHAPE_PROVIDER_START,
	SHAPE_PROVIDER,
	SHAPE_LABEL_START,
	SHAPE_LABEL,
	SHAPE_FAMILY,
	SHAPE_PROGRAM_START,
	SHAPE_OPERAND, /* or the program's name */
	SHAPE_WORD_START,
	SHAPE_OPTION_START,
	SHAPE_DASH,
	SHAPE_OPTION,
	SHAPE_SEGMENT_START,
	SHAPE_SEGMENT,
	SHAPE_METHOD_START,
	SHAPE_METHOD,
	SHAPE_OPERATION_START,
	SHAPE_BODY,
	SHAPE_WORD, /* of an operation */
	SHAPE_NEXT_WORD,
	SHAPE_OPERATION,
	SHAPE_ADDRESS,		 /* plus the number of digits still to come */
	SHAPE_OF_REQUEST = 0x80, /* added to those of a name and its port */
};

uint8_t shape_after(uint8_t shape, uint8_t byte);
/* Whether a key can end there. */
bool shape_is_complete(uint8_t shape);

#endif
