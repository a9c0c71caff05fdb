/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The control protocol. A message is its size in four bytes, then fields (see wire.h). A request
 * starts with the version and its kind; a reply with an errno, then either a message or the fields
 * named below. The kernel, not the request, says who is asking.
 */
#ifndef CORDON_PROTO_CONTROL_H
#define CORDON_PROTO_CONTROL_H

#include "policy/match/decide.h"

#define PROTOCOL_VERSION    3
#define MAX_MESSAGE_SIZE    (16 << 20)
#define MAX_TERMS_SIZE	    (256 << 10)
#define MAX_ARGUMENTS_SHOWN 1024 /* of a tool, to the person who is asked */
#define MAX_TOOLS	    4096
#define MAX_NAME_LENGTH	    128

enum request_kind {
	REQUEST_STATUS,	  /* -> status */
	REQUEST_CREATE,	  /* rules, terms, perhaps a cell to make it in, details: the values of its
			     credentials -> admission */
	REQUEST_JOIN,	  /* cell -> admission, rules, terms */
	REQUEST_SETTLE,	  /* after entering a cell that needs a cgroup */
	REQUEST_FINISH,	  /* when the command has exited -> count not listed, denials */
	REQUEST_ATTACH,	  /* rules, terms, pid -> admission */
	REQUEST_LIST,	  /* details: an enum list_form, or none -> summaries */
	REQUEST_KILL,	  /* cell */
	REQUEST_DESCRIBE, /* cell -> admission without a ticket, rules, terms */
	REQUEST_RELOAD,	  /* -> number of bindings, a warning */
	REQUEST_TRAIL, /* details: file, offset -> enum progress, file, offset, a problem, lines */
	REQUEST_QUESTIONS, /* -> questions */
	REQUEST_ANSWER,	   /* details: id, yes, always -> nothing that matters */
	REQUEST_AMEND,	 /* cell, rules: one grant, lift or deny; details: for a whole binding, ids
			    and each one's own form of it -> whether one was undone, ids of cells */
	REQUEST_EXPLAIN, /* cell, details: right, key -> explanation */
	REQUEST_TOOL,	 /* cell or the caller's own, details: name, arguments -> permit */
	REQUEST_OFFERS,	 /* cell, details: tools' names -> for each, whether it could be called */
	REQUEST_WATCH,	 /* cell: collect its denials, for FINISH or TALLY */
	REQUEST_DENIALS, /* -> count not listed, denials */
	REQUEST_UNREAD,	 /* cell -> the same, since this was last asked of it */
	REQUEST_AWAIT,	 /* cell; answered when it has gone */
	REQUEST_HELPERS, /* pings them -> for each, its name and how many pings it has answered */
	REQUEST_REVIEW,	 /* details: a user, then tasks (review.h) -> results */
	REQUEST_RECORDING,  /* details: see recording.h */
	REQUEST_TRANSITION, /* cell, details: wrappers; its parent's execs are to lead to it */
	REQUEST_CONTAINER,  /* see container.h */
	REQUEST_SPAN, /* details: since, until -> file and offset of the start, and of the end */
	REQUEST_COUNT
};

/* Each has what the one before it has. */
enum list_form {
	LIST_WITH_CGROUPS,
	LIST_WITH_BINDINGS,
	LIST_WITH_IDLE_CELLS,
};

/* What a cell is started with, apart from its rules. Absent strings are empty. */
struct terms {
	const char *name;
	const char *profile;
	const char *workdir;
	variable_vec values;
	setting_vec settings;
	uint64_t capabilities;
	uint64_t limits[LIMIT_COUNT];
	enum audit_level audit;
	enum mode mode;
	bool keep;
	/* These come last, and are left out if they say nothing, as in earlier versions. */
	struct wire commits;
	struct snapshot_settings snapshot;
	credential_vec credentials;
	struct shared_limits shared;
};

struct status {
	uint64_t cell;	       /* the caller's, or 0 */
	const char *workspace; /* of the caller's cell */
	const char *problem;   /* with the files in /etc/cordon */
	const char *trail_problem;
	bool confined;
	const char *why_no_module; /* empty if it is in use */
	uint64_t compilations;
	uint64_t pool_words_used;
	uint64_t slots_used;
};

