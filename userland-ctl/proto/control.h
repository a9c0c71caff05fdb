/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The control protocol. A message is its size in four bytes, and then its fields. A request starts
 * with the version and its kind. A reply starts with an errno, and has a text in place of its
 * fields unless that is 0. The kernel, not the request, says who is asking.
 */
#ifndef CORDON_PROTO_CONTROL_H
#define CORDON_PROTO_CONTROL_H

#include "proto/replies.h"

#define PROTOCOL_VERSION    7
#define MAX_ARGUMENTS_SHOWN 1024 /* of a tool, to the person who is asked */
#define MAX_TOOLS	    4096
#define MAX_TRIAL_MS	    (24 * 3600 * 1000)
#define MAX_NAME_LENGTH	    128
/* A container's label has room for these, for some that it had before, and for cells within it. */
#define MAX_CONTAINER_PROFILES 8
#define MAX_CONTAINER_NAME     1024

/* The table in control.c gives each its members of struct request and of union reply. */
enum request_kind {
	REQUEST_STATUS,
	REQUEST_CREATE, /* in @cell, unless that is empty */
	REQUEST_JOIN,
	REQUEST_SETTLE, /* after entering a cell that needs a cgroup */
	REQUEST_FINISH, /* when the command has exited */
	REQUEST_ATTACH,
	REQUEST_LIST,
	REQUEST_KILL,
	REQUEST_DESCRIBE, /* as REQUEST_JOIN, but with no ticket */
	REQUEST_RELOAD,
	REQUEST_CONFIRM, /* the reload that is on trial */
	REQUEST_BINDINGS,
	REQUEST_RELEASE,
	REQUEST_FREEZE,
	REQUEST_THAW,
	REQUEST_RENEW,
	REQUEST_REFRESH, /* one of the cell's credentials */
	REQUEST_TRAIL,
	REQUEST_SPAN,
	REQUEST_QUESTIONS,
	REQUEST_ANSWER,
	REQUEST_AMEND,
	REQUEST_EXPLAIN,
	REQUEST_TOOL, /* for @cell, or else the caller's own */
	REQUEST_OFFERS,
	REQUEST_WATCH, /* collect the cell's denials on this connection */
	REQUEST_DENIALS,
	REQUEST_UNREAD,	 /* the cell's denials since this was last asked of it */
	REQUEST_AWAIT,	 /* answered when the cell has gone */
	REQUEST_HELPERS, /* also pings them */
	REQUEST_REVIEW,
	REQUEST_TRANSITION, /* the execs of the cell's parent are to lead to it */

	REQUEST_START_RECORDING, /* CORDON_PR_WATCH then adds the roots */
	REQUEST_MARK_RECORDING,
	REQUEST_READ_RECORDING,
	REQUEST_FORGET_RECORDING, /* ends it first, if it goes on */
	/* Answered when the saver has news. If the cell waits, the next one says that copies are
	 * made. */
	REQUEST_FOLLOW_RECORDING,
	REQUEST_AWAIT_CHECKPOINT, /* answered when one is wanted */
	REQUEST_CHECKPOINT,	  /* from inside the cell; answered when it has been taken */

	/* These are a broker's. See proto/broker.h. */
	REQUEST_BROKER_TERMS,
	REQUEST_IMAGE,	       /* as REQUEST_TOOL */
	REQUEST_NOTE_REFUSAL,  /* for the trail */
	REQUEST_SET_ADDRESSES, /* of the container whose id is @cell */
	REQUEST_FIND_OWNER,    /* fails with ESRCH if the one that @cell names has ended */

	/* These are root's. Their @cell is a key that the caller has chosen for the container. */
	REQUEST_CREATE_CONTAINER, /* with its first profile */
	REQUEST_SET_PROFILE,
	REQUEST_KEEP_PROFILES,	/* the cells of all others allow everything from now on */
	REQUEST_BIND_CONTAINER, /* whatever is executed in the cgroup of @pid is confined */
	REQUEST_END_CONTAINER,	/* if it has no cgroup, or none any more, its cells end at once */
	REQUEST_COUNT
};

struct create_request {
	struct wire rules;
	struct wire terms;
	struct wire secrets; /* the names and the values of its credentials, in turn */
	pid_t pid;	     /* to attach */
	uint64_t kin; /* a secret: cells that are given the same one fire each other's triggers */
	/* If entries under its parent's "programs" are to lead to it: a bit for each. */
	uint32_t program_entries;
	uint32_t alike_entries; /* see programs_alike() */
};

/* An amendment as it reads among the files of one member of a binding. */
struct member_rule {
	uint64_t cell;
	struct wire rule;
};

struct amend_request {
	struct wire rule;		 /* a list of one grant, lift or deny */
	VEC(struct member_rule) members; /* if the whole binding is meant */
};

struct refresh_request {
	const char *name;
	const char *value;
	const char *failure; /* why there is none, or "" */
};

struct recording_request {
	uint64_t cell;
	uint64_t born;		 /* tells it from a cell of another boot with the same id */
	pid_t bridge;		 /* to start: whose cells' edits count as the cell's own, or 0 */
	bool undoes;		 /* to mark: the caller is about to undo */
	uint64_t offset;	 /* to read, or to follow */
	uint32_t followed_roots; /* a bit for each in which any edit is news for the saver */
	uint32_t interval;	 /* in how many milliseconds a checkpoint is due anyway */
	const char *failure;	 /* of the last checkpoint */
};

struct container_request {
	struct create_request create;
	const char *profile; /* only a namespace's has a slash in its name */
	uid_t user;
	const char *owner; /* of a brokered one; this and the rest may be NULL */
	const char *id;
	const char *name;
	const char *image;
	const char *pod;
	const char *namespace;
};

struct request {
	enum request_kind kind;
	const char *cell; /* an id or a name; or empty */
	union {
		struct create_request create;
		struct amend_request amend;
		struct refresh_request refresh;
		struct recording_request recording;
		struct container_request container;
		struct cursor cursor;
		struct container_addresses addresses;
		const char *refused;
		string_vec tools;
		string_vec wrappers;
		string_vec profiles;
		pid_t pid;
		bool with_idle;
		struct {
			bool is_preview;
			uint64_t revert_after; /* in milliseconds, or 0 */
		} reload;
		struct {
			const char *since;
			const char *until;
		} span;
		struct {
			uint64_t question;
			bool yes;
			bool always;
		} answer;
		struct {
			enum right right;
			const char *key;
		} explain;
		struct {
			const char *name;
			const char *arguments;
		} tool;
		struct {
			uid_t user;
			struct review_task task;
		} review;
	};
};

/* What is decoded points into the input, and into @lists. */
void request_encode(const struct request *request, byte_vec *out);
int request_decode(struct wire in, struct request *request, struct arena *lists, char **error);
void reply_encode(enum request_kind kind, const union reply *reply, byte_vec *out);
bool reply_decode(enum request_kind kind, struct wire in, union reply *reply, struct arena *lists);

/*
 * The cells of a binding or an endpoint are named NAME:MEMBER. Both NAME and NAME:* stand for them
 * all. This is the length of NAME in either.
 */
size_t name_length(const char *reference);
bool name_covers(const char *reference, const char *name);

#endif
