/* SPDX-License-Identifier: GPL-2.0 */
/* Takes apart a reply that the proxy itself has written in HTTP/1.1, to frame it as HTTP/2. */
#ifndef CORDON_SERVICES_PROXY_PARSE_REPLY_H
#define CORDON_SERVICES_PROXY_PARSE_REPLY_H

#include "services/gate/parse/head.h"

enum reply_stage {
	REPLY_HEAD,
	REPLY_SIZE,
	REPLY_DATA,
	REPLY_TRAILER,
	REPLY_WHOLE,
};

struct http_reply {
	enum reply_stage stage;
	struct head head;
	struct head trailer;
	byte_vec data;
	uint64_t left; /* of the body, or of a chunk */
	bool is_chunked;
	bool has_no_body; /* it is to a HEAD */
};

/* Uses up as much of @input as it can. */
void reply_feed(struct http_reply *reply, byte_vec *input);
void reply_release(struct http_reply *reply);

#endif
