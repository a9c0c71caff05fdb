/* SPDX-License-Identifier: GPL-2.0 */
/* The administrator's settings for the daemon, in config.json. */
#ifndef CORDON_CONFIG_H
#define CORDON_CONFIG_H

#include "policy/network.h"

#define CONFIG_FILE	"config.json"
#define MAX_TRAIL_FILES 512

struct config {
	uint64_t max_size; /* of the whole trail, in bytes */
	uint64_t file_size;
	uint64_t cell_share; /* of the trail, in bytes a day */
	bool journald;
	bool linux_audit;
	uint64_t ask_timeout;  /* in milliseconds */
	union address metrics; /* of no family if there are none */
};

/* A missing file means the defaults. On failure, @config has those too. */
int config_read(const char *config_dir, struct config *config, char **error);
int config_parse(const char *file, const byte_vec *text, struct config *config, char **error);

#endif
