/* SPDX-License-Identifier: GPL-2.0 */
/* cordon-broker: one request of a cell's Docker client. See proto/broker.h. */
#ifndef CORDON_SERVICES_BROKER_BROKER_H
#define CORDON_SERVICES_BROKER_BROKER_H

#include "libcordon/client.h"
#include "services/broker/parse/members.h"
#include "services/broker/parse/target.h"
#include "services/gate/parse/http.h"

#define OWNER_LABEL LABEL_START "owner"
#define BINDS_LABEL LABEL_START "binds" /* their targets, as JSON */

/* It serves one request and exits, so nothing in here is freed. */
struct exchange {
	struct client daemon;
	struct broker_terms terms;
	struct head head;
	const char *method;
	struct api_target target;
	struct inspector framing;
	byte_vec input;	   /* from the client, and not yet used */
	json_object *body; /* rebuilt */
	const char *name;  /* what stands for the * of its route */
	const char *path;  /* that the engine is to get */
	const char *query;
	json_object *subject;  /* what the engine has under @name */
	bool engine_is_docker; /* once it has answered */
	char *error;
};

/* The engine's whole reply. */
struct answer {
	int status;
	byte_vec text;
	json_object *json;
};

/* A failure's errno chooses the status that the client gets. */
int client_read_head(struct exchange *exchange);
int client_read_json(struct exchange *exchange, json_object **json);
void client_answer(int status, const char *text);
void client_fail(int ret, const char *error);

/* For a @path that comes without the API's version. */
int engine_ask(struct exchange *exchange, const char *method, const char *path, json_object *body,
	       struct answer *answer);
/* Fails with ENOENT if there is none. */
int engine_find(struct exchange *exchange, json_object **found, const char *template, ...)
	__printf(3, 4);
/* These send the exchange's own request. The first does not yet answer the client. */
int engine_ask_for_client(struct exchange *exchange, struct answer *answer);
int engine_relay(struct exchange *exchange);
int engine_relay_upload(struct exchange *exchange);
/* Passes on the lines of JSON that @keeps accepts. */
int engine_relay_lines(struct exchange *exchange,
		       bool (*keeps)(struct exchange *exchange, json_object *line));
/* Returns the bytes of the body that have come, or 0 at its end. */
ssize_t client_read_body(struct exchange *exchange, byte_vec *out);

/* Fails, and tells the trail. The message is what was asked for. */
int refuse(struct exchange *exchange, const char *template, ...) __printf(2, 3);
bool is_own(const struct exchange *exchange, json_object *labels);
void label_as_own(const struct exchange *exchange, json_object *body);
/* What is someone else's does not exist. @kind is "containers", "volumes" or "networks". */
int find_own(struct exchange *exchange, const char *kind, const char *name, json_object **found);
/* Gives an image's full name, once the cell's rules have allowed it. */
int image_permit(struct exchange *exchange, const char *name, char **full);
bool rules_allow(struct exchange *exchange, enum right right, const char *key);

int route_request(struct exchange *exchange);
int container_create(struct exchange *exchange);
/* Tells the daemon where the container can now be reached. */
int container_announce(struct exchange *exchange, const char *id);
int volume_create(struct exchange *exchange, json_object *body, struct answer *answer);
int sweep(struct exchange *exchange);

#endif
