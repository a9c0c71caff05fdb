// SPDX-License-Identifier: GPL-2.0
/* The requests of Docker's API that a cell may make. Any other is refused. */
#include <errno.h>

#include "base/files.h"
#include "base/text.h"
#include "policy/resolve/symlinks.h"
#include "policy/rules/image.h"
#include "services/broker/broker.h"

#define NO_BODY BODY_KINDS

static int answer_with(json_object *json)
{
	client_answer(200, json_line(json));
	return 0;
}

static int pass_on(const struct answer *answer)
{
	client_answer(answer->status, answer->text.items);
	return 0;
}

/* The rest is about the host. */
static int describe_engine(struct exchange *exchange)
{
	json_object *all,
		*shown = json_build("Labels", json_object_new_array(), "Runtimes",
				    json_object_new_object(), "Swarm",
				    json_build("LocalNodeState", json_from_text("inactive")));
	int ret = engine_find(exchange, &all, "/info");

	if (ret)
		return ret;
	json_object_object_foreach(all, key, value) {
		if (text_is_among(
			    key,
			    " ServerVersion OperatingSystem OSType Architecture KernelVersion NCPU MemTotal Name IndexServerAddress CgroupVersion "))
			json_set(shown, key, json_object_get(value));
	}
	return answer_with(shown);
}

static bool is_labelled(struct exchange *exchange, json_object *item)
{
	return is_own(exchange, json_member(item, "Labels"));
}

static bool is_own_event(struct exchange *exchange, json_object *event)
{
	return is_own(exchange, json_member(json_member(event, "Actor"), "Attributes"));
}

static bool is_allowed_image(struct exchange *exchange, json_object *image)
{
	json_for_each(name, json_member(image, "RepoTags")) {
		__free char *key = NULL;

		if (!image_key(json_string(name) ?: "", &key, &ignored_error) &&
		    rules_allow(exchange, RIGHT_IMAGES, key))
			return true;
	}
	return false;
}

/* Engines differ in how they combine filters, so none is relied on. */
static int list(struct exchange *exchange)
{
	typeof(is_labelled) *keeps =
		text_after(exchange->path, "/images") ? is_allowed_image : is_labelled;
	json_object *kept = json_object_new_array();
	struct answer answer;
	int ret = engine_ask_for_client(exchange, &answer);

	if (ret || answer.status != 200)
		return ret ?: pass_on(&answer);
	json_for_each(item, json_member(answer.json, "Volumes") ?: answer.json) {
		if (keeps(exchange, item))
			json_object_array_add(kept, json_object_get(item));
	}
	return answer_with(json_is_object(answer.json) ? json_build("Volumes", kept) : kept);
}

static int follow_events(struct exchange *exchange)
{
	return engine_relay_lines(exchange, is_own_event);
}

static int refuse_build(struct exchange *exchange)
{
	refuse(exchange, "build");
	return fail(
		&exchange->error, EPERM,
		"Cordon denied docker build: the engine itself fetches what FROM and ADD name, outside any cell; build the image outside, and allow it under \"images\"");
}

static int pull(struct exchange *exchange)
{
	const char *from = json_member_string(exchange->target.query, "fromImage"),
		   *tag = json_member_string(exchange->target.query, "tag") ?: "";
	__free char *name = from ? format("%s%s%s", from,
					  !*tag		   ? "" :
					  strchr(tag, ':') ? "@" :
							     ":",
					  tag) :
				   NULL,
		    *full = NULL;
	int ret = name ? image_permit(exchange, name, &full) : refuse(exchange, "import");

	if (ret)
		return ret;
	json_set(exchange->target.query, "fromImage", json_from_text(full));
	exchange->query = api_query(exchange->target.query, " fromImage platform ");
	return engine_relay(exchange);
}

static int inspect_image(struct exchange *exchange)
{
	__free char *key = NULL, *full = NULL;

	if (image_key(exchange->name, &key, &ignored_error) ||
	    !rules_allow(exchange, RIGHT_IMAGES, key))
		return fail(&exchange->error, ENOENT, "No such image: %s", exchange->name);
	full = image_text(key);
	exchange->path = format("/images/%s/json", full);
	return engine_relay(exchange);
}

/* The client hears that it has started only once it can be reached. */
static int change_addresses(struct exchange *exchange, const char *id)
{
	struct answer answer;

	return engine_ask_for_client(exchange, &answer) ?:
		       container_announce(exchange, id) ?:
							  pass_on(&answer);
}

static int start(struct exchange *exchange)
{
	return change_addresses(exchange, json_member_string(exchange->subject, "Id"));
}

