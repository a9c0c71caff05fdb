// SPDX-License-Identifier: GPL-2.0
/* make-trail DIR MEGABYTES: a trail of one day that ends now, in which every outer cell is named
 * "build". */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "audit/store.h"
#include "base/clock.h"
#include "base/files.h"

#define FILE_SIZE	(32 << 20)
#define DAY_NS		(24 * 3600 * NS_PER_SECOND)
#define EVENTS_PER_CELL 10

/* Of each cell's events, the later half are those of a cell within it. */
static void append_event(byte_vec *out, struct chain *chain, uint64_t time)
{
	static const char *const ops[] = { "exec", "change", "connect", "read", "model" };
	uint64_t outer = 1 + chain->seq / EVENTS_PER_CELL * 2, kind = chain->seq % ARRAY_SIZE(ops);
	bool is_nested = chain->seq % EVENTS_PER_CELL >= EVENTS_PER_CELL / 2;
	bool is_denied = !strcmp(ops[kind], "read");
	__free char *object = format("/srv/app/object-%" PRIu64, chain->seq);
	struct entry entry = {
		.heading = { .boot_id = "00000000-0000-0000-0000-000000000000",
			     .cell = outer + is_nested,
			     .within = { is_nested ? outer : 0 },
			     .uid = 1000 + outer % 30,
			     .verdict = is_denied ? CORDON_VERDICT_DENY : CORDON_VERDICT_ALLOW },
		.host = "host",
		.profile = "workspace",
		.exe = "/usr/bin/make",
		.user = "agent",
		.process = { .pid = 2,
			     .start = outer + is_nested,
			     .parent_pid = 2,
			     .parent_start = outer - !is_nested },
		.op = ops[kind],
		.object = object,
		.rule = is_denied ? "otherwise" : NULL,
		.name = is_nested ? NULL : "build",
		.within_names = { "build" },
		.bill = strcmp(ops[kind], "model") ? NULL : &(struct bill){ 100, 20, .cost = 600 },
	};

	line_format_time(entry.heading.time, time);
	line_append(out, &entry, chain);
}

int main(int argc, char **argv)
{
	uint64_t size = argc == 3 ? strtoull(argv[2], NULL, 10) << 20 : 0, written = 0;
	uint64_t start = clock_ns(CLOCK_REALTIME) - DAY_NS;
	struct chain chain = chain_start();

	if (!size)
		errx(2, "usage: make-trail DIR MEGABYTES");
	for (uint64_t number = 1; written < size; number++) {
		__free byte_vec out = {};
		__free char *path = NULL;

		while (out.count < FILE_SIZE && written + out.count < size)
			append_event(&out, &chain, start + DAY_NS / size * (written + out.count));
		written += out.count;
		path = store_path(argv[1], written < size ? number : 0);
		if (replace_file(path, out.items, out.count))
			errx(1, "cannot write %s", path);
	}
	return 0;
}
