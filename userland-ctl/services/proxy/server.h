/* SPDX-License-Identifier: GPL-2.0 */
/* The way to the real server, through libcurl. */
#ifndef CORDON_PROXY_SERVER_H
#define CORDON_PROXY_SERVER_H

#include <curl/curl.h>
#include <nghttp2/nghttp2.h>

#include "services/gate/stream.h"

/* It keeps its connection from one request to the next, and makes another if that is lost. */
struct server {
	CURL *curl;
	curl_socket_t fd;	  /* if libcurl has only connected */
	nghttp2_session *session; /* on that connection, or NULL */
	bool lacks_http2;
	char trouble[CURL_ERROR_SIZE];
};

int servers_init(char **error);

/* Forgets all that was set for the last request. */
bool server_reset(struct server *server);
/* In the next handshake, and with no word of it to libcurl. That sets @lacks_http2. */
bool server_offer_http2(struct server *server);
void server_release(struct server *server);

#endif
