// SPDX-License-Identifier: GPL-2.0
#include "audit/verify.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "audit/signature.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"

#define MAX_ATTEMPTS 5
#define MAX_KEY_FILE 4096
/* Of a file that is read in pieces: more than a checkpoint takes up. */
#define OVERLAP 512

struct checker {
	const char *directory;
	struct verification *result;
	struct ends ends;
	struct chain chain; /* after the line before */
	bool chain_known;
	uint64_t file;
	uint64_t line;
	uint64_t highest;
};

static void note(struct checker *checker, uint64_t seq, char *what)
{
	struct verification *result = checker->result;
	char *file = store_path(checker->directory, checker->file);
	struct stat status;

	if (!checker->line) {
		free(file);
		file = copy_string(checker->directory);
	} else if (stat(file, &status)) {
		free(file);
		file = store_path(checker->directory, 0);
	}
	if (result->fault_count++ < MAX_FAULTS) {
		vec_push(&result->faults, { file, checker->line, seq, what });
		return;
	}
	free(file);
	free(what);
}

static char *events_from(uint64_t first, uint64_t last)
{
	if (first == last)
		return format("event %" PRIu64 " is", first);
	return format("events %" PRIu64 " to %" PRIu64 " are", first, last);
}

static bool differs(const struct chain *claimed, const struct chain *end)
{
	return claimed->seq == end->seq && strcmp(claimed->link.hex, end->link.hex);
}

static void check_line(struct checker *checker, struct wire line)
{
	uint64_t expected = checker->chain.seq + 1;
	struct chain claimed;

	checker->line++;
	if (!line_chain(line, &claimed)) {
		note(checker, expected,
		     format("this is not an event; event %" PRIu64 " should be here", expected));
		checker->chain.seq++;
		checker->chain_known = false;
		return;
	}
	if (!checker->result->events++) {
		checker->result->first = claimed.seq;
		/* The oldest file is deleted only after the ends say so. */
		if (claimed.seq < expected && checker->line == 1) {
			checker->chain_known = false;
			checker->highest = 0;
			expected = claimed.seq;
		}
	}

	if (claimed.seq > expected && claimed.seq > checker->highest + 1) {
		__free char *which =
			events_from(MAX(expected, checker->highest + 1), claimed.seq - 1);

		note(checker, expected, format("%s missing before this line", which));
	} else if (claimed.seq < expected) {
		note(checker, claimed.seq,
		     format("event %" PRIu64 " is out of order", claimed.seq));
	} else if (claimed.seq == expected &&
		   ((checker->chain_known && !line_follows(line, &checker->chain)) ||
		    differs(&claimed, &checker->ends.before_first) ||
		    differs(&claimed, &checker->ends.last))) {
		note(checker, claimed.seq, format("event %" PRIu64 " was changed", claimed.seq));
	}
	checker->chain = claimed;
	checker->chain_known = true;
	checker->highest = MAX(checker->highest, claimed.seq);
}

/* Whether a file has bytes past its last whole line. */
static bool has_tail(const struct checker *checker, uint64_t number, uint64_t offset)
{
	__free char *path = store_path(checker->directory, number);
	struct stat status;

	return !stat(path, &status) && (uint64_t)status.st_size > offset;
}

static int check_lines(struct checker *checker, char **error)
{
	struct cursor cursor = {};
	uint64_t offset = 0;
	int ret;

	do {
		__free byte_vec lines = {};
		struct wire text, line;
		uint64_t file;

		ret = store_read(checker->directory, &cursor, &lines, error);
		if (ret < 0 || ret == READ_SKIPPED)
			continue;
		/* At the end of a file the cursor has moved on to the next already. */
		file = cursor.file - (ret == READ_MORE && !cursor.offset);
		if (file != checker->file)
			checker->line = offset = 0;
		checker->file = file;
		offset += lines.count;
		for (text = wire_from(&lines); line_next(&text, &line);)
			check_line(checker, line);
		if (file != cursor.file && has_tail(checker, file, offset)) {
			checker->line++;
			note(checker, checker->chain.seq + 1, copy_string("this line has no end"));
		}
	} while (ret > 0);
	checker->result->unfinished = has_tail(checker, 0, cursor.offset);
	return ret;
}

