/* SPDX-License-Identifier: GPL-2.0 */
/* Putting the settings into force: the trail's limits, the sinks, providers and endpoints. */
#ifndef CORDON_DAEMON_CONFIGURE_H
#define CORDON_DAEMON_CONFIGURE_H

#include "daemon/core/daemon.h"
#include "daemon/serving/endpoints.h"
#include "daemon/serving/providers.h"
#include "daemon/supervisor/loader.h"

/* A configuration that is ready to be applied, and then cannot fail. */
struct configuration {
	struct config config;
	int metrics_listener; /* -1 if it stays as it is */
	struct provider_set provider_set;
	hosted_vec endpoints;
};

/* First of all: reads the file, so that there is a configuration. A bad one stops nothing. */
int configure_start(char **error);
/* Once the trail is open. */
void configure_sinks(void);
void configure_providers(void);
/*
 * Once cells can be made: bindings, and endpoints. On failure the stored bindings are in force, but
 * no cell may start, since nobody knows which files hold keys.
 */
int configure_cells(char **error);
/* From time to time: tries again what failed for want of room, or of an address. */
void configure_retry(void);

/* Lists for launchers the files that the configuration leads to. */
int configure_protection(struct wire list, char **error);

int configuration_prepare(const struct loaded *loaded, struct configuration *next, char **error);
void configuration_apply(struct configuration *next);
void configuration_release(struct configuration *next);

/* All but the bindings, as they were last confirmed or started with. */
extern byte_vec confirmed_settings;
/* Replaces what @out has with that part of @loaded. */
void configure_encode(const struct loaded *loaded, byte_vec *out);
void configure_revert(void);

/* Why what is in force differs from the files, or "". */
const char *configure_problem(void);

#endif
