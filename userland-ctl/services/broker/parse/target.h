/* SPDX-License-Identifier: GPL-2.0 */
/* The target of a request to Docker's API. */
#ifndef CORDON_SERVICES_BROKER_PARSE_TARGET_H
#define CORDON_SERVICES_BROKER_PARSE_TARGET_H

#include "base/json.h"

struct api_target {
	char *version;	    /* as in /v1.41, or empty */
	char *path;	    /* decoded */
	json_object *query; /* the first value of each parameter */
};

/* Release it even on failure. */
int api_target_parse(const char *text, struct api_target *target, char **error);
void api_target_release(struct api_target *target);
/* A query, from its "?" on, of those parameters that are among @names. See text_is_among(). */
char *api_query(json_object *query, const char *names);
/* Whether it can stand in a path as the name or the id of a container, a volume or a network. */
bool api_name_is_plain(const char *name);

#endif
