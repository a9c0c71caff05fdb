// SPDX-License-Identifier: GPL-2.0
/* What a cell may see and use of the engine's, and removing that once the cell has gone. */
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "policy/rules/image.h"
#include "services/broker/broker.h"

int refuse(struct exchange *exchange, const char *template, ...)
{
	__free char *whole = format_arguments(template),
		    *what = format("%.*s", MAX_REFUSAL_LENGTH, whole);

	client_call(&exchange->daemon, &(struct request){ REQUEST_NOTE_REFUSAL, .refused = what },
		    NULL, &ignored_error);
	return fail(&exchange->error, EPERM,
		    "Cordon denied docker %s: this kind is not offered to cells", what);
}

bool is_own(const struct exchange *exchange, json_object *labels)
{
	return json_member_is(labels, OWNER_LABEL, exchange->terms.owner);
}

void label_as_own(const struct exchange *exchange, json_object *body)
{
	json_set(json_own_member(body, "Labels"), OWNER_LABEL,
		 json_from_text(exchange->terms.owner));
}

int find_own(struct exchange *exchange, const char *kind, const char *name, json_object **found)
{
	bool is_container = !strcmp(kind, "containers");
	int ret = api_name_is_plain(name) ? engine_find(exchange, found, "/%s/%s%s", kind, name,
							is_container ? "/json" : "") :
					    -ENOENT;

	if (ret == -ENOENT ||
	    (!ret &&
	     !is_own(exchange,
		     json_member(is_container ? json_member(*found, "Config") : *found, "Labels"))))
		return fail(&exchange->error, ENOENT, "No such %.*s: %s", (int)strlen(kind) - 1,
			    kind, name ?: "");
	return ret;
}

int image_permit(struct exchange *exchange, const char *name, char **full)
{
	__free char *key = NULL;
	int ret = image_key(name, &key, &exchange->error);

	if (ret)
		return ret;
	*full = image_text(key);
	return client_call(&exchange->daemon, &(struct request){ REQUEST_IMAGE, .tool = { *full } },
			   NULL, &exchange->error);
}

bool rules_allow(struct exchange *exchange, enum right right, const char *key)
{
	__free char *cell = format("%" PRIu64, exchange->terms.cell);
	union reply reply;

	return !client_call(&exchange->daemon,
			    &(struct request){ REQUEST_EXPLAIN, cell, .explain = { right, key } },
			    &reply, &ignored_error) &&
	       reply.explanation.outcome == OUTCOME_ALLOW;
}

/* An engine answers for a volume that exists as if it had made it. */
int volume_create(struct exchange *exchange, json_object *body, struct answer *answer)
{
	int ret;

	label_as_own(exchange, body);
	ret = engine_ask(exchange, "POST", "/volumes/create", body, answer);
	if (!ret && answer->status < 300 && !is_own(exchange, json_member(answer->json, "Labels")))
		return refuse(exchange, "the volume %s, which is someone else's",
			      json_member_string(body, "Name") ?: "");
	return ret;
}

static int sweep_kind(struct exchange *exchange, const char *kind, const char *list,
		      const char *key, const char *options)
{
	__json json_object *all = NULL;
	int ret = engine_find(exchange, &all, "%s", list), result = 0;

	json_for_each(one, ret ? NULL : json_member(all, "Volumes") ?: all) {
		const char *owner = json_member_string(json_member(one, "Labels"), OWNER_LABEL);
		__free char *path =
			format("/%s/%s%s", kind, json_member_string(one, key) ?: "", options);
		struct answer answer = {};

		if (!owner ||
		    client_call(&exchange->daemon, &(struct request){ REQUEST_FIND_OWNER, owner },
				NULL, &exchange->error) != -ESRCH)
			continue;
		if (engine_ask(exchange, "DELETE", path, NULL, &answer) ||
		    (answer.status >= 300 && answer.status != 404))
			result = fail(&exchange->error, EBUSY, "cannot remove %s yet: %s", path,
				      json_member_string(answer.json, "message") ?: "");
	}
	return ret ?: result;
}

int sweep(struct exchange *exchange)
{
	return sweep_kind(exchange, "containers", "/containers/json?all=1", "Id", "?force=1&v=1") ?:
		       sweep_kind(exchange, "networks", "/networks", "Id", "")			  ?:
		       sweep_kind(exchange, "volumes", "/volumes", "Name", "");
}
