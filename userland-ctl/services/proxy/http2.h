/* SPDX-License-Identifier: GPL-2.0 */
/*
 * HTTP/2 from a cell. Each stream is handed to a thread as a request in HTTP/1.1, so it takes the
 * one path that all requests take. Such a thread keeps its connection for a later stream.
 */
#ifndef CORDON_SERVICES_PROXY_HTTP2_H
#define CORDON_SERVICES_PROXY_HTTP2_H

#include "services/gate/stream.h"
#include "services/proxy/downstream.h"

/* Until the connection ends, and then closes it. @serve is what those threads run. */
bool http2_serve(const struct stream *stream, struct downstream *client,
		 bool (*serve)(struct stream *stream));

#endif
