/* SPDX-License-Identifier: GPL-2.0 */
/* What a container's engine has left out of the bundle, and whose word the profile is. */
#ifndef CORDON_CONTAINERS_RUNTIME_ENGINES_H
#define CORDON_CONTAINERS_RUNTIME_ENGINES_H

#include "base/json.h"
#include "containers/container.h"

/* Sets the name and the image, and the profile if the operator has @chosen one with --profile. */
int engines_consult(json_object *config, const char *bundle, const char *chosen,
		    struct container *container, char **error);

#endif