static int check(const char *directory, struct verification *result, struct ends *ends,
		 char **error)
{
	struct checker checker = { directory,	       result, *ends,
				   ends->before_first, true,   .highest = ends->before_first.seq };
	int ret = check_lines(&checker, error);

	if (ret)
		return ret;
	checker.line = 0;
	if (checker.highest < ends->last.seq) {
		__free char *which = events_from(checker.highest + 1, ends->last.seq);

		note(&checker, checker.highest + 1, format("%s missing at the end", which));
	}
	result->last = checker.chain;
	return 0;
}

int trail_verify(const char *directory, struct verification *result, char **error)
{
	struct ends ends, later;

	for (int attempt = 1;; attempt++) {
		int ret = ends_read(directory, &ends);

		if (ret)
			return fail_on(error, ret,
				       "cannot read %s/" ENDS_FILE
				       ", which says where the trail starts and ends",
				       directory);
		ret = check(directory, result, &ends, error);
		/* What was deleted or noted while this was reading only looks like a fault. */
		if (ret || !result->fault_count || attempt == MAX_ATTEMPTS ||
		    ends_read(directory, &later) ||
		    (later.before_first.seq == ends.before_first.seq &&
		     (attempt > 1 || later.last.seq == ends.last.seq)))
			return ret;
		verification_release(result);
	}
}

static int search_trail(const char *directory, struct signature_search *search, char **error)
{
	struct cursor cursor = {};
	int ret;

	do {
		__free byte_vec lines = {};

		ret = store_read(directory, &cursor, &lines, error);
		signature_search(search, wire_from(&lines));
	} while (ret > 0);
	return ret;
}

/* A collector's file may be far larger than memory, and need not have lines. */
static int search_file(const char *path, struct signature_search *search, char **error)
{
	__close int fd = open(path, O_RDONLY | O_CLOEXEC);
	__free char *piece = zalloc(MAX_LINE);
	ssize_t got = -1;

	for (size_t kept = 0; fd >= 0 && (got = read(fd, piece + kept, MAX_LINE - kept)) > 0;) {
		size_t size = kept + got;

		signature_search(search, (struct wire){ piece, size });
		kept = MIN(size, OVERLAP);
		memmove(piece, piece + size - kept, kept);
	}
	if (got < 0)
		return fail(error, errno, "cannot read %s: %m", path);
	return search->has_found ? 0 :
				   fail(error, EINVAL, "%s has no checkpoint%s", path,
					search->has_seen ? " that was signed with this key" : "");
}

static int read_key(const char *path, struct public_key *key, char **error)
{
	__free byte_vec text = {};
	int ret = load_file(path, MAX_KEY_FILE, &text, error);

	if (ret == -EFBIG || (!ret && !public_key_parse(text.items ?: "", key)))
		return fail(error, EINVAL, "%s is not a public key as in " PUBLIC_KEY_FILE, path);
	return ret;
}

int trail_verify_signed(const char *directory, const char *key_file, const char *forwarded,
			struct verification *result, char **error)
{
	struct signature_search own = {}, given;
	int ret = read_key(key_file, &own.key, error);

	given = own;
	if (!ret && forwarded)
		ret = search_file(forwarded, &given, error);
	if (!ret && forwarded)
		ret = check(directory, result, &given.latest, error);
	result->signed_to = given.latest.last.seq;
	ret = ret ?: search_trail(directory, &own, error);
	if (ret || result->fault_count || (forwarded && own.latest.last.seq <= result->signed_to))
		return ret;
	verification_release(result);
	if (!own.has_found) {
		note(&(struct checker){ directory, result }, 0,
		     format("the trail has no checkpoint%s",
			    own.has_seen ? " that was signed with this key" : ""));
		return 0;
	}
	result->signed_to = own.latest.last.seq;
	return check(directory, result, &own.latest, error);
}

void verification_release(struct verification *result)
{
	vec_for_each(fault, &result->faults) {
		free(fault->file);
		free(fault->what);
	}
	free(result->faults.items);
	*result = (struct verification){};
}