static int connect_container(struct exchange *exchange)
{
	json_object *container;
	int ret = find_own(exchange, "containers", json_member_string(exchange->body, "Container"),
			   &container);

	if (ret)
		return ret;
	json_set(exchange->body, "Container", json_object_get(json_member(container, "Id")));
	return change_addresses(exchange, json_member_string(container, "Id"));
}

/* Docker's copy sees only what it has mounted itself. podman's enters the container, as root. */
static int copy(struct exchange *exchange)
{
	json_object *labels = json_member(json_member(exchange->subject, "Config"), "Labels");
	__json json_object *binds =
		json_tokener_parse(json_member_string(labels, BINDS_LABEL) ?: "");
	__free char *given =
			    format("/%s", json_member_string(exchange->target.query, "path") ?: ""),
		    *path = symlinks_lexical_path(given);

	json_for_each(bind, binds) {
		if (!exchange->engine_is_docker)
			return refuse(
				exchange,
				"cp with a container of podman's that has a directory of the host's");
		if (path_beneath(path, json_member_string(bind, "target")))
			return refuse(exchange, "cp of %s, which is %s on the host",
				      json_member_string(bind, "target"),
				      json_member_string(bind, "source"));
	}
	return strcmp(exchange->method, "PUT") ? engine_relay(exchange) :
						 engine_relay_upload(exchange);
}

static int create_volume(struct exchange *exchange)
{
	struct answer answer;

	return volume_create(exchange, exchange->body, &answer) ?: pass_on(&answer);
}

/* As a container's network mode, these names would mean more than a network. */
static int create_network(struct exchange *exchange)
{
	const char *name = json_member_string(exchange->body, "Name");
	struct answer answer;

	if (!api_name_is_plain(name) || ONE_OF(name, "host", "none", "default", "bridge", "private",
					       "container", "ns", "pod", "pasta", "slirp4netns"))
		return refuse(exchange, "a network named %s", name ?: "");
	label_as_own(exchange, exchange->body);
	json_set(exchange->body, "CheckDuplicate", json_object_new_boolean(true));
	return engine_ask_for_client(exchange, &answer) ?: pass_on(&answer);
}

/* The lists are for text_is_among(). A * is the name of something that must be the cell's own. */
static const struct route {
	const char *methods;
	const char *path;
	const char *parameters;
	int (*serve)(struct exchange *exchange);
	enum body_kind body;
} routes[] = {
	{ " GET HEAD ", "/_ping", "", engine_relay, NO_BODY },
	{ " GET ", "/version", "", engine_relay, NO_BODY },
	{ " GET ", "/info", "", describe_engine, NO_BODY },
	{ " GET ", "/events", " since until filters ", follow_events, NO_BODY },
	{ " POST ", "/build", "", refuse_build, NO_BODY },
	{ " POST ", "/session", "", refuse_build, NO_BODY },
	{ " POST ", "/grpc", "", refuse_build, NO_BODY },

	{ " GET ", "/images/json", " all filters digests ", list, NO_BODY },
	{ " POST ", "/images/create", "", pull, NO_BODY },
	{ " GET ", "/images/*/json", "", inspect_image, NO_BODY },

	{ " GET ", "/containers/json", " all size filters ", list, NO_BODY },
	{ " POST ", "/containers/create", " name platform ", container_create, BODY_OF_CONTAINER },
	{ " GET ", "/containers/*/json", " size ", engine_relay, NO_BODY },
	{ " GET ", "/containers/*/logs",
	  " follow stdout stderr since until timestamps tail details ", engine_relay, NO_BODY },
	{ " GET ", "/containers/*/stats", " stream one-shot ", engine_relay, NO_BODY },
	{ " GET ", "/containers/*/top", "", engine_relay, NO_BODY },
	{ " GET ", "/containers/*/changes", "", engine_relay, NO_BODY },
	{ " POST ", "/containers/*/start", " detachKeys ", start, NO_BODY },
	{ " POST ", "/containers/*/restart", " t signal ", start, NO_BODY },
	{ " POST ", "/containers/*/rename", " name ", start, NO_BODY },
	{ " POST ", "/containers/*/stop", " t signal ", engine_relay, NO_BODY },
	{ " POST ", "/containers/*/kill", " signal ", engine_relay, NO_BODY },
	{ " POST ", "/containers/*/pause", "", engine_relay, NO_BODY },
	{ " POST ", "/containers/*/unpause", "", engine_relay, NO_BODY },
	{ " POST ", "/containers/*/wait", " condition ", engine_relay, NO_BODY },
	{ " POST ", "/containers/*/resize", " h w ", engine_relay, NO_BODY },
	{ " POST ", "/containers/*/attach", " detachKeys logs stream stdin stdout stderr ",
	  engine_relay, NO_BODY },
	{ " POST ", "/containers/*/exec", "", engine_relay, BODY_OF_EXEC },
	{ " GET HEAD PUT ", "/containers/*/archive", " path noOverwriteDirNonDir copyUIDGID ", copy,
	  NO_BODY },
	{ " DELETE ", "/containers/*", " v force ", engine_relay, NO_BODY },

	{ " POST ", "/exec/*/start", "", engine_relay, BODY_OF_EXEC_START },
	{ " POST ", "/exec/*/resize", " h w ", engine_relay, NO_BODY },
	{ " GET ", "/exec/*/json", "", engine_relay, NO_BODY },

	{ " GET ", "/volumes", " filters ", list, NO_BODY },
	{ " POST ", "/volumes/create", "", create_volume, BODY_OF_VOLUME },
	{ " GET DELETE ", "/volumes/*", " force ", engine_relay, NO_BODY },

	{ " GET ", "/networks", " filters ", list, NO_BODY },
	{ " POST ", "/networks/create", "", create_network, BODY_OF_NETWORK },
	{ " POST ", "/networks/*/connect", "", connect_container, BODY_OF_CONNECTION },
	{ " POST ", "/networks/*/disconnect", "", connect_container, BODY_OF_CONNECTION },
	{ " GET DELETE ", "/networks/*", "", engine_relay, NO_BODY },
};

