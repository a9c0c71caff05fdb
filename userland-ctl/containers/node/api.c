// SPDX-License-Identifier: GPL-2.0
#include "containers/node/api.h"

#include <errno.h>

#include "base/files.h"
#include "base/text.h"
#include "containers/node/node.h"
#include "containers/parse/objects.h"

#define MAX_TOKEN_SIZE	  (64 << 10)
#define CONNECT_SECONDS	  10L
#define CALL_SECONDS	  30L
#define PAGE_OBJECTS	  20
#define TOO_MANY_REQUESTS 429

int api_prepare(CURL *handle, const char *path, struct curl_slist **headers, char **error)
{
	__free char *url = format("%s%s", node_settings.server, path), *authorization = NULL;
	__free char *token_file = format("%s/token", node_settings.account);
	__free char *authority = format("%s/ca.crt", node_settings.account);
	__free byte_vec token = {};
	/* Each time, because the kubelet replaces it. */
	int ret = read_file(token_file, MAX_TOKEN_SIZE, &token);

	if (ret)
		return fail(error, EIO, "cannot read %s: %s", token_file, strerror(-ret));
	authorization = format("Authorization: Bearer %.*s", (int)strcspn(token.items, "\r\n"),
			       token.items);
	*headers = must(curl_slist_append(*headers, authorization));
	curl_easy_setopt(handle, CURLOPT_URL, url);
	curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "https");
	curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(handle, CURLOPT_CAINFO, authority);
	curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
	curl_easy_setopt(handle, CURLOPT_HTTPHEADER, *headers);
	curl_easy_setopt(handle, CURLOPT_USERAGENT, "cordon-node/" VERSION);
	curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, CONNECT_SECONDS);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, CONNECT_SECONDS);
	return 0;
}

static size_t collect(char *data, size_t one, size_t size, void *context)
{
	byte_vec *text = context;

	bytes_append(text, data, size);
	return text->count > MAX_JSON_SIZE ? 0 : size;
}

static void headers_release(struct curl_slist **headers)
{
	curl_slist_free_all(*headers);
}

static int transfer(const char *method, const char *path, json_object *body, byte_vec *text,
		    long *status, char **error)
{
	/* It keeps its connection from one call to the next. */
	static CURL *handle;
	__cleanup(headers_release) struct curl_slist *headers = NULL;
	CURLcode code;

	handle = handle ?: must(curl_easy_init());
	curl_easy_reset(handle);
	if (body) {
		headers = must(curl_slist_append(
			NULL, strcmp(method, "PATCH") ?
				      "Content-Type: application/json" :
				      "Content-Type: application/apply-patch+yaml"));
		curl_easy_setopt(handle, CURLOPT_POSTFIELDS, json_line(body));
	}
	if (api_prepare(handle, path, &headers, error))
		return -EIO;
	curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
	curl_easy_setopt(handle, CURLOPT_TIMEOUT, CALL_SECONDS);
	curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, collect);
	curl_easy_setopt(handle, CURLOPT_WRITEDATA, text);
	code = curl_easy_perform(handle);
	curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, status);
	return code ? fail(error, code == CURLE_WRITE_ERROR ? E2BIG : EIO,
			   "cannot reach the API server: %s", curl_easy_strerror(code)) :
		      0;
}

int api_call(const char *method, const char *path, json_object *body, json_object **reply,
	     char **error)
{
	__json json_object *parsed = NULL;
	__free byte_vec text = {};
	const char *why;
	long status = 0;
	int ret = transfer(method, path, body, &text, &status, error);

	if (ret)
		return ret;
	ret = objects_parse(wire_from(&text), &parsed, &why);
	if (status / 100 != 2)
		return fail(error,
			    status > 401 && status < 500 && status != TOO_MANY_REQUESTS ? EACCES :
											  EIO,
			    "the API server answered %ld: %s", status,
			    json_member_string(parsed, "message") ?: "");
	if (ret)
		return fail(error, -ret, "cannot read the API server's answer: %s", why);
	if (reply)
		*reply = take(parsed);
	return 0;
}

int api_list(const char *path, void (*found)(json_object *object), char **version, char **error)
{
	__free char *next = copy_string("");
	int limit = PAGE_OBJECTS;

	while (next) {
		__free char *page_path = format("%slimit=%d&continue=%s", path, limit, next);
		__json json_object *page = NULL;
		int ret = api_call("GET", page_path, NULL, &page, error);
		json_object *metadata = json_member(page, "metadata");
		const char *more = json_member_string(metadata, "continue") ?: "";

		/* Or a few large objects in one namespace could keep the node from all others. */
		if (ret == -E2BIG && limit > 1) {
			limit = 1;
			continue;
		}
		if (ret)
			return ret;
		if (!json_member_string(metadata, "resourceVersion"))
			return fail(error, EPROTO, "the API server's answer is no list");
		json_for_each(object, json_member(page, "items"))
			found(object);
		if (version) {
			free(*version);
			*version = copy_string(json_member_string(metadata, "resourceVersion"));
		}
		free(next);
		next = *more ? must(curl_easy_escape(NULL, more, 0)) : NULL;
	}
	return 0;
}
