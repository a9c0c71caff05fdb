// SPDX-License-Identifier: GPL-2.0
#include "proto/terms.h"

DEFINE_MESSAGE(variable_value, FIELD_RANGE(variable, VARIABLE_NONE + 1, VARIABLE_COUNT - 1),
	       FIELD_SHORT_STRING(path, CORDON_PATH_MAX - 1));
DEFINE_MESSAGE(shared_limits, FIELD_NUMBER(are_set), FIELD_ARRAY(MESSAGE_LIMIT, limits, MAX_LIMIT));
static DEFINE_MESSAGE(setting, FIELD_STRING(name), FIELD_STRING(value));
static DEFINE_MESSAGE(snapshot_settings, FIELD_UP_TO(mode, SNAPSHOT_MODES - 1),
		      FIELD_STRINGS(lists[SNAPSHOT_SKIP], MAX_SNAPSHOT_LIST, SIZE_MAX),
		      FIELD_STRINGS(lists[SNAPSHOT_KEEP], MAX_SNAPSHOT_LIST, SIZE_MAX),
		      FIELD_STRINGS(lists[SNAPSHOT_DIRECTORIES], MAX_SNAPSHOT_LIST, SIZE_MAX),
		      FIELD_ARRAY(MESSAGE_NUMBER, sizes, MAX_LIMIT));

#define STORED_CREDENTIAL                                                             \
	FIELD_SHORT_STRING(name, MAX_CREDENTIAL_NAME),                                \
		FIELD_STRINGS(hosts, MAX_CREDENTIAL_HOSTS, MAX_HOST_LENGTH),          \
		FIELD_SHORT_STRING(file, CORDON_PATH_MAX - 1), FIELD_STRING(command), \
		FIELD_NUMBER(is_optional), FIELD_SHORT_STRING(placeholder, MAX_CREDENTIAL_LENGTH)
static DEFINE_FIELDS(stored_credential, struct credential, STORED_CREDENTIAL);
static DEFINE_MESSAGE(credential, STORED_CREDENTIAL, FIELD_NUMBER(only_reads),
		      FIELD_UP_TO(uses, CREDENTIAL_USES), FIELD_STRING(git_user),
		      FIELD_NUMBER(refresh));

#define FIRST_TERMS                                                                             \
	FIELD_STRING(name), FIELD_STRING(profile), FIELD_STRING(workdir),                       \
		FIELD_MESSAGES(values, MAX_VARIABLE_VALUES, variable_value),                    \
		FIELD_MESSAGES(settings, MAX_OBJECT_KEYS, setting), FIELD_NUMBER(capabilities), \
		FIELD_ARRAY(MESSAGE_LIMIT, limits, MAX_LIMIT),                                  \
		FIELD_UP_TO(audit, AUDIT_LEVELS - 1), FIELD_UP_TO(mode, MODES - 1),             \
		FIELD_NUMBER(keep)
DEFINE_FIELDS(stored_terms, struct terms, FIRST_TERMS, FIELD_MAY_END, FIELD_BLOB(commits, SIZE_MAX),
	      FIELD_MAY_END, FIELD_MESSAGE(snapshot, snapshot_settings), FIELD_MAY_END,
	      FIELD_LIST(MESSAGE_NESTED, credentials, MAX_CREDENTIALS,
			 .nested = stored_credential_fields),
	      FIELD_MAY_END, FIELD_MESSAGE(shared, shared_limits));
DEFINE_MESSAGE(terms, FIRST_TERMS, FIELD_BLOB(commits, SIZE_MAX),
	       FIELD_MESSAGE(snapshot, snapshot_settings),
	       FIELD_MESSAGES(credentials, MAX_CREDENTIALS, credential),
	       FIELD_MESSAGE(shared, shared_limits));

void terms_release(struct terms *terms)
{
	free(terms->values.items);
	free(terms->settings.items);
	credentials_release(&terms->credentials);
	snapshot_settings_release(&terms->snapshot);
	*terms = (struct terms){};
}

struct boundary terms_view(const struct terms *terms, const rule_vec *rules)
{
	struct boundary view = { .name = terms->profile,
				 .rules = *rules,
				 .values = terms->values,
				 .settings = terms->settings,
				 .workdir = *terms->workdir ? terms->workdir : NULL,
				 .audit = terms->audit,
				 .mode = terms->mode,
				 .snapshot = terms->snapshot,
				 .credentials = terms->credentials };

	memcpy(view.limits, terms->limits, sizeof(view.limits));
	return view;
}

struct terms terms_of(const struct boundary *boundary, const char *name, bool keep)
{
	struct terms terms = { name,
			       boundary->name,
			       boundary->workdir,
			       boundary->values,
			       boundary->settings,
			       .audit = boundary->audit,
			       .mode = boundary->mode,
			       .keep = keep,
			       .commits = boundary->commits,
			       .snapshot = boundary->snapshot,
			       .credentials = boundary->credentials,
			       .shared = boundary->shared };

	memcpy(terms.limits, boundary->limits, sizeof(terms.limits));
	return terms;
}
