// SPDX-License-Identifier: GPL-2.0
#include "config/settings.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "policy/parse/document.h"
#include "policy/rules/hostname.h"

#define MAX_ASK_TIMEOUT (24 * 3600 * 1000)

static int read_flag(const char *key, json_object *value, void *flag, char **error)
{
	if (!json_object_is_type(value, json_type_boolean))
		return fail(error, EINVAL, "\"%s\" must be true or false", key);
	*(bool *)flag = json_object_get_boolean(value);
	return 0;
}

static int read_size(const char *key, json_object *value, void *size, char **error)
{
	int ret = amount_parse(LIMIT_MEMORY, key, json_object_get_string(value), size, error);

	if (!ret && *(uint64_t *)size < MIN_FILE_SIZE)
		return fail(error, ERANGE, "%s must be %dK or more", key, MIN_FILE_SIZE >> 10);
	return ret;
}

static int read_time(const char *key, json_object *value, void *time, char **error)
{
	int ret = amount_parse(LIMIT_TIMEOUT, key, json_object_get_string(value), time, error);

	if (!ret && *(uint64_t *)time > MAX_ASK_TIMEOUT)
		return fail(error, ERANGE, "%s may be up to a day", key);
	return ret;
}

static int read_address(const char *key, json_object *value, void *address, char **error)
{
	return network_address(json_object_get_string(value), address, error);
}

static int read_range(const char *key, json_object *value, void *field, char **error)
{
	struct range *range = field;
	int ret = network_range(json_object_get_string(value), &range->first, &range->count, error);
	uint8_t top = range->first >> 24;

	if (!ret && (range->count < 1 << 8 || range->count > 1 << 24 || !top ||
		     top == IN_LOOPBACKNET || IN_MULTICAST(range->first) || top == UINT8_MAX))
		return fail(
			error, ERANGE,
			"%s must be from a /8 to a /24 of ordinary addresses, such as 198.18.0.0/15",
			key);
	return ret;
}

static bool unescape(const char *text, size_t length, char *out)
{
	for (const char *end = text + length; text < end; text++) {
		char digits[3] = {};

		if (*text == '%' && end - text > 2)
			memcpy(digits, text + 1, 2);
		if (*text == '%' &&
		    (strspn(digits, "0123456789abcdefABCDEF") != 2 || !strcmp(digits, "00")))
			return false;
		*out++ = (char)(*text == '%' ? strtol(digits, NULL, 16) : *text);
		text += strlen(digits);
	}
	return true;
}

/* The message does not repeat the value, which may hold a password. */
static int read_proxy(const char *key, json_object *value, void *field, char **error)
{
	const char *url = text_after(json_object_get_string(value), "http://") ?: "",
		   *at = strrchr(url, '@');
	__free char *host = copy_string(at ? at + 1 : url);
	char *slash = strchrnul(host, '/'), *colon = strrchr(host, ':');
	bool ends_well = !*slash || !slash[1],
	     bracketed = *host == '[' && colon && colon[-1] == ']';
	struct proxy *proxy = field;
	uint64_t port;

	*slash = '\0';
	if (!ends_well || strlen(url) >= MAX_PROXY_TEXT || !colon || colon == host ||
	    strpbrk(host, " \t") || !text_to_number(colon + 1, UINT16_MAX, &port) || !port ||
	    (at && !unescape(url, at - url, proxy->credentials)))
		return fail(
			error, EINVAL,
			"%s must be http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, in under %d bytes",
			key, MAX_PROXY_TEXT);
	snprintf(proxy->host, sizeof(proxy->host), "%.*s", (int)(colon - host) - 2 * bracketed,
		 host + bracketed);
	snprintf(proxy->port, sizeof(proxy->port), "%u", (uint16_t)port);
	return 0;
}

