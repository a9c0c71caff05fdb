/* SPDX-License-Identifier: GPL-2.0 */
/* A stored event, for those who read all of it. */
#ifndef CORDON_AUDIT_EVENT_H
#define CORDON_AUDIT_EVENT_H

#include <json-c/json.h>

#include "audit/line.h"

/* NULL if the line is not an event. */
json_object *event_parse(struct wire line);

/* "" or 0 for a member that it lacks. */
const char *event_text(json_object *event, const char *key);
uint64_t event_number(json_object *event, const char *key);
/* The object's own bytes, even if they are not UTF-8. */
char *event_object(json_object *event);

/* In millionths of a dollar. */
uint64_t event_cost(json_object *event);
/* Whether it is a connection, and not one to a unix socket or to the model gateway. */
bool event_is_for_host(json_object *event);

/* Of an exit: "exited with 1". */
char *event_outcome(json_object *event);
/* Those of an exec but the first, each after a space. */
void event_append_arguments(byte_vec *out, json_object *event);

/* "cell 3: deny read /etc/shadow by cat[7] (no rule allows it)". It is not yet printable. */
char *event_sentence(json_object *event);

#endif
