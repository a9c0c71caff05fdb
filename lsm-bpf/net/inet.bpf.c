// SPDX-License-Identifier: GPL-2.0
/*
 * Reaching an IP address. These programs sit on the root cgroup and not in LSM hooks: there they
 * see TCP Fast Open and unconnected UDP with no cost to other sends, and can look up a listener.
 */
#include "net/gate.h"

/* musl connects UDP to this port of loopback, to learn whether the host has an address family. */
#define PROBE_PORT 65535

__noinline int prepend_hex(struct object *object, u32 value, int digits)
{
	for (int i = 0; object && i < 8 && i < digits; i++, value >>= 4) {
		u8 digit = value & 0xf;

		/* No branch, which the verifier would follow both ways at every digit. */
		*object_text(object, --object->start) = '0' + digit + ((digit + 6) >> 4) * 39;
	}
	return 0;
}

__noinline int object_from_endpoint(struct object *object, const struct cordon_endpoint *endpoint,
				    const struct cordon_label *peer)
{
	if (!object || !endpoint)
		return 0;
	object_clear(object);
	prepend_hex(object, endpoint->port, 4);
	prepend_hex(object, bpf_ntohl(endpoint->address[3]), 8);
	if (endpoint_is_ipv4(endpoint)) {
		prepend_hex(object, 4, 1);
	} else {
		for (int i = 2; i >= 0; i--)
			prepend_hex(object, bpf_ntohl(endpoint->address[i]), 8);
		prepend_hex(object, 6, 1);
	}
	*object_text(object, --object->start) = endpoint->udp ? CORDON_KEY_UDP : CORDON_KEY_TCP;

	if (peer)
		object->peer = *peer;
	return 0;
}

__noinline int endpoint_judge(const struct cordon_endpoint *endpoint, u32 op,
			      const struct cordon_label *peer)
{
	struct access *access = access_get();

	if (!access || !endpoint)
		return refuse(op, CORDON_NO_MEMORY, 0, NULL);
	object_from_endpoint(&access->object, endpoint, peer);
	return access_judge(access, 1U << op, op);
}

/* Has net/datagram.bpf.c look at each send. @receiver may be 0. */
static __always_inline bool note_own_peer(struct bpf_sock_addr *ctx,
					  const struct cordon_endpoint *to, u64 receiver)
{
	struct own_peer *peer =
		bpf_sk_storage_get(&own_peers, ctx->sk, NULL, BPF_SK_STORAGE_GET_F_CREATE);

	if (!peer)
		return false;
	peer->to = *to;
	peer->sock = receiver;
	peer->cookie = cookie_of(receiver);
	endpoint_of_sock(&peer->bound, (void *)receiver, false);
	return true;
}

HASH_MAP(container_peers, struct cordon_endpoint, struct cordon_container_peer, CORDON_MAX_CELLS);

static __always_inline struct cordon_label *find_container(struct cordon_endpoint *to)
{
	struct cordon_container_peer *peer;
	u16 port = to->port, udp = to->udp;

	if (!state.has_brokered)
		return NULL;
	/* In place, since the stack has no room for a key. */
	if (!is_loopback(to))
		to->port = to->udp = 0;
	peer = bpf_map_lookup_elem(&container_peers, to);
	to->port = port;
	to->udp = udp;
	return peer && cell_at(peer->slot)->id == peer->cell && cell_at(peer->slot)->processes ?
		       &peer->mark :
		       NULL;
}

/* Leaves what is to be judged in the object of @access. */
static __always_inline enum route find_route(struct bpf_sock_addr *ctx, struct cordon_endpoint *to,
					     struct access *access, bool connecting)
{
	struct bpf_sock *receiver = is_loopback(to) ? find_receiver(ctx, to) : NULL;
	struct cordon_label *mark = NULL;
	enum route route;

	if (receiver && !shares_port(address_of(receiver), to->udp))
		mark = bpf_sk_storage_get(&socket_marks, receiver, NULL, 0);
	if (mark && connecting && to->udp && !note_own_peer(ctx, to, address_of(receiver)))
		mark = NULL;
	route = route_choose(access, to, mark ?: find_container(to));
	if (receiver)
		bpf_sk_release(receiver);
	return route;
}

/* Lets the probe connect, but to port 0, on which nobody can listen. */
static __always_inline bool divert_probe(struct bpf_sock_addr *ctx, struct cordon_endpoint *to,
					 struct access *access)
{
	if (!to->udp || to->port != PROBE_PORT || !is_loopback(to) ||
	    !is_outsider(&access->object.peer) ||
	    access_rank(access, CORDON_RIGHT(CONNECT)) == RANK_ALLOW || !note_own_peer(ctx, to, 0))
		return false;
	to->port = 0;
	return true;
}

