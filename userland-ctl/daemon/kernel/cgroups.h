/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel keeps on cgroups: the cells that their execs join, and spare cells for new ones.
 */
#ifndef CORDON_DAEMON_KERNEL_CGROUPS_H
#define CORDON_DAEMON_KERNEL_CGROUPS_H

#include <stdbool.h>
#include <stdint.h>

#include "abi/binding.h"

/* Unless it @replaces, it fails with EEXIST for a cgroup that has cells. */
int cgroup_cells_store(uint64_t cgroup, const struct cordon_label *label, bool replaces);
void cgroup_cells_remove(struct cordon_cgroup_key key, uint32_t slot);

/* One that is there already stays, since a cgroup may have taken it this moment. */
int spare_offer(struct cordon_spare_key key, uint32_t slot);
bool spare_find(struct cordon_spare_key key, struct cordon_spare *spare);
void spare_delete(struct cordon_spare_key key);

/* Attaches to the cgroup at @path the BPF programs that @source has of its own. */
int cgroup_copy_programs(const char *source, const char *path);

/* For a container that a cell has started. */
void cgroup_cells_forget(uint64_t cgroup);
int container_peer_store(const struct cordon_endpoint *endpoint,
			 const struct cordon_container_peer *peer);
void container_peers_forget(uint64_t cell);

#endif
