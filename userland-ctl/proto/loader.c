// SPDX-License-Identifier: GPL-2.0
#include "proto/loader.h"

#include "config/engine.h"

#define FIELD_IDS(member) FIELD_LIST(MESSAGE_NUMBER, member, UINT32_MAX, .max = UINT32_MAX)

static DEFINE_MESSAGE(likely_member, FIELD_STRING(binding), FIELD_NUMBER(user));
DEFINE_MESSAGE(loader_request, FIELD_MESSAGES(likely, UINT32_MAX, likely_member),
	       FIELD_BLOB(bindings, SIZE_MAX), FIELD_NUMBER(administrator),
	       FIELD_NUMBER(is_unattended), FIELD_IDS(users), FIELD_STRING(container));

static DEFINE_MESSAGE(notice, FIELD_STRING(text), FIELD_NUMBER(is_certain));
static DEFINE_MESSAGE(user_name, FIELD_NUMBER(uid), FIELD_SHORT_STRING(name, MAX_USER_NAME));

static DEFINE_MESSAGE(provider, FIELD_STRING(name), FIELD_UP_TO(api, APIS - 1),
		      FIELD_UP_TO(cloud, CLOUDS - 1), FIELD_NUMBER(has_own_keys),
		      FIELD_STRING(host), FIELD_STRING(host_key), FIELD_IDS(uids), FIELD_IDS(gids),
		      FIELD_IDS(members), FIELD_STRINGS(priced, UINT32_MAX, SIZE_MAX));
DEFINE_MESSAGE(loaded, FIELD_BLOB(config, SIZE_MAX), FIELD_STRING(config_flaw),
	       FIELD_MESSAGES(providers, MAX_PROVIDERS + APIS, provider),
	       FIELD_STRING(providers_flaw), FIELD_BLOB(gateway_config, SIZE_MAX),
	       FIELD_STRING(bindings_flaw), FIELD_BLOB(bindings, SIZE_MAX),
	       FIELD_BLOB(endpoints, SIZE_MAX), FIELD_BLOB(protected, SIZE_MAX),
	       FIELD_MESSAGES(notices, UINT32_MAX, notice),
	       FIELD_MESSAGES(users, UINT32_MAX, user_name),
	       FIELD_OPTIONAL(container_name, MAX_ENGINE_NAME),
	       FIELD_OPTIONAL(image, MAX_ENGINE_NAME));

DEFINE_MESSAGE(planned_process, FIELD_UP_TO(role, ROLE_ROUTED_WORKER), FIELD_STRING(name),
	       FIELD_STRING(digest), FIELD_STRING(token_digest), FIELD_BLOB(address, SIZE_MAX),
	       FIELD_BLOB(config, SIZE_MAX));
DEFINE_MESSAGE(planned_endpoint, FIELD_STRING(file), FIELD_STRING(flaw),
	       FIELD_BLOB(processes, SIZE_MAX));