/* Returns a cause. It may change @to, to one of the gate's listeners. */
static __always_inline int judge_destination(struct bpf_sock_addr *ctx, struct cordon_endpoint *to,
					     bool connecting)
{
	const u32 rights = CORDON_RIGHT(CONNECT) | JUDGE_BEGINNING, op = CORDON_OP_CONNECT;
	struct sock *sk = (void *)address_of(ctx->sk);
	struct scratch *scratch;
	struct access *access;
	struct cordon_endpoint listener = {};
	enum route route;
	int cause;

	to->port = bpf_ntohs(ctx->user_port);
	to->udp = ctx->protocol != IPPROTO_TCP;
	/* NFS, for one, connects in the context of whoever needs it. */
	if (BPF_CORE_READ_BITFIELD_PROBED(sk, sk_kern_sock))
		return CORDON_ALLOWED;
	scratch = scratch_get();
	if (!scratch)
		return refuse(op, CORDON_NO_MEMORY, 0, NULL);
	access = &scratch->access;

	recall_destination(ctx, to);
	route = find_route(ctx, to, access, connecting);
	/* Binding to a link-local address ties a socket to that link, even for loopback. */
	if ((route != ROUTE_DIRECT || is_loopback(to)) &&
	    peek(sk, __sk_common.skc_bound_dev_if) > LOOPBACK_DEVICE &&
	    refuse(op, CORDON_OFF_LOOPBACK, 0, &access->object))
		return CORDON_OFF_LOOPBACK;
	cause = connecting ? CORDON_ALLOWED :
			     message_judge(scratch->message, to->port,
					   route == ROUTE_DIRECT && !is_loopback(to));
	if (cause)
		return cause;
	if (route == ROUTE_DIRECT)
		return connecting && divert_probe(ctx, to, access) ?
			       CORDON_ALLOWED :
			       cuts_note_unless(access_judge(access, rights, op), ctx->sk);
	/* getaddrinfo() connects a UDP socket to each address, only to sort them. */
	if (route != ROUTE_DNS && to->udp)
		return refuse(connecting ? REPORT_NOTHING : op, CORDON_TCP_ONLY, 0,
			      &access->object);
	if (route == ROUTE_NOT_GIVEN)
		return refuse(op, CORDON_NOT_GIVEN, 0, &access->object);
	if (!find_listener(ctx, to, route, &listener))
		return refuse(op, route == ROUTE_MODELS ? CORDON_NO_GATEWAY : CORDON_NO_GATE, 0,
			      &access->object);

	cause = route == ROUTE_NAME ? cuts_note_unless(access_judge(access, rights, op), ctx->sk) :
				      CORDON_ALLOWED;
	cause = cause ?:
			lead_to_gate(ctx, to, &listener,
				     route == ROUTE_NAME ? &access->object : NULL);
	*to = listener;
	return cause;
}

static __always_inline int fail_with(int cause)
{
	bpf_set_retval(file_error(cause));
	return 0;
}

/* A connected socket comes here too if it sends a control message, and has no port to show. */
static __always_inline bool needs_judging(struct bpf_sock_addr *ctx, bool connecting)
{
	return current_label() && (connecting || ctx->user_port);
}

/* To the kernel, no address means this host: whichever address the socket is bound to. Pin it. */
static __always_inline int judge_ipv4(struct bpf_sock_addr *ctx, bool connecting)
{
	struct cordon_endpoint to = {};
	int cause;

	if (!needs_judging(ctx, connecting))
		return 1;
	endpoint_set_ipv4(&to, ctx->user_ip4 ?: LOOPBACK);
	cause = judge_destination(ctx, &to, connecting);
	if (cause)
		return fail_with(cause);
	ctx->user_ip4 = to.address[3];
	ctx->user_port = bpf_htons(to.port);
	return 1;
}

static __always_inline int judge_ipv6(struct bpf_sock_addr *ctx, bool connecting)
{
	struct cordon_endpoint to = {
		{ ctx->user_ip6[0], ctx->user_ip6[1], ctx->user_ip6[2], ctx->user_ip6[3] },
	};
	int cause;

	if (!needs_judging(ctx, connecting))
		return 1;
	if (!to.address[3] && endpoint_is_ipv4(&to))
		to.address[3] = LOOPBACK;
	else if (!(to.address[0] | to.address[1] | to.address[2] | to.address[3]))
		to.address[3] = bpf_htonl(1);
	cause = judge_destination(ctx, &to, connecting);
	if (cause)
		return fail_with(cause);
	set_ipv6(ctx, &to);
	return 1;
}

#define DESTINATION_HOOK(hook, judge, connecting) \
	SEC("cgroup/" #hook)                      \
	int hook(struct bpf_sock_addr *ctx)       \
	{                                         \
		return judge(ctx, connecting);    \
	}

DESTINATION_HOOK(connect4, judge_ipv4, true)
DESTINATION_HOOK(sendmsg4, judge_ipv4, false)
DESTINATION_HOOK(connect6, judge_ipv6, true)
DESTINATION_HOOK(sendmsg6, judge_ipv6, false)
