/* SPDX-License-Identifier: GPL-2.0 */
/* The figures that the daemon keeps in memory which it shares with the metrics service. */
#ifndef CORDON_PROTO_METRICS_H
#define CORDON_PROTO_METRICS_H

#include <stdint.h>

#include "abi.h"

struct metrics {
	uint64_t cells;
	uint64_t cells_started;
	uint64_t compilations;
	uint64_t questions;
	uint64_t trail_stalled;
	uint64_t lost;
	uint64_t events[CORDON_OPS][CORDON_VERDICTS];
};

#endif
