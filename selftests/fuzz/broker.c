// SPDX-License-Identifier: GPL-2.0
/* What a cell's Docker client sends, and the orders that the broker gives to cordon-runtime. */
#include "proto/broker.h"

#include "base/text.h"
#include "containers/parse/orders.h"
#include "fuzz/fuzz.h"
#include "policy/rules/image.h"
#include "services/broker/parse/members.h"
#include "services/broker/parse/target.h"

static void try_target(const char *text)
{
	__cleanup(api_target_release) struct api_target target = {};
	__free char *error = NULL, *query = NULL;

	if (api_target_parse(text, &target, &error))
		return;
	query = api_query(target.query, " a b ");
	if (strpbrk(query, " \r\n#"))
		abort();
}

/* The name that the engine gets must be the one that was judged. */
static void try_image(const char *name)
{
	__free char *error = NULL, *key = NULL, *full = NULL, *again = NULL;

	if (image_key(name, &key, &error))
		return;
	full = image_text(key);
	if (strlen(full) <= MAX_IMAGE_NAME &&
	    (image_key(full, &again, &error) || strcmp(key, again)))
		abort();
}

static void try_body(enum body_kind kind, json_object *given)
{
	__json json_object *body = NULL, *binds = json_object_new_array(),
			   *volumes = json_object_new_array();
	__free char *error = NULL;
	json_object *settings;

	if (body_rebuild(kind, given, &body, &error) || kind != BODY_OF_CONTAINER ||
	    body_take_mounts(body, NULL, binds, volumes, &error))
		return;
	settings = json_member(body, "HostConfig");
	if (json_member(settings, "Privileged") || json_member(settings, "Binds"))
		abort();
	json_for_each(mount, json_member(settings, "Mounts")) {
		if (!json_member_is(mount, "Type", "tmpfs"))
			abort();
	}
}

static void try_orders(const uint8_t *data, size_t size)
{
	__free char *digits = zalloc(2 * size + 1), *error = NULL;
	__json json_object *config = NULL, *orders = NULL;

	text_to_hex(digits, data, size);
	config =
		json_build("process", json_object_new_object(), "linux",
			   json_build("sysctl", json_build(ORDERS_SYSCTL, json_from_text(digits))));
	orders_take(config, &(struct container){ .workspace = "" }, &orders, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__free byte_vec text = fuzz_bytes(data, size);
	__json json_object *top = NULL;
	const char *why;

	try_target(text.items);
	try_image(text.items);
	try_orders(data, size);
	if (json_parse_strictly(wire_from(&text), &top, &why))
		return 0;
	for (enum body_kind kind = 0; kind < BODY_KINDS; kind++)
		try_body(kind, top);
	return 0;
}
