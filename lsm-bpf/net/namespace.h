/* SPDX-License-Identifier: GPL-2.0 */
/* Network namespaces other than the daemon's, in each of which it has listeners too. */
#ifndef CORDON_NET_NAMESPACE_H
#define CORDON_NET_NAMESPACE_H

#include "core/event.h"

HASH_MAP(networks, u64, struct cordon_network, CORDON_MAX_NETWORKS);
/* By pid: those that have met a network with no entry, and whether they were stopped for that. */
HASH_MAP(new_networks, u32, u32, CORDON_MAX_CELLS);

static __always_inline bool is_host_network(struct net *net)
{
	return peek(net, ns.inum) == state.network_namespace;
}

static __always_inline struct cordon_network *network_of(struct net *net)
{
	u64 cookie = peek(net, net_cookie);

	return bpf_map_lookup_elem(&networks, &cookie);
}

/*
 * Called after an exec in a cell that has @flags. A DNS lookup cannot wait for the gate, so a
 * program that may make one is stopped until the daemon has listeners in its namespace. Its pid is
 * stored only after the signal, or the daemon could continue it too soon.
 */
static __always_inline void network_await(u32 flags)
{
	struct net *net = peek(current_task(), nsproxy, net_ns);
	u32 pid = bpf_get_current_pid_tgid() >> 32, stopped;

	/* One that a cell has made for itself leads nowhere. */
	if (is_host_network(net) || network_of(net) ||
	    (flags & CORDON_CELL_OF_HOST && peek(net, user_ns, level)))
		return;
	stopped = flags & (CORDON_CELL_NAMES | CORDON_CELL_MODELS) && !bpf_send_signal(SIGSTOP);
	if (bpf_map_update_elem(&new_networks, &pid, &stopped, BPF_ANY) && stopped)
		bpf_send_signal(SIGCONT);
	event_wake_daemon(0);
}

#endif
