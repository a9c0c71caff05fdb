/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One line of the trail. It is JSON, but its first members and its last always stand in the same
 * order and hold no user's text, so that root can sift and check lines without a JSON parser.
 */
#ifndef CORDON_AUDIT_LINE_H
#define CORDON_AUDIT_LINE_H

#include "audit/digest.h"

#define TRAIL_VERSION  1
#define MAX_LINE       (256 << 10) /* more than the longest that is written */
#define MAX_HEADING    1024
#define TIME_LENGTH    27 /* of 2026-01-02T03:04:05.678901Z */
#define SECOND_LENGTH  19 /* the same without the fraction */
#define BOOT_ID_LENGTH 36

extern const char *const verdict_names[CORDON_VERDICTS];
extern const char *const change_names[CORDON_PATH_CHANGES];

/* Where the trail stands after a line. Before the first, @link is all '0'. */
struct chain {
	uint64_t seq;
	struct digest link;
};

struct heading {
	uint64_t seq;
	char time[TIME_LENGTH + 1];
	char boot_id[BOOT_ID_LENGTH + 1];
	uint64_t cell;
	uint64_t within[CORDON_LABEL_CELLS]; /* the other cells that confine it; ends at a 0 */
	uid_t owner;			     /* of the cell */
	uid_t uid;
	enum cordon_verdict verdict;
	/* Of all the lines so far, if that is in a later second than @time; or else empty. */
	char latest[TIME_LENGTH + 1];
};

/* Of a call to a model. */
struct bill {
	uint64_t input_tokens; /* without those of the cache */
	uint64_t output_tokens;
	uint64_t cache_read_tokens;
	uint64_t cache_write_tokens;
	uint64_t cost;	 /* in millionths of a dollar */
	uint32_t status; /* of HTTP, or 0 */
	bool is_unknown; /* the cost may be more than @cost */
};

/* A NULL text is written as null down to @rule, and left out from there on, as are zeros. */
struct entry {
	struct heading heading;
	const char *host;
	const char *profile;
	pid_t pid;
	const char *exe;
	const char *op;
	const char *object;
	const char *rule;
	const char *reason;
	const char *user;
	struct cordon_process process; /* with no pid if it is not known */
	const char *cwd;
	const char *program_dir;
	const char *kind;
	const __u64 *exit_status; /* as from wait() */
	const char *name;
	const char *within_names[CORDON_LABEL_CELLS]; /* in the order of the heading's ids */
	const char *cgroup;
	const char *container;
	const char *container_name;
	const char *image;
	const char *pod;
	const char *namespace;
	const char *via;
	const char *peer;
	const char *hash;
	const struct bill *bill;
	uint64_t call; /* of the tool that it is, or that led to it */
	uint64_t question;
	uint64_t refused_by;
	uint64_t count;
	struct wire argv; /* strings that each end in a NUL; only the last may lack it */
	bool argv_cut;
	bool quiet;
	bool folded; /* the object is a directory, and @count of the paths in it */
};

struct chain chain_start(void);
/* Gives the entry the next number, and moves @chain on. */
void line_append(byte_vec *out, const struct entry *entry, struct chain *chain);
void line_format_time(char text[TIME_LENGTH + 1], uint64_t nanoseconds);

/* Takes the next whole line off @text, without its newline. */
bool line_next(struct wire *text, struct wire *line);
bool line_heading(struct wire line, struct heading *heading);
/* What the line says of itself. */
bool line_chain(struct wire line, struct chain *chain);
/* Whether it is, to the byte, what was written after @before. */
bool line_follows(struct wire line, const struct chain *before);

/* What follows @key, as in ",\"op\":". A quote in anyone's text is escaped, so that cannot mislead.
 */
struct wire line_after(struct wire line, const char *key);
/* Whether it has the name of a user, and that is not @name. */
bool line_is_of_other_user(struct wire line, const char *name);

/* No line up to this one is from a later second. */
static inline const char *heading_latest(const struct heading *heading)
{
	return *heading->latest ? heading->latest : heading->time;
}

/* Whether its process was confined by cell @id. */
bool heading_is_in(const struct heading *heading, uint64_t id);

#endif
