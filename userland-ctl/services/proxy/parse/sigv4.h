/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AWS's Signature Version 4. libcurl has one too, but what it signs of a path and a query depends
 * on its version, and it cannot check a client's.
 */
#ifndef CORDON_SERVICES_PROXY_PARSE_SIGV4_H
#define CORDON_SERVICES_PROXY_PARSE_SIGV4_H

#include "services/gate/parse/head.h"

#define SIGV4_ALGORITHM "AWS4-HMAC-SHA256"

/* What an Authorization field says. */
struct sigv4_claim {
	struct arena arena;
	const char *key_id;
	const char *day, *region, *service;
	const char *names; /* of the fields that are signed, with semicolons between */
	const char *signature;
};

struct sigv4_request {
	const char *method;
	const char *target;
	const struct head *head; /* with Host, and X-Amz-Date */
	const char *body_digest;
};

bool sigv4_parse(const char *authorization, struct sigv4_claim *claim);
void sigv4_release(struct sigv4_claim *claim);
/* A new Authorization for the claim's key and scope, on those of its fields that the request has.
 */
char *sigv4_sign(const struct sigv4_claim *claim, const struct sigv4_request *request,
		 const char *secret);

#endif
