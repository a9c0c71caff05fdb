/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_DAEMON_BTRFS_H
#define CORDON_DAEMON_BTRFS_H

#include <stdbool.h>

/* Tells the programs where Btrfs keeps a file's subvolume. Returns whether they know. */
bool btrfs_locate_subvolumes(void);

#endif
