/* SPDX-License-Identifier: GPL-2.0 */
/* Running cordon-loader. */
#ifndef CORDON_DAEMON_SUPERVISOR_LOADER_H
#define CORDON_DAEMON_SUPERVISOR_LOADER_H

#include "proto/loader.h"

/* @loaded is NULL on failure. It lasts until this returns. */
typedef void loaded_fn(void *context, const struct loaded *loaded, const char *error);

/* On success, calls @done later. */
int loader_start(const char *role, const struct loader_request *request, loaded_fn *done,
		 void *context, char **error);
/* For the daemon's start, when it may wait. @done is called before this returns. */
void loader_run(const char *role, const struct loader_request *request, loaded_fn *done,
		void *context);

#endif
