// SPDX-License-Identifier: GPL-2.0
#include "proto/proxy.h"

#include <sys/socket.h>

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

enum proxy_answer proxy_ask(const struct proxy_request *request, struct proxy_reply *reply)
{
	if (!service_ask(PROXY_CHANNEL_FD, request, sizeof(*request), reply, sizeof(*reply)))
		*reply = (struct proxy_reply){ PROXY_FAILED, .text = "cordond does not answer" };
	return reply->answer;
}

bool handover_send(const struct netgate_reply *claim, int client)
{
	union rights rights = { { CMSG_LEN(sizeof(client)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)claim, sizeof(*claim) },
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = sizeof(rights) };

	memcpy(CMSG_DATA(&rights.header), &client, sizeof(client));
	return sendmsg(NETGATE_HANDOVER_FD, &message, MSG_NOSIGNAL) > 0;
}

int handover_receive(struct netgate_reply *claim)
{
	union rights rights = {};
	struct msghdr message = { .msg_iov = &(struct iovec){ claim, sizeof(*claim) },
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = sizeof(rights) };
	ssize_t size = recvmsg(PROXY_HANDOVER_FD, &message, MSG_DONTWAIT);
	__close int client = -1;

	if (size > 0 && rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(&client, CMSG_DATA(&rights.header), sizeof(client));
	claim->flow.name[CORDON_NAME_MAX] = '\0';
	return size == sizeof(*claim) ? take_fd(client) : -1;
}
