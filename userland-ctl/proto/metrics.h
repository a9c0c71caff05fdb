/* SPDX-License-Identifier: GPL-2.0 */
/* The figures that the daemon keeps in memory which it shares with the metrics service. */
#ifndef CORDON_PROTO_METRICS_H
#define CORDON_PROTO_METRICS_H

#include <stdint.h>

#include "abi/core.h"

#define MAX_USAGE_ROWS	 512
#define USAGE_LABEL_SIZE 132

enum usage_label {
	LABEL_PROVIDER,
	LABEL_MODEL,
	LABEL_BINDING,
	USAGE_LABELS
};

enum usage_tokens {
	TOKENS_INPUT,
	TOKENS_OUTPUT,
	TOKENS_CACHE_READ,
	TOKENS_CACHE_WRITE,
	TOKEN_KINDS
};

struct usage_row {
	char labels[USAGE_LABELS][USAGE_LABEL_SIZE];
	uint64_t calls;
	uint64_t refusals;
	uint64_t tokens[TOKEN_KINDS];
	uint64_t cost; /* in millionths of a dollar */
};

struct metrics {
	uint64_t cells;
	uint64_t cells_started;
	uint64_t compilations;
	uint64_t questions;
	uint64_t questions_raised;
	uint64_t bad_tokens;
	uint64_t drifts;
	uint64_t trail_stalled;
	uint64_t lost;
	uint64_t events[CORDON_OPS][CORDON_VERDICTS];
	uint64_t usage_count; /* it rises once the row has its labels */
	struct usage_row usage[MAX_USAGE_ROWS];
};

#endif
