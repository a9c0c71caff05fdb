/* SPDX-License-Identifier: GPL-2.0 */
/* The connection with a program in a cell, with or without TLS. */
#ifndef CORDON_SERVICES_PROXY_DOWNSTREAM_H
#define CORDON_SERVICES_PROXY_DOWNSTREAM_H

#include <openssl/ssl.h>

#include "base/wire.h"

struct downstream {
	int fd;
	int patience;	  /* in milliseconds */
	const char *host; /* that its requests must name, or NULL */
	SSL *tls;	  /* NULL for plain HTTP */
	bool is_secure;	  /* the program speaks TLS, here or to services/proxy/http2.c */
	bool is_stream;	  /* the latter, and so it may send and receive at once */
	short awaits;	  /* what to poll for, after EAGAIN */
	byte_vec input;	  /* read, and from @used on not yet used */
	size_t used;
};

void downstream_open(struct downstream *client, int fd);
/* Ends the client's TLS as @host, if it begins with that. */
int downstream_pass_for(struct downstream *client, const char *host, char **error);
bool downstream_is_http2(const struct downstream *client);
/* With @in_order, it lets the client see that nothing is missing, and read all that was sent. */
void downstream_close(struct downstream *client, bool in_order);

/* These two do not wait. They return a count or a negative errno. The first adds to @input. */
ssize_t downstream_try_read(struct downstream *client);
ssize_t downstream_try_write(struct downstream *client, struct wire bytes);

/* Waits for more input. Fails at its end, and after a long silence. */
bool downstream_read(struct downstream *client);
bool downstream_write(struct downstream *client, struct wire bytes);
/* Waits for that long to see whether it hangs up. */
bool downstream_is_gone(const struct downstream *client, int milliseconds);

static inline struct wire downstream_unused(const struct downstream *client)
{
	return (struct wire){ client->input.items + client->used,
			      client->input.count - client->used };
}

#endif
