// SPDX-License-Identifier: GPL-2.0
#include "daemon/core/daemon.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "daemon/core/metrics.h"

struct settings settings = { .use_module = true, .cells_per_user = 4096 };
struct config config;
struct event_base *events;
struct metrics *metrics;

void log_line(const char *template, ...)
{
	__free char *message = NULL, *printable = NULL;
	va_list arguments;

	va_start(arguments, template);
	message = vformat(template, arguments);
	va_end(arguments);
	printable = text_printable(message);
	fprintf(stderr, "cordond: %s\n", printable);
}
