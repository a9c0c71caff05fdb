/* SPDX-License-Identifier: GPL-2.0 */
/*
 * HTTP/2 to the server, one stream at a time. libcurl only connects: with 7.88, a reply that ends
 * before its request does is cut short or never ends, and gRPC's often do.
 */
#ifndef CORDON_SERVICES_PROXY_HTTP2_CLIENT_H
#define CORDON_SERVICES_PROXY_HTTP2_CLIENT_H

#include "services/proxy/exchange.h"

/* These are called as libcurl would call them. */
struct reply_sink {
	curl_write_callback take_head_line;
	curl_write_callback take_body;
	void *context;
};

/* Fails with CURLE_UNSUPPORTED_PROTOCOL, and sends nothing, if the server has no HTTP/2. */
CURLcode http2_perform(struct exchange *exchange, const struct reply_sink *sink);

#endif
