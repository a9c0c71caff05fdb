/* SPDX-License-Identifier: GPL-2.0 */
/* Requests whose replies are JSON. */
#ifndef CORDON_OAUTH_HTTP_H
#define CORDON_OAUTH_HTTP_H

#include "base/json.h"

struct http_request {
	const char *url;
	const char *type; /* of the body, or NULL for a GET */
	const char *body;
	const char *user; /* for Basic authentication, or NULL */
	const char *password;
	const char *const *fields; /* ends with NULL, or is NULL */
};

struct http_reply {
	long status;
	json_object *json; /* or NULL */
	char *challenge;   /* or NULL */
};

#define __reply __cleanup(http_reply_release)

/* Only a login to a server on loopback may use plain HTTP, or be led to loopback at all. */
extern bool http_may_be_local;

bool url_is_local(const char *url);
int url_check(const char *url, char **error);
/* Its scheme, host and port as it spells them, are the first so many bytes. */
int url_origin_length(const char *url);

/* Fails only if no reply came. */
int http_send(const struct http_request *request, struct http_reply *reply, char **error);
void http_reply_release(struct http_reply *reply);
/* Fails with what the server said, unless the status is one of success. */
int http_check(const struct http_reply *reply, const char *url, char **error);

/* Appends NAME=VALUE to a form or a query, unless @value is NULL. */
void form_add(byte_vec *form, const char *name, const char *value);
/* NULL if it is not there. */
char *form_find(const char *form, const char *name);

#endif
