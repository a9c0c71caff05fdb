/* SPDX-License-Identifier: GPL-2.0 */
/* Events in the Open Cybersecurity Schema Framework. */
#ifndef CORDON_CLI_TRAIL_OCSF_H
#define CORDON_CLI_TRAIL_OCSF_H

#include "base/json.h"

/* The event itself, of which it takes a reference, becomes the member "unmapped". */
json_object *ocsf_from_event(json_object *event);

#endif
