// SPDX-License-Identifier: GPL-2.0
#include "base/sockets.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

ssize_t packet_send(int socket, struct iovec *parts, size_t count, int fd)
{
	union rights rights = { { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = parts,
				  .msg_iovlen = count,
				  .msg_control = &rights,
				  .msg_controllen = fd < 0 ? 0 : sizeof(rights) };

	memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
	return sendmsg(socket, &message, MSG_NOSIGNAL);
}

ssize_t packet_receive(int socket, struct iovec *parts, size_t count, int flags, int *fd)
{
	union rights rights = {};
	struct msghdr message = { .msg_iov = parts,
				  .msg_iovlen = count,
				  .msg_control = &rights,
				  .msg_controllen = CMSG_LEN(sizeof(*fd)) };
	ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, flags));

	*fd = -1;
	if (size > 0 && rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&rights.header), sizeof(*fd));
	return size;
}

uint64_t socket_network(int socket)
{
	uint64_t cookie = 0;

	getsockopt(socket, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){ sizeof(cookie) });
	return cookie;
}
