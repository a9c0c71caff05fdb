// SPDX-License-Identifier: GPL-2.0
/* Every peer is this process, on the guest's loopback. 192.0.2.1 is an address of that device. */
#include <arpa/inet.h>
#include <linux/netlink.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "support/cell.h"
#include "support/ring.h"

#define OUTSIDE	     "192.0.2.1"
#define CONNECT(...) PROFILE("\"allow\": {\"connect\": [" #__VA_ARGS__ "]}")
/* With no rule for localhost, which would let any port be bound for this host. */
#define ONLY_A_RANGE "{\"allow\": {\"listen\": [\"*:3000-3999\"]}}"
#define NOTHING	     "{\"allow\": {\"env\": [\"TERM\"]}}"
#define BASE	     "base"

static union {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
} target;
static socklen_t target_size;
static int type;

static void aim(int kind, const char *address, int port)
{
	memset(&target, 0, sizeof(target));
	type = kind;
	if (*address == '/' || *address == '@') {
		target.local.sun_family = AF_UNIX;
		memccpy(target.local.sun_path, address, 0, sizeof(target.local.sun_path));
		target.local.sun_path[0] = *address == '@' ? '\0' : '/';
		target_size = offsetof(struct sockaddr_un, sun_path) + strlen(address);
		return;
	}
	target.v4.sin_port = htons(port);
	target.any.sa_family = strchr(address, ':') ? AF_INET6 : AF_INET;
	target_size = strchr(address, ':') ? sizeof(target.v6) : sizeof(target.v4);
	inet_pton(target.any.sa_family, address,
		  strchr(address, ':') ? (void *)&target.v6.sin6_addr : &target.v4.sin_addr);
}

static int new_socket(void)
{
	return socket(target.any.sa_family, type, 0);
}

static int serve_on(int fd)
{
	if (bind(fd, &target.any, target_size) || (type == SOCK_STREAM && listen(fd, 4096)))
		return errno;
	return getsockname(fd, &target.any, &target_size) ? errno : 0;
}

static int serve(void)
{
	return serve_on(new_socket());
}

ACTION(connect_to, connect(new_socket(), &target.any, target_size))
ACTION(send_to, sendto(new_socket(), "x", 1, 0, &target.any, target_size))
ACTION(fast_open, sendto(new_socket(), "x", 1, MSG_FASTOPEN, &target.any, target_size))
ACTION(listen_unbound, listen(new_socket(), 1))
RING_ACTION(ring_connect, connect, new_socket(), &target.any, target_size)

static int send_connection(void)
{
	int fd = new_socket();

	return connect(fd, &target.any, target_size) ? errno : send_parcel(fd);
}

static int serve_and_connect(void)
{
	return serve() ?: connect_to();
}

static int serve_and_answer(void)
{
	int server = new_socket(), client = new_socket(), ret = serve_on(server);
	char byte;

	if (!ret && (sendto(client, "x", 1, 0, &target.any, target_size) < 0 ||
		     recvfrom(server, &byte, 1, 0, &target.any, &target_size) < 0 ||
		     sendto(server, "y", 1, 0, &target.any, target_size) < 0 ||
		     recv(client, &byte, 1, 0) < 0))
		return errno;
	return ret;
}

static int serve_in_tmp_and_connect(void)
{
	aim(type, format("%s/socket", getenv("TMPDIR") ?: "/tmp"), 0);
	return serve_and_connect();
}

static int talk_over_a_pair(void)
{
	int ends[2];

	return socketpair(AF_UNIX, type, 0, ends) || write(ends[0], "x", 1) != 1 ? errno : 0;
}

static int share_port(void)
{
	int fd = new_socket();

	return setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){ 1 }, sizeof(int)) ? errno :
										    serve_on(fd);
}

/* Sits beside an outsider's wildcard listener, to pass as the owner of its port. */
static int share_port_and_connect(void)
{
	return share_port() ?: connect_to();
}

/* A segment routing header: the packet would go to the second address. */
static const uint8_t routing_header[40] = { 0, 4, 4, 1, 1, [23] = 1, [39] = 1 };

ACTION(set_route,
       setsockopt(new_socket(), IPPROTO_IPV6, IPV6_RTHDR, routing_header, sizeof(routing_header)))

static int send_with_option(int option, const void *value, size_t size)
{
	union {
		struct cmsghdr header;
		char space[64];
	} control = { { CMSG_LEN(size), IPPROTO_IPV6, option } };
	struct msghdr message = { &target, target_size, .msg_control = &control,
				  .msg_controllen = CMSG_SPACE(size) };

	memcpy(CMSG_DATA(&control.header), value, size);
	return sendmsg(new_socket(), &message, 0) < 0 ? errno : 0;
}

static int send_with_route(void)
{
	static const uint8_t mobile_header[24] = { 0, 2, 2, 1, [23] = 1 };

	return send_with_option(IPV6_RTHDR, mobile_header, sizeof(mobile_header));
}

static int send_with_hop_limit(void)
{
	return send_with_option(IPV6_HOPLIMIT, &(int){ 1 }, sizeof(int));
}

