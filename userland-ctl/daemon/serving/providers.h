/* SPDX-License-Identifier: GPL-2.0 */
/* The providers that are in force, and keeping the model gateway running for them. */
#ifndef CORDON_DAEMON_PROVIDERS_H
#define CORDON_DAEMON_PROVIDERS_H

#include <sys/socket.h>

#include "audit/digest.h"
#include "daemon/cell/cell.h"
#include "daemon/core/daemon.h"
#include "proto/loader.h"

struct provider_set {
	provider_vec providers;
	struct digest digest; /* of their files, their keys and their certificates */
	byte_vec config;      /* see proto/gateway.h */
	struct arena arena;   /* which has all of @providers */
};

extern struct provider_set provider_set;

/* Release it even on failure, after which it has the providers that are sound. */
int provider_set_prepare(const struct loaded *loaded, struct provider_set *next, char **error);
/* Calls that are under way go on, unless a provider or a key has changed. */
void provider_set_apply(struct provider_set *next);
void provider_set_release(struct provider_set *old);

/* For a new @cell, or NULL for a container's. Fails if it has a budget that would not bind. */
int providers_prepare_for(const struct cell *cell, const struct boundary *boundary, char **error);
/* Whether @cell has a key for a provider that has none. @key may be NULL. */
bool provider_find_own_key(const struct provider *provider, const struct cell *cell,
			   char key[MAX_CREDENTIAL_LENGTH + 1]);

bool provider_admits(const struct provider *provider, const struct ucred *process);
/* The same as far as it can be told without a process. */
bool provider_lists(const struct provider *provider, uid_t user);

#endif
