// SPDX-License-Identifier: GPL-2.0
#include "lib/client.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/paths.h"
#include "common/text.h"

#define MAX_REPLY_SIZE (256 << 20)
#define MAX_ERRNO      4095

static int client_connect(struct client *client, char **error)
{
	static const struct sockaddr_un address = { AF_UNIX, CONTROL_SOCKET };
	__close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int ret;

	if (fd < 0 || TEMP_FAILURE_RETRY(connect(fd, &address, sizeof(address)))) {
		if (errno == ENOENT || errno == ECONNREFUSED)
			return fail(
				error, ECONNREFUSED,
				"cordond is not running; \"cordon doctor\" says how to start it");
		return fail(error, errno, "cannot reach cordond at " CONTROL_SOCKET ": %m");
	}

	/* If the caller closed stdout, the command must not find this there. */
	ret = fd > STDERR_FILENO ? take_fd(fd) : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (ret < 0)
		return fail(error, errno, "cannot reach cordond: %m");
	client->fd = ret;
	return 0;
}

static void send_request(int fd, const struct request *request)
{
	__free byte_vec message = {};
	uint32_t size;

	vec_extend(&message, sizeof(size));
	request_encode(request, &message);
	size = message.count - sizeof(size);
	memcpy(message.items, &size, sizeof(size));

	/* If the daemon hangs up early, it has left a reply that says why. */
	for (ssize_t sent = 0, done = 0; sent >= 0 && (size_t)done < message.count; done += sent)
		sent = TEMP_FAILURE_RETRY(
			send(fd, message.items + done, message.count - done, MSG_NOSIGNAL));
}

static bool receive(int fd, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(recv(fd, (char *)data + done, size - done, 0));

		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

int client_send(struct client *client, const struct request *request, char **error)
{
	int ret = client->fd ? 0 : client_connect(client, error);

	if (!ret)
		send_request(client->fd, request);
	return ret;
}

int client_receive(struct client *client, struct wire *reply, char **error)
{
	char *data = NULL;
	struct wire in;
	uint32_t size;
	int ret;

	if (receive(client->fd, &size, sizeof(size)) && size && size <= MAX_REPLY_SIZE)
		data = arena_keep(&client->replies, must(malloc(size)));
	if (!data || !receive(client->fd, data, size))
		return fail(error, ECONNRESET, "cordond went away before it answered");

	in = (struct wire){ data, size, false };
	ret = (int)wire_number(&in, MAX_ERRNO);
	if (ret)
		return fail(error, ret, "%s", wire_string(&in, SIZE_MAX));
	if (!reply)
		return client_check(&in, error);
	*reply = in;
	return 0;
}

int client_call(struct client *client, const struct request *request, struct wire *reply,
		char **error)
{
	return client_send(client, request, error) ?: client_receive(client, reply, error);
}

int client_check(const struct wire *reply, char **error)
{
	return wire_finished(reply) ? 0 : fail(error, EPROTO, "cordond's answer is malformed");
}

int client_status(struct client *client, struct status *status, char **error)
{
	struct wire reply;
	int ret = client_call(client, &(struct request){ REQUEST_STATUS }, &reply, error);

	if (ret)
		return ret;
	status_decode(&reply, status);
	return client_check(&reply, error);
}

void client_release(struct client *client)
{
	if (client->fd)
		close(client->fd);
	arena_release(&client->replies);
	client->fd = 0;
}
