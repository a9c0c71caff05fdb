/* SPDX-License-Identifier: GPL-2.0 */
/* The administrator's settings for the daemon, in config.json. */
#ifndef CORDON_CONFIG_SETTINGS_H
#define CORDON_CONFIG_SETTINGS_H

#include "policy/rules/network.h"

#define CONFIG_FILE	"config.json"
#define MAX_TRAIL_FILES 512
#define MIN_FILE_SIZE	(4 << 10)

#define SHELL_SEPARATORS " \t\n;|&<>()'\"=@"
#define MAX_NAMED_GROUPS 32
#define MAX_PROXY_TEXT	 256

struct proxy {
	char host[MAX_PROXY_TEXT]; /* empty if there is none */
	char port[sizeof("65535")];
	char credentials[MAX_PROXY_TEXT]; /* USER:PASSWORD, or empty */
};

struct range {
	uint32_t first;
	uint32_t count;
};

struct groups {
	char names[1024];		 /* each ending in a NUL, and then an empty one */
	uint32_t gids[MAX_NAMED_GROUPS]; /* the loader looks them up */
	uint32_t count;
};

struct config {
	bool is_a_guess;   /* the file was bad when the daemon started */
	uint64_t max_size; /* of the whole trail, in bytes */
	uint64_t file_size;
	uint64_t cell_share; /* of the trail, in bytes a day */
	bool journald;
	bool linux_audit;
	uint64_t ask_timeout;  /* in milliseconds */
	union address metrics; /* of no family if there are none */
	struct range synthetics;
	struct proxy proxy;
	char direct[4096];  /* globs of names, each ending in a NUL, and then an empty one */
	char devices[1024]; /* the same, of drivers that are harmless too */
	char notify[4096];  /* the same, of the words of a command */
	struct groups approvers;
	struct groups docker_groups;
	char docker_socket[108];
	char docker_runtime[64];
};

extern const struct config config_defaults;
/* Fills in the sizes that are still 0. */
void config_derive_sizes(struct config *config);

/* A missing file means the defaults. On failure, @config has those too. */
int config_read(const char *config_dir, struct config *config, char **error);
int config_parse(const char *file, const byte_vec *text, struct config *config, char **error);

#endif
