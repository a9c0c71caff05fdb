/* SPDX-License-Identifier: GPL-2.0 */
/* The watcher's work, once it knows the cluster. Each step leaves what fails for a later call. */
#ifndef CORDON_CONTAINERS_RECONCILE_H
#define CORDON_CONTAINERS_RECONCILE_H

#include "containers/node/cluster.h"

#define RETRY_MS 10000

/* Keeps POD_DIR as the cluster says, and has the updater on @channel follow it. */
void selections_reconcile(int channel);
/* Keeps this node's entry in the status of each profile. */
void statuses_reconcile(void);
/* Makes Events of the denials that have come on @channel. */
void events_publish(int channel);

/* Fetches its Secrets if it is time to. Returns false while they are not known. */
bool secrets_refresh(struct profile *profile);

#endif
