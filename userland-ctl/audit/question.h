/* SPDX-License-Identifier: GPL-2.0 */
/* A question as JSON, for "cordon questions" and for a command that notifies. */
#ifndef CORDON_AUDIT_QUESTION_H
#define CORDON_AUDIT_QUESTION_H

#include "base/json.h"
#include "proto/replies.h"

json_object *question_as_json(const struct question *question, const char *object);

#endif