ACTION(open_mptcp, socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP))
ACTION(open_ping, socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP))
ACTION(open_raw, socket(AF_INET, SOCK_RAW, IPPROTO_ICMP))
ACTION(open_packet, socket(AF_PACKET, SOCK_RAW, 0))
ACTION(open_uevents, socket(AF_NETLINK, SOCK_DGRAM, NETLINK_KOBJECT_UEVENT))
ACTION(open_routes, socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE))
RING_ACTION(ring_mptcp, socket, AF_INET, SOCK_STREAM, IPPROTO_MPTCP, 0)

static const struct row {
	const char *name;
	int error;
	const char *profile;
	action_fn *action;
	int type;
	const char *address;
	int port;
	action_fn *prepare;
	bool needs_root;
} rows[] = {
#define TCP SOCK_STREAM
#define UDP SOCK_DGRAM
	{ "no rule", EACCES, BASE, connect_to, TCP, OUTSIDE, 5432 },
	{ "an address", 0, CONNECT("192.0.2.1:5432"), connect_to, TCP, OUTSIDE, 5432 },
	{ "another port", EACCES, CONNECT("192.0.2.1:5432"), connect_to, TCP, OUTSIDE, 6379 },
	{ "a CIDR and a range", 0, CONNECT("192.0.0.0/22:5000-6000"), connect_to, TCP, OUTSIDE,
	  5432 },
	{ "just outside a CIDR", EACCES, CONNECT("192.0.0.0/23:*"), connect_to, TCP, OUTSIDE,
	  5432 },
	{ "no ports means 443", 0, CONNECT("192.0.2.1"), connect_to, TCP, OUTSIDE, 443 },
	{ "no ports means no more", EACCES, CONNECT("192.0.2.1"), connect_to, TCP, OUTSIDE, 5432 },
	{ "localhost:5432", 0, CONNECT("localhost:5432"), connect_to, TCP, "127.0.0.1", 5432 },
	{ "localhost:5432 by IPv6", 0, CONNECT("localhost:5432"), connect_to, TCP, "::1", 5432 },
	{ "a host service on 6379", EACCES, CONNECT("localhost:5432"), connect_to, TCP, "127.0.0.1",
	  6379 },
	{ "localhost is not the host's address", EACCES, CONNECT("localhost:*"), connect_to, TCP,
	  OUTSIDE, 5432 },
	{ "0.0.0.0 is loopback", EACCES, CONNECT("0.0.0.0:*"), connect_to, TCP, "0.0.0.0", 6379 },
	{ ":: is loopback", 0, CONNECT("localhost:5432"), connect_to, TCP, "::", 5432 },
	{ "mapped IPv6 is IPv4", EACCES, CONNECT("[::/0]:*"), connect_to, TCP, "::ffff:" OUTSIDE,
	  5432 },
	{ "mapped IPv6, allowed", 0, CONNECT("192.0.2.1:*"), connect_to, TCP, "::ffff:" OUTSIDE,
	  5432 },
	{ "a deny beats an allow", EACCES,
	  PROFILE("\"allow\": {\"connect\": [\"*:*\"]}, \"deny\": {\"connect\": [\"192.0.2.0/24:*\"]}"),
	  connect_to, TCP, OUTSIDE, 5432 },
	{ "TCP Fast Open", EACCES, BASE, fast_open, TCP, OUTSIDE, 5432 },
	{ "io_uring", EACCES, BASE, ring_connect, TCP, OUTSIDE, 5432 },
	{ "a connection received", EACCES, BASE, receive_parcel, TCP, OUTSIDE, 5432,
	  send_connection },
	{ "an allowed connection received", 0, CONNECT("*:5432"), receive_parcel, TCP, OUTSIDE,
	  5432, send_connection },
	{ "UDP", EACCES, CONNECT("*:*"), send_to, UDP, OUTSIDE, 54 },
	{ "connected UDP", EACCES, BASE, connect_to, UDP, OUTSIDE, 54 },
	{ "UDP by IPv6", EACCES, BASE, send_to, UDP, "::1", 54 },
	{ "UDP by mapped IPv6", EACCES, BASE, send_to, UDP, "::ffff:" OUTSIDE, 54 },
	{ "a UDP rule", 0, CONNECT("udp:192.0.2.1:54"), send_to, UDP, OUTSIDE, 54 },
	{ "a routing header", EACCES, BASE, set_route, UDP, "::1", 54 },
	{ "a routing header on one packet", EACCES, CONNECT("udp:*:54"), send_with_route, UDP,
	  "::1", 54 },
	{ "another option on one packet", 0, CONNECT("udp:*:54"), send_with_hop_limit, UDP, "::1",
	  54 },

	{ "its own listener", 0, BASE, serve_and_connect, TCP, "127.0.0.1", 0 },
	{ "its own IPv6 listener", 0, BASE, serve_and_connect, TCP, "::1", 0 },
	{ "its own UDP peer, both ways", 0, BASE, serve_and_answer, UDP, "127.0.0.1", 0 },
	{ "a port shared with an outsider", EACCES, BASE, share_port_and_connect, TCP, "127.0.0.1",
	  7000, NULL, true },
	{ "listening with no rule", EACCES, NOTHING, serve, TCP, "127.0.0.1", 3000 },
	{ "listening on all addresses, for this host", 0, BASE, serve, TCP, "::", 3000 },
	{ "listening on all addresses with no rule", EACCES, NOTHING, serve, TCP, "::", 3000 },
	{ "listening on any free port", 0, BASE, serve, TCP, "0.0.0.0", 0 },
	{ "listening on any free port with no rule", EACCES, NOTHING, serve, TCP, "0.0.0.0", 0 },
	{ "listening without binding", EACCES, NOTHING, listen_unbound, TCP, "0.0.0.0", 0 },
	{ "listening for UDP", EACCES, BASE, serve, UDP, "0.0.0.0", 3000 },
	{ "listening in a range", 0, ONLY_A_RANGE, serve, TCP, "::", 3999 },
	{ "listening past a range", EACCES, ONLY_A_RANGE, serve, TCP, "0.0.0.0", 4000 },

	{ "a unix socket by path", 0, CONNECT("unix:/run/test/one"), connect_to, TCP,
	  "/run/test/one" },
	{ "another unix socket", EACCES, CONNECT("unix:/run/test/one"), connect_to, TCP,
	  "/run/test/two" },
	{ "another, through a symlink", EACCES, CONNECT("unix:/run/test/one*"), connect_to, TCP,
	  "/run/test/one-link" },
	{ "an abstract one from outside", EACCES, CONNECT("unix:/run/test/one"), connect_to, TCP,
	  "@outside" },
	{ "an abstract one by name", 0, CONNECT("unix:@out*"), connect_to, TCP, "@outside" },
	{ "leave to write is none to connect", EACCES,
	  PROFILE("\"allow\": {\"write\": [\"/run\"]}"), connect_to, TCP, "/run/test/one" },
	{ "a unix datagram", EACCES, BASE, send_to, UDP, "/run/test/log" },
	{ "a unix datagram, connected", EACCES, BASE, connect_to, UDP, "/run/test/log" },
	{ "an allowed unix datagram", 0, CONNECT("unix:/run/test/log"), send_to, UDP,
	  "/run/test/log" },
	{ "a stream socketpair", 0, NOTHING, talk_over_a_pair, TCP, "@" },
	{ "a datagram socketpair", 0, NOTHING, talk_over_a_pair, UDP, "@" },
	{ "its own socket in TMP", 0, BASE, serve_in_tmp_and_connect, TCP, "@" },
	{ "its own abstract socket", 0, BASE, serve_and_connect, TCP, "@mine" },
	{ "taking the name of X11", EACCES, BASE, serve, TCP, "@/tmp/.X11-unix/X0" },

	{ "MPTCP", EACCES, CONNECT("*:*"), open_mptcp, TCP, "@" },
	{ "MPTCP through io_uring", EACCES, CONNECT("*:*"), ring_mptcp, TCP, "@" },
	{ "datagrams that are not UDP", EACCES, CONNECT("udp:*:*"), open_ping, TCP, "@" },
	{ "a raw socket", EACCES, PROFILE("\"allow\": {\"capabilities\": [\"net_raw\"]}"), open_raw,
	  TCP, "@", 0, NULL, true },
	{ "a packet socket", EACCES, BASE, open_packet, TCP, "@", 0, NULL, true },
	{ "netlink for uevents", EACCES, BASE, open_uevents, TCP, "@" },
	{ "netlink for routes", 0, BASE, open_routes, TCP, "@" },
};

