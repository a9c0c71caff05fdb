// SPDX-License-Identifier: GPL-2.0
#include "services/broker/parse/members.h"

#include <errno.h>

#include "base/text.h"
#include "policy/resolve/symlinks.h"
#include "services/broker/parse/target.h"

#define MAX_MOUNTS 64
/* podman joins a mount's members into one line, and splits that again. */
#define SEPARATORS ":,\"\n"

enum shape {
	AS_IT_IS,
	DROPPED,
	OBJECT,
	EACH, /* a list or a map of objects */
	LABELS,
	VARIABLES,
};

/* @names and @values are lists for text_is_among(). */
struct member {
	const char *names; /* NULL ends a table */
	enum shape shape;
	const struct member *members;
	const char *values; /* if it, or each of its items, must be one of these */
};

#define TABLE(...) ((const struct member[]){ __VA_ARGS__, {} })

static const struct member endpoint[] = { { " Aliases " }, { " DNSNames ", DROPPED }, {} };

static const struct member mount[] = {
	{ " Source Target ReadOnly " },
	{ " Type ", .values = " bind volume tmpfs " },
	{ " Consistency ", DROPPED },
	{ " BindOptions ", OBJECT,
	  TABLE({ " CreateMountpoint " }, { " NonRecursive ", DROPPED },
		{ " Propagation ", DROPPED, .values = " private rprivate " }) },
	{ " VolumeOptions ", OBJECT, TABLE({ " NoCopy ", DROPPED }) },
	{ " TmpfsOptions ", OBJECT, TABLE({ " SizeBytes Mode " }) },
	{}
};

static const struct member host[] = {
	{ " AutoRemove Init ReadonlyRootfs GroupAdd ExtraHosts CapDrop ConsoleSize ShmSize Tmpfs " },
	{ " Memory MemoryReservation MemorySwap NanoCpus CpuShares CpuPeriod CpuQuota PidsLimit " },
	/* The broker looks further into these. */
	{ " Binds NetworkMode PublishAllPorts " },
	{ " Mounts ", EACH, mount },
	{ " PortBindings ", EACH, TABLE({ " HostIp HostPort " }) },
	/* The engine would start it again after its cell has gone. */
	{ " RestartPolicy MemorySwappiness ContainerIDFile ", DROPPED },
	{ " IpcMode CgroupnsMode ", DROPPED, .values = " private shareable " },
	{ " SecurityOpt ", DROPPED,
	  .values = " no-new-privileges no-new-privileges:true no-new-privileges=true " },
	{ " CapAdd ",
	  .values =
		  " CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETGID SETUID CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_FSETID CAP_KILL CAP_NET_BIND_SERVICE CAP_SETGID CAP_SETUID " },
	{ " Ulimits ", EACH, TABLE({ " Name ", .values = " nofile " }, { " Soft Hard " }) },
	{ " LogConfig ", OBJECT,
	  TABLE({ " Type ", .values = " json-file local none " },
		{ " Config ", OBJECT, TABLE({ " max-size max-file " }) }) },
	{}
};

static const struct member *const tables[BODY_KINDS] = {
	[BODY_OF_CONTAINER] = TABLE(
		{ " Image Cmd Entrypoint User WorkingDir Hostname Domainname ExposedPorts Volumes " },
		{ " AttachStdin AttachStdout AttachStderr Tty OpenStdin StdinOnce StopSignal StopTimeout NetworkDisabled " },
		{ " Healthcheck ", OBJECT,
		  TABLE({ " Test Interval Timeout Retries StartPeriod StartInterval " }) },
		{ " Env ", VARIABLES }, { " Labels ", LABELS },
		/* Node's client repeats the query here. */
		{ " name platform ", DROPPED }, { " HostConfig ", OBJECT, host },
		{ " NetworkingConfig ", OBJECT, TABLE({ " EndpointsConfig ", EACH, endpoint }) }),
	[BODY_OF_EXEC] = TABLE(
		{ " Cmd User WorkingDir AttachStdin AttachStdout AttachStderr Tty Detach DetachKeys ConsoleSize " },
		{ " Env ", VARIABLES }),
	[BODY_OF_EXEC_START] = TABLE({ " Detach Tty ConsoleSize " }, { " hijack stdin ", DROPPED }),
	[BODY_OF_VOLUME] =
		TABLE({ " Name " }, { " Driver ", .values = " local " }, { " Labels ", LABELS }),
	[BODY_OF_NETWORK] =
		TABLE({ " Name Internal Attachable " }, { " CheckDuplicate ", DROPPED },
		      { " Driver ", .values = " bridge " }, { " Labels ", LABELS },
		      { " EnableIPv4 ", DROPPED, .values = " true " },
		      { " IPAM ", OBJECT, TABLE({ " Driver ", DROPPED, .values = " default " }) }),
	[BODY_OF_CONNECTION] =
		TABLE({ " Container Force " }, { " EndpointConfig ", OBJECT, endpoint }),
};

