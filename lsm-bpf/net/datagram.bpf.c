// SPDX-License-Identifier: GPL-2.0
/* What is judged for each UDP datagram, besides a destination that it names. */
#include "net/gate.h"

/* What one tree of cells may have waiting for the gate's resolver, and what each packet adds. */
#define RESOLVER_SHARE	(256 << 10)
#define PACKET_OVERHEAD 768

/* A connection that no rule allows lasts only while the cell's own socket has the port. */
__noinline int connection_judge(u64 sock, const struct own_peer *peer, u32 listener_port)
{
	struct cordon_endpoint to = {}, bound = {};

	endpoint_of_sock(&to, (void *)sock, true);
	if (!peer || !is_loopback(&to) || (listener_port && to.port == listener_port))
		return CORDON_ALLOWED;

	endpoint_of_sock(&bound, (void *)peer->sock, false);
	if (peer->sock && endpoints_equal(&to, &peer->to) &&
	    endpoints_equal(&bound, &peer->bound) && cookie_of(peer->sock) == peer->cookie &&
	    !shares_port(peer->sock, true))
		return CORDON_ALLOWED;
	return endpoint_judge(&to, CORDON_OP_CONNECT, NULL);
}

static __always_inline bool has_queue(u64 sock)
{
	return peek((struct sock *)sock, sk_backlog.rmem_alloc.counter) > 0;
}

/*
 * All cells' lookups share the gate's queue, which drops what does not fit without a trace. So each
 * tree may add only so much between two moments at which the queue is empty.
 */
__noinline int lookup_judge(u32 port, u32 size)
{
	struct cordon_label *label = current_label();
	struct cordon_cell *tree;

	if (!label || (port != CORDON_DNS_PORT && port != state.listeners[2].port &&
		       port != state.listeners[3].port))
		return CORDON_ALLOWED;
	if (!has_queue(state.resolvers[0]) && !has_queue(state.resolvers[1]))
		state.resolver_round++;

	tree = cell_at(label->cells[0]);
	if (tree->resolver_round != state.resolver_round) {
		tree->resolver_round = state.resolver_round;
		tree->resolver_bytes = 0;
	}
	if (__sync_fetch_and_add(&tree->resolver_bytes, size + PACKET_OVERHEAD) < RESOLVER_SHARE)
		return CORDON_ALLOWED;
	return refuse(CORDON_OP_CONNECT, CORDON_GATE_BUSY, 0, NULL);
}

__noinline int message_judge(u64 address, u32 port, bool may_choose_device)
{
	struct msghdr *message = (void *)address;
	int cause;

	if (!message)
		return refuse(CORDON_OP_CONNECT, CORDON_NO_MEMORY, 0, NULL);
	cause = control_messages_judge((u64)peek(message, msg_control),
				       peek(message, msg_controllen), may_choose_device);
	return cause ?: lookup_judge(port, peek(message, msg_iter.count));
}

/* To IPv6, a name of no family is no name. */
static __always_inline bool names_destination(struct msghdr *message)
{
	u16 family = peek_word(message->msg_name);

	return family == AF_INET || family == AF_INET6;
}

/*
 * sendmmsg() passes by this hook when a message has the address of the one before. But it uses one
 * msghdr for them all, so net/inet.bpf.c, which sees each, judges them through that.
 */
static __always_inline int judge_datagram(struct sock *sk, struct msghdr *message,
					  const struct cordon_flow *flow)
{
	struct scratch *scratch = scratch_get();
	int cause;

	if (!scratch)
		return refuse(CORDON_OP_CONNECT, CORDON_NO_MEMORY, 0, NULL);
	scratch->message = address_of(message);
	if (names_destination(message))
		return CORDON_ALLOWED;
	cause = connection_judge(address_of(sk), bpf_sk_storage_get(&own_peers, sk, NULL, 0),
				 flow ? flow->listener_port : 0);
	return cause ?:
		       message_judge(scratch->message, bpf_ntohs(sk->__sk_common.skc_dport), false);
}

__noinline int cut_report(u64 sock, const struct cordon_flow *flow)
{
	struct object *object = current_label() ? object_get() : NULL;
	struct cordon_endpoint peer = {};

	if (!object)
		return 0;
	object_clear(object);
	endpoint_of_sock(&peer, (void *)sock, true);
	if (flow && flow->name[0])
		object_from_flow(object, flow);
	else if (peek((struct sock *)sock, __sk_common.skc_family) != AF_UNIX)
		object_from_endpoint(object, &peer, NULL);
	return refuse(CORDON_OP_CONNECT, CORDON_CUT, 0, object);
}

/* The other kinds take nothing but timestamps and descriptors from a control message. */
SEC("lsm/socket_sendmsg")
int BPF_PROG(socket_sendmsg, struct socket *socket, struct msghdr *message)
{
	struct sock *sk = socket->sk;
	struct cordon_flow *flow;
	int cause;

	if (state.has_triggers && sk && socket_is_cut(sk)) {
		cut_report(address_of(sk), bpf_sk_storage_get(&redirects, sk, NULL, 0));
		return -EACCES;
	}
	if (socket->type != SOCK_DGRAM || !sk || sk->sk_protocol != IPPROTO_UDP)
		return 0;
	flow = bpf_sk_storage_get(&redirects, sk, NULL, 0);
	cause = current_label() ? judge_datagram(sk, message, flow) : CORDON_ALLOWED;
	/* A connected socket has no port yet when it is led to the gate. */
	if (!cause)
		flow_announce(flow, address_of(sk));
	return file_error(cause);
}
