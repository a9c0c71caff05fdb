/* SPDX-License-Identifier: GPL-2.0 */
/* The profiles that select one pod. cordon-node keeps them in POD_DIR, under the pod's uid. */
#ifndef CORDON_CONTAINERS_SELECTION_H
#define CORDON_CONTAINERS_SELECTION_H

#include "base/wire.h"

#define MAX_SELECTION_SIZE (4 << 20)

enum profile_scope {
	SCOPE_NAMESPACE,
	SCOPE_CLUSTER,
	SCOPE_HOST, /* a system profile, which is never in that file */
};

struct chosen_profile {
	const char *name;
	enum profile_scope scope;
	const char *problem; /* for which it cannot be used, or "" */
	const char *text;    /* for a system profile, its name */
	struct wire secrets; /* names of credentials and their values, in turn */
	bool is_brokered;    /* the cell around it keeps the host's files */
};

typedef VEC(struct chosen_profile) chosen_profile_vec;

void selection_encode(const char *namespace, const chosen_profile_vec *profiles, byte_vec *out);
/* Appends to @profiles, which then point into the input. Fails unless it is for @namespace. */
bool selection_decode(struct wire in, const char *namespace, chosen_profile_vec *profiles);

/* Whether it can stand as one name in a path or a URL, as Kubernetes' and the runtimes' do. */
bool name_is_plain(const char *name);

#endif
