// SPDX-License-Identifier: GPL-2.0
/* Which sockets a cell may have, and where they may listen. */
#include "gate.h"

#define IPV6_2292RTHDR	    5
#define IPV6_2292PKTOPTIONS 6
#define IPV6_RTHDR	    57

/* A process with more than this in one sendmsg() is not sending packet options. */
#define MAX_CONTROL_MESSAGES 32

static __always_inline bool kind_is_listed(int family, int type, int protocol)
{
	switch (family) {
	case AF_UNIX:
		return true;
	case AF_INET:
	case AF_INET6:
		return (type == SOCK_STREAM && (!protocol || protocol == IPPROTO_TCP)) ||
		       (type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP));
	case AF_NETLINK:
		return protocol == NETLINK_ROUTE;
	}
	return false;
}

SEC("lsm/socket_create")
int BPF_PROG(socket_create, int family, int type, int protocol, int kern)
{
	/* Programs try these two and do without. */
	bool probe =
		protocol == IPPROTO_MPTCP || (family == AF_NETLINK && protocol == NETLINK_AUDIT);

	if (kern || !current_label() || kind_is_listed(family, type, protocol))
		return 0;
	return file_error(
		refuse(probe ? REPORT_NOTHING : CORDON_OP_SOCKET, CORDON_UNLISTED, family, NULL));
}

SEC("lsm/socket_post_create")
int BPF_PROG(socket_post_create, struct socket *socket, int family, int type, int protocol,
	     int kern)
{
	struct sock *sk = socket->sk;

	if (kern || !sk || !current_label())
		return 0;
	return socket_mark(sk);
}

/* A connection made elsewhere is judged as if the cell made it. The rest is judged when used. */
__noinline int socket_judge_received(u64 address, const struct cordon_label *mark)
{
	struct sock *sk = (void *)address;
	u16 family = peek(sk, __sk_common.skc_family);
	struct cordon_endpoint peer = {};

	if (!kind_is_listed(family, peek(sk, sk_type), peek(sk, sk_protocol)))
		return refuse(CORDON_OP_SOCKET, CORDON_UNLISTED, family, NULL);
	if (family != AF_INET && family != AF_INET6)
		return CORDON_ALLOWED;

	endpoint_of_sock(&peer, sk, true);
	return peer.port ? endpoint_judge(&peer, CORDON_OP_CONNECT, mark) : CORDON_ALLOWED;
}

static __always_inline u16 family_of(struct socket *socket)
{
	struct sock *sk = socket->sk;

	return sk ? sk->__sk_common.skc_family : 0;
}

/* The start of sockaddr_in, sockaddr_in6 and sockaddr_un, which the kernel has copied already. */
struct address {
	u16 family;
	union {
		struct {
			u16 port;
			u32 ipv4;
			u32 ipv6[4];
		} __attribute__((packed));
		char path[2];
	};
};

SEC("lsm/socket_bind")
int BPF_PROG(socket_bind, struct socket *socket, void *raw, int length)
{
	u16 family = family_of(socket);
	struct cordon_endpoint local = {};
	struct address address;

	if (!current_label())
		return 0;
	if (bpf_probe_read_kernel(&address, sizeof(address), raw))
		return -EACCES;

	/* A path is judged when its file is made. With no name at all, the kernel picks one. */
	if (family == AF_UNIX && length > sizeof(address.family) && !address.path[0])
		return file_error(abstract_judge(address_of(raw) + sizeof(address.family) + 1,
						 length - sizeof(address.family) - 1,
						 CORDON_OP_LISTEN, NULL));
	/* Clients bind to port 0 as well. A server that does is judged in listen(). */
	if ((family != AF_INET && family != AF_INET6) || !address.port)
		return 0;

	local.udp = socket->type == SOCK_DGRAM;
	local.port = bpf_ntohs(address.port);
	if (family == AF_INET)
		endpoint_set_ipv4(&local, address.ipv4);
	else
		__builtin_memcpy(local.address, address.ipv6, sizeof(local.address));
	return file_error(endpoint_judge(&local, CORDON_OP_LISTEN, NULL));
}

SEC("lsm/socket_listen")
int BPF_PROG(socket_listen, struct socket *socket)
{
	struct cordon_endpoint local = {};

	if (!current_label() || family_of(socket) == AF_UNIX)
		return 0;
	endpoint_of_sock(&local, (void *)address_of(socket->sk), false);
	return file_error(endpoint_judge(&local, CORDON_OP_LISTEN, NULL));
}

/* A routing header sends a packet somewhere other than the address that was judged. */
static __always_inline bool is_routing_option(int level, int name)
{
	return level == IPPROTO_IPV6 &&
	       (name == IPV6_RTHDR || name == IPV6_2292RTHDR || name == IPV6_2292PKTOPTIONS);
}

SEC("lsm/socket_setsockopt")
int BPF_PROG(socket_setsockopt, struct socket *socket, int level, int name)
{
	if (!is_routing_option(level, name) || !current_label())
		return 0;
	return file_error(refuse(CORDON_OP_SOCKET, CORDON_ALWAYS, AF_INET6, NULL));
}

__noinline int has_routing_message(u64 control, u64 length)
{
	struct {
		u64 length;
		int level;
		int type;
	} header;
	u64 offset = 0;

	for (int i = 0; i < MAX_CONTROL_MESSAGES; i++) {
		if (offset + sizeof(header) > length)
			return false;
		if (bpf_probe_read_kernel(&header, sizeof(header), (void *)(control + offset)) ||
		    header.length > length || is_routing_option(header.level, header.type))
			break;
		offset += (header.length + 7) & ~7ULL;
	}
	return true;
}

SEC("lsm/socket_sendmsg")
int BPF_PROG(socket_sendmsg, struct socket *socket, struct msghdr *message)
{
	struct sock *sk = socket->sk;

	if (socket->type != SOCK_DGRAM || !sk || sk->__sk_common.skc_family == AF_UNIX)
		return 0;
	/* A connected socket has no port yet when it is led to the gate. */
	flow_announce(bpf_sk_storage_get(&redirects, sk, NULL, 0), address_of(sk));
	if (!message->msg_controllen || family_of(socket) != AF_INET6 || !current_label() ||
	    !has_routing_message(address_of(message->msg_control), message->msg_controllen))
		return 0;
	return file_error(refuse(CORDON_OP_SOCKET, CORDON_ALWAYS, AF_INET6, NULL));
}
