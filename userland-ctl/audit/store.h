/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files of a trail. Lines go to audit.jsonl, which is in time renamed to audit-NUMBER.jsonl.
 * So a place in the trail is a number and an offset, where the live file has the next number.
 */
#ifndef CORDON_AUDIT_STORE_H
#define CORDON_AUDIT_STORE_H

#include "audit/line.h"
#include "proto/trail.h"

#define LIVE_FILE "audit.jsonl"
#define ENDS_FILE "ends"

/* A chain cannot tell that its own ends were cut off, so they are noted beside it. */
struct ends {
	struct chain before_first;
	struct chain last;
	uint64_t last_cell; /* so that ids go on rising after a reboot */
};

#define CURSOR_AT_END ((struct cursor){ UINT64_MAX, 0 })

static inline bool cursor_is_before(struct cursor one, struct cursor other)
{
	return one.file != other.file ? one.file < other.file : one.offset < other.offset;
}

/* These return a negative errno. */
int ends_read(const char *directory, struct ends *ends);
int ends_load(const char *path, struct ends *ends);
int ends_write(int fd, const struct ends *ends);

/* The numbers of the rotated files, in ascending order. */
int store_list(const char *directory, number_vec *numbers);
/* Of the live file, if @number is 0. */
char *store_path(const char *directory, uint64_t number);

/* Opens the oldest file from *@number on, and sets that. If the live one is missing, *@fd is -1. */
int store_open_from(const char *directory, uint64_t *number, int *fd, bool *is_live);

/* Finds the end of the last whole line, and leaves @last alone unless that line is sound. */
int store_tail(int fd, uint64_t *end, struct chain *last);

/* Of the line that starts at @offset, and of the last whole one. */
bool store_heading(int fd, uint64_t offset, struct heading *heading);
bool store_last_heading(int fd, struct heading *heading);

/* Appends a bounded number of whole lines, and moves on. Returns an enum progress. */
int store_read(const char *directory, struct cursor *cursor, byte_vec *lines, char **error);

#endif
