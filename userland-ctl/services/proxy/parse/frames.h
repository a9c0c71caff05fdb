/* SPDX-License-Identifier: GPL-2.0 */
/* Blanking secrets out of what a WebSocket's server sends, also where one spans two frames. */
#ifndef CORDON_PROXY_PARSE_FRAMES_H
#define CORDON_PROXY_PARSE_FRAMES_H

#include "services/proxy/parse/secrets.h"

struct frames {
	struct blanker blanker;
	byte_vec start; /* of the next frame: its header, or all of a control frame */
	uint64_t left;	/* of the present data frame */
	bool is_final;	/* that frame ends its message */
	uint8_t opcode; /* of the next frame that is sent on */
};

/* Appends the same messages, in other frames. Fails for what no server may send here. */
bool frames_feed(struct frames *frames, struct wire bytes, byte_vec *out);
void frames_release(struct frames *frames);

#endif
