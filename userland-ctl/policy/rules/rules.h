/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rule list: what profiles come to once names, braces and symlinks are resolved. Every rule,
 * whether about files, addresses or the environment, is a set of globs over keys (see abi/core.h).
 */
#ifndef CORDON_POLICY_RULES_RULES_H
#define CORDON_POLICY_RULES_RULES_H

#include "abi/core.h"
#include "base/wire.h"

#define MAX_RULES	    65536
#define MAX_PATTERNS	    131072 /* in all rules, after braces are expanded */
#define MAX_PATTERN_LENGTH  8192
#define MAX_PATTERN_BYTES   (4 << 20)
#define MAX_LAYERS	    63 /* profiles in one boundary; the last bit is for built-in rules */
#define MAX_VARIABLE_VALUES 1024
#define MAX_OBJECT_KEYS	    1024 /* of one object in a profile, such as its "env" */

/* More kinds of key, which only userland looks up. They carry their verdict as "list". */
#define KEY_TOOL	'x'
#define KEY_ENVIRONMENT 'e'
#define KEY_CAPABILITY	'c'
#define KEY_NAMESPACE	's'
#define KEY_IMAGE	'i'  /* then REGISTRY/REPOSITORY, and /:TAG or /@DIGEST */
#define KEY_MODEL	'm'  /* then PROVIDER/MODEL */
#define KEY_REQUEST	'r'  /* then HOST:PORT as after CORDON_KEY_NAME, the path, and the method */
#define KEY_METHOD	'\1' /* begins the last component of that */

/* How people write CORDON_HOST_PREFIX. */
#define HOST_SCHEME "host:"

/* The kernel's rights, at the same numbers, and then the rest. */
enum right {
	RIGHT_LIST,
	RIGHT_READ,
	RIGHT_LOAD,
	RIGHT_EXEC,
	RIGHT_WRITE,
	RIGHT_DELETE,
	RIGHT_CONNECT,
	RIGHT_LISTEN,
	RIGHT_TOOLS,
	RIGHT_ENV,
	RIGHT_CAPABILITIES,
	RIGHT_MODELS,
	RIGHT_OWN, /* no bit of a verdict, but a condition in it */
	RIGHT_COMMANDS,
	RIGHT_REQUESTS,
	RIGHT_PUSHES,
	RIGHT_GRAPHQL,
	RIGHT_IMAGES,
	RIGHT_NAMESPACES,
	RIGHT_COUNT
};

enum verb {
	VERB_ALLOW,
	VERB_DENY,
	VERB_LIFT,
	VERB_QUIET,
	VERB_ASK,
	/* No profile has these two as keys. */
	VERB_OTHERWISE, /* ask for what no other rule covers */
	VERB_GRANT,	/* allow, with no more asking */
	VERB_REVIEW,
	/* These four belong to an entry. See entries.h. */
	VERB_TRIGGER,
	VERB_THEN_DENY,
	VERB_THEN_ASK,
	VERB_PROGRAM,
	VERB_PROGRAM_DIR, /* an allow there, in a program's cell */
	VERB_COUNT
};

/* Users' snapshot stores have these numbers, so a new one goes at the end. */
enum variable {
	VARIABLE_NONE,
	VARIABLE_WORKSPACE,
	VARIABLE_HOME,
	VARIABLE_TMP,
	VARIABLE_CACHE,
	VARIABLE_COMMAND,
	VARIABLE_GIT_DIR,
	VARIABLE_GIT_FILE,
	VARIABLE_SSH_AUTH_SOCK,
	VARIABLE_AGENT_DIR,
	VARIABLE_REPOSITORY,
	VARIABLE_GIT_HOOKS,
	VARIABLE_GIT_INCLUDES,
	VARIABLE_GIT_SETUP,
	VARIABLE_TOOLS,
	VARIABLE_CA,
	VARIABLE_AGENT_LINKS,
	VARIABLE_PROJECT,
	VARIABLE_AGENT_PROJECT,
	VARIABLE_SHELL_SECRETS,
	VARIABLE_PARENTS,
	VARIABLE_WRAPPERS,
	VARIABLE_GIT_SIGNERS,
	VARIABLE_PROGRAM_DIR,
	VARIABLE_COUNT
};

extern const char *const right_names[RIGHT_COUNT];
extern const char *const verb_names[VERB_COUNT];

/* The value of @variable, then @glob. So one list, and one table, serve many workspaces. */
struct pattern {
	enum variable variable;
	bool except;
	const char *glob;
};

/* Where a rule was written. */
struct origin {
	const char *file;
	unsigned int line; /* 0 for the command line and for built-in rules */
	unsigned int column;
};

enum qualifier {
	QUALIFIER_NONE,
	UNLESS_KNOWN,	 /* a deny that spares bytes which the cell has anyway */
	UNLESS_UNSHARED, /* a deny only on writing into a file that has a name elsewhere */
	NOT_BENEATH,	 /* a review of what gets this very name */
	QUALIFIERS
};

