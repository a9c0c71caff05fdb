/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The control protocol. A message is its size in four bytes, then fields (see wire.h). A request
 * starts with the version and its kind; a reply with an errno, then either a message or the fields
 * named below. The kernel, not the request, says who is asking.
 */
#ifndef CORDON_PROTOCOL_H
#define CORDON_PROTOCOL_H

#include "policy/boundary.h"

#define PROTOCOL_VERSION 1
#define MAX_MESSAGE_SIZE (16 << 20)
#define MAX_TERMS_SIZE	 (256 << 10)
#define MAX_NAME_LENGTH	 128

enum request_kind {
	REQUEST_STATUS,	  /* -> status */
	REQUEST_CREATE,	  /* rules, terms -> admission */
	REQUEST_JOIN,	  /* cell -> admission, rules, terms */
	REQUEST_SETTLE,	  /* after entering a cell that needs a cgroup */
	REQUEST_FINISH,	  /* when the command has exited -> count not listed, denials */
	REQUEST_ATTACH,	  /* rules, terms, pid -> admission */
	REQUEST_LIST,	  /* -> summaries */
	REQUEST_KILL,	  /* cell */
	REQUEST_DESCRIBE, /* cell -> admission without a ticket, rules, terms */
	REQUEST_RELOAD,	  /* -> number of bindings, a warning */
	REQUEST_COUNT
};

/* What a cell is started with, apart from its rules. Absent strings are empty. */
struct terms {
	const char *name;
	const char *profile;
	const char *workdir;
	anchor_vec anchors;
	setting_vec settings;
	uint64_t capabilities;
	uint64_t limits[LIMIT_COUNT];
	bool keep;
};

struct status {
	const char *workspace; /* of the caller's cell */
	const char *problem;   /* with the bindings */
	bool confined;
	bool module;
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
};

struct summary {
	uint64_t id;
	uint64_t parent;
	uid_t owner;
	const char *name;
	const char *profile;
	const char *workspace;
	bool standing;
	uint64_t age; /* in milliseconds, as the timeout */
	uint64_t processes;
	uint64_t limits[LIMIT_COUNT];
};

struct denial {
	enum cordon_op op;
	enum cordon_cause cause;
	uint64_t cell; /* the one that refused */
	const char *profile;
	uint64_t number;
	const char *object;
	uint64_t count;
};

/* What is decoded points into the input, whose @failed tells whether it was sound. */
void terms_encode(const struct terms *terms, byte_vec *out);
void terms_decode(struct wire *in, struct terms *terms);
void terms_release(struct terms *terms);
void status_encode(const struct status *status, byte_vec *out);
void status_decode(struct wire *in, struct status *status);
void admission_encode(const struct admission *admission, byte_vec *out);
void admission_decode(struct wire *in, struct admission *admission);
void summary_encode(const struct summary *summary, byte_vec *out);
void summary_decode(struct wire *in, struct summary *summary);
void denial_encode(const struct denial *denial, byte_vec *out);
void denial_decode(struct wire *in, struct denial *denial);

/* A request as the daemon sees it. Fields that its kind lacks are empty. */
struct request {
	enum request_kind kind;
	const char *cell;
	struct wire rules;
	struct wire terms;
	pid_t pid;
};

void request_encode(const struct request *request, byte_vec *out);
int request_decode(struct wire in, struct request *request, char **error);

/* Encodes a boundary as the rules and the terms of a request. */
int boundary_encode(const struct boundary *boundary, const char *name, bool keep, byte_vec *rules,
		    byte_vec *terms, char **error);

#endif
