/* SPDX-License-Identifier: GPL-2.0 */
/* What a container's profiles are worked out from. It is kept, for when they change. */
#ifndef CORDON_CONTAINERS_CONTAINER_H
#define CORDON_CONTAINERS_CONTAINER_H

#include <sys/types.h>

#include "base/wire.h"

/* That of a container which a cell has started. */
#define BROKERED_PROFILE "docker-container"

/* Absent strings are empty. */
struct container {
	const char *key; /* its id, and something of the runtime's --root */
	const char *id;
	const char *root; /* on the host */
	const char *workspace;
	const char *home;
	const char *profile; /* that its annotation names */
	const char *pod;
	const char *namespace;
	const char *pod_uid; /* empty too for a pod's pause container, which no profile selects */
	const char *name;    /* these two are for the trail, and may be NULL */
	const char *image;
	uid_t user;
	const char *owner; /* NULL unless a cell has started it; see proto/broker.h */
	uid_t owners_user;
	bool is_inspected; /* by that cell */
	string_vec environment;
	struct arena arena;
};

char *container_key(const char *id, const char *runtime_root);
/* Of a file in its directory, which is the bundle that the runtime gets. */
char *container_path(const char *key, const char *file);
/* NULL if it has none of that name. */
const char *container_variable(const struct container *container, const char *name);

/* Makes BUNDLE_DIR. Returns a descriptor that holds flock(@operation) on it. */
int containers_lock(int operation, char **error);
/* Writes a file in its directory. */
int container_write(const char *key, const char *file, struct wire content, char **error);
int container_save(const struct container *container, char **error);
/* Release it even on failure. */
int container_load(const char *key, struct container *container, char **error);
void container_forget(const char *key);
void container_release(struct container *container);

#endif
