// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/cgroups.h"

#include <errno.h>
#include <fcntl.h>

#include "daemon/kernel/kernel.h"
#include "daemon/kernel/maps.h"

#define MAX_PROGRAMS 64 /* of one kind on one cgroup, as in the kernel */

int cgroup_cells_store(uint64_t cgroup, const struct cordon_label *label, bool replaces)
{
	__atomic_store_n(&kernel.state->has_containers, true, __ATOMIC_SEQ_CST);
	return bpf_map_update_elem(maps.cgroup_cells, &(struct cordon_cgroup_key){ cgroup }, label,
				   replaces ? BPF_ANY : BPF_NOEXIST);
}

void cgroup_cells_remove(struct cordon_cgroup_key key, uint32_t slot)
{
	struct cordon_label label, kept = {};
	size_t count = 0;

	if (!key.cgroup || !map_find(maps.cgroup_cells, &key, &label))
		return;
	for (int i = 0; i < CORDON_LABEL_CELLS && label.cells[i]; i++) {
		if (label.cells[i] != slot)
			kept.cells[count++] = label.cells[i];
	}
	if (!memcmp(&kept, &label, sizeof(label)))
		return;
	/* If the update fails, the slot must not be left there for its next cell. */
	if (!count || bpf_map_update_elem(maps.cgroup_cells, &key, &kept, BPF_EXIST))
		bpf_map_delete_elem(maps.cgroup_cells, &key);
}

void cgroup_cells_forget(uint64_t cgroup)
{
	bpf_map_delete_elem(maps.cgroup_cells, &(struct cordon_cgroup_key){ cgroup });
}

int container_peer_store(const struct cordon_endpoint *endpoint,
			 const struct cordon_container_peer *peer)
{
	return bpf_map_update_elem(maps.container_peers, endpoint, peer, BPF_ANY);
}

void container_peers_forget(uint64_t cell)
{
	__free VEC(struct cordon_endpoint) endpoints = {};
	struct cordon_container_peer peer;

	map_list_keys(maps.container_peers, &endpoints);
	vec_for_each(endpoint, &endpoints) {
		if (map_find(maps.container_peers, endpoint, &peer) && peer.cell == cell)
			bpf_map_delete_elem(maps.container_peers, endpoint);
	}
}

int spare_offer(struct cordon_spare_key key, uint32_t slot)
{
	struct cordon_spare spare = { key.template, .slot = slot };
	int ret = bpf_map_update_elem(maps.spares, &key, &spare, BPF_NOEXIST);

	return ret == -EEXIST ? 0 : ret;
}

bool spare_find(struct cordon_spare_key key, struct cordon_spare *spare)
{
	return map_find(maps.spares, &key, spare);
}

void spare_delete(struct cordon_spare_key key)
{
	bpf_map_delete_elem(maps.spares, &key);
}

/* These are how systemd keeps a unit from addresses, ports and devices. */
int cgroup_copy_programs(const char *source, const char *path)
{
	static const enum bpf_attach_type kinds[] = {
		BPF_CGROUP_INET_INGRESS,    BPF_CGROUP_INET_EGRESS,   BPF_CGROUP_INET_SOCK_CREATE,
		BPF_CGROUP_INET4_BIND,	    BPF_CGROUP_INET6_BIND,    BPF_CGROUP_INET4_POST_BIND,
		BPF_CGROUP_INET6_POST_BIND, BPF_CGROUP_INET4_CONNECT, BPF_CGROUP_INET6_CONNECT,
		BPF_CGROUP_UDP4_SENDMSG,    BPF_CGROUP_UDP6_SENDMSG,  BPF_CGROUP_DEVICE,
		BPF_CGROUP_SYSCTL,	    BPF_CGROUP_SETSOCKOPT,
	};
	__close int from = open(source, O_RDONLY | O_CLOEXEC),
		    to = open(path, O_RDONLY | O_CLOEXEC);
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(kinds); i++) {
		__u32 ids[MAX_PROGRAMS], count = MAX_PROGRAMS, flags;

		ret = bpf_prog_query(from, kinds[i], 0, &flags, ids, &count);
		while (!ret && count--) {
			__close int program = bpf_prog_get_fd_by_id(ids[count]);

			ret = bpf_prog_attach(program, to, kinds[i], BPF_F_ALLOW_MULTI);
		}
	}
	return ret;
}