static bool says_nothing(json_object *value)
{
	bool is_empty = true;

	if (json_is_object(value)) {
		json_object_object_foreach(value, key, member)
			is_empty &= key && says_nothing(member);
		return is_empty;
	}
	if (json_object_is_type(value, json_type_array))
		return !json_length(value);
	return !json_object_get_boolean(value);
}

static bool is_among(json_object *value, const char *values)
{
	bool all_are = true;

	if (!json_object_is_type(value, json_type_array))
		return text_is_among(json_object_get_string(value), values);
	json_for_each(item, value)
		all_are &= is_among(item, values);
	return all_are;
}

static int rebuild(const struct member *table, json_object *given, json_object **rebuilt,
		   char **error);

/* A map's values may be lists too, as those of ports are. */
static int rebuild_each(const struct member *table, json_object *given, json_object **rebuilt,
			char **error)
{
	json_object *one = NULL;
	int ret = 0;

	*rebuilt = must(json_is_object(given) ? json_object_new_object() : json_object_new_array());
	json_for_each(item, given) {
		ret = ret ?: rebuild(table, item, &one, error);
		json_object_array_add(*rebuilt, take(one));
	}
	if (!json_is_object(given))
		return ret;
	json_object_object_foreach(given, key, value) {
		ret = ret   ?:
			      (json_object_is_type(value, json_type_array) ?
				       rebuild_each :
				       rebuild)(table, value, &one, error);
		json_object_object_add(*rebuilt, key, take(one));
	}
	return ret;
}

static int rebuild_labels(json_object *given, json_object **rebuilt, char **error)
{
	*rebuilt = json_copy(given);
	json_object_object_foreach(*rebuilt, key, value) {
		if (text_after(key, LABEL_START) || !json_string(value))
			return fail(error, EPERM, "%s", key);
	}
	return 0;
}

/* For a name alone, podman would put in the value that it has itself. */
static json_object *rebuild_variables(json_object *given)
{
	json_object *kept = must(json_object_new_array());

	json_for_each(variable, given) {
		if (strchr(json_string(variable) ?: "", '='))
			json_object_array_add(kept, json_object_get(variable));
	}
	return kept;
}

static int rebuild_member(const struct member *member, json_object *given, json_object **rebuilt,
			  char **error)
{
	if (!member->names || member->values) {
		if (says_nothing(given))
			return 0;
		if (!member->names || !is_among(given, member->values))
			return fail(error, EPERM, "%s", "");
	}
	switch (given ? member->shape : DROPPED) {
	case OBJECT:
		return rebuild(member->members, given, rebuilt, error);
	case EACH:
		return rebuild_each(member->members, given, rebuilt, error);
	case LABELS:
		return rebuild_labels(given, rebuilt, error);
	case VARIABLES:
		*rebuilt = rebuild_variables(given);
		return 0;
	default:
		*rebuilt = member->shape == DROPPED ? NULL : json_object_get(given);
		return 0;
	}
}

static int rebuild(const struct member *table, json_object *given, json_object **rebuilt,
		   char **error)
{
	*rebuilt = must(json_object_new_object());
	if (!json_is_object(given))
		return says_nothing(given) ? 0 : fail(error, EPERM, "%s", "");
	json_object_object_foreach(given, key, value) {
		const struct member *member = table;
		json_object *copy = NULL;
		int ret;

		while (member->names && !text_is_among(key, member->names))
			member++;
		ret = rebuild_member(member, value, &copy, error);
		json_set(*rebuilt, key, copy);
		if (ret)
			return fail(error, EPERM, "%s%s%s", key, **error ? "." : "", *error);
	}
	return 0;
}

int body_rebuild(enum body_kind kind, json_object *given, json_object **rebuilt, char **error)
{
	return rebuild(tables[kind], given, rebuilt, error);
}

struct mounts {
	json_object *binds, *volumes, *others;
};

static bool has_target(json_object *list, const char *key, const char *target)
{
	json_for_each(one, list) {
		if (json_member_is(one, key, target))
			return true;
	}
	return false;
}

