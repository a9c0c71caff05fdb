// SPDX-License-Identifier: GPL-2.0
#include "oauth/http.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/login.h"

#define MAX_REPLY_SIZE (1 << 20)
#define TIMEOUT_S      30L
#define MAX_REDIRECTS  3

bool http_may_be_local;

bool url_is_local(const char *url)
{
	CURLU *parsed = must(curl_url());
	char *host = NULL;
	bool is_local = !curl_url_set(parsed, CURLUPART_URL, url, 0) &&
			!curl_url_get(parsed, CURLUPART_HOST, &host, 0) &&
			(!strcasecmp(host, "localhost") || !strcmp(host, "[::1]") ||
			 (text_after(host, "127.") && !host[strspn(host, "0123456789.")]));

	curl_free(host);
	curl_url_cleanup(parsed);
	return is_local;
}

int url_check(const char *url, char **error)
{
	bool is_secure = text_after(url, "https://");

	if (url_is_local(url) ? http_may_be_local && (is_secure || text_after(url, "http://")) :
				is_secure)
		return 0;
	return fail(error, EINVAL,
		    "%.200s is refused: a login needs https, unless the MCP server is on loopback",
		    url);
}

int url_origin_length(const char *url)
{
	const char *host = strstr(url, "://");

	return host ? (int)(host - url + strlen("://") + strcspn(host + strlen("://"), "/?#")) : 0;
}

static size_t gather(char *data, size_t one, size_t size, void *context)
{
	byte_vec *body = context;

	bytes_append(body, data, size);
	return body->count > MAX_REPLY_SIZE ? 0 : size;
}

static void set_up(CURL *curl, const struct http_request *request, struct curl_slist **fields)
{
	__free char *type = request->type ? format("Content-Type: %s", request->type) : NULL;

	for (const char *const *field = request->fields; field && *field; field++)
		*fields = must(curl_slist_append(*fields, *field));
	if (!request->fields)
		*fields = must(curl_slist_append(*fields, "Accept: application/json"));
	if (type) {
		*fields = must(curl_slist_append(*fields, type));
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
	}
	if (getenv("SSL_CERT_FILE"))
		curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
	curl_easy_setopt(curl, CURLOPT_USERNAME, request->user);
	curl_easy_setopt(curl, CURLOPT_PASSWORD, request->password);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, *fields);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "cordon/" VERSION);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_S);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, gather);
}

static char *find_challenge(CURL *curl)
{
	struct curl_header *header;
	byte_vec all = {};

	for (size_t i = 0;
	     !curl_easy_header(curl, "WWW-Authenticate", i, CURLH_HEADER, -1, &header); i++)
		bytes_printf(&all, "%s,", header->value);
	return all.items;
}

/* Only a GET follows a redirect, since it carries no secret. */
static int perform(CURL *curl, const struct http_request *request, byte_vec *body, char **error)
{
	__free char *url = copy_string(request->url);
	static char why[CURL_ERROR_SIZE];

	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, why);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
	for (int redirects = 0;; redirects++) {
		const char *next = NULL;
		CURLcode code;

		if (url_check(url, error))
			return -EINVAL;
		body->count = 0;
		curl_easy_setopt(curl, CURLOPT_URL, url);
		code = curl_easy_perform(curl);
		if (code)
			return fail(error, EIO, "%.200s: %s", url,
				    *why ? why : curl_easy_strerror(code));
		curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &next);
		if (!next || request->type || redirects == MAX_REDIRECTS)
			return 0;
		set_error(&url, "%s", next);
	}
}

int http_send(const struct http_request *request, struct http_reply *reply, char **error)
{
	CURL *curl = must(curl_easy_init());
	struct curl_slist *fields = NULL;
	__free byte_vec body = {};
	const char *why;
	int ret;

	http_reply_release(reply);
	set_up(curl, request, &fields);
	ret = perform(curl, request, &body, error);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
	reply->challenge = find_challenge(curl);
	if (ret || !body.count || json_parse_strictly(wire_from(&body), &reply->json, &why))
		json_object_put(take(reply->json));
	curl_easy_cleanup(curl);
	curl_slist_free_all(fields);
	return ret;
}

void http_reply_release(struct http_reply *reply)
{
	json_object_put(reply->json);
	free(reply->challenge);
	*reply = (struct http_reply){};
}

int http_check(const struct http_reply *reply, const char *url, char **error)
{
	json_object *inner = json_member(reply->json, "error");

	if (reply->status / 100 == 2 && json_is_object(reply->json) && !inner)
		return 0;
	return fail(error, EACCES, "%.200s answers with HTTP %ld: %.300s", url, reply->status,
		    json_member_string(reply->json, "error_description") ?:
			    json_string(inner)				 ?:
			    json_member_string(inner, "message")	 ?:
			    "it gives no reason in JSON");
}

void form_add(byte_vec *form, const char *name, const char *value)
{
	char *escaped = value ? must(curl_easy_escape(NULL, value, 0)) : NULL;

	if (escaped)
		bytes_printf(form, "%s%s=%s", form->count ? "&" : "", name, escaped);
	curl_free(escaped);
}

char *form_find(const char *form, const char *name)
{
	__free char *copy = text_replace(form, "+", " ");

	for (char *rest = copy, *pair; (pair = strsep(&rest, "&"));) {
		const char *value = text_after(pair, name);
		char *theirs, *ours;

		if (!value || *value != '=')
			continue;
		theirs = must(curl_easy_unescape(NULL, value + 1, 0, NULL));
		ours = copy_string(theirs);
		curl_free(theirs);
		return ours;
	}
	return NULL;
}
