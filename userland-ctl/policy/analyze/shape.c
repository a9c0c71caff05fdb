// SPDX-License-Identifier: GPL-2.0
#include "policy/analyze/shape.h"

#include <string.h>

#include "policy/rules/hostname.h"
#include "policy/rules/operation.h"
#include "policy/rules/rules.h"

static uint8_t shape_of_start(uint8_t byte)
{
	switch (byte) {
	case '/':
		return SHAPE_FIRST_SLASH;
	case CORDON_KEY_ABSTRACT:
		return SHAPE_ABSTRACT;
	case CORDON_KEY_TCP:
	case CORDON_KEY_UDP:
		return SHAPE_FAMILY;
	case CORDON_KEY_NAME:
		return SHAPE_LABEL_START;
	case KEY_TOOL:
	case KEY_ENVIRONMENT:
		return SHAPE_NAME_START;
	case KEY_MODEL:
	case KEY_IMAGE:
		return SHAPE_PROVIDER_START;
	case CORDON_KEY_COMMAND:
		return SHAPE_PROGRAM_START;
	case KEY_REQUEST:
		return SHAPE_LABEL_START | SHAPE_OF_REQUEST;
	default:
		return SHAPE_INVALID;
	}
}

static uint8_t next_in_command(uint8_t shape, uint8_t byte)
{
	switch (shape) {
	case SHAPE_PROGRAM_START:
		return byte == '/' ? SHAPE_INVALID : SHAPE_OPERAND;
	case SHAPE_OPERAND:
		return byte == '/' ? SHAPE_WORD_START : shape;
	case SHAPE_WORD_START:
	case SHAPE_OPTION_START:
		if (byte == CORDON_KEY_OPERAND && shape == SHAPE_WORD_START)
			return SHAPE_OPERAND;
		return byte == '-' ? SHAPE_DASH : SHAPE_INVALID;
	default:
		return byte != '/'	     ? SHAPE_OPTION :
		       shape == SHAPE_OPTION ? SHAPE_OPTION_START :
					       SHAPE_INVALID;
	}
}

static uint8_t next_in_operation(uint8_t shape, uint8_t byte)
{
	switch (shape) {
	case SHAPE_OPERATION_START:
		return byte == KEY_OPERATION ? SHAPE_BODY : SHAPE_INVALID;
	case SHAPE_BODY:
		return byte == BODY_PUSH || byte == BODY_LFS || byte == BODY_GRAPHQL ||
				       byte == BODY_COMMENT ?
			       SHAPE_WORD :
			       SHAPE_INVALID;
	case SHAPE_WORD:
		return byte == '/' ? SHAPE_NEXT_WORD : byte > ' ' ? shape : SHAPE_INVALID;
	case SHAPE_NEXT_WORD:
		if (byte == KEY_END)
			return SHAPE_OPERATION;
		return byte > ' ' && byte != '/' ? SHAPE_WORD : SHAPE_INVALID;
	default:
		return SHAPE_INVALID;
	}
}

static uint8_t next_in_request(uint8_t shape, uint8_t byte)
{
	if (shape == SHAPE_METHOD && byte == '/')
		return SHAPE_OPERATION_START;
	if (shape >= SHAPE_METHOD_START)
		return byte >= 'A' && byte <= 'Z' ? SHAPE_METHOD : SHAPE_INVALID;
	if (byte == '/')
		return shape == SHAPE_SEGMENT ? SHAPE_SEGMENT_START : SHAPE_INVALID;
	if (byte == KEY_METHOD && shape == SHAPE_SEGMENT_START)
		return SHAPE_METHOD_START;
	return byte < ' ' ? SHAPE_INVALID : SHAPE_SEGMENT;
}

uint8_t shape_after(uint8_t shape, uint8_t byte)
{
	if (shape == (SHAPE_ADDRESS | SHAPE_OF_REQUEST))
		return byte == '/' ? SHAPE_SEGMENT_START : SHAPE_INVALID;
	if (shape & SHAPE_OF_REQUEST) {
		shape = shape_after(shape & ~SHAPE_OF_REQUEST, byte);
		return shape ? shape | SHAPE_OF_REQUEST : SHAPE_INVALID;
	}
	switch (shape) {
	case SHAPE_PROGRAM_START ... SHAPE_OPTION:
		return next_in_command(shape, byte);
	case SHAPE_SEGMENT_START ... SHAPE_METHOD:
		return next_in_request(shape, byte);
	case SHAPE_OPERATION_START ... SHAPE_OPERATION:
		return next_in_operation(shape, byte);
	case SHAPE_ROOT:
		return shape_of_start(byte);
	case SHAPE_FIRST_DOTS:
		return byte == '/' ? SHAPE_SLASH : SHAPE_PATH;
	case SHAPE_FIRST_SLASH:
	case SHAPE_FIRST_DOT:
	case SHAPE_SLASH:
	case SHAPE_DOT:
	case SHAPE_DOTS:
		if (byte == '/')
			return SHAPE_INVALID;
		return byte == '.' ? shape + 1 : SHAPE_PATH;
	case SHAPE_PATH:
		return byte == '/' ? SHAPE_SLASH : SHAPE_PATH;
	case SHAPE_ABSTRACT:
		return shape;
	case SHAPE_NAME_START:
	case SHAPE_NAME:
		return byte == '/' || byte == '=' ? SHAPE_INVALID : SHAPE_NAME;
	case SHAPE_PROVIDER_START:
		return byte == '/' ? SHAPE_INVALID : SHAPE_PROVIDER;
	case SHAPE_PROVIDER:
		return byte == '/' ? SHAPE_SLASH : SHAPE_PROVIDER;
	case SHAPE_LABEL_START:
	case SHAPE_LABEL:
		if (shape == SHAPE_LABEL && (byte == '.' || byte == ':'))
			return byte == '.' ? SHAPE_LABEL_START : SHAPE_ADDRESS + 4;
		return strchr(HOSTNAME_CHARACTERS, byte) ? SHAPE_LABEL : SHAPE_INVALID;
	case SHAPE_FAMILY:
		return byte == '4' ? SHAPE_ADDRESS + 12 :
		       byte == '6' ? SHAPE_ADDRESS + 36 :
				     SHAPE_INVALID;
	default:
		return shape > SHAPE_ADDRESS && strchr("0123456789abcdef", byte) ? shape - 1 :
										   SHAPE_INVALID;
	}
}

bool shape_is_complete(uint8_t shape)
{
	static const uint8_t complete[] = { SHAPE_ROOT,	  SHAPE_PATH,	 SHAPE_ABSTRACT,
					    SHAPE_NAME,	  SHAPE_ADDRESS, SHAPE_OPERAND,
					    SHAPE_OPTION, SHAPE_METHOD,	 SHAPE_OPERATION };

	return memchr(complete, shape, sizeof(complete));
}