/* An anonymous volume gives way to whatever else is mounted there. */
static int add_mount(const struct mounts *mounts, const char *source, const char *given_target,
		     bool is_read_only, bool creates, char **error)
{
	__free char *target = symlinks_lexical_path(given_target);
	bool is_bind = source && *source == '/';

	if (*given_target != '/' || !*target || (!is_bind && strpbrk(target, SEPARATORS)) ||
	    (source && !is_bind && !api_name_is_plain(source)) ||
	    json_length(mounts->binds) + json_length(mounts->volumes) >= MAX_MOUNTS)
		return fail(error, EPERM, "a mount of %s on %s", source ?: "a volume",
			    given_target);
	if (!source && (has_target(mounts->binds, "target", target) ||
			has_target(mounts->volumes, "target", target) ||
			has_target(mounts->others, "Target", target)))
		return 0;
	json_object_array_add(is_bind ? mounts->binds : mounts->volumes,
			      json_build("source", source ? json_from_text(source) : NULL, "target",
					 json_from_text(target), "is_read_only",
					 json_object_new_boolean(is_read_only), "creates",
					 json_object_new_boolean(creates)));
	return 0;
}

/* SOURCE:TARGET[:OPTION,...]. Nothing is relabelled, whatever z or Z asks. */
static int add_short_form(const struct mounts *mounts, const char *text, char **error)
{
	__free char *copy = copy_string(text);
	char *rest = copy, *source = strsep(&rest, ":"), *target = strsep(&rest, ":");
	bool is_read_only = false;

	for (const char *option; (option = strsep(&rest, ","));) {
		if (!ONE_OF(option, "", "ro", "rw", "z", "Z", "private", "rprivate", "cached",
			    "delegated", "consistent", "nocopy"))
			return fail(error, EPERM, "a mount with the option %s", option);
		is_read_only |= !strcmp(option, "ro");
	}
	return add_mount(mounts, target ? source : NULL, target ?: source, is_read_only, true,
			 error);
}

static int add_long_form(const struct mounts *mounts, json_object *given, char **error)
{
	const char *source = json_member_string(given, "Source"),
		   *target = json_member_string(given, "Target") ?: "";

	source = source && *source ? source : NULL;
	if (json_member_is(given, "Type", "tmpfs") && !strpbrk(target, SEPARATORS)) {
		json_object_array_add(
			mounts->others,
			json_build("Type", json_from_text("tmpfs"), "Target",
				   json_from_text(target), "ReadOnly",
				   json_object_get_boolean(json_member(given, "ReadOnly")) ?
					   json_object_new_boolean(true) :
					   NULL,
				   "TmpfsOptions",
				   json_object_get(json_member(given, "TmpfsOptions"))));
		return 0;
	}
	if (json_member_is(given, "Type", "bind") != (source && *source == '/'))
		return fail(error, EPERM, "a mount of %s on %s", source ?: "nothing", target);
	return add_mount(mounts, source, target,
			 json_object_get_boolean(json_member(given, "ReadOnly")),
			 json_object_get_boolean(json_member(json_member(given, "BindOptions"),
							     "CreateMountpoint")),
			 error);
}

static int add_anonymous(const struct mounts *mounts, json_object *targets, json_object *tmpfs,
			 char **error)
{
	int ret = 0;

	if (!json_is_object(targets))
		return 0;
	json_object_object_foreach(targets, target, unused) {
		__free char *with_slash = format("%s/", target);

		(void)unused;
		if (!ret && !json_member(tmpfs, target) && !json_member(tmpfs, with_slash))
			ret = add_mount(mounts, NULL, target, false, false, error);
	}
	return ret;
}

static int check_tmpfs(json_object *tmpfs, char **error)
{
	if (!json_is_object(tmpfs))
		return tmpfs ? fail(error, EPERM, "HostConfig.Tmpfs") : 0;
	json_object_object_foreach(tmpfs, target, options) {
		if (strpbrk(target, SEPARATORS) || strstr(json_string(options) ?: "bind", "bind"))
			return fail(error, EPERM, "a tmpfs on %s", target);
	}
	return 0;
}

int body_take_mounts(json_object *body, json_object *image_volumes, json_object *binds,
		     json_object *volumes, char **error)
{
	json_object *settings = json_own_member(body, "HostConfig"),
		    *tmpfs = json_member(settings, "Tmpfs");
	struct mounts mounts = { binds, volumes, must(json_object_new_array()) };
	int ret = check_tmpfs(tmpfs, error);

	json_for_each(text, json_member(settings, "Binds"))
		ret = ret ?: add_short_form(&mounts, json_string(text) ?: "", error);
	json_for_each(one, json_member(settings, "Mounts"))
		ret = ret ?: add_long_form(&mounts, one, error);
	ret = ret ?: add_anonymous(&mounts, json_member(body, "Volumes"), tmpfs, error);
	ret = ret ?: add_anonymous(&mounts, image_volumes, tmpfs, error);
	json_object_object_del(body, "Volumes");
	json_object_object_del(settings, "Binds");
	json_set(settings, "Mounts", mounts.others);
	return ret;
}
