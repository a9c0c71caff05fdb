/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that a cell is started with. Its caller works it out, with its own rights. */
#ifndef CORDON_POLICY_RULES_BOUNDARY_H
#define CORDON_POLICY_RULES_BOUNDARY_H

#include <sys/types.h>

#include "policy/rules/budget.h"
#include "policy/rules/credentials.h"
#include "policy/rules/rules.h"
#include "policy/rules/snapshot_settings.h"

#define DEFAULT_PROFILE		 "workspace"
#define VARIABLE_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

enum audit_level {
	AUDIT_DENIALS, /* with execs and connections */
	AUDIT_ALL,
	AUDIT_STRICT,
	AUDIT_LEVELS
};

extern const char *const audit_level_names[AUDIT_LEVELS];

enum mode {
	MODE_ENFORCE,
	MODE_DRY_RUN,
	MODE_LEARN, /* a dry run only for what no rule covers */
	MODES
};

/* The ways of talking to a model. */
enum api {
	API_ANTHROPIC,
	API_OPENAI,
	API_GEMINI,
	APIS
};

/* Who serves an API in a way of its own. */
enum cloud {
	CLOUD_NONE,
	CLOUD_AZURE,
	CLOUD_BEDROCK,
	CLOUD_VERTEX,
	CLOUDS
};

/* A directory of the home that a variable has moved. Rules hold in both places. */
struct relocation {
	const char *from; /* what follows the ~ */
	const char *to;
};

typedef VEC(struct relocation) relocation_vec;

/* A variable that the profile sets. Its value may still hold ${...}. */
struct setting {
	const char *name;
	const char *value;
};

typedef VEC(struct setting) setting_vec;

struct exposure {
	const char *file;
	const char *setting; /* blanked */
};

/* The values of the variables in rules on requests. */
struct forges {
	const char *github; /* a company's own host, or NULL */
	const char *gitlab;
	string_vec remotes; /* of the workspace, each as HOST/PATH */
};

struct boundary {
	struct arena arena;
	const char *name;
	uid_t uid;
	string_vec sources; /* the paths of its profiles */
	rule_vec rules;
	size_t pattern_count;
	size_t pattern_bytes;
	variable_vec values;	    /* ${TMP} is added when the daemon has made it */
	relocation_vec relocations; /* borrowed, while it is built */
	const char *anchor;   /* while a profile for a directory above the workspace is read */
	bool distrusts_links; /* so none is followed for an allow */
	setting_vec settings;
	credential_vec credentials;
	string_vec logins; /* files that name hosts and their credentials; may hold ${...} */
	/* Secrets in git's configuration, which has to stay readable. */
	VEC(struct exposure) exposures;
	struct forges forges;
	struct wire commits; /* see git_find_commits() */
	const char *workdir;
	uint64_t limits[LIMIT_COUNT];
	struct shared_limits shared; /* a binding's */
	enum audit_level audit;
	enum mode mode;
	uint32_t fired; /* the triggers whose rules hold, a bit each */
	struct snapshot_settings snapshot;
	struct origin otherwise; /* where it says to ask; has no file if it denies */
};

/* For files that cordon-review cannot see: what it would have had to clear is denied. */
void boundary_forgo_review(struct boundary *boundary);
void boundary_release(struct boundary *boundary);

int boundary_set_audit(struct boundary *boundary, const char *level, char **error);

int boundary_add_pattern(struct boundary *boundary, struct rule *rule, struct pattern pattern,
			 char **error);

/* One pattern for each glob that its braces stand for. */
int boundary_add_glob(struct boundary *boundary, struct rule *rule, const char *glob, char **error);

/* Starts a rule in the image of @model. The result is valid until the next one. */
struct rule *boundary_add_rule(struct boundary *boundary, const struct rule *model, char **error);

/* A value that @variable has already is not added again. */
void boundary_add_value(struct boundary *boundary, enum variable variable, const char *path);

const char *boundary_keep(struct boundary *boundary, const char *string);

#endif
