// SPDX-License-Identifier: GPL-2.0
#include "oauth/discovery.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/login.h"
#include "oauth/http.h"
#include "oauth/parse/challenge.h"

#define WELL_KNOWN "/.well-known/"

/* Some servers let anyone begin a session, so this asks for something. */
static int provoke(const char *url, struct http_reply *reply, char **error)
{
	static const char *const fields[] = { "Accept: application/json, text/event-stream", NULL };

	return http_send(
		&(struct http_request){ url, "application/json",
					"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}",
					.fields = fields },
		reply, error);
}

/* Without the query, and without a slash at the end. */
static char *path_of(const char *url)
{
	const char *path = url + url_origin_length(url);
	size_t length = strcspn(path, "?#");

	return must(strndup(path, length - (length && path[length - 1] == '/')));
}

/* Takes the first of @urls that has a document, and leaves NULL if none has. */
static int fetch_first(const string_vec *urls, json_object **document, char **error)
{
	vec_for_each(url, urls) {
		__reply struct http_reply reply = {};

		if (http_send(&(struct http_request){ *url }, &reply, error))
			return -EIO;
		if (reply.status >= 500)
			return http_check(&reply, *url, error);
		if (reply.status == 200 && json_is_object(reply.json)) {
			*document = take(reply.json);
			break;
		}
	}
	return 0;
}

static int fetch_resource(const char *url, const char *challenge, json_object **document,
			  char **error)
{
	__free char *named = challenge_parameter(challenge, "resource_metadata"),
		    *path = path_of(url);
	__free char *at_root = format("%.*s" WELL_KNOWN "oauth-protected-resource",
				      url_origin_length(url), url),
		    *at_path = format("%s%s", at_root, path);
	const char *urls[] = { named ?: at_path, at_root };

	return fetch_first(&(string_vec){ urls, named || !*path ? 1 : 2 }, document, error);
}

/* Or a server could get a token that is meant for another. */
static bool covers(const char *resource, const char *url)
{
	__free char *wide = path_of(resource), *narrow = path_of(url);
	const char *rest = text_after(narrow, wide);

	return url_origin_length(resource) == url_origin_length(url) &&
	       !strncasecmp(resource, url, url_origin_length(url)) && rest &&
	       (!*rest || *rest == '/');
}

static int fetch_metadata(struct discovery *discovery, char **error)
{
	const char *issuer = discovery->issuer;
	int length = url_origin_length(issuer);
	__free char *path = path_of(issuer);
	__free char *oauth = format("%.*s" WELL_KNOWN "oauth-authorization-server%s", length,
				    issuer, path),
		    *openid = format("%.*s" WELL_KNOWN "openid-configuration%s", length, issuer,
				     path),
		    *appended = format("%.*s%s" WELL_KNOWN "openid-configuration", length, issuer,
				       path);
	const char *urls[] = { oauth, openid, appended };

	return fetch_first(&(string_vec){ urls, *path ? 3 : 2 }, &discovery->metadata, error);
}

/* The revision of 2025-03-26 has the endpoints at these paths, if the server does not say. */
static json_object *default_metadata(const char *origin)
{
	__free char *authorize = format("%s/authorize", origin),
		    *token = format("%s/token", origin),
		    *registration = format("%s/register", origin);

	return json_build("issuer", json_from_text(origin), "authorization_endpoint",
			  json_from_text(authorize), "token_endpoint", json_from_text(token),
			  "registration_endpoint", json_from_text(registration),
			  "code_challenge_methods_supported", json_list_of(json_from_text("S256")));
}

static int check_metadata(struct discovery *discovery, char **error)
{
	const char *claimed = json_member_string(discovery->metadata, "issuer") ?: "";
	__free char *ours = path_of(discovery->issuer), *theirs = path_of(claimed);

	if (!discovery->metadata)
		return fail(error, ENOENT, "the authorization server %.200s has no metadata",
			    discovery->issuer);
	/* Many write one of the two with a slash at its end. */
	if (!covers(claimed, discovery->issuer) || strcmp(ours, theirs))
		return fail(error, EPROTO,
			    "the metadata of %.200s is that of another issuer, %.200s",
			    discovery->issuer, claimed);
	set_error(&discovery->issuer, "%s", claimed);
	if (!discovery_lists(discovery, "code_challenge_methods_supported", "S256"))
		return fail(error, EPROTO, "%.200s does not offer PKCE with S256", claimed);
	return url_check(json_member_string(discovery->metadata, "authorization_endpoint") ?:
				 "no endpoint",
			 error);
}

static char *join(json_object *words)
{
	byte_vec text = {};

	json_for_each(word, words)
		bytes_printf(&text, "%s%s", text.count ? " " : "", json_string(word) ?: "");
	return text.items;
}

int discover(const char *url, struct discovery *discovery, char **error)
{
	__reply struct http_reply refusal = {};
	__json json_object *resource = NULL;
	const char *issuer;

	if (provoke(url, &refusal, error) ||
	    fetch_resource(url, refusal.challenge ?: "", &resource, error))
		return -EIO;
	if (!resource && refusal.status != 401)
		return fail(error, ENOENT, "%.200s asks for no login: it answers with HTTP %ld",
			    url, refusal.status);
	issuer = login_text(resource, "/authorization_servers/0");
	if (resource && !issuer)
		return fail(error, EPROTO, "%.200s names no authorization server", url);
	discovery->resource = resource ?
				      copy_string(json_member_string(resource, "resource") ?: "") :
				      must(strndup(url, strcspn(url, "#")));
	if (!covers(discovery->resource, url))
		return fail(error, EPROTO, "%.200s asks for a token of another resource, %.200s",
			    url, discovery->resource);
	discovery->scope = challenge_parameter(refusal.challenge ?: "", "scope") ?:
				   join(json_member(resource, "scopes_supported"));
	discovery->issuer =
		issuer ? copy_string(issuer) : format("%.*s", url_origin_length(url), url);
	if (fetch_metadata(discovery, error))
		return -EIO;
	if (!resource && !discovery->metadata)
		discovery->metadata = default_metadata(discovery->issuer);
	return check_metadata(discovery, error);
}

void discovery_release(struct discovery *discovery)
{
	free(discovery->resource);
	free(discovery->issuer);
	free(discovery->scope);
	json_object_put(discovery->metadata);
}

bool discovery_lists(const struct discovery *discovery, const char *name, const char *value)
{
	json_for_each(item, json_member(discovery->metadata, name)) {
		if (!strcmp(json_string(item) ?: "", value))
			return true;
	}
	return false;
}
