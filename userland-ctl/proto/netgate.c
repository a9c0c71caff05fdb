// SPDX-License-Identifier: GPL-2.0
#include "proto/netgate.h"

#include <stdio.h>

#include "proto/service.h"

bool netgate_ask(struct netgate_request *request, struct netgate_reply *reply)
{
	if (!service_ask(SERVICE_CHANNEL_FD, request, sizeof(*request), reply, sizeof(*reply)))
		*reply = (struct netgate_reply){ .failed = true };
	return reply->yes;
}

int netgate_ask_for_fd(struct netgate_request *request, struct netgate_reply *reply)
{
	return service_ask_for_fd(SERVICE_CHANNEL_FD, request, sizeof(*request), reply,
				  sizeof(*reply));
}

bool netgate_ask_about(const struct cordon_flow *flow, enum netgate_request_kind kind,
		       const char *text)
{
	struct netgate_request request = { .kind = kind, .flow = *flow };
	struct netgate_reply reply;

	snprintf(request.text, sizeof(request.text), "%s", text ?: "");
	return netgate_ask(&request, &reply);
}