struct admission {
	uint64_t id;
	uint32_t slot;
	uint64_t ticket;
	uint64_t time_left; /* in milliseconds */
	uid_t user;	    /* whom ${UID} stands for */
	const char *tmp;
	bool standing;
	bool needs_settling;
	const char *providers[APIS]; /* that its variables are to lead to; or empty */
};

struct summary {
	uint64_t id;
	uint64_t parent;
	uid_t owner;
	const char *name;
	const char *profile;
	const char *workspace;
	bool standing;
	bool dry_run; /* or learning */
	uint64_t age; /* in milliseconds, as the timeout */
	uint64_t processes;
	uint64_t spent; /* as the limit */
	uint64_t limits[LIMIT_COUNT];

	/* The rest is encoded apart, for those who ask. Absent strings are empty. */
	const char *cgroup; /* that it is for */
	const char *binding;
	bool is_endpoint;
	uid_t user;
	uint64_t team_spent; /* of the shared budget */
	struct shared_limits team_left;
};

typedef VEC(struct summary) summary_vec;

struct denial {
	enum cordon_op op;
	enum cordon_cause cause;
	enum cordon_verdict verdict;
	uint64_t cell; /* the one that refused */
	const char *profile;
	uint64_t number;
	const char *object;
	uint64_t count;
	bool amended; /* the rule came after the start, so the launcher does not have it */
	const char
		*via; /* the name that it connected to, if the gate refused something else; or "" */
};

struct question {
	uint64_t id;
	uint64_t cell; /* the one that asks */
	const char *name;
	const char *profile;
	pid_t pid;
	uid_t uid;
	const char *exe;
	enum right right;
	const char *key;
	const char *why;
	uint64_t time_left; /* in milliseconds */
	bool waiting;	    /* else the call has failed, and a yes is for its next try */
};

/* Leave to call a tool. What the connection goes on to create or watch is put down to that call. */
struct permit {
	uint64_t timeout; /* in milliseconds */
	uint64_t calls;	  /* that the cell has made, with this one */
};

/* The strictest answer among a cell and those around it. */
struct explanation {
	enum outcome outcome;
	uint64_t cell;
	const char *rule;
	const char *pattern;
	const char *why;
	bool liftable;
};

/*
 * The cells of a binding or an endpoint are named NAME:MEMBER. Both NAME and NAME:* stand for them
 * all. This is the length of NAME in either.
 */
size_t name_length(const char *reference);
bool name_covers(const char *reference, const char *name);

/* What is decoded points into the input, whose @failed tells whether it was sound. */
void terms_encode(const struct terms *terms, byte_vec *out);
void terms_decode(struct wire *in, struct terms *terms);
void terms_release(struct terms *terms);
/* A boundary that shares its vectors with @terms and @rules. Release it or those, not both. */
struct boundary terms_view(const struct terms *terms, const rule_vec *rules);
void status_encode(const struct status *status, byte_vec *out);
void status_decode(struct wire *in, struct status *status);
void admission_encode(const struct admission *admission, byte_vec *out);
void admission_decode(struct wire *in, struct admission *admission);
void summary_encode(const struct summary *summary, byte_vec *out);
void summary_decode(struct wire *in, struct summary *summary);
void summary_encode_rest(const struct summary *summary, enum list_form form, byte_vec *out);
void summary_decode_rest(struct wire *in, struct summary *summary);
void denial_encode(const struct denial *denial, byte_vec *out);
void denial_decode(struct wire *in, struct denial *denial);
void question_encode(const struct question *question, byte_vec *out);
void question_decode(struct wire *in, struct question *question);
void permit_encode(const struct permit *permit, byte_vec *out);
void permit_decode(struct wire *in, struct permit *permit);
void explanation_encode(const struct explanation *explanation, byte_vec *out);
void explanation_decode(struct wire *in, struct explanation *explanation);

/* A request as the daemon sees it. Fields that its kind lacks are empty. */
struct request {
	enum request_kind kind;
	const char *cell;
	struct wire rules;
	struct wire terms;
	pid_t pid;
	struct wire details;
};

void request_encode(const struct request *request, byte_vec *out);
int request_decode(struct wire in, struct request *request, char **error);

/* Encodes a boundary as the rules and the terms of a request. */
int boundary_encode(const struct boundary *boundary, const char *name, bool keep, byte_vec *rules,
		    byte_vec *terms, char **error);

#endif
