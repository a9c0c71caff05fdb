// SPDX-License-Identifier: GPL-2.0
#include "audit/moment.h"

#include <errno.h>
#include <sys/param.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"

#define LATEST_SECOND 9000000000 /* whose nanoseconds still fit */

static const char *read_fraction(const char *text, int64_t *nanoseconds)
{
	int64_t scale = NS_PER_SECOND;

	if (*text != '.')
		return text;
	for (text++; *text >= '0' && *text <= '9'; text++)
		*nanoseconds += (*text - '0') * (scale /= 10);
	return text;
}

/* With no zone, it is local time. */
static bool read_time(const char *text, int64_t *nanoseconds)
{
	struct tm parts = { .tm_isdst = -1 }, zone = {};
	const char *rest = strptime(text, "%Y-%m-%d", &parts);
	int day = parts.tm_mday;
	time_t seconds;

	if (rest && *rest && strchr("Tt ", *rest))
		rest = strptime(rest + 1, "%H:%M", &parts);
	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", &parts);
	if (!rest)
		return false;
	*nanoseconds = 0;
	rest = read_fraction(rest, nanoseconds);
	if (*rest) {
		rest = strptime(*rest == 'z' && !rest[1] ? "Z" : rest, "%z", &zone);
		seconds = timegm(&parts) - zone.tm_gmtoff;
	} else {
		seconds = mktime(&parts);
	}
	*nanoseconds += MIN(MAX(seconds, 0), LATEST_SECOND) * NS_PER_SECOND;
	return rest && !*rest && parts.tm_mday == day;
}

int moment_parse(const char *text, char time[TIME_LENGTH + 1], char **error)
{
	int64_t nanoseconds;
	struct timespec now;
	uint64_t ago;

	/* A bare number could as well be a year. */
	if (text[strspn(text, "0123456789.")] &&
	    !amount_parse(LIMIT_TIMEOUT, "", text, &ago, &ignored_error)) {
		clock_gettime(CLOCK_REALTIME, &now);
		nanoseconds = now.tv_sec * NS_PER_SECOND + now.tv_nsec;
		nanoseconds -= MIN((int64_t)ago, nanoseconds / 1000000) * 1000000;
	} else if (!read_time(text, &nanoseconds)) {
		return fail(
			error, EINVAL,
			"\"%s\" is not a time; write 10m, 2h, 2026-03-01 or 2026-03-01T09:30:00Z",
			text);
	}
	line_format_time(time, nanoseconds);
	return 0;
}
