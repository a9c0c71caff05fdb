// SPDX-License-Identifier: GPL-2.0
/*
 * Rules by name. The kernel knows which name an address stands for, so it judges the name at
 * connect() like anything else. The gate is left to resolve it and to watch which site is asked
 * for.
 */
#include "net/gate.h"

#define NAME_AFFIXES 6 /* of a key: its letter, the colon and the port */

/* No program reads this. It is where the daemon keeps what must outlast it, and reach no disk. */
HASH_MAP(secrets, u64, struct cordon_secrets, CORDON_MAX_CELLS);
HASH_MAP(names, struct cordon_endpoint, struct cordon_name, 1 << 16);

__noinline int object_from_name(struct object *object, const struct cordon_name *name, u32 port)
{
	if (!object || !name)
		return 0;
	object_clear(object);
	prepend_hex(object, port, 4);
	*object_text(object, --object->start) = ':';
	object_prepend(object, CORDON_KEY_NAME, address_of(name->text), name->length);
	return 0;
}

__noinline int object_from_flow(struct object *object, const struct cordon_flow *flow)
{
	long size;

	if (!object || !flow)
		return 0;
	size = bpf_probe_read_kernel_str(object->text, CORDON_NAME_MAX + 1, flow->name);
	object_clear(object);
	prepend_hex(object, flow->to.port, 4);
	*object_text(object, --object->start) = ':';
	return object_prepend(object, CORDON_KEY_NAME, address_of(flow->name), size - 1);
}

static __always_inline struct cordon_name *name_of(const struct cordon_endpoint *to, u32 index)
{
	static const u32 prefix[] = { CORDON_SYNTHETIC_PREFIX };
	struct cordon_endpoint key = *to;

	if (key.address[0] == bpf_htonl(prefix[0]) && key.address[1] == bpf_htonl(prefix[1]) &&
	    !key.address[2])
		endpoint_set_ipv4(&key, key.address[3]);
	key.port = index;
	key.udp = false;
	return bpf_map_lookup_elem(&names, &key);
}

/*
 * Programs read /etc/hosts themselves, and come with the real address. This finds which of its
 * names the rules treat best.
 */
__noinline int best_host_name(struct access *access, const struct cordon_endpoint *to)
{
	struct cordon_name *name;
	int best = 0;
	bool asks = false;

	if (!access || !to)
		return RANK_DENY;
	for (int index = 0; index < CORDON_NAMES_PER_ADDRESS && (name = name_of(to, index));
	     index++) {
		int rank;

		object_from_name(&access->object, name, to->port);
		rank = access_rank(access, CORDON_RIGHT(CONNECT));
		if (rank == RANK_ALLOW)
			return rank;
		if (rank == RANK_ASK && !asks)
			best = index;
		asks |= rank == RANK_ASK;
	}
	name = name_of(to, best);
	object_from_name(&access->object, name, to->port);
	return name && asks ? RANK_ASK : RANK_DENY;
}

__noinline int has_inspected_name(struct access *access, const struct cordon_endpoint *to)
{
	struct cordon_name *name;

	for (int index = 0;
	     access && to && index < CORDON_NAMES_PER_ADDRESS && (name = name_of(to, index));
	     index++) {
		object_from_name(&access->object, name, to->port);
		if (access_is_inspected(access))
			return true;
	}
	return false;
}

static __always_inline bool is_gateway(const struct cordon_endpoint *to)
{
	return to->address[3] == bpf_htonl(CORDON_GATEWAY_ADDRESS) && endpoint_is_ipv4(to) &&
	       to->port == CORDON_GATEWAY_PORT && !to->udp;
}

__noinline int route_choose(struct access *access, const struct cordon_endpoint *to,
			    const struct cordon_label *peer)
{
	struct cordon_label *label = current_label();
	struct cordon_name *name;
	int by_address, by_name;
	bool uses_names;

	if (!access || !to)
		return ROUTE_NOT_GIVEN;
	name = name_of(to, 0);
	if (name && name->cell && cell_at(name->slot)->id == name->cell &&
	    label_has(label, name->slot)) {
		object_from_name(&access->object, name, to->port);
		return ROUTE_NAME;
	}
	object_from_endpoint(&access->object, to, peer);
	if (name && name->cell)
		return ROUTE_NOT_GIVEN;
	if (is_gateway(to) && label_flags(label) & CORDON_CELL_MODELS)
		return ROUTE_MODELS;
	if ((!name && to->port != CORDON_DNS_PORT) || (peer && !is_outsider(peer)))
		return ROUTE_DIRECT;

	/* Inspected names come first, or a rule on the address would lead past the proxy. */
	if (!to->udp && label_flags(label) & CORDON_CELL_INSPECTS) {
		if (has_inspected_name(access, to)) {
			best_host_name(access, to);
			return ROUTE_NAME;
		}
		object_from_endpoint(&access->object, to, peer);
	}
	uses_names = label_flags(label) & CORDON_CELL_NAMES;
	by_address = access_rank(access, CORDON_RIGHT(CONNECT));
	if (to->port == CORDON_DNS_PORT)
		return by_address == RANK_ALLOW && !uses_names ? ROUTE_DIRECT : ROUTE_DNS;
	if (by_address == RANK_ALLOW)
		return ROUTE_DIRECT;
	if (to->udp)
		return uses_names && by_address == RANK_DENY ? ROUTE_NAME : ROUTE_DIRECT;
	by_name = best_host_name(access, to);
	if (by_name > by_address || (by_name == by_address && (uses_names || by_name == RANK_ASK)))
		return ROUTE_NAME;
	object_from_endpoint(&access->object, to, peer);
	return ROUTE_DIRECT;
}

