// SPDX-License-Identifier: GPL-2.0
#include "containers/parse/orders.h"

#include <errno.h>

#include "base/files.h"
#include "base/text.h"
#include "proto/broker.h"

static int decode(const char *digits, json_object **orders, char **error)
{
	size_t size = strlen(digits) / 2;
	__free char *text = zalloc(size + 1);
	const char *why;

	if (!text_from_hex(text, digits, size) ||
	    json_parse_strictly((struct wire){ text, size }, orders, &why) ||
	    !json_member_string(*orders, "owner"))
		return fail(error, EINVAL,
			    "the sysctl " ORDERS_SYSCTL " is for Cordon's broker alone");
	json_for_each(bind, json_member(*orders, "binds")) {
		if (*(json_member_string(bind, "source") ?: "") != '/' ||
		    *(json_member_string(bind, "target") ?: "") != '/')
			return fail(error, EINVAL, "a bind needs two absolute paths");
	}
	return 0;
}

static json_object *find_covered(json_object *mounts, json_object *binds)
{
	json_object *covered = must(json_object_new_array());

	json_for_each(mount, mounts) {
		const char *target = json_member_string(mount, "destination") ?: "";
		bool is_covered = false;

		json_for_each(bind, binds)
			is_covered |=
				*(path_beneath(target, json_member_string(bind, "target")) ?: "");
		if (is_covered)
			json_object_array_add(covered, json_from_text(target));
	}
	return covered;
}

int orders_take(json_object *config, struct container *container, json_object **orders,
		char **error)
{
	json_object *sysctls = json_member(json_member(config, "linux"), "sysctl"),
		    *process = json_member(config, "process");
	const char *digits = json_member_string(sysctls, ORDERS_SYSCTL);
	int ret = digits ? decode(digits, orders, error) : 0;

	if (ret || !digits)
		return ret;
	json_object_object_del(sysctls, ORDERS_SYSCTL);
	container->owner = json_member_string(*orders, "owner");
	container->owners_user = json_object_get_uint64(json_member(*orders, "user"));
	container->is_inspected = json_object_get_boolean(json_member(*orders, "is_inspected"));
	if (!json_length(json_member(*orders, "binds")))
		return 0;
	json_set(*orders, "covered",
		 find_covered(json_member(config, "mounts"), json_member(*orders, "binds")), "cwd",
		 json_from_text(*container->workspace ? container->workspace : "/"), "as_user",
		 json_object_new_uint64(container->user), "as_group",
		 json_object_new_uint64(
			 json_object_get_uint64(json_member(json_member(process, "user"), "gid"))));
	container->workspace = json_member_string(*orders, "cwd");
	json_set(process, "cwd", json_from_text(CWD_LINK));
	return 0;
}
