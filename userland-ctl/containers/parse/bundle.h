/* SPDX-License-Identifier: GPL-2.0 */
/* An OCI bundle's config.json: reading the container from it, and adding what confines that. */
#ifndef CORDON_CONTAINERS_BUNDLE_H
#define CORDON_CONTAINERS_BUNDLE_H

#include "base/json.h"
#include "containers/container.h"

#define PROFILE_ANNOTATION "cordon.profile"

/* As engine_read_podman() takes it, or NULL if the bundle in @directory is not podman's. */
char *bundle_podman_store(const char *directory);
/* @source says where @name was given. */
int bundle_check_profile(const char *source, const char *name, char **error);

/* Also makes the paths that start from @directory absolute. The container points into @config. */
int bundle_read(json_object *config, const char *directory, struct container *container,
		char **error);

/* @stage is that of the OCI specification. The hook runs after the others. */
void bundle_add_hook(json_object *config, const char *stage, const char *program,
		     const char *option, const char *key);
/* At its own path, and read-only. */
void bundle_add_mount(json_object *config, const char *directory);
void process_set_variables(json_object *process, const string_vec *variables);

#endif
