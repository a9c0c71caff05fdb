// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/downstream.h"

#include <errno.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/paths.h"
#include "base/text.h"
#include "services/gate/stream.h"
#include "services/proxy/authority.h"

#define RECORD_HANDSHAKE 22
#define READ_SIZE	 (16 << 10)
#define SILENCE_MS	 (3600 * 1000)
#define LINGER_MS	 2000

static bool await(const struct downstream *client, int milliseconds)
{
	return poll(&(struct pollfd){ client->fd, client->awaits }, 1, milliseconds) > 0;
}

static ssize_t tls_result(struct downstream *client, int result)
{
	int code = SSL_get_error(client->tls, result);

	if (code == SSL_ERROR_NONE || code == SSL_ERROR_ZERO_RETURN)
		return code == SSL_ERROR_NONE ? result : 0;
	client->awaits = code == SSL_ERROR_WANT_WRITE ? POLLOUT : POLLIN;
	return code == SSL_ERROR_WANT_READ || code == SSL_ERROR_WANT_WRITE ? -EAGAIN : -EPROTO;
}

void downstream_open(struct downstream *client, int fd)
{
	*client = (struct downstream){ fd, .patience = SILENCE_MS, .awaits = POLLIN };
	bytes_append(&client->input, "", 0);
	socket_tune(fd);
}

/* Most programs that do not trust a certificate only hang up. */
static int explain_handshake(char **error)
{
	unsigned long code = ERR_get_error();
	int reason = ERR_GET_REASON(code);

	if (reason == SSL_R_NO_APPLICATION_PROTOCOL)
		return fail(
			error, EPROTO,
			"the program offers no version of HTTP, so its requests cannot be inspected");
	if (reason == SSL_R_UNSUPPORTED_PROTOCOL || reason == SSL_R_NO_SHARED_CIPHER)
		return fail(error, EPROTO,
			    "the program's TLS is older than 1.2, or has no cipher for ECDSA");
	return fail(error, EPROTO,
		    "the program gave up TLS with the proxy (%s); it must trust " AUTHORITY_FILE
		    ", as through SSL_CERT_FILE, and pin no certificate",
		    ERR_reason_error_string(code) ?: "it hung up");
}

int downstream_pass_for(struct downstream *client, const char *host, char **error)
{
	uint8_t first;
	ssize_t ret;

	client->host = host;
	if (!await(client, client->patience) || recv(client->fd, &first, 1, MSG_PEEK) != 1 ||
	    first != RECORD_HANDSHAKE)
		return 0;
	client->tls = authority_session_for(host);
	if (!client->tls || !SSL_set_fd(client->tls, client->fd))
		return fail(error, EIO, "the proxy cannot make a certificate for it");
	while ((ret = tls_result(client, SSL_accept(client->tls))) == -EAGAIN &&
	       await(client, client->patience))
		;
	client->is_secure = ret > 0;
	return ret > 0 ? 0 : explain_handshake(error);
}

bool downstream_is_http2(const struct downstream *client)
{
	const unsigned char *protocol = NULL;
	unsigned int length = 0;

	if (client->tls)
		SSL_get0_alpn_selected(client->tls, &protocol, &length);
	return wire_equals((struct wire){ (const char *)protocol, length },
			   (struct wire){ "h2", 2 });
}

/* To close a socket that has unread input resets it, and the client may lose its reply. */
static void linger(struct downstream *client)
{
	uint64_t deadline = now_ms() + LINGER_MS;
	char ignored[READ_SIZE];

	shutdown(client->fd, SHUT_WR);
	client->awaits = POLLIN;
	while (now_ms() < deadline && await(client, LINGER_MS) &&
	       recv(client->fd, ignored, sizeof(ignored), 0) > 0)
		;
}

void downstream_close(struct downstream *client, bool in_order)
{
	if (in_order && client->tls)
		SSL_shutdown(client->tls);
	if (in_order)
		linger(client);
	SSL_free(client->tls);
	free(client->input.items);
}

ssize_t downstream_try_read(struct downstream *client)
{
	char bytes[READ_SIZE];
	ssize_t got;

	bytes_consume(&client->input, client->used);
	client->used = 0;
	client->awaits = POLLIN;
	ERR_clear_error();
	if (client->tls)
		got = tls_result(client, SSL_read(client->tls, bytes, sizeof(bytes)));
	else if ((got = recv(client->fd, bytes, sizeof(bytes), 0)) < 0)
		got = -errno;
	if (got > 0)
		bytes_append(&client->input, bytes, got);
	return got;
}

ssize_t downstream_try_write(struct downstream *client, struct wire bytes)
{
	ssize_t sent;

	client->awaits = POLLOUT;
	ERR_clear_error();
	if (client->tls)
		return tls_result(client, SSL_write(client->tls, bytes.next, (int)bytes.left)) ?:
			       -EPIPE;
	sent = send(client->fd, bytes.next, bytes.left, MSG_NOSIGNAL);
	return sent < 0 ? -errno : sent;
}

bool downstream_read(struct downstream *client)
{
	ssize_t got;

	while ((got = downstream_try_read(client)) == -EAGAIN && await(client, client->patience))
		;
	return got > 0;
}

bool downstream_write(struct downstream *client, struct wire bytes)
{
	while (bytes.left) {
		ssize_t sent = downstream_try_write(client, bytes);

		if (sent < 0 && (sent != -EAGAIN || !await(client, client->patience)))
			return false;
		if (sent > 0)
			bytes = (struct wire){ bytes.next + sent, bytes.left - sent };
	}
	return true;
}

bool downstream_is_gone(const struct downstream *client, int milliseconds)
{
	return poll(&(struct pollfd){ client->fd, POLLRDHUP }, 1, milliseconds);
}