static int read_names(const char *key, json_object *list, void *field, char **error)
{
	char *next = field, *end = next + sizeof(config_defaults.direct) - 1;

	if (!json_object_is_type(list, json_type_array))
		return fail(error, EINVAL, "\"%s\" must be a list, such as [\"*.example.com\"]",
			    key);
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		const char *text = json_object_get_string(json_object_array_get_idx(list, i)),
			   *domain = text_after(text, "*.");
		char name[CORDON_NAME_MAX + 1];

		if (!json_object_is_type(json_object_array_get_idx(list, i), json_type_string))
			return fail(error, EINVAL, "\"%s\" takes names, as strings", key);
		if (hostname_normalise(domain ?: text, name, error))
			return fail(error, EINVAL, "\"%s\": %s", text, *error);
		next += snprintf(next, end - next, "%s%s", domain ? "*." : "", name) + 1;
		if (next >= end)
			return fail(error, E2BIG, "\"%s\" may have %zu bytes of names", key,
				    sizeof(config_defaults.direct) - 2);
	}
	return 0;
}

/* Puts each in the @size bytes at @next, with a NUL after it. */
static int read_strings(const char *key, json_object *list, char *next, size_t size,
			const char *what, char **error)
{
	bool is_list = json_object_is_type(list, json_type_array);
	char *end = next + size - 1;

	for (size_t i = 0; is_list && i < json_object_array_length(list); i++) {
		json_object *name = json_object_array_get_idx(list, i);

		is_list = json_object_get_string_len(name);
		if (is_list)
			next += snprintf(next, end - next, "%s", json_object_get_string(name)) + 1;
		if (next >= end)
			return fail(error, E2BIG, "\"%s\" may have %zu bytes", key, size - 2);
	}
	return is_list ? 0 : fail(error, EINVAL, "\"%s\" must be %s", key, what);
}

static int read_drivers(const char *key, json_object *list, void *field, char **error)
{
	return read_strings(key, list, field, sizeof(config_defaults.devices),
			    "a list of names from /proc/devices or /proc/misc", error);
}

static int read_groups(const char *key, json_object *list, void *field, char **error)
{
	if (json_length(list) > MAX_NAMED_GROUPS)
		return fail(error, E2BIG, "\"%s\" may have %d groups", key, MAX_NAMED_GROUPS);
	return read_strings(key, list, field, sizeof(config_defaults.approvers.names),
			    "a list of groups, such as [\"oncall\"]", error);
}

static int read_socket(const char *key, json_object *value, void *field, char **error)
{
	const char *path = json_string(value) ?: "";

	if (*path != '/' || strlen(path) >= sizeof(config_defaults.docker_socket))
		return fail(error, EINVAL, "\"%s\" must be a short path, such as /run/docker.sock",
			    key);
	memcpy(field, path, strlen(path) + 1);
	return 0;
}

static int read_runtime(const char *key, json_object *value, void *field, char **error)
{
	const char *name = json_string(value) ?: "";

	if (!*name || strlen(name) >= sizeof(config_defaults.docker_runtime))
		return fail(error, EINVAL, "\"%s\" must be the engine's name for cordon-runtime",
			    key);
	memcpy(field, name, strlen(name) + 1);
	return 0;
}

static int read_command(const char *key, json_object *value, void *field, char **error)
{
	__json json_object *words = json_string(value) ? json_list_of(json_from_text("/bin/sh")) :
							 json_object_get(value);

	if (json_string(value)) {
		json_object_array_add(words, json_from_text("-c"));
		json_object_array_add(words, json_object_get(value));
	}
	return read_strings(key, words, field, sizeof(config_defaults.notify),
			    "a shell line, or a list of words that are not empty", error);
}

