/* SPDX-License-Identifier: GPL-2.0 */
/* What the daemon answers. control.h says which request gets which. Absent strings are empty. */
#ifndef CORDON_PROTO_REPLIES_H
#define CORDON_PROTO_REPLIES_H

#include "policy/match/decide.h"
#include "proto/broker.h"
#include "proto/review.h"
#include "proto/terms.h"
#include "proto/trail.h"

struct status {
	uint64_t cell;	       /* the caller's, or 0 */
	const char *workspace; /* of the caller's cell */
	const char *problem;   /* with the files in /etc/cordon */
	const char *trail_problem;
	const char *sync_problem;
	uint64_t drifts; /* when the bindings were last surveyed */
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
	bool is_bound;
	bool needs_settling;
	uint64_t clouds[APIS];
	const char *providers[APIS]; /* that its variables are to lead to; or empty */
};

struct description {
	struct admission admission;
	struct wire rules;
	struct wire terms;
};

struct summary {
	uint64_t id;
	uint64_t parent;
	uid_t owner;
	const char *name;
	const char *profile;
	const char *workspace;
	bool is_bound;
	bool dry_run; /* or learning */
	bool is_frozen;
	bool is_retired;
	bool is_released;
	bool is_tightened;
	uint64_t age; /* in milliseconds, as the timeout */
	uint64_t processes;
	uint64_t spent; /* as the limit */
	uint64_t limits[LIMIT_COUNT];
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
	bool amended;	 /* the rule came after the start, so the launcher does not have it */
	const char *via; /* the name connected to, if the gate refused something else; or "" */
	const char *why; /* what only the daemon can say of it, with a hint; or NULL */
};

typedef VEC(struct denial) denial_vec;

struct denials {
	denial_vec listed;
	uint64_t unlisted;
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

typedef VEC(struct question) question_vec;

/* Leave to call a tool. What the connection goes on to create or watch is put down to that call. */
struct permit {
	uint64_t timeout;	/* in milliseconds */
	uint64_t calls;		/* that the cell has made, with this one */
	const char *tightening; /* in words, if the call has fired a trigger; or NULL */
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

enum finding_kind {
	FINDING_ADDED,
	FINDING_REMOVED,
	FINDING_RENAMED,
	FINDING_CHANGED,
	FINDING_FLAW, /* in the files, or between them and this host */
	FINDING_LOCKOUT,
	FINDING_WARNING, /* it may be meant so */
	FINDING_KINDS
};

/* How the files differ from the bindings that are, or were, in force. */
struct binding_finding {
	enum finding_kind kind;
	const char *binding;
	const char *text;
};

typedef VEC(struct binding_finding) finding_vec;

/* A process that a binding in the files matches, and that is not in its cell. */
struct stray {
	const char *binding;
	pid_t pid;
	uid_t uid;
	const char *name;
};

typedef VEC(struct stray) stray_vec;

struct binding_summary {
	const char *name;
	const char *hash;
	uint64_t processes;
	bool dry_run;
	bool is_removed; /* but processes keep its rules */
	bool is_frozen;
};

struct survey {
	VEC(struct binding_summary) bindings;
	finding_vec findings;
	stray_vec strays;
	const char *problem; /* as in a struct status */
	uint64_t revert_in;  /* milliseconds, or 0 if no reload is on trial */
};

struct helper {
	const char *name;
	uint64_t answers; /* to pings */
};

typedef VEC(struct helper) helper_vec;
typedef VEC(bool) bool_vec;

union reply {
	struct status status;
	struct admission admission;
	struct description description;
	summary_vec cells;
	struct denials denials;
	question_vec questions;
	struct permit permit;
	struct explanation explanation;
	helper_vec helpers;
	review_result_vec results;
	struct broker_terms broker;
	struct span span;
	bool_vec offered; /* for each tool, whether it could be called */
	struct survey survey;
	struct {
		enum progress progress;
		struct cursor cursor;
		const char *problem;
		struct wire lines;
	} trail;
	struct {
		bool undid; /* the opposite amendment */
		number_vec cells;
	} amended;
	struct {
		uint64_t born;
		bool has_volumes;
	} recording;
	struct {
		bool goes_on;
		struct wire bytes;
	} chunk;
	bool cell_waits; /* for the checkpoint, or for the copies */
};

message_fields_fn status_reply_fields, admission_reply_fields, description_reply_fields,
	cells_reply_fields, denials_reply_fields, questions_reply_fields, permit_reply_fields,
	explanation_reply_fields, helpers_reply_fields, results_reply_fields, span_reply_fields,
	offered_reply_fields, survey_reply_fields, trail_reply_fields, amended_reply_fields,
	recording_reply_fields, chunk_reply_fields, cell_waits_reply_fields, broker_reply_fields;
DECLARE_MESSAGE(question);

#endif