static void is_judged(void **state)
{
	const struct row *row = *state;
	static const uid_t users[] = { ROOT, AGENT };

	aim(row->type, row->address, row->port);
	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		/* Root gets no ring while it holds capabilities: guards.c tests that. */
		if (users[i] == ROOT ? !!strstr(row->name, "io_uring") : row->needs_root)
			continue;
		unlink("/tmp/socket");
		expect(row->error, users[i], row->profile, "/tmp", row->prepare, row->action);
		expect(0, users[i], UNCONFINED, "/tmp", row->prepare, row->action);
	}
}

static void start_servers(void)
{
	static const char *const names[] = { "/run/test/one", "/run/test/two", "@outside" };
	static const int ports[] = { 443, 5432, 6379 };

	remove_tree("/run/test");
	make_directories("/run/test");
	umask(0);
	for (size_t i = 0; i < ARRAY_SIZE(ports); i++) {
		aim(TCP, "::", ports[i]);
		must_work(-serve());
		aim(TCP, names[i], 0);
		must_work(-serve());
	}
	aim(UDP, "/run/test/log", 0);
	must_work(-serve());
	aim(TCP, "0.0.0.0", 7000);
	must_work(-share_port());
	must_work(symlink("two", "/run/test/one-link"));
}

int main(void)
{
	start_servers();
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		suite_add(format("sockets: %s", rows[i].name), is_judged, &rows[i]);
	return suite_run("sockets");
}
