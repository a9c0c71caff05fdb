// SPDX-License-Identifier: GPL-2.0
/* Creating a cell's container, and letting the cell reach it. */
#include <errno.h>

#include "base/text.h"
#include "policy/rules/network.h"
#include "services/broker/broker.h"

#define LOOPBACK "127.0.0.1"

static int find_volume(struct exchange *exchange, json_object *volume, const char **name)
{
	json_object *found = NULL;
	struct answer answer;
	int ret;

	*name = json_member_string(volume, "source");
	if (*name && !engine_find(exchange, &found, "/volumes/%s", *name))
		return is_own(exchange, json_member(found, "Labels")) ?
			       0 :
			       refuse(exchange, "the volume %s, which is someone else's", *name);
	ret = volume_create(exchange, json_build("Name", *name ? json_from_text(*name) : NULL),
			    &answer);
	if (ret)
		return ret;
	*name = json_member_string(answer.json, "Name");
	return *name ? 0 :
		       fail(&exchange->error, EIO, "cannot make a volume: %s", answer.text.items);
}

/* The engine would leave an anonymous one unlabelled, so each is made here. */
static int add_volumes(struct exchange *exchange, json_object *settings, json_object *volumes)
{
	json_for_each(volume, volumes) {
		const char *name;
		int ret = find_volume(exchange, volume, &name);

		if (ret)
			return ret;
		json_object_array_add(
			json_member(settings, "Mounts"),
			json_build("Type", json_from_text("volume"), "Source", json_from_text(name),
				   "Target", json_object_get(json_member(volume, "target")),
				   "ReadOnly",
				   json_object_get(json_member(volume, "is_read_only"))));
	}
	return 0;
}

static int check_network(struct exchange *exchange, const char *name)
{
	json_object *found;

	if (name && ONE_OF(name, "", "default", "bridge", "none"))
		return 0;
	return find_own(exchange, "networks", name, &found) ?
		       refuse(exchange, "the network %s", name ?: "") :
		       0;
}

static int check_networks(struct exchange *exchange, json_object *settings)
{
	json_object *mode = json_member(settings, "NetworkMode"),
		    *others = json_member(json_member(exchange->body, "NetworkingConfig"),
					  "EndpointsConfig");
	int ret = mode ? check_network(exchange, json_string(mode)) : 0;

	/* podman's own default may be the host's. */
	if (!ret && (!mode || ONE_OF(json_string(mode), "", "default")))
		json_set(settings, "NetworkMode", json_from_text("bridge"));
	if (!json_is_object(others))
		return ret;
	json_object_object_del(others, "default");
	json_object_object_foreach(others, name, unused) {
		(void)unused;
		ret = ret ?: check_network(exchange, name);
	}
	return ret;
}

static void publish_all(json_object *bindings, json_object *ports)
{
	if (!json_is_object(ports))
		return;
	json_object_object_foreach(ports, port, unused) {
		(void)unused;
		if (!json_member(bindings, port))
			json_set(bindings, port, json_list_of(json_object_new_object()));
	}
}

/* As for a server in the cell, every address means loopback. The engine picks from the usual range.
 */
static int publish(struct exchange *exchange, const char *port, json_object *binding)
{
	const char *address = json_member_string(binding, "HostIp") ?: "",
		   *number = json_member_string(binding, "HostPort") ?: "";
	__free char *text = format("%s" LOOPBACK ":%s", text_ends_with(port, "/udp") ? "udp:" : "",
				   ONE_OF(number, "", "0") ? "32768" : number);
	__free char *key = NULL;

	if (!json_is_object(binding) || !ONE_OF(address, "", "0.0.0.0", LOOPBACK) ||
	    text_ends_with(port, "/sctp") || network_key(text, &key, &ignored_error) ||
	    strchr(number, '-'))
		return refuse(exchange, "publishing %s at %s:%s", port, address, number);
	if (!rules_allow(exchange, RIGHT_LISTEN, key))
		return refuse(exchange, "publishing %s at %s:%s with no rule listen=%s", port,
			      address, number, text);
	json_set(binding, "HostIp", json_from_text(LOOPBACK), "HostPort", json_from_text(number));
	return 0;
}

