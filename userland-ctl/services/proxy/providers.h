/* SPDX-License-Identifier: GPL-2.0 */
/* The providers, with their keys. No other part of Cordon reads those. */
#ifndef CORDON_SERVICES_PROXY_PROVIDERS_H
#define CORDON_SERVICES_PROXY_PROVIDERS_H

#include "config/provider.h"

struct upstream {
	struct provider provider;
	char *key;	    /* NULL if each user brings one */
	json_object *login; /* a cloud's, from a key's file that is JSON */
	char *token;	    /* Google's, for the login */
	uint64_t token_expires;
	byte_vec certificates; /* of its "ca_file" */
	char *flaw;	       /* for which it cannot be called, or NULL */
	bool has_shown_tiers;
};

typedef VEC(struct upstream) upstream_vec;
extern upstream_vec upstreams;

/* Both read what the daemon has handed over, and the files that this names. They take root. */
int upstreams_read(char **error);
/* The role "check" of proto/gateway.h. */
int upstreams_check(pid_t daemon, char **error);

#endif
