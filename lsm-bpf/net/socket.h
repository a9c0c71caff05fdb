/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs for sockets share. */
#ifndef CORDON_NET_SOCKET_H
#define CORDON_NET_SOCKET_H

#include <linux/in.h>
#include <linux/netlink.h>

#include "net/cut.h"

/* The kernel's exported headers leave these to libc. */
#define AF_UNIX	   1
#define AF_INET	   2
#define AF_INET6   10
#define AF_NETLINK 16

#define SOCK_STREAM 1
#define SOCK_DGRAM  2

#define LOOPBACK	bpf_htonl(0x7f000001)
#define LOOPBACK_DEVICE 1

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

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE);
	__type(key, int);
	__type(value, struct cordon_label);
} socket_marks SEC(".maps");

/*
 * Sockets, by address, on which a cell has set or cleared SO_REUSEPORT or SO_REUSEADDR. Otherwise
 * it could bind to an outsider's port, clear the option, pass as the port's owner, and then close
 * its socket so that the outsider gets the traffic.
 */
HASH_MAP(reuse_sockets, u64, u8, 1 << 17);

/* The cell's own socket that a UDP socket was let connect to. It may go while that one stays. */
struct own_peer {
	struct cordon_endpoint to;
	struct cordon_endpoint bound;
	u64 sock;
	u64 cookie;
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct own_peer);
} own_peers SEC(".maps");

static __always_inline void endpoint_set_ipv4(struct cordon_endpoint *endpoint, u32 address)
{
	endpoint->address[0] = 0;
	endpoint->address[1] = 0;
	endpoint->address[2] = bpf_htonl(0xffff);
	endpoint->address[3] = address;
}

static __always_inline bool endpoint_is_ipv4(const struct cordon_endpoint *endpoint)
{
	return !endpoint->address[0] && !endpoint->address[1] &&
	       endpoint->address[2] == bpf_htonl(0xffff);
}

static __always_inline void endpoint_of_sock(struct cordon_endpoint *endpoint, struct sock *sk,
					     bool peer)
{
	struct sock_common *common = (void *)sk;

	endpoint->udp = peek(sk, sk_protocol) == IPPROTO_UDP;
	endpoint->port = peer ? bpf_ntohs(peek(common, skc_dport)) : peek(common, skc_num);
	if (peek(common, skc_family) == AF_INET)
		endpoint_set_ipv4(endpoint,
				  peer ? peek(common, skc_daddr) : peek(common, skc_rcv_saddr));
	else
		bpf_probe_read_kernel(endpoint->address, sizeof(endpoint->address),
				      peer ? inner(common, struct sock_common, skc_v6_daddr) :
					     inner(common, struct sock_common, skc_v6_rcv_saddr));
}

static __always_inline bool is_loopback(const struct cordon_endpoint *endpoint)
{
	if (endpoint_is_ipv4(endpoint))
		return bpf_ntohl(endpoint->address[3]) >> 24 == 127;
	return !endpoint->address[0] && !endpoint->address[1] && !endpoint->address[2] &&
	       endpoint->address[3] == bpf_htonl(1);
}

static __always_inline void endpoint_of_address(struct cordon_endpoint *endpoint,
						const struct address *address, bool ipv4)
{
	endpoint->port = bpf_ntohs(address->port);
	if (ipv4)
		endpoint_set_ipv4(endpoint, address->ipv4);
	else
		__builtin_memcpy(endpoint->address, address->ipv6, sizeof(endpoint->address));
}

static __always_inline bool endpoints_equal(const struct cordon_endpoint *one,
					    const struct cordon_endpoint *other)
{
	return !((one->address[0] ^ other->address[0]) | (one->address[1] ^ other->address[1]) |
		 (one->address[2] ^ other->address[2]) | (one->address[3] ^ other->address[3]) |
		 (one->port ^ other->port));
}

static __always_inline u64 cookie_of(u64 sock)
{
	return peek_word(inner(sock, struct sock_common, skc_cookie));
}

static __always_inline bool shares_port(u64 sock, bool udp)
{
	struct sock_common *common = (void *)sock;

	return BPF_CORE_READ_BITFIELD_PROBED(common, skc_reuseport) ||
	       (udp && BPF_CORE_READ_BITFIELD_PROBED(common, skc_reuse)) ||
	       bpf_map_lookup_elem(&reuse_sockets, &sock);
}

/* The socket that a packet from @ctx to a loopback address would reach. */
static __always_inline struct bpf_sock *find_receiver(struct bpf_sock_addr *ctx,
						      const struct cordon_endpoint *to)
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

static __always_inline int socket_mark(struct sock *sk)
{
	if (mark_take(bpf_sk_storage_get(&socket_marks, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE)))
		return -ENOMEM;
	return 0;
}

int prepend_hex(struct object *object, u32 value, int digits);
int object_from_endpoint(struct object *object, const struct cordon_endpoint *endpoint,
			 const struct cordon_label *peer);
int endpoint_judge(const struct cordon_endpoint *endpoint, u32 op, const struct cordon_label *peer);
int control_messages_judge(u64 control, u64 length, bool may_choose_device);
int message_judge(u64 message, u32 port, bool may_choose_device);
int socket_judge_received(u64 sock, const struct cordon_label *mark);
int abstract_judge(u64 name, u32 length, u32 op, const struct cordon_label *peer);

#endif
