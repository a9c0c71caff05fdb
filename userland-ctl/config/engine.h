/* SPDX-License-Identifier: GPL-2.0 */
/* What Docker and podman have stored of a container, and do not tell a runtime. */
#ifndef CORDON_CONFIG_ENGINE_H
#define CORDON_CONFIG_ENGINE_H

#include "base/memory.h"
#include "base/wire.h"

#define MAX_ENGINE_NAME 1024

/* A string that is not known is NULL. */
struct engine_facts {
	char *name;
	char *image;
	char *image_id; /* podman's */
	char *label;	/* one of Docker's that begins with "cordon." */
};

/* From a container's config.v2.json, and from podman's containers.json. */
void engine_parse_docker(struct wire text, struct engine_facts *facts);
void engine_parse_podman(struct wire text, const char *id, struct engine_facts *facts);

/* @directory is Docker's for that container. */
void engine_read_docker(const char *directory, struct engine_facts *facts);
/* @store is the start of the names of podman's two folders, as in
 * /var/lib/containers/storage/overlay. */
void engine_read_podman(const char *store, const char *id, struct engine_facts *facts);
/* Sets *@value to the annotation @key of podman's image, if it has one. Fails if it cannot tell. */
bool engine_read_annotation(const char *store, const struct engine_facts *facts, const char *key,
			    char **value);

/* Looks in the usual places of both. */
void engine_search(const char *id, struct engine_facts *facts);
void engine_facts_release(struct engine_facts *facts);

#endif
