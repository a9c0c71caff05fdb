// SPDX-License-Identifier: GPL-2.0
#include "cli/trail/ocsf.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <time.h>

#include "audit/event.h"
#include "base/text.h"

#define OCSF_VERSION "1.2.0"

enum class {
	FILE_ACTIVITY = 1001,
	PROCESS_ACTIVITY = 1007,
	AUTHENTICATION = 3002,
	NETWORK_ACTIVITY = 4001,
	API_ACTIVITY = 6003,
};

enum {
	UNKNOWN,
	OTHER = 99
};
enum {
	LAUNCH = 1,
	TERMINATE
};
enum {
	SEVERITY_INFORMATIONAL = 1,
	SEVERITY_LOW,
	SEVERITY_MEDIUM,
	SEVERITY_HIGH
};
enum {
	ALLOWED = 1,
	DENIED,
	DETECTED = 15
};
enum {
	STATUS_FAILURE = 2
};

/* By op, or for a change by kind. What is not here is a call to Cordon, or Cordon's own doing. */
static const struct activity {
	const char *ops;
	enum class class;
	int id;
	const char *name; /* NULL for the op */
} activities[] = {
	{ " create link ", FILE_ACTIVITY, 1, "Create" },
	{ " list read load mask ", FILE_ACTIVITY, 2, "Read" },
	{ " write change review ", FILE_ACTIVITY, 3, "Update" },
	{ " delete remove ", FILE_ACTIVITY, 4, "Delete" },
	{ " rename rename_from rename_to ", FILE_ACTIVITY, 5, "Rename" },
	{ " attributes ", FILE_ACTIVITY, 6, "Set Attributes" },
	{ " exec fork command ", PROCESS_ACTIVITY, LAUNCH, "Launch" },
	{ " exit ", PROCESS_ACTIVITY, TERMINATE, "Terminate" },
	{ " ioctl socket signal trace adjust capability ipc key mount userns cgroup bpf perf io_uring ",
	  PROCESS_ACTIVITY, OTHER },
	{ " authenticate ", AUTHENTICATION, 1, "Logon" },
	{ " connect ", NETWORK_ACTIVITY, 1, "Open" },
	{ " listen relay ", NETWORK_ACTIVITY, OTHER },
};

static const struct activity *activity_of(json_object *event)
{
	static const struct activity other = { "", API_ACTIVITY, OTHER };
	const char *op = event_text(event, "op");

	op = strcmp(op, "change") ? op : json_member_string(event, "kind") ?: op;
	for (size_t i = 0; i < ARRAY_SIZE(activities); i++) {
		if (text_is_among(op, activities[i].ops))
			return &activities[i];
	}
	return &other;
}

static json_object *number(int64_t value)
{
	return must(json_object_new_int64(value));
}

/* NULL for an empty one, which leaves its member out. */
static json_object *text(const char *value)
{
	return *value ? json_from_text(value) : NULL;
}

static json_object *member(json_object *event, const char *key)
{
	return json_object_get(json_member(event, key));
}

static json_object *milliseconds(const char *time)
{
	struct tm parts = {};
	const char *fraction = strptime(time, "%Y-%m-%dT%H:%M:%S.", &parts);

	return number(fraction ?
			      timegm(&parts) * 1000 + strtoul(fraction, NULL, 10) % 1000000 / 1000 :
			      0);
}

static json_object *file_at(const char *path)
{
	return json_build("path", text(path), "name",
			  json_from_text(*basename(path) ? basename(path) : path), "type_id",
			  number(UNKNOWN));
}

static json_object *user_of(json_object *event)
{
	return json_build("uid", json_from_text(event_text(event, "uid")), "name",
			  member(event, "user"));
}

/* With the boot, an id is unique among hosts too. NULL if the event has none under @key. */
static json_object *process_named(json_object *event, const char *key)
{
	const char *id = event_text(event, key);
	__free char *uid = format("%s:%s", event_text(event, "boot_id"), id);

	return *id ? json_build("uid", json_from_text(uid), "pid", number(strtol(id, NULL, 10))) :
		     NULL;
}

static json_object *container_of(json_object *event)
{
	const char *image = event_text(event, "image");

	if (!json_member(event, "container"))
		return NULL;
	return json_build("uid", member(event, "container"), "name",
			  member(event, "container_name"), "image",
			  *image ? json_build("uid", text(image), "name", text(image)) : NULL);
}

static json_object *process_of(json_object *event, const char *program)
{
	json_object *process =
		process_named(event, "process") ?: json_build("pid", member(event, "pid"));

	return json_set(process, "name", text(basename(program)), "file",
			*program ? file_at(program) : NULL, "user", user_of(event),
			"parent_process", process_named(event, "parent"), "container",
			container_of(event));
}

static json_object *command_line(json_object *event)
{
	json_object *argv = json_member(event, "argv");
	__free byte_vec line = {};
	__free char *first = NULL;

	if (!json_length(argv))
		return json_member_is(event, "op", "command") ? member(event, "object") : NULL;
	first = text_shell_word(json_string(json_object_array_get_idx(argv, 0)) ?: "");
	bytes_append_string(&line, first);
	event_append_arguments(&line, event);
	return json_from_text(line.items);
}

