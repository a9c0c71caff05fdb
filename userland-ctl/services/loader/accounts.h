/* SPDX-License-Identifier: GPL-2.0 */
/* The users whom a binding can match. */
#ifndef CORDON_SERVICES_LOADER_ACCOUNTS_H
#define CORDON_SERVICES_LOADER_ACCOUNTS_H

#include "config/binding.h"
#include "proto/loader.h"

struct account {
	uid_t uid;
	const char *name;
	const char *home; /* or NULL */
};

typedef VEC(struct account) account_vec;

/*
 * Fills in what @match says of user and group. The accounts' strings belong to @binding. A
 * network's directory may not list its users, so the @likely members of a group are looked up one
 * by one.
 */
int accounts_find(struct binding *binding, const word_vec *likely, struct cordon_binding *match,
		  account_vec *accounts, char **error);

/* Root, the members of the groups that sudo and su go by, and @also. Their strings are never freed.
 */
struct administrator {
	uid_t uid;
	const char *name;
	const char *shell;
};

typedef VEC(struct administrator) administrator_vec;

void administrators_find(uid_t also, administrator_vec *administrators);
bool account_is_in_group(uid_t uid, gid_t gid);

#endif
