/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Drift is how the bindings in force have come to differ from what their files now mean on this
 * host. The daemon only reports it, since following a link that an agent can repoint would let
 * that agent choose who is confined.
 */
#ifndef CORDON_DAEMON_BINDINGS_DRIFT_H
#define CORDON_DAEMON_BINDINGS_DRIFT_H

#include "daemon/bindings/compare.h"
#include "daemon/supervisor/loader.h"

struct drift {
	struct comparison comparison;
	stray_vec strays;
};

/* Runs the loader on the files. @administrator is one besides the usual ones, or root. */
int drift_load(const char *role, uid_t administrator, loaded_fn *done, void *context, char **error);
/* The same at start-up. */
void drift_load_unattended(loaded_fn *done, void *context);

/* Release it even on failure. It points into @loaded, and into the outline in force. */
int drift_find(const struct loaded *loaded, struct drift *drift, char **error);
/* Tells the trail and the metrics of what is new in it. */
void drift_report(const struct drift *drift);
void drift_release(struct drift *drift);

/* From time to time. */
void drift_checkup(void);
void drift_look_soon(void);

#endif
