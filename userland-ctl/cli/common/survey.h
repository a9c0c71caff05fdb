/* SPDX-License-Identifier: GPL-2.0 */
/* Putting into words what the daemon has found of the bindings. */
#ifndef CORDON_CLI_COMMON_SURVEY_H
#define CORDON_CLI_COMMON_SURVEY_H

#include "base/json.h"
#include "proto/replies.h"

/* "agent was changed: its file or its profile has been edited". */
char *finding_text(const struct binding_finding *finding);
/* "bash[42] of uid 1000, which agents matches". */
char *stray_text(const struct stray *stray);

/* Whether it is a way in which the bindings in force are not what the files mean. */
bool finding_is_drift(const struct binding_finding *finding, const struct survey *survey);

/* Adds the findings and the strays of @binding, or all if that is NULL. */
void survey_add_json(json_object *object, const struct survey *survey, const char *binding,
		     const char *findings_key, const char *strays_key);
/* The first few, each after @lead. */
void survey_print_strays(const struct survey *survey, const char *lead, size_t most);

#endif