static const struct member {
	const char *name; /* SECTION.KEY */
	int (*read)(const char *key, json_object *value, void *field, char **error);
	size_t field;
} members[] = {
	{ "audit.max_size", read_size, offsetof(struct config, max_size) },
	{ "audit.file_size", read_size, offsetof(struct config, file_size) },
	{ "audit.cell_share", read_size, offsetof(struct config, cell_share) },
	{ "audit.journald", read_flag, offsetof(struct config, journald) },
	{ "audit.linux_audit", read_flag, offsetof(struct config, linux_audit) },
	{ "ask.timeout", read_time, offsetof(struct config, ask_timeout) },
	{ "ask.notify", read_command, offsetof(struct config, notify) },
	{ "ask.approvers", read_groups, offsetof(struct config, approvers) },
	{ "devices.drivers", read_drivers, offsetof(struct config, devices) },
	{ "docker.groups", read_groups, offsetof(struct config, docker_groups) },
	{ "docker.runtime", read_runtime, offsetof(struct config, docker_runtime) },
	{ "docker.socket", read_socket, offsetof(struct config, docker_socket) },
	{ "gate.range", read_range, offsetof(struct config, synthetics) },
	{ "gate.proxy", read_proxy, offsetof(struct config, proxy) },
	{ "gate.direct", read_names, offsetof(struct config, direct) },
	{ "metrics.listen", read_address, offsetof(struct config, metrics) },
};

static int read_member(const char *section, const char *key, json_object *value,
		       struct config *config, char **error)
{
	__free char *name = format("%s.%s", section, key);

	for (const struct member *member = members; member < members + ARRAY_SIZE(members);
	     member++) {
		if (!strcmp(name, member->name))
			return member->read(key, value, (char *)config + member->field, error);
	}
	return fail(error, EINVAL, "unknown key \"%s\"; did you mean \"%s\"?", name,
		    text_nearest(name, &members->name, ARRAY_SIZE(members), sizeof(*members)));
}

static int read_section(const char *file, const char *section, json_object *object,
			struct config *config, char **error)
{
	static const char *const sections[] = { "audit",  "ask",  "devices",
						"docker", "gate", "metrics" };
	const char *nearest =
		text_nearest(section, sections, ARRAY_SIZE(sections), sizeof(*sections));

	if (json_object_is_type(object, json_type_object) && strcmp(section, nearest))
		return blame(fail(error, EINVAL, "unknown key \"%s\"; did you mean \"%s\"?",
				  section, nearest),
			     document_origin(file, object), error);
	if (!json_object_is_type(object, json_type_object))
		return blame(
			fail(error, EINVAL,
			     "\"%s\" must be an object, as in {\"audit\": {\"journald\": true}}",
			     section),
			document_origin(file, object), error);
	json_object_object_foreach(object, key, value) {
		int ret = read_member(section, key, value, config, error);

		if (ret)
			return blame(ret, document_origin(file, value), error);
	}
	return 0;
}

int config_parse(const char *file, const byte_vec *text, struct config *config, char **error)
{
	__cleanup(document_release) json_object *top = NULL;
	struct config read = config_defaults;
	int ret = document_parse(file, text->items, text->count, &top, error);

	if (ret)
		return ret;
	json_object_object_foreach(top, section, object) {
		ret = read_section(file, section, object, &read, error);
		if (ret)
			return ret;
	}
	config_derive_sizes(&read);
	if (read.max_size / read.file_size < 2 || read.max_size / read.file_size > MAX_TRAIL_FILES)
		return fail(error, ERANGE, "%s: max_size must be from 2 to %d times file_size",
			    file, MAX_TRAIL_FILES);
	*config = read;
	return 0;
}

int config_read(const char *config_dir, struct config *config, char **error)
{
	__free char *file = format("%s/" CONFIG_FILE, config_dir);
	__free byte_vec text = {};
	int ret = read_file(file, MAX_DOCUMENT_SIZE, &text);

	*config = config_defaults;
	config_derive_sizes(config);
	if (ret == -ENOENT)
		return 0;
	if (ret)
		return fail_on(error, ret, "cannot read %s", file);
	return config_parse(file, &text, config, error);
}
