/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rebuilding a request's body from the members that are known to be harmless. Any other is refused
 * by name, unless it says nothing, as most of those that a client sends do.
 */
#ifndef CORDON_SERVICES_BROKER_PARSE_MEMBERS_H
#define CORDON_SERVICES_BROKER_PARSE_MEMBERS_H

#include "base/json.h"

#define LABEL_START "cordon."

enum body_kind {
	BODY_OF_CONTAINER,
	BODY_OF_EXEC,
	BODY_OF_EXEC_START,
	BODY_OF_VOLUME,
	BODY_OF_NETWORK,
	BODY_OF_CONNECTION, /* of a container to a network */
	BODY_KINDS
};

/* Fails with EPERM, and then *@error is only the name of the member. */
int body_rebuild(enum body_kind kind, json_object *given, json_object **rebuilt, char **error);

/*
 * For a container's rebuilt body: takes all that it would mount out of it. Appends {source, target,
 * is_read_only, creates} to @binds and to @volumes. An anonymous volume has no source.
 */
int body_take_mounts(json_object *body, json_object *image_volumes, json_object *binds,
		     json_object *volumes, char **error);

#endif
