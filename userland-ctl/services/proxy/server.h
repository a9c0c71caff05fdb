/* SPDX-License-Identifier: GPL-2.0 */
/* The way to the real server, through libcurl. */
#ifndef CORDON_PROXY_SERVER_H
#define CORDON_PROXY_SERVER_H

#include <curl/curl.h>

#include "services/gate/stream.h"

/* It keeps its connection from one request to the next, and makes another if that is lost. */
struct server {
	CURL *curl;
	CURLM *pool;
	char trouble[CURL_ERROR_SIZE];
};

int servers_init(char **error);

/* Forgets all that was set for the last request. */
bool server_reset(struct server *server);
void server_release(struct server *server);

#endif
