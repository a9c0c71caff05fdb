/* SPDX-License-Identifier: GPL-2.0 */
/* Recording the calls to an endpoint that had no valid token. See proto/strangers.h. */
#ifndef CORDON_DAEMON_SERVING_STRANGERS_H
#define CORDON_DAEMON_SERVING_STRANGERS_H

struct strangers;

/* Sets *@theirs to the service's end. On failure, returns NULL and sets errno. */
struct strangers *strangers_open(const char *endpoint, int *theirs);
/* Takes NULL too. */
void strangers_close(struct strangers *strangers);

#endif
