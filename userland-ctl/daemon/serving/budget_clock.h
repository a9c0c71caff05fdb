/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A clock for what outlasts a reboot and must not follow a step of the wall clock. It is set from
 * the wall clock once. After that, it takes from it only how long the host was off.
 */
#ifndef CORDON_DAEMON_SERVING_BUDGET_CLOCK_H
#define CORDON_DAEMON_SERVING_BUDGET_CLOCK_H

#include <stdint.h>

/* After the trail has started. */
void budget_clock_start(void);
/* Milliseconds of the epoch, apart from the steps. */
uint64_t budget_clock_now_ms(void);
/* Call it when a reading goes to disk, so that the next boot goes on from no earlier. */
void budget_clock_save(void);

#endif
