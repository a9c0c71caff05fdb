/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the proxy asks the daemon, which has the rules, the credentials and the trail. The daemon
 * gets no header, query or body. The proxy also has a channel like the gate's, to find its way.
 */
#ifndef CORDON_PROTO_PROXY_H
#define CORDON_PROTO_PROXY_H

#include "policy/rules/credentials.h"
#include "proto/gate.h"

#define PROXY_CHANNEL_FD  (SERVICE_FIRST_FD + 1)
#define PROXY_HANDOVER_FD (SERVICE_FIRST_FD + 2)
/* A question is withdrawn if the proxy does not ask after it for some time. */
#define PROXY_POLL_MS	  100
#define MAX_COMMIT_LENGTH 64

enum proxy_request_kind {
	PROXY_AUTHORITY, /* its certificate and its key, as PEM */
	PROXY_ADMIT,  /* may the flow make the request in @key? PROXY_READ_BODY may come instead. */
	PROXY_SCREEN, /* is @key not denied outright? Only a no is recorded. */
	PROXY_JUDGE,  /* is it allowed? */
	PROXY_AWAIT,  /* has the request with this @number been answered? */
	PROXY_AMBIGUOUS,  /* the flow's request is being refused unjudged */
	PROXY_CREDENTIAL, /* the one with this @number for the flow's host, from the innermost cell
			     on */
	/* For these, @key names a branch, and @commit is in hex. */
	PROXY_RECALL,	/* did a cell make the branch, and leave it at that commit? */
	PROXY_REMEMBER, /* it is there now; with no @number, only if a cell made it */
};

struct proxy_request {
	uint32_t kind;
	uint32_t only_reads; /* a credential is wanted for a GET or a HEAD */
	uint64_t number;
	struct cordon_flow flow;
	char key[CORDON_PATH_MAX];
	char commit[MAX_COMMIT_LENGTH + 1];
};

enum proxy_answer {
	PROXY_FAILED,
	PROXY_YES,
	PROXY_NO,
	PROXY_PENDING,
	PROXY_READ_BODY, /* its operations are to be judged, and @number is an enum body */
};

struct proxy_reply {
	enum proxy_answer answer;
	uint64_t number; /* of a request that is pending, or a credential's uses */
	char name[MAX_CREDENTIAL_NAME + 1];
	char placeholder[MAX_CREDENTIAL_LENGTH + 1];
	char text[MAX_CREDENTIAL_LENGTH + 1]; /* what was asked for, or why not */
};

enum proxy_answer proxy_ask(const struct proxy_request *request, struct proxy_reply *reply);

/* The first closes nothing. The second returns the connection, or -1. */
bool handover_send(const struct gate_reply *claim, int client);
int handover_receive(struct gate_reply *claim);

#endif
