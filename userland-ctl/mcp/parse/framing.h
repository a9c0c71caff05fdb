/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting a stream into messages: by lines on stdio, and as server-sent events over HTTP. */
#ifndef CORDON_MCP_FRAMING_H
#define CORDON_MCP_FRAMING_H

#include "common/wire.h"

struct framer {
	size_t limit;
	/* One that passed the limit comes empty, and as @failed. It must not release the framer. */
	void (*on_message)(struct framer *framer, struct wire text);

	byte_vec line;
	bool line_is_cut;
	byte_vec event;
	bool event_is_cut;
};

/* Blank lines are skipped. */
void framer_feed_lines(struct framer *framer, const char *data, size_t size);
void framer_feed_events(struct framer *framer, const char *data, size_t size);
/* It can be used again after this. */
void framer_release(struct framer *framer);

#endif