static int publish_ports(struct exchange *exchange, json_object *settings, json_object *image)
{
	json_object *bindings = json_own_member(settings, "PortBindings");
	int ret = 0;

	if (json_object_get_boolean(json_member(settings, "PublishAllPorts"))) {
		publish_all(bindings, json_member(exchange->body, "ExposedPorts"));
		publish_all(bindings, json_member(image, "ExposedPorts"));
	}
	json_object_object_del(settings, "PublishAllPorts");
	json_object_object_foreach(bindings, port, list) {
		/* With none, an engine would choose a port on every address. */
		if (!json_length(list))
			json_set(bindings, port, list = json_list_of(json_object_new_object()));
		json_for_each(binding, list)
			ret = ret ?: publish(exchange, port, binding);
	}
	return ret;
}

static void add_orders(struct exchange *exchange, json_object *settings, json_object *binds)
{
	const struct broker_terms *terms = &exchange->terms;
	__json json_object *orders = json_build(
		"owner", json_from_text(terms->owner), "user", json_object_new_uint64(terms->user),
		"group", json_object_new_uint64(terms->group), "is_inspected",
		json_object_new_boolean(terms->is_inspected), "binds", json_object_get(binds));
	const char *text = json_line(orders);
	__free char *digits = zalloc(2 * strlen(text) + 1);

	text_to_hex(digits, text, strlen(text));
	json_set(settings, "Sysctls", json_build(ORDERS_SYSCTL, json_from_text(digits)), "Runtime",
		 json_from_text(terms->runtime), "IpcMode", json_from_text("private"),
		 "SecurityOpt", json_list_of(json_from_text("no-new-privileges")));
	label_as_own(exchange, exchange->body);
	json_set(json_member(exchange->body, "Labels"), BINDS_LABEL,
		 json_from_text(json_line(binds)));
}

int container_create(struct exchange *exchange)
{
	json_object *binds = json_object_new_array(), *volumes = json_object_new_array(),
		    *image = NULL, *settings;
	__free char *name = NULL, *refused = NULL;
	struct answer answer;
	int ret = image_permit(exchange, json_member_string(exchange->body, "Image") ?: "", &name);

	ret = ret ?: engine_find(exchange, &image, "/images/%s/json", name);
	if (ret)
		return ret;
	json_set(exchange->body, "Image", json_from_text(name));
	image = json_member(image, "Config");
	if (body_take_mounts(exchange->body, json_member(image, "Volumes"), binds, volumes,
			     &refused))
		return refuse(exchange, "%s", refused);

	settings = json_member(exchange->body, "HostConfig");
	ret = check_networks(exchange, settings)	       ?:
		      publish_ports(exchange, settings, image) ?:
		      add_volumes(exchange, settings, volumes);
	add_orders(exchange, settings, binds);
	ret = ret ?: engine_ask_for_client(exchange, &answer);
	if (!ret)
		client_answer(answer.status, answer.text.items);
	return ret;
}

static void add_endpoint(string_vec *endpoints, bool udp, const char *address, const char *port)
{
	__free char *text = format("%s%s:%s", udp ? "udp:" : "", address, port);
	char *key;

	if (!network_key(text, &key, &ignored_error))
		vec_push(endpoints, key);
}

static void add_name(byte_vec *names, const char *name, json_object *network)
{
	if (api_name_is_plain(name))
		bytes_printf(names, "%s %s %s\n", name,
			     json_member_string(network, "NetworkID") ?: "",
			     json_member_string(network, "IPAddress"));
}

int container_announce(struct exchange *exchange, const char *id)
{
	__free string_vec endpoints = {};
	__free byte_vec names = {};
	json_object *found, *settings;
	int ret = engine_find(exchange, &found, "/containers/%s/json", id);

	/* It may have exited and been removed. */
	if (ret)
		return ret == -ENOENT ? 0 : ret;
	settings = json_own_member(found, "NetworkSettings");
	json_object_object_foreach(json_own_member(settings, "Networks"), unused, network) {
		if (!unused || !*(json_member_string(network, "IPAddress") ?: ""))
			continue;
		add_endpoint(&endpoints, false, json_member_string(network, "IPAddress"), "0");
		add_name(&names, basename(json_member_string(found, "Name") ?: ""), network);
		json_for_each(alias, json_member(network, "Aliases"))
			add_name(&names, json_string(alias), network);
	}
	json_object_object_foreach(json_own_member(settings, "Ports"), port, list) {
		json_for_each(binding, list)
			add_endpoint(&endpoints, text_ends_with(port, "/udp"), LOOPBACK,
				     json_member_string(binding, "HostPort") ?: "");
	}
	return client_call(&exchange->daemon,
			   &(struct request){ REQUEST_SET_ADDRESSES, id,
					      .addresses = { endpoints, names.items } },
			   NULL, &exchange->error);
}
