/* SPDX-License-Identifier: GPL-2.0 */
/* Leading a socket to the name gate, without its owner being able to tell. */
#ifndef CORDON_NET_GATE_H
#define CORDON_NET_GATE_H

#include "net/namespace.h"
#include "net/socket.h"

enum route {
	ROUTE_DIRECT,
	ROUTE_DNS,
	ROUTE_NAME,
	ROUTE_MODELS,
	ROUTE_NOT_GIVEN, /* it stands for a name, but not in the caller's cell */
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct cordon_flow);
} redirects SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1 << 13);
	__type(key, struct cordon_source);
	__type(value, struct cordon_flow);
} gate_flows SEC(".maps");

/* Leaves the address or the name in the object of @access. */
int route_choose(struct access *access, const struct cordon_endpoint *to,
		 const struct cordon_label *peer);
int object_from_flow(struct object *object, const struct cordon_flow *flow);
/* @object has the name's key, or is NULL for DNS. */
int flow_fill(struct cordon_flow *flow, const struct cordon_endpoint *to, u32 listener_port,
	      struct object *object);

static __always_inline struct net *net_of(u64 sock)
{
	return peek((struct sock *)sock, __sk_common.skc_net.net);
}

static __always_inline void source_of_sock(struct cordon_source *source, u64 sock)
{
	source->network = peek(net_of(sock), net_cookie);
	endpoint_of_sock(&source->endpoint, (void *)sock, false);
}

/* Tells the daemon whose flow, if there is one, comes from the socket's port. */
static __always_inline void flow_announce(struct cordon_flow *flow, u64 sock)
{
	struct cordon_source source = {};
	struct cordon_endpoint *from = &source.endpoint;

	if (!flow)
		return;
	source_of_sock(&source, sock);
	/* What is bound to no address sends from that of the listener. */
	if (!(from->address[0] | from->address[1] | from->address[3])) {
		from->address[2] = 0;
		from->address[3] = bpf_htonl(1);
		if (endpoint_is_ipv4(&flow->to))
			endpoint_set_ipv4(from, LOOPBACK);
	}
	flow->published = bpf_ktime_get_ns();
	if (from->port)
		bpf_map_update_elem(&gate_flows, &source, flow, BPF_ANY);
}

/*
 * The port of the listener at @place in the namespace of @sock, or 0. The place CORDON_LISTENERS is
 * the gateway's.
 */
int listener_find(u64 sock, u64 place, struct cordon_listener *listener);

/* Finds the gate's listener for @route. It fails while the daemon is down. */
static __always_inline bool find_listener(struct bpf_sock_addr *ctx,
					  const struct cordon_endpoint *to, enum route route,
					  struct cordon_endpoint *listener)
{
	bool ipv6 = !endpoint_is_ipv4(to);
	struct cordon_listener known = {};
	struct bpf_sock *receiver;
	u64 cookie, sock;

	if (ipv6)
		listener->address[3] = bpf_htonl(1);
	else
		endpoint_set_ipv4(listener, LOOPBACK);
	listener->port = listener_find(
		address_of(ctx->sk),
		route == ROUTE_MODELS ? CORDON_LISTENERS : (to->udp ? 2 : 0) + ipv6, &known);
	listener->udp = to->udp;
	receiver = find_receiver(ctx, listener);
	if (!receiver)
		return false;
	sock = address_of(receiver);
	cookie = cookie_of(sock);
	bpf_sk_release(receiver);
	if (!cookie || cookie != known.cookie)
		return false;
	/* The queue of another namespace holds up no lookup but its own. */
	if (to->udp && cookie == state.listeners[2 + ipv6].cookie)
		state.resolvers[ipv6] = sock;
	return true;
}

static __always_inline int lead_to_gate(struct bpf_sock_addr *ctx, const struct cordon_endpoint *to,
					const struct cordon_endpoint *listener,
					struct object *object)
{
	struct cordon_flow *flow =
		bpf_sk_storage_get(&redirects, ctx->sk, NULL, BPF_SK_STORAGE_GET_F_CREATE);

	if (flow_fill(flow, to, listener->port, object)) {
		refuse(CORDON_OP_CONNECT, CORDON_NO_MEMORY, 0, object);
		return CORDON_NO_MEMORY;
	}
	if (to->udp)
		flow_announce(flow, address_of(ctx->sk));
	return CORDON_ALLOWED;
}

/*
 * A UDP socket that is connected to an IPv4-mapped address passes the hook again with each send, by
 * then with the listener's address. This puts the original back.
 */
static __always_inline void recall_destination(struct bpf_sock_addr *ctx,
					       struct cordon_endpoint *to)
{
	struct cordon_flow *flow = to->udp && is_loopback(to) ?
					   bpf_sk_storage_get(&redirects, ctx->sk, NULL, 0) :
					   NULL;

	if (flow && flow->listener_port == to->port)
		*to = flow->to;
}

static __always_inline void set_ipv6(struct bpf_sock_addr *ctx,
				     const struct cordon_endpoint *endpoint)
{
	ctx->user_ip6[0] = endpoint->address[0];
	ctx->user_ip6[1] = endpoint->address[1];
	ctx->user_ip6[2] = endpoint->address[2];
	ctx->user_ip6[3] = endpoint->address[3];
	ctx->user_port = bpf_htons(endpoint->port);
}

#endif
