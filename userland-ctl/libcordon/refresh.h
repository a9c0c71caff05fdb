/* SPDX-License-Identifier: GPL-2.0 */
/* Reading credentials again while their cell runs. It takes the user's rights, so a process. */
#ifndef CORDON_LIBCORDON_REFRESH_H
#define CORDON_LIBCORDON_REFRESH_H

#include "libcordon/launch.h"

/* If there is any such credential. The process lasts as long as the cell. */
int refresh_start(struct launch *launch, char **error);

#endif
