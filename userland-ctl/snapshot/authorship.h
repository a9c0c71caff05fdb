/* SPDX-License-Identifier: GPL-2.0 */
/* What a cell's recording says of who edited each path. */
#ifndef CORDON_SNAPSHOT_AUTHORSHIP_H
#define CORDON_SNAPSHOT_AUTHORSHIP_H

#include "base/string_map.h"
#include "snapshot/history.h"

#define EDITED_BY_CELL	  0x01
#define EDITED_EARLIER	  0x02 /* by the cell, before the mark. It may still have the file open. */
#define EDITED_BY_OTHERS  0x04
#define EDITED_BY_ANYONE  0x07
#define EDITED_WHILE_OPEN 0x08 /* somebody had it open for writing when the cell first came */
#define EDITED_MAPPABLE	  0x10
/* Shifts for the first three: all that is beneath the path, and something beneath it. */
#define AS_TREE 8
#define BENEATH 16

struct authorship {
	struct string_map paths;
	string_vec others; /* the paths that have EDITED_BY_OTHERS */
	string_vec mappable;
	size_t roots;
	uint64_t marks;
	uint64_t end_time; /* 0 if the recording has no end */
	uint64_t lost;	   /* edits, since the mark */
};

/* Of what comes after the mark @since. Release it even on failure. */
int authorship_load(struct authorship *authorship, const struct history *history, uint64_t since,
		    char **error);
/* The same, from the bytes of the recording. */
bool authorship_read(struct authorship *authorship, const struct history *history, uint64_t since,
		     struct wire in);
void authorship_release(struct authorship *authorship);

uint32_t authorship_of(const struct authorship *authorship, const char *path);
void authorship_add(struct authorship *authorship, const char *path, uint32_t flags);

#endif
