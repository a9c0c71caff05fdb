// SPDX-License-Identifier: GPL-2.0
#include "oauth/authorize.h"

#include <errno.h>
#include <nettle/base64.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "oauth/browser.h"
#include "oauth/discovery.h"
#include "oauth/http.h"
#include "oauth/tokens.h"

#define RANDOM_BYTES 32
#define METHOD	     "token_endpoint_auth_method"

struct flow {
	struct discovery found;
	json_object *login;
	char *redirect;
	char verifier[2 * RANDOM_BYTES + 1];
	char state[2 * RANDOM_BYTES + 1];
};

static void flow_release(struct flow *flow)
{
	discovery_release(&flow->found);
	free(flow->redirect);
}

static void make_random(char *text)
{
	char bytes[RANDOM_BYTES];

	arc4random_buf(bytes, sizeof(bytes));
	text_to_hex(text, bytes, sizeof(bytes));
}

static void keep(json_object *login, const char *name, const char *text)
{
	json_set(login, name, text ? json_from_text(text) : NULL);
}

static const char *choose_method(const struct discovery *found, bool has_secret)
{
	const char *list = METHOD "s_supported";

	if (!has_secret)
		return "none";
	return discovery_lists(found, list, "client_secret_post") &&
			       !discovery_lists(found, list, "client_secret_basic") ?
		       "client_secret_post" :
		       "client_secret_basic";
}

/* RFC 7591. Each login does it anew, since its port is part of what is registered. */
static int register_client(struct flow *flow, char **error)
{
	const struct discovery *found = &flow->found;
	const char *url = json_member_string(found->metadata, "registration_endpoint"), *secret;
	bool needs_secret = json_member(found->metadata, METHOD "s_supported") &&
			    !discovery_lists(found, METHOD "s_supported", "none");
	__json json_object *client = json_tokener_parse(
		"{\"client_name\": \"Cordon\", \"application_type\": \"native\", \"response_types\": [\"code\"],"
		" \"grant_types\": [\"authorization_code\", \"refresh_token\"]}");
	__reply struct http_reply reply = {};

	if (!url)
		return fail(
			error, ENOENT,
			"%.200s registers no clients by itself; register one there, and pass --client-id",
			found->issuer);
	json_set(client, "redirect_uris", json_list_of(json_from_text(flow->redirect)), METHOD,
		 json_from_text(choose_method(found, needs_secret)));
	if (http_send(&(struct http_request){ url, "application/json", json_line(client) }, &reply,
		      error) ||
	    http_check(&reply, url, error))
		return -EIO;
	if (!json_member_string(reply.json, "client_id"))
		return fail(error, EPROTO, "%.200s gives no client_id", url);
	secret = json_member_string(reply.json, "client_secret");
	keep(flow->login, "client_id", json_member_string(reply.json, "client_id"));
	keep(flow->login, "client_secret", secret);
	keep(flow->login, METHOD,
	     json_member_string(reply.json, METHOD) ?:
						      choose_method(found, needs_secret && secret));
	return 0;
}

/* A client that was given before is used again, but only with the issuer that it belongs to. */
static int choose_client(struct flow *flow, const struct login_options *options,
			 json_object *earlier, char **error)
{
	const char *id = options->client_id, *secret = options->client_secret;

	if (!id && json_member(earlier, "port")) {
		id = json_member_string(earlier, "client_id");
		secret = secret ?: json_member_string(earlier, "client_secret");
	}
	if (!id || (text_after(id, "https://") &&
		    json_member(flow->found.metadata, "registration_endpoint") &&
		    !json_object_get_boolean(json_member(flow->found.metadata,
							 "client_id_metadata_document_supported"))))
		return register_client(flow, error);
	keep(flow->login, "client_id", id);
	keep(flow->login, "client_secret", secret);
	keep(flow->login, METHOD, choose_method(&flow->found, secret));
	json_set(flow->login, "port", json_object_new_int((int)options->port));
	return 0;
}

static void add_scopes(byte_vec *list, const char *more)
{
	__free char *copy = copy_string(more ?: "");
	char *rest;

	for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		if (!text_is_among(word, list->items))
			bytes_printf(list, "%s ", word);
	}
}

