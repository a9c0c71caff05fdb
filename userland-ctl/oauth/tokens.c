// SPDX-License-Identifier: GPL-2.0
#include "oauth/tokens.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "oauth/http.h"

#define USUAL_LIFETIME_S 3600
#define MAX_LIFETIME_S	 (1 << 30)
#define QUOTED_LENGTH	 12
#define STALE_LOCK_S	 60
#define LOCK_PAUSE_US	 200000

static int64_t lifetime_of(json_object *reply)
{
	int64_t seconds = json_object_get_int64(json_member(reply, "expires_in"));

	return seconds > 0 ? MIN(seconds, MAX_LIFETIME_S) : USUAL_LIFETIME_S;
}

static void put_text(json_object *top, const char *pointer, const char *text)
{
	if (pointer && text)
		json_pointer_set(&top, pointer, json_from_text(text));
}

/* A server's reason may quote what it was sent, and goes to the trail. */
static void conceal(char **error, const char *secret)
{
	__free char *start = secret ? must(strndup(secret, QUOTED_LENGTH)) : NULL;
	char *found = start ? strstr(*error, start) : NULL;

	if (found)
		set_error(error, "%.*s***", (int)(found - *error), *error);
}

static int ask(const struct http_request *request, json_object *top,
	       const struct login_format *format, char **error)
{
	__reply struct http_reply reply = {};
	int ret = http_send(request, &reply, error) ?: http_check(&reply, request->url, error);
	char date[sizeof("2001-01-01T00:00:00Z")];
	int64_t lifetime = lifetime_of(reply.json);
	time_t now = time(NULL);

	if (ret) {
		conceal(error, login_text(top, format->refresh_token));
		conceal(error, login_text(top, "/client_secret"));
		return ret;
	}
	if (!login_text(reply.json, "/access_token"))
		return fail(error, EPROTO, "%.200s gives no access token", request->url);
	strftime(date, sizeof(date), "%FT%TZ", gmtime(&now));
	put_text(top, format->token, login_text(reply.json, "/access_token"));
	put_text(top, format->refresh_token, login_text(reply.json, "/refresh_token"));
	put_text(top, format->id_token, login_text(reply.json, "/id_token"));
	put_text(top, format->refreshed, date);
	/* Cordon's own files say when to refresh, and the others when it is too late. */
	if (format->expires)
		json_pointer_set(&top, format->expires,
				 json_object_new_int64(
					 1000 * now + (format->token_url ? 1000 : 750) * lifetime));
	return 0;
}

static char *escape(const char *text)
{
	byte_vec form = {};

	form_add(&form, "", text ?: "");
	return memmove(form.items, form.items + strlen("="), form.count);
}

int tokens_obtain(json_object *login, byte_vec *form, char **error)
{
	const char *method = json_member_string(login, "token_endpoint_auth_method") ?: "",
		   *secret = json_member_string(login, "client_secret"),
		   *client = json_member_string(login, "client_id");
	struct http_request request = { json_member_string(login, "token_endpoint") ?: "",
					"application/x-www-form-urlencoded" };
	__free char *user = escape(client), *password = escape(secret);

	if (!strcmp(method, "client_secret_basic")) {
		request.user = user;
		request.password = password;
	} else {
		form_add(form, "client_id", client);
		form_add(form, "client_secret", strcmp(method, "none") ? secret : NULL);
	}
	form_add(form, "resource", json_member_string(login, "resource"));
	request.body = form->items;
	return ask(&request, login, &mcp_login_format, error);
}

int tokens_save(const char *file, json_object *login, char **error)
{
	const char *text = json_line(login);

	return fail_on(error, update_file(file, text, strlen(text), 0600), "cannot write %s", file);
}

static int exchange(json_object *top, const struct login_format *format, char **error)
{
	const char *token = login_text(top, format->refresh_token);
	__json json_object *body = NULL;
	__free byte_vec form = {};

	if (!format->token_url) {
		http_may_be_local = url_is_local(json_member_string(top, "url") ?: "");
		form_add(&form, "grant_type", "refresh_token");
		form_add(&form, "refresh_token", token);
		return tokens_obtain(top, &form, error);
	}
	body = json_build("grant_type", json_from_text("refresh_token"), "refresh_token",
			  json_from_text(token), "client_id", json_from_text(format->client_id));
	return ask(&(struct http_request){ format->token_url, "application/json", json_line(body) },
		   top, format, error);
}

/* A refresh token works once, so none is spent while its successor could not be stored. */
static int try_storing(const char *file, json_object *top, char **error)
{
	__free char *trial = format("%s.trial", file),
		    *blanks = format("%*s", (int)strlen(json_line(top)), "");
	int ret = update_file(trial, blanks, strlen(blanks), 0600);

	unlink(trial);
	return fail_on(error, ret, "cannot write beside it");
}

/* The exchange takes a while. What was saved meanwhile stays, be it a logout or another login. */
static int merge_into(const char *file, json_object *refreshed, const char *spent,
		      const struct login_format *format, char **error)
{
	const char *pointers[] = { format->token, format->expires, format->refresh_token,
				   format->id_token, format->refreshed };
	__json json_object *top = NULL;
	int ret = login_load(file, &top, error);
	json_object *value;

	/* If it cannot be read, these are the only tokens that work. */
	if (ret)
		return ret == -ENOENT ? 0 : tokens_save(file, refreshed, error);
	if (strcmp(login_text(top, format->refresh_token) ?: "", spent))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		if (pointers[i] && !json_pointer_get(refreshed, pointers[i], &value))
			json_pointer_set(&top, pointers[i], json_object_get(value));
	}
	return tokens_save(file, top, error);
}

/* Its holder touches it for as long as it lives. */
static int take_lock(int directory, const char *name, char **error)
{
	struct stat status;

	for (time_t start = time(NULL); mkdirat(directory, name, 0700); usleep(LOCK_PAUSE_US)) {
		if (errno != EEXIST || time(NULL) - start > STALE_LOCK_S + 5)
			return fail(error, errno, "cannot take the lock %s: %m", name);
		if (!fstatat(directory, name, &status, 0) &&
		    time(NULL) - status.st_mtime > STALE_LOCK_S)
			unlinkat(directory, name, AT_REMOVEDIR);
	}
	return 0;
}

int tokens_refresh(const char *file, const struct login_format *format, char **error)
{
	__free char *real = realpath(file, NULL), *parent = copy_string(file);
	__close int directory = open(dirname(parent), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	__json json_object *top = NULL;
	int ret;

	if (!real || directory < 0 || flock(directory, LOCK_EX))
		return fail(error, errno, "%m");
	if (format->lock && take_lock(directory, format->lock, error))
		return -EBUSY;
	ret = login_load(real, &top, error);
	if (!ret && login_is_due(top, format)) {
		__free char *spent = copy_string(login_text(top, format->refresh_token));

		ret = try_storing(real, top, error) ?: exchange(top, format, error);
		ret = ret ?: merge_into(real, top, spent, format, error);
	}
	if (format->lock)
		unlinkat(directory, format->lock, AT_REMOVEDIR);
	return ret;
}
