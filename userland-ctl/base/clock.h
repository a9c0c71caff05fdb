/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_BASE_CLOCK_H
#define CORDON_BASE_CLOCK_H

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define NS_PER_MS     1000000ULL
#define NS_PER_SECOND 1000000000ULL

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline uint64_t now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

static inline struct timeval after_ms(uint64_t milliseconds)
{
	return (struct timeval){ (time_t)(milliseconds / 1000),
				 (suseconds_t)(milliseconds % 1000 * 1000) };
}

#endif