/* From HOST:PORT, with "udp:" before it or not, or from the name of a unix socket. */
static json_object *endpoint_at(const char *object)
{
	__free char *copy = copy_string(text_after(object, "udp:") ?: object);
	char *host = copy + (*copy == '['), *colon = strrchr(copy, ':');
	uint64_t port = 0;
	bool has_port = colon && text_to_number(colon + 1, UINT16_MAX, &port);
	struct in6_addr address;

	if (text_after(object, "unix:") || strpbrk(object, " /") || !*object || *object == '-')
		return json_build("name", json_from_text(object));
	if (has_port)
		*colon = '\0';
	host[strcspn(host, "]")] = '\0';
	return json_build(inet_pton(AF_INET, host, &address) ||
					  inet_pton(AF_INET6, host, &address) ?
				  "ip" :
				  "hostname",
			  json_from_text(host), "port", has_port ? number((int64_t)port) : NULL);
}

static void add_process_activity(json_object *out, json_object *event, int activity)
{
	bool is_launch = activity == LAUNCH && json_member_is(event, "verdict", "allow");
	const char *program =
		event_text(event, json_member_is(event, "op", "exec") ? "object" : "exe");
	json_object *process =
		json_set(process_of(event, program), "cmd_line", command_line(event));
	uint64_t signal = event_number(event, "signal");

	if (activity == TERMINATE)
		json_set(process, "name", member(event, "object"));
	json_set(out, "process", process, "exit_code",
		 signal ? number(128 + (int64_t)signal % 128) : member(event, "exit_code"));
	/* The one who launches is the parent. */
	if (is_launch && json_member(event, "parent"))
		json_set(json_member(out, "actor"), "process", process_named(event, "parent"));
}

static void add_verdict(json_object *out, json_object *event)
{
	bool is_denied = json_member_is(event, "verdict", "deny");

	json_set(out, "action_id", number(is_denied ? DENIED : ALLOWED), "disposition_id",
		 number(is_denied				  ? DENIED :
			json_member_is(event, "verdict", "allow") ? ALLOWED :
								    DETECTED));
}

static json_object *host_of(json_object *event)
{
	return json_build("hostname", json_from_text(event_text(event, "host")));
}

static void add_class_members(json_object *out, json_object *event, const struct activity *activity)
{
	const char *object = event_text(event, "object");

	if (activity->class != API_ACTIVITY)
		json_set(out, "device", json_set(host_of(event), "type_id", number(UNKNOWN)));
	if (activity->class != API_ACTIVITY && activity->class != AUTHENTICATION)
		add_verdict(out, event);
	else if (json_member_is(event, "verdict", "deny"))
		json_set(out, "status_id", number(STATUS_FAILURE));

	switch (activity->class) {
	case FILE_ACTIVITY:
		json_set(out, "file", file_at(object));
		break;
	case PROCESS_ACTIVITY:
		add_process_activity(out, event, activity->id);
		break;
	case AUTHENTICATION:
		json_set(out, "user", json_build("name", json_from_text("unknown")), "service",
			 json_build("name", json_from_text(object)), "src_endpoint",
			 endpoint_at(event_text(event, "peer")));
		break;
	case NETWORK_ACTIVITY:
		json_set(out, "src_endpoint", host_of(event), "dst_endpoint", endpoint_at(object));
		break;
	case API_ACTIVITY:
		json_set(out, "api",
			 json_build("operation", json_from_text(event_text(event, "op"))),
			 "src_endpoint", host_of(event), "resources",
			 *object ? json_list_of(json_build("name", text(object))) : NULL);
		break;
	}
}

static json_object *metadata_of(json_object *event, enum class class)
{
	json_object *profiles = json_list_of(json_from_text("container"));

	if (class != API_ACTIVITY)
		json_object_array_add(profiles, json_from_text("host"));
	if (class != API_ACTIVITY && class != AUTHENTICATION)
		json_object_array_add(profiles, json_from_text("security_control"));
	return json_build("version", json_from_text(OCSF_VERSION), "product",
			  json_build("name", json_from_text("Cordon"), "vendor_name",
				     json_from_text("Cordon"), "version", json_from_text(VERSION)),
			  "profiles", profiles, "uid", member(event, "chain"), "sequence",
			  member(event, "seq"), "event_code", member(event, "op"), "original_time",
			  member(event, "time"));
}

static int severity_of(json_object *event)
{
	if (ONE_OF(event_text(event, "op"), "drift", "lost", "release"))
		return SEVERITY_HIGH;
	if (json_member_is(event, "verdict", "allow"))
		return SEVERITY_INFORMATIONAL;
	return json_member_is(event, "verdict", "deny") && !json_member(event, "quiet") ?
		       SEVERITY_MEDIUM :
		       SEVERITY_LOW;
}

json_object *ocsf_from_event(json_object *event)
{
	const struct activity *activity = activity_of(event);
	__free char *message = event_sentence(event);
	json_object *out = json_build(
		"class_uid", number(activity->class), "category_uid",
		number(activity->class / 1000), "activity_id", number(activity->id),
		"activity_name", json_from_text(activity->name ?: event_text(event, "op")),
		"type_uid", number(activity->class * 100L + activity->id), "time",
		milliseconds(event_text(event, "time")), "severity_id", number(severity_of(event)),
		"message", json_from_text(message), "status_detail", member(event, "reason"),
		"count", member(event, "count"), "metadata", metadata_of(event, activity->class),
		"actor",
		json_build("process", process_of(event, event_text(event, "exe")), "user",
			   user_of(event)));

	add_class_members(out, event, activity);
	return json_set(out, "unmapped", json_object_get(event));
}
