/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the gate asks the daemon, which has the rules, the maps and the trail. The gate has parsed
 * what cells send, and the daemon gets only names and addresses.
 */
#ifndef CORDON_PROTO_NETGATE_H
#define CORDON_PROTO_NETGATE_H

#include "config/settings.h"
#include "proto/service.h"

/* After the listeners. The gate sends each inspected connection there, with its claim. */
#define NETGATE_HANDOVER_FD (SERVICE_FIRST_FD + 1 + CORDON_LISTENERS)
/* An eventfd, which is signalled when there are listeners in one more network namespace. */
#define NETGATE_NETWORKS_FD (NETGATE_HANDOVER_FD + 1)

enum netgate_request_kind {
	NETGATE_CLAIM,	 /* whose flow comes from @endpoint in @network? All the others then carry
			    that flow. */
	NETGATE_LOOK_UP, /* which address stands for the name in @text? */
	NETGATE_SITE,	 /* may it reach the name or the address in @text, on the flow's port? */
	NETGATE_ADDRESS, /* may its name lead to @endpoint? */
	NETGATE_ALIAS,	 /* may its name stand for the one in @text, by a search domain? */
	NETGATE_UNRESOLVED, /* may the proxy lead it to an address that nobody has seen? */
	NETGATE_LIVES,	    /* is its cell still there? */
	NETGATE_NO_SITE,    /* it is being refused for not naming one */
	NETGATE_OUTCOME,    /* @text says where it was relayed to, or why not */
	NETGATE_INSPECTS,   /* are its requests to the name in @text inspected? */
	NETGATE_REDIRECT,   /* as NETGATE_SITE, for a flow that is to be led there instead */
	/* These two need no flow, and their replies bring a descriptor. */
	NETGATE_LISTENER, /* the first in another namespace whose number is above @number */
	NETGATE_SOCKET,	  /* a new one in @network, of the kind that reaches @endpoint */
	NETGATE_KINDS
};

struct netgate_request {
	uint32_t kind;
	uint32_t stem_length; /* of the name, before a search domain; or 0 */
	struct cordon_flow flow;
	struct cordon_endpoint endpoint;
	uint64_t network; /* the cookie of a namespace */
	uint64_t number;
	uint8_t is_local; /* the endpoint */
	uint8_t is_trial; /* a no is not to be recorded */
	char text[CORDON_NAME_MAX + 1];
};

struct netgate_reply {
	bool yes;
	bool failed;	    /* it could not tell */
	uint32_t synthetic; /* in network order */
	uint64_t number;    /* of a listener */
	/* Of a claim. */
	uint64_t network;		 /* 0 for the daemon's own */
	struct cordon_resolver resolver; /* of another */
	struct cordon_flow flow;
	uid_t owner;
	bool has_ipv6;
	bool inspects;	    /* one of its cells has rules on requests */
	bool unconfigured;  /* the settings are bad, and may have named a proxy */
	struct proxy proxy; /* also of a redirect */
};

/* For the gate's threads. Returns reply->yes, which is false if the daemon does not answer. */
bool netgate_ask(struct netgate_request *request, struct netgate_reply *reply);
/* The same. Returns the descriptor, or -1. */
int netgate_ask_for_fd(struct netgate_request *request, struct netgate_reply *reply);
/* The same, for a request that has only a @text, which may be NULL. */
bool netgate_ask_about(const struct cordon_flow *flow, enum netgate_request_kind kind,
		       const char *text);

#endif
