/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs for sockets share. The kernel's exported headers leave the constants to libc.
 */
#ifndef CORDON_SOCKET_H
#define CORDON_SOCKET_H

#include "file.h"

#define AF_UNIX	   1
#define AF_INET	   2
#define AF_INET6   10
#define AF_NETLINK 16

#define SOCK_STREAM 1
#define SOCK_DGRAM  2

#define IPPROTO_TCP   6
#define IPPROTO_UDP   17
#define IPPROTO_IPV6  41
#define IPPROTO_MPTCP 262

#define NETLINK_ROUTE 0
#define NETLINK_AUDIT 9

/* An IPv4 address is held as a mapped IPv6 one, so that it has only one spelling. */
struct endpoint {
	u32 address[4];
	u16 port; /* in host order */
	bool udp;
};

static __always_inline void endpoint_set_ipv4(struct endpoint *endpoint, u32 address)
{
	endpoint->address[0] = 0;
	endpoint->address[1] = 0;
	endpoint->address[2] = bpf_htonl(0xffff);
	endpoint->address[3] = address;
}

static __always_inline bool endpoint_is_ipv4(const struct endpoint *endpoint)
{
	return !endpoint->address[0] && !endpoint->address[1] &&
	       endpoint->address[2] == bpf_htonl(0xffff);
}

static __always_inline int socket_mark(struct sock *sk)
{
	if (mark_take(bpf_sk_storage_get(&socket_marks, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE)))
		return -ENOMEM;
	return 0;
}

int endpoint_judge(const struct endpoint *endpoint, u32 op, const struct cordon_label *peer);
int abstract_judge(u64 name, u32 length, u32 op, const struct cordon_label *peer);

#endif
