/* SPDX-License-Identifier: GPL-2.0 */
/* A launcher's part in inspecting hosts: the values of credentials, and trust in the proxy. */
#ifndef CORDON_LIBCORDON_INSPECTION_H
#define CORDON_LIBCORDON_INSPECTION_H

#include "libcordon/launch.h"

/* Finds the values with the caller's rights, and gives each a placeholder. @details is sent. */
int credentials_obtain(struct launch *launch, const struct launch_plan *plan, bool is_nested,
		       byte_vec *details, char **error);
/* Adds NAME=PLACEHOLDER for each. */
void credentials_list(struct launch *launch, string_vec *variables);
/* Puts the placeholder wherever one of @texts has a value. */
void credentials_hide(struct launch *launch, string_vec *texts);

/* For a new cell. Where the caller has certificates of its own, it gets those and the proxy's. */
int trust_prepare(const struct launch *launch, char **error);
/* Adds the variables that make programs trust the proxy. */
void trust_list(struct launch *launch, string_vec *variables);

/* From its file or its command. */
int credential_read(const struct boundary *boundary, const struct credential *credential,
		    char **value, char **error);
/* Words for $GIT_CONFIG_PARAMETERS that give git the placeholders, or NULL. */
char *credentials_for_git(const struct boundary *boundary);
/* An option for $JAVA_TOOL_OPTIONS, or NULL. */
const char *trust_for_java(const struct launch *launch);
/* The same for $CHROME_EXTRA_FLAGS. */
char *trust_for_chromium(const struct launch *launch);

#endif