/* What was granted before is asked for again, or one more scope would cost the others. */
static void choose_scope(struct flow *flow, const char *given, json_object *earlier)
{
	__free byte_vec list = {};

	bytes_append_string(&list, " ");
	add_scopes(&list, json_member_string(earlier, "scope"));
	add_scopes(&list, given ?: flow->found.scope);
	if (list.count == 1)
		return;
	if (discovery_lists(&flow->found, "scopes_supported", "offline_access"))
		add_scopes(&list, "offline_access");
	list.items[list.count - 1] = '\0';
	keep(flow->login, "scope", list.items + 1);
}

static char *make_url(const struct flow *flow)
{
	const char *endpoint = json_member_string(flow->found.metadata, "authorization_endpoint");
	char challenge[BASE64_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + BASE64_ENCODE_FINAL_LENGTH +
		       1] = {};
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct base64_encode_ctx encoder;
	__free byte_vec query = {};
	struct sha256_ctx hash;

	sha256_init(&hash);
	sha256_update(&hash, strlen(flow->verifier), (const uint8_t *)flow->verifier);
	sha256_digest(&hash, sizeof(digest), digest);
	base64url_encode_init(&encoder);
	base64_encode_final(&encoder, challenge + base64_encode_update(&encoder, challenge,
								       sizeof(digest), digest));
	*strchrnul(challenge, '=') = '\0';

	form_add(&query, "response_type", "code");
	form_add(&query, "client_id", json_member_string(flow->login, "client_id"));
	form_add(&query, "redirect_uri", flow->redirect);
	form_add(&query, "code_challenge", challenge);
	form_add(&query, "code_challenge_method", "S256");
	form_add(&query, "state", flow->state);
	form_add(&query, "resource", flow->found.resource);
	form_add(&query, "scope", json_member_string(flow->login, "scope"));
	return format("%s%c%s", endpoint, strchr(endpoint, '?') ? '&' : '?', query.items);
}

static int redeem(struct flow *flow, const char *query, char **error)
{
	__free char *code = form_find(query, "code"), *issuer = form_find(query, "iss"),
		    *why = form_find(query, "error_description") ?: form_find(query, "error");
	__free byte_vec form = {};

	/* RFC 9207: or the code could be another server's, and be sent to the wrong one. */
	if (issuer ? strcmp(issuer, flow->found.issuer) :
		     json_object_get_boolean(
			     json_member(flow->found.metadata,
					 "authorization_response_iss_parameter_supported")))
		return fail(error, EPROTO, "the answer is not from %.200s, but from %.200s",
			    flow->found.issuer, issuer ?: "a server that does not name itself");
	if (!code)
		return fail(error, EACCES, "%.200s refuses: %.300s", flow->found.issuer,
			    why ?: "it gives no reason");
	form_add(&form, "grant_type", "authorization_code");
	form_add(&form, "code", code);
	form_add(&form, "code_verifier", flow->verifier);
	form_add(&form, "redirect_uri", flow->redirect);
	return tokens_obtain(flow->login, &form, error);
}

int authorize(const char *url, const struct login_options *options, json_object *earlier,
	      json_object *login, char **error)
{
	__cleanup(flow_release) struct flow flow = { .login = login };
	__free char *page = NULL, *query = NULL;
	struct login_options chosen = *options;
	__close int listener = -1;
	unsigned int port;

	http_may_be_local = url_is_local(url);
	if (discover(url, &flow.found, error))
		return -EIO;
	if (!json_member_is(earlier, "issuer", flow.found.issuer))
		earlier = NULL;
	port = chosen.port =
		options->port ?: (unsigned int)json_object_get_int(json_member(earlier, "port"));
	listener = browser_listen(&port, error);
	if (listener < 0)
		return listener;
	flow.redirect = format("http://127.0.0.1:%u/callback", port);
	keep(login, "url", url);
	keep(login, "resource", flow.found.resource);
	keep(login, "issuer", flow.found.issuer);
	keep(login, "token_endpoint", json_member_string(flow.found.metadata, "token_endpoint"));
	if (choose_client(&flow, &chosen, earlier, error))
		return -EIO;
	choose_scope(&flow, options->scope, earlier);
	make_random(flow.verifier);
	make_random(flow.state);
	page = make_url(&flow);
	query = browser_visit(listener, page, flow.state, error);
	return query ? redeem(&flow, query, error) : -ETIMEDOUT;
}
