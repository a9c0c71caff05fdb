/* SPDX-License-Identifier: GPL-2.0 */
/*
 * cordon-loader reads /etc/cordon for the daemon. That means parsing, looking up users and
 * following paths into their files, which can take any time. It hands over what needs no further
 * look.
 *
 * Its role is one of:
 *   settings   those, and the providers
 *   all        the bindings and the endpoints too
 *   survey     the outline of the bindings, and what is amiss with them
 *   members    the set in force, with cells for the members that its groups have now
 *   users      the names of some users
 *   container  what an engine calls a container and its image
 */
#ifndef CORDON_PROTO_LOADER_H
#define CORDON_PROTO_LOADER_H

#include "config/provider.h"
#include "proto/service.h"
#include "proto/terms.h"

#define LOADER_REQUEST_FD SERVICE_FIRST_FD
#define LOADER_REPLY_FD	  (SERVICE_FIRST_FD + 1)
#define MAX_LOADED_SIZE	  (1UL << 30)
#define MAX_USER_NAME	  256
#define MAX_ACCOUNTS	  512 /* that one binding can match */

/* A user to look up, since a network's directory may not list its users. */
struct likely_member {
	const char *binding; /* or "" for any */
	uid_t user;
};

typedef VEC(struct likely_member) likely_vec;

struct loader_request {
	likely_vec likely;
	/* For "members", the set in force. Otherwise the outline of the last that was confirmed. */
	struct wire bindings;
	uid_t administrator; /* one more besides root and those who may use sudo */
	bool is_unattended;  /* nobody is there to be refused, so no lockout may come into force */
	word_vec users;
	const char *container;
};

struct user_name {
	uid_t uid;
	const char *name;
};

/* Something that an administrator cannot have meant. */
struct notice {
	const char *text;
	bool is_certain;
};

/* A flaw is "" if there is none. */
struct loaded {
	struct wire config; /* a struct config */
	const char *config_flaw;
	provider_vec providers; /* those that are sound */
	const char *providers_flaw;
	struct wire gateway_config; /* see gateway.h */
	const char *bindings_flaw;  /* of the directory */
	struct wire bindings;  /* see bindings.h; for "members", empty if they are as they were */
	struct wire endpoints; /* a series of struct planned_endpoint */
	struct wire protected; /* see policy/resolve/protected.h */
	VEC(struct notice) notices;
	VEC(struct user_name) users;
	const char *container_name; /* these two may be NULL */
	const char *image;
};

enum endpoint_role {
	ROLE_WORKER, /* on the endpoint's own address */
	ROLE_ROUTER,
	ROLE_ROUTED_WORKER, /* behind the last router before it */
};

struct planned_process {
	enum endpoint_role role;
	const char *name;	  /* of its cell, or of the endpoint */
	const char *digest;	  /* of all that it is made from */
	const char *token_digest; /* a worker's */
	struct wire address;
	struct wire config;
};

struct planned_endpoint {
	const char *file;
	const char *flaw;
	/* With a flaw, those that can do without it or wait for it to mend, as for a user. */
	struct wire processes;
};

DECLARE_MESSAGE(loader_request);
DECLARE_MESSAGE(loaded);
DECLARE_MESSAGE(planned_process);
DECLARE_MESSAGE(planned_endpoint);

#endif
