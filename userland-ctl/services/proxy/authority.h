/* SPDX-License-Identifier: GPL-2.0 */
/* The certificate authority that cells trust, and the certificates that it signs for hosts. */
#ifndef CORDON_PROXY_AUTHORITY_H
#define CORDON_PROXY_AUTHORITY_H

#include <openssl/ssl.h>

/* Writes a certificate and then its key to stdout, as PEM. */
int authority_print_new(char **error);
/* Takes that back. */
int authority_load(const char *pem, char **error);

/* The server's side of a session that passes for @host, or NULL. */
SSL *authority_session_for(const char *host);

#endif