/* How a profile spells each, and on which rules. */
extern const struct qualifier_syntax {
	const char *key;
	const char *value; /* in JSON */
	const char *words;
	enum verb verb;
	enum right right;
} qualifiers[QUALIFIERS];

struct rule {
	enum verb verb;
	enum right right;
	unsigned int layer; /* the profile that it came from */
	uint64_t reach;	    /* the layers which that profile extends, and so can lift */
	enum qualifier qualifier;
	bool masks;    /* a deny on read that gives a stand-in */
	uint8_t entry; /* its number under "after" or "programs" */
	VEC(struct pattern) patterns;

	/* For people. These take no part in matching. */
	struct origin origin;
	const char *text;
	string_vec exceptions;
	const char *reason;
};

typedef VEC(struct rule) rule_vec;

/* One value of a variable: a resolved path, with the root spelled "". */
struct variable_value {
	enum variable variable;
	const char *path;
};

typedef VEC(struct variable_value) variable_vec;

/* Whether its objects are plain names, and not paths or addresses. */
static inline bool right_is_named(enum right right)
{
	return right >= RIGHT_TOOLS && right != RIGHT_OWN;
}

/* Whether the proxy judges it. Its keys then begin with KEY_REQUEST. */
static inline bool right_is_proxied(enum right right)
{
	return right >= RIGHT_REQUESTS && right <= RIGHT_GRAPHQL;
}

/* Whether it is judged while the cell runs, and so can be asked for and granted. */
static inline bool right_is_live(enum right right)
{
	return right <= RIGHT_TOOLS || (right > RIGHT_OWN && right != RIGHT_NAMESPACES);
}

/* Whether rules decide on @op, and then by which right. */
static inline bool op_has_right(enum cordon_op op)
{
	return op <= CORDON_OP_TOOL || op > CORDON_OP_EMPTY;
}

static inline enum right op_right(enum cordon_op op)
{
	if (op <= CORDON_OP_TOOL)
		return (enum right)op;
	return (enum right)(op - CORDON_OP_COMMAND + RIGHT_COMMANDS);
}

/* The verdict bit that stands for @right. */
uint8_t right_bit(enum right right);

/* The verdict bits that an allow of @right, or a yes to it, grants. */
uint8_t right_grants(enum right right);
/* The verdict bits that a rule grants, denies, lifts, quiets or puts in question. */
uint8_t rule_bits(const struct rule *rule);

/* The verdict bits that "own" grants: those that the rules grant on ${TMP}. */
uint8_t rules_own_bits(const rule_vec *rules);

static inline bool rule_is_of_entry(const struct rule *rule)
{
	return rule->verb >= VERB_TRIGGER && rule->verb <= VERB_PROGRAM;
}

static inline bool rule_denies(const struct rule *rule)
{
	return rule->verb == VERB_DENY || rule->verb == VERB_THEN_DENY;
}

/* Whether it takes away, and so must hold under every name that a file has. */
static inline bool rule_restricts(const struct rule *rule)
{
	return rule->verb == VERB_DENY || rule->verb == VERB_ASK || rule->verb == VERB_REVIEW ||
	       rule_is_of_entry(rule);
}

/* Whether the paths above what it names must stay what they are. */
static inline bool rule_guards_its_way(const struct rule *rule)
{
	return rule_restricts(rule) && rule->qualifier <= UNLESS_KNOWN;
}

/* Whether it allows something, or lets a person do so. */
static inline bool rule_opens(const struct rule *rule)
{
	return rule->verb == VERB_ALLOW || rule->verb == VERB_ASK || rule->verb == VERB_GRANT;
}

/* Cordon's own rules, and those that change a running cell, are of no profile. */
static inline bool rule_is_written(const struct rule *rule)
{
	return rule->layer != MAX_LAYERS;
}

/* Those that change a running cell are put down to a command, such as "cordon grant". */
bool rule_is_amendment(const struct rule *rule);

int right_from_name(const char *name, enum right *right, char **error);

/* "workspace.json:14", or "the command line". */
char *origin_text(const struct origin *origin);
/* Puts "FILE:LINE:COLUMN: " before *@error. */
void prefix_origin(struct origin origin, char **error);

static inline int blame(int ret, struct origin origin, char **error)
{
	if (ret < 0)
		prefix_origin(origin, error);
	return ret;
}

/* What follows CORDON_HOST_PREFIX in a key or a glob, or NULL if it is no path of the host's. */
const char *key_on_host(const char *key);
/* Whether they have one. */
bool rules_guard_host(const rule_vec *rules);
bool rules_have(const rule_vec *rules, enum right right);
/* Whether they make some host inspected. */
bool rules_inspect(const rule_vec *rules);

void rule_release(struct rule *rule);
void rules_release(rule_vec *rules);

/* What is decoded points into the input. */
void rules_encode(const rule_vec *rules, byte_vec *out);
bool rules_decode(struct wire in, rule_vec *rules);

/* The first value of @variable, or NULL. */
const char *variable_path(const variable_vec *values, enum variable variable);

#endif
