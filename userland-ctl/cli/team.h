/* SPDX-License-Identifier: GPL-2.0 */
/* The cells of one binding, for the commands that take its name. */
#ifndef CORDON_CLI_TEAM_H
#define CORDON_CLI_TEAM_H

#include "libcordon/client.h"

/*
 * The users' own cells in the binding that @reference names. There are none if it names one cell,
 * as does a binding on one user. They stay valid until the client is released.
 */
void team_find_members(struct client *client, const char *reference, summary_vec *members);

#endif
