/* SPDX-License-Identifier: GPL-2.0 */
/* What git sends before the pack of a push, and the report on it. See gitprotocol-pack(5). */
#ifndef CORDON_SERVICES_PROXY_PARSE_PUSH_H
#define CORDON_SERVICES_PROXY_PARSE_PUSH_H

#include "services/proxy/parse/operations.h"

struct push {
	bool has_options;
	bool wants_report;
	bool has_side_band;
};

bool ref_is_sound(const char *name);

/* Fails with EAGAIN if @start is too little of the body. A probe has no operation. */
int push_read(struct wire start, struct push *push, struct operations *operations, char **error);
/* Appends as much as can be unpacked from the start of a gzip stream, up to the limit. */
int push_inflate(struct wire start, byte_vec *out, char **error);

/* The report of a server that takes none of the updates. */
void push_append_refusal(const struct push *push, const struct operations *operations,
			 const char *why, byte_vec *out);
/* Lists the refs that a report says were updated as asked. Returns whether it is whole. */
bool push_read_report(const struct push *push, struct wire reply, struct arena *arena,
		      string_vec *refs);

#endif
