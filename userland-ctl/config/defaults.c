// SPDX-License-Identifier: GPL-2.0
#include "config/settings.h"

#include <sys/param.h>

/* A size of 0 is worked out from max_size. */
const struct config config_defaults = { .docker_socket = "/run/docker.sock",
					.docker_runtime = "cordon",
					.max_size = 512 << 20,
					.ask_timeout = 120000,
					.synthetics = { 198U << 24 | 18 << 16, 1 << 17 } };

void config_derive_sizes(struct config *config)
{
	config->file_size = config->file_size ?: MAX(config->max_size / 16, MIN_FILE_SIZE);
	config->cell_share = config->cell_share ?: config->max_size / 4;
}