static bool matches(const struct route *route, struct exchange *exchange)
{
	const char *star = strchr(route->path, '*'), *path = exchange->target.path;
	size_t before = star ? star - route->path : 0, after = star ? strlen(star + 1) : 0;

	if (!text_is_among(exchange->method, route->methods))
		return false;
	if (!star)
		return !strcmp(path, route->path);
	if (strlen(path) <= before + after || strncmp(path, route->path, before) ||
	    !text_ends_with(path, star + 1))
		return false;
	exchange->name = must(strndup(path + before, strlen(path) - before - after));
	/* Only an image's name has slashes. */
	return !strchr(exchange->name, '/') || route->serve == inspect_image;
}

static int find_exec(struct exchange *exchange)
{
	json_object *found = NULL;

	if (!api_name_is_plain(exchange->name) ||
	    engine_find(exchange, &found, "/exec/%s/json", exchange->name) ||
	    find_own(exchange, "containers", json_member_string(found, "ContainerID"),
		     &exchange->subject))
		return fail(&exchange->error, ENOENT, "No such exec instance: %s", exchange->name);
	return 0;
}

/* The engine gets its id, since a name could come to mean another. */
static int find_subject(const struct route *route, struct exchange *exchange)
{
	__free char *kind = must(strndup(route->path + 1, strcspn(route->path + 1, "/")));
	const char *star = strchr(route->path, '*');
	bool is_exec = !strcmp(kind, "exec");
	int ret;

	exchange->path = route->path;
	if (!star || route->serve == inspect_image)
		return 0;
	ret = is_exec ? find_exec(exchange) :
			find_own(exchange, kind, exchange->name, &exchange->subject);
	if (!ret)
		exchange->path = format("/%s/%s%s", kind,
					is_exec ? exchange->name :
					json_member_string(exchange->subject, "Id") ?:
						  json_member_string(exchange->subject, "Name"),
					star + 1);
	return ret;
}

static int read_body(const struct route *route, struct exchange *exchange)
{
	__json json_object *given = NULL;
	__free char *refused = NULL;
	int ret;

	if (!strcmp(exchange->method, "PUT") || route->serve == refuse_build)
		return 0;
	ret = client_read_json(exchange, &given);
	if (!ret && route->body != NO_BODY &&
	    body_rebuild(route->body, given, &exchange->body, &refused))
		return refuse(exchange, "%s", *refused ? refused : "a body that is no object");
	return ret;
}

int route_request(struct exchange *exchange)
{
	for (const struct route *route = routes; route < routes + ARRAY_SIZE(routes); route++) {
		if (!matches(route, exchange))
			continue;
		exchange->query = api_query(exchange->target.query, route->parameters);
		return read_body(route, exchange)	     ?:
			       find_subject(route, exchange) ?:
							       route->serve(exchange);
	}
	return refuse(exchange, "%s %s", exchange->method, exchange->target.path);
}
