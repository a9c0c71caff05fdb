/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of call, and what one uses. */
#ifndef CORDON_PROTO_USAGE_H
#define CORDON_PROTO_USAGE_H

#include <stdint.h>

#define MAX_MODEL_LENGTH 128
#define MAX_OTHER_MODELS 16
#define MAX_TOKENS	 100000000 /* of one kind in one call, so that no sum overflows */

/* The tiers and speeds that cost no more than a model's price. */
#define PLAIN_RATES " auto default flex standard standard_only on_demand batch "

enum call_kind {
	CALL_UNKNOWN, /* it may cost anything, and use any model */
	CALL_CATALOG, /* free, and of no model */
	CALL_COUNT,   /* free */
	CALL_MESSAGES,
	CALL_CHAT,
	CALL_RESPONSES,
	CALL_EMBEDDINGS,
	CALL_CONTENT, /* Gemini's */
	CALL_KINDS
};

/* Those that a request names beside its "model". An empty name stands for any model. */
struct other_models {
	uint32_t count;
	char names[MAX_OTHER_MODELS][MAX_MODEL_LENGTH + 1];
};

/* In tokens. None is counted twice. */
struct usage {
	uint64_t input;
	uint64_t output;
	uint64_t cache_read;
	uint64_t cache_write;
	uint64_t hour_cache_write;
};

#endif
