/* SPDX-License-Identifier: GPL-2.0 */
/* Blanking secrets out of a gRPC server's messages, each of which may be compressed by itself. */
#ifndef CORDON_PROXY_PARSE_GRPC_H
#define CORDON_PROXY_PARSE_GRPC_H

#include "services/proxy/parse/secrets.h"

/* Of one message. Clients take 4 MiB unless they are told otherwise. */
#define MAX_GRPC_INFLATED (16 << 20)

struct grpc_reader {
	byte_vec kept; /* the present message's prefix, and its bytes if they are compressed */
	uint32_t left; /* of that message */
};

bool grpc_is_type(const char *content_type);
/* Appends the same messages, uncompressed. Fails for one that cannot be searched. */
bool grpc_feed(struct grpc_reader *reader, struct blanker *blanker, struct wire bytes,
	       byte_vec *out);

#endif
