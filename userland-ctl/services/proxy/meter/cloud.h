/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Azure, Bedrock and Vertex serve the usual APIs at other paths. A cell may use either form. The
 * call is metered in the usual one, and sent in the cloud's.
 */
#ifndef CORDON_SERVICES_PROXY_METER_CLOUD_H
#define CORDON_SERVICES_PROXY_METER_CLOUD_H

#include "services/proxy/meter/request.h"

/* @rest follows the provider's name, and has no query. Tells if it is in the cloud's form. */
bool cloud_read_target(const struct provider *provider, const char *rest, struct arena *arena,
		       struct model_target *target);
/* What follows the provider's root, or NULL if the cloud has no such call. May change the body. */
char *cloud_shape(const struct provider *provider, const char *path, const char *betas,
		  struct model_request *parsed);
/* Turns the whole messages of Bedrock's stream into server-sent events. Fails on a bad one. */
bool cloud_decode_events(byte_vec *input, byte_vec *events);

#endif