__noinline int flow_fill(struct cordon_flow *flow, const struct cordon_endpoint *to,
			 u32 listener_port, struct object *object)
{
	struct task_struct *task = current_task();
	u64 length = object ? (CORDON_PATH_MAX - NAME_AFFIXES - object->start) & NAME_MAX : 0;

	if (!flow || !to || mark_take(&flow->label))
		return CORDON_NO_MEMORY;
	flow->to = *to;
	flow->listener_port = listener_port;
	flow->innermost = innermost_slot(&flow->label);
	flow->pid = peek(task, tgid);
	flow->uid = peek(task, real_cred, uid.val);
	if (object)
		bpf_probe_read_kernel(flow->name, length, object_text(object, object->start + 1));
	flow->name[length] = '\0';
	/* A command may send and exit before the gate has looked. Its cell must outlast that. */
	cell_at(flow->innermost)->last_flow = flow->label.taken;
	return CORDON_ALLOWED;
}

__noinline int listener_find(u64 sock, u64 place, struct cordon_listener *listener)
{
	struct cordon_network *network;

	/* Other namespaces have a listener for the gateway even while there is none. */
	if (!listener || place > CORDON_LISTENERS ||
	    (place == CORDON_LISTENERS && !state.gateway_listener.port))
		return 0;
	if (is_host_network(net_of(sock)))
		*listener = place == CORDON_LISTENERS ? state.gateway_listener :
							state.listeners[place % CORDON_LISTENERS];
	else if ((network = network_of(net_of(sock))))
		*listener = network->listeners[place];
	return listener->port & 0xffff;
}

static __always_inline bool is_listeners_port(struct sock *sk, u16 port)
{
	struct net *net = net_of(address_of(sk));
	struct cordon_network *network;

	if (is_host_network(net))
		return port == state.listeners[0].port || port == state.listeners[1].port ||
		       port == state.gateway_listener.port;
	network = network_of(net);
	return network &&
	       (port == network->listeners[0].port || port == network->listeners[1].port ||
		port == network->listeners[CORDON_LISTENERS].port);
}

/* The client's end has its port by now, and the gate cannot have accepted yet. */
SEC("lsm/inet_conn_established")
int BPF_PROG(inet_conn_established, struct sock *sk)
{
	u16 port = bpf_ntohs(sk->__sk_common.skc_dport);
	struct cordon_source source = {};
	struct cordon_flow *flow;

	if (!is_listeners_port(sk, port))
		return 0;
	/*
	 * A client that was not redirected must not inherit the flow of the last one that had this
	 * port.
	 */
	source_of_sock(&source, address_of(sk));
	bpf_map_delete_elem(&gate_flows, &source);
	flow = bpf_sk_storage_get(&redirects, sk, NULL, 0);
	if (flow && flow->listener_port == port)
		flow_announce(flow, address_of(sk));
	return 0;
}

/* Resolvers drop an answer that does not come from where they sent the question. */
static __always_inline const struct cordon_endpoint *disguise(struct bpf_sock_addr *ctx,
							      u32 last_word)
{
	struct cordon_flow *flow;

	if (last_word != LOOPBACK && last_word != bpf_htonl(1))
		return NULL;
	flow = bpf_sk_storage_get(&redirects, ctx->sk, NULL, 0);
	return flow && flow->listener_port == bpf_ntohs(ctx->user_port) ? &flow->to : NULL;
}

static __always_inline int restore_ipv4(struct bpf_sock_addr *ctx)
{
	const struct cordon_endpoint *meant = disguise(ctx, ctx->user_ip4);

	if (meant) {
		ctx->user_ip4 = meant->address[3];
		ctx->user_port = bpf_htons(meant->port);
	}
	return 1;
}

static __always_inline int restore_ipv6(struct bpf_sock_addr *ctx)
{
	const struct cordon_endpoint *meant =
		ctx->user_ip6[0] ? NULL : disguise(ctx, ctx->user_ip6[3]);

	if (meant)
		set_ipv6(ctx, meant);
	return 1;
}

#define PEER_HOOK(hook, restore)            \
	SEC("cgroup/" #hook)                \
	int hook(struct bpf_sock_addr *ctx) \
	{                                   \
		return restore(ctx);        \
	}

PEER_HOOK(recvmsg4, restore_ipv4)
PEER_HOOK(getpeername4, restore_ipv4)
PEER_HOOK(recvmsg6, restore_ipv6)
PEER_HOOK(getpeername6, restore_ipv6)
