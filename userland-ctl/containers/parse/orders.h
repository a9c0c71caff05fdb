/* SPDX-License-Identifier: GPL-2.0 */
/* What a broker wants of cordon-runtime for a cell's container. See proto/broker.h. */
#ifndef CORDON_CONTAINERS_ORDERS_H
#define CORDON_CONTAINERS_ORDERS_H

#include "base/json.h"
#include "containers/container.h"

/*
 * Takes them out of @config, or leaves *@orders NULL if it has none. Besides the broker's members,
 * they get:
 *   covered  the places where the engine has mounted something that a bind is going to cover
 *   cwd      the working directory, if there are binds
 *   as_user, as_group  the container's ids
 */
int orders_take(json_object *config, struct container *container, json_object **orders,
		char **error);

/* Stands for the working directory, which a runtime would otherwise make, unconfined, in a bind. */
#define CWD_LINK "/dev/.cwd"

#endif
