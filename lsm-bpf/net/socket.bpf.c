// SPDX-License-Identifier: GPL-2.0
/* Which sockets a cell may have, and where they may listen. */
#include "net/gate.h"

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
	/* Programs try these and do without. */
	bool probe = family == AF_NETLINK ?
			     protocol == NETLINK_AUDIT || protocol == NETLINK_KOBJECT_UEVENT :
			     protocol == IPPROTO_MPTCP;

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
	/* Asking gives it one, which tells it from a later socket at the same address. */
	if (type == SOCK_DGRAM)
		bpf_get_socket_cookie(sk);
	return socket_mark(sk);
}

/* A connection or a listener from elsewhere is judged as if the cell made it. */
__noinline int socket_judge_received(u64 address, const struct cordon_label *mark)
{
	struct sock *sk = (void *)address;
	u16 family = peek(sk, __sk_common.skc_family);
	struct cordon_endpoint peer = {};

	if (!kind_is_listed(family, peek(sk, sk_type), peek(sk, sk_protocol)))
		return refuse(CORDON_OP_SOCKET, CORDON_UNLISTED, family, NULL);
	if (family != AF_INET && family != AF_INET6)
		return CORDON_ALLOWED;

	if (peek(sk, __sk_common.skc_state) == BPF_TCP_LISTEN && is_outsider(mark)) {
		endpoint_of_sock(&peer, sk, false);
		return endpoint_judge(&peer, CORDON_OP_LISTEN, NULL);
	}
	endpoint_of_sock(&peer, sk, true);
	return peer.port ? endpoint_judge(&peer, CORDON_OP_CONNECT, mark) : CORDON_ALLOWED;
}

static __always_inline u16 family_of(struct socket *socket)
{
	struct sock *sk = socket->sk;

	return sk ? sk->__sk_common.skc_family : 0;
}

/* Servers ask for every address, and mostly need only this host. This changes @local. */
__noinline int narrow_to_loopback(struct cordon_endpoint *local)
{
	struct access *access = access_get();

	if (!local || !access || label_flags(current_label()) & CORDON_CELL_DRY_RUN ||
	    local->address[0] || local->address[1] || local->address[3] ||
	    (local->address[2] && !endpoint_is_ipv4(local)))
		return false;
	object_from_endpoint(&access->object, local, NULL);
	if (access_rank(access, CORDON_RIGHT(LISTEN)) != RANK_DENY)
		return false;
	local->address[3] = endpoint_is_ipv4(local) ? LOOPBACK : bpf_htonl(1);
	return true;
}

/* Who reaches that network is settled when a port is published. */
static __always_inline bool is_in_containers_network(struct socket *socket)
{
	return state.has_brokered && label_flags(current_label()) & CORDON_CELL_BROKERED &&
	       !is_host_network(net_of(address_of(socket->sk)));
}

SEC("lsm/socket_bind")
int BPF_PROG(socket_bind, struct socket *socket, void *raw, int length)
{
	u16 family = family_of(socket);
	struct cordon_endpoint local = {};
	struct address address;

	if (!current_label() || is_in_containers_network(socket))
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
	endpoint_of_address(&local, &address, family == AF_INET);
	/* It is listen() that keeps other hosts out. */
	if (socket->type == SOCK_STREAM)
		narrow_to_loopback(&local);
	return file_error(endpoint_judge(&local, CORDON_OP_LISTEN, NULL));
}

/* Listeners on every address, which only this host may reach. */
struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, u32);
} local_listeners SEC(".maps");

SEC("lsm/inet_conn_request")
int BPF_PROG(inet_conn_request, struct sock *listener, struct sk_buff *packet)
{
	if (packet->skb_iif == LOOPBACK_DEVICE)
		return 0;
	return bpf_sk_storage_get(&local_listeners, listener, NULL, 0) ? -EACCES : 0;
}

SEC("lsm/socket_listen")
int BPF_PROG(socket_listen, struct socket *socket)
{
	struct cordon_label *label = current_label();
	struct cordon_endpoint local = {};
	struct sock *sk = socket->sk;

	if (!label || !sk || family_of(socket) == AF_UNIX || is_in_containers_network(socket))
		return 0;
	endpoint_of_sock(&local, (void *)address_of(sk), false);
	if (narrow_to_loopback(&local) &&
	    !bpf_sk_storage_get(&local_listeners, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE))
		return -ENOMEM;
	return file_error(cuts_note_unless(endpoint_judge(&local, CORDON_OP_LISTEN, NULL), sk));
}
