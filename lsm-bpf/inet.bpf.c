// SPDX-License-Identifier: GPL-2.0
/*
 * Reaching an IP address. These programs sit on the root cgroup and not in LSM hooks: there they
 * see TCP Fast Open and unconnected UDP with no cost to other sends, and can look up a listener.
 */
#include "socket.h"

#define LOOPBACK bpf_htonl(0x7f000001)

__noinline int prepend_hex(struct subject *subject, u32 value, int digits)
{
	for (int i = 0; subject && i < 8 && i < digits; i++, value >>= 4) {
		u8 digit = value & 0xf;

		/* No branch, which the verifier would follow both ways at every digit. */
		*subject_text(subject, --subject->start) = '0' + digit + ((digit + 6) >> 4) * 39;
	}
	return 0;
}

__noinline int endpoint_judge(const struct endpoint *endpoint, u32 op,
			      const struct cordon_label *peer)
{
	struct subject *subject = subject_get();

	if (!subject || !endpoint)
		return refuse(op, CORDON_NO_MEMORY, 0, NULL);

	subject_clear(subject);
	prepend_hex(subject, endpoint->port, 4);
	prepend_hex(subject, bpf_ntohl(endpoint->address[3]), 8);
	if (endpoint_is_ipv4(endpoint)) {
		prepend_hex(subject, 4, 1);
	} else {
		for (int i = 2; i >= 0; i--)
			prepend_hex(subject, bpf_ntohl(endpoint->address[i]), 8);
		prepend_hex(subject, 6, 1);
	}
	*subject_text(subject, --subject->start) = endpoint->udp ? CORDON_KEY_UDP : CORDON_KEY_TCP;

	if (peer)
		subject->peer = *peer;
	return subject_judge(subject, 1U << op | (op == CORDON_OP_CONNECT ? JUDGE_BEGINNING : 0),
			     op);
}

static __always_inline bool is_loopback(const struct endpoint *endpoint)
{
	if (endpoint_is_ipv4(endpoint))
		return bpf_ntohl(endpoint->address[3]) >> 24 == 127;
	return !endpoint->address[0] && !endpoint->address[1] && !endpoint->address[2] &&
	       endpoint->address[3] == bpf_htonl(1);
}

/* The socket that a packet from @ctx to a loopback address would reach. */
static __always_inline struct bpf_sock *find_receiver(struct bpf_sock_addr *ctx,
						      const struct endpoint *to)
{
	struct bpf_sock_tuple tuple = {};
	u32 size = sizeof(tuple.ipv6);
	/* A UDP peer may be connected to us. For TCP, only a listener will do. */
	u16 from = to->udp ? bpf_htons(ctx->sk->src_port) : 0;

	if (endpoint_is_ipv4(to)) {
		size = sizeof(tuple.ipv4);
		tuple.ipv4.saddr = LOOPBACK;
		tuple.ipv4.daddr = to->address[3];
		tuple.ipv4.sport = from;
		tuple.ipv4.dport = bpf_htons(to->port);
	} else {
		tuple.ipv6.saddr[3] = to->address[3];
		tuple.ipv6.daddr[3] = to->address[3];
		tuple.ipv6.sport = from;
		tuple.ipv6.dport = bpf_htons(to->port);
	}
	if (to->udp)
		return bpf_sk_lookup_udp(ctx, &tuple, size, BPF_F_CURRENT_NETNS, 0);
	return bpf_sk_lookup_tcp(ctx, &tuple, size, BPF_F_CURRENT_NETNS, 0);
}

/* With these options a cell could sit on an outsider's port, pass as its owner, and step away. */
static __always_inline bool shares_port(struct sock_common *receiver, bool udp)
{
	return BPF_CORE_READ_BITFIELD_PROBED(receiver, skc_reuseport) ||
	       (udp && BPF_CORE_READ_BITFIELD_PROBED(receiver, skc_reuse));
}

static __always_inline int judge_destination(struct bpf_sock_addr *ctx, struct endpoint *to)
{
	struct sock *sk = (void *)address_of(ctx->sk);
	struct cordon_label *mark = NULL;
	struct bpf_sock *receiver;
	int cause;

	/* NFS, for one, connects in the context of whoever needs it. */
	if (BPF_CORE_READ_BITFIELD_PROBED(sk, sk_kern_sock))
		return 1;

	to->port = bpf_ntohs(ctx->user_port);
	to->udp = ctx->protocol != IPPROTO_TCP;
	receiver = is_loopback(to) ? find_receiver(ctx, to) : NULL;
	if (receiver && !shares_port((void *)address_of(receiver), to->udp))
		mark = bpf_sk_storage_get(&socket_marks, receiver, NULL, 0);

	cause = endpoint_judge(to, CORDON_OP_CONNECT, mark);
	if (receiver)
		bpf_sk_release(receiver);
	if (!cause)
		return 1;
	bpf_set_retval(file_error(cause));
	return 0;
}

/* To the kernel, no address means this host: whichever address the socket is bound to. Pin it. */
static __always_inline int judge_ipv4(struct bpf_sock_addr *ctx)
{
	struct endpoint to = {};

	if (!current_label())
		return 1;
	if (!ctx->user_ip4)
		ctx->user_ip4 = LOOPBACK;
	endpoint_set_ipv4(&to, ctx->user_ip4);
	return judge_destination(ctx, &to);
}

static __always_inline int judge_ipv6(struct bpf_sock_addr *ctx)
{
	struct endpoint to = {
		{ ctx->user_ip6[0], ctx->user_ip6[1], ctx->user_ip6[2], ctx->user_ip6[3] },
	};

	if (!current_label())
		return 1;
	if (!to.address[3] && endpoint_is_ipv4(&to))
		ctx->user_ip6[3] = to.address[3] = LOOPBACK;
	else if (!(to.address[0] | to.address[1] | to.address[2] | to.address[3]))
		ctx->user_ip6[3] = to.address[3] = bpf_htonl(1);
	return judge_destination(ctx, &to);
}

#define DESTINATION_HOOK(hook, judge)       \
	SEC("cgroup/" #hook)                \
	int hook(struct bpf_sock_addr *ctx) \
	{                                   \
		return judge(ctx);          \
	}

DESTINATION_HOOK(connect4, judge_ipv4)
DESTINATION_HOOK(sendmsg4, judge_ipv4)
DESTINATION_HOOK(connect6, judge_ipv6)
DESTINATION_HOOK(sendmsg6, judge_ipv6)
