/* SPDX-License-Identifier: GPL-2.0 */
/* What goes into the trail: the kernel's events, the daemon's own, and what was lost. */
#ifndef CORDON_DAEMON_AUDIT_H
#define CORDON_DAEMON_AUDIT_H

#include "audit/line.h"
#include "daemon/cell/cell.h"

/* A record's texts, as strings. */
struct record_text {
	char exe[CORDON_PATH_MAX];
	char key[CORDON_PATH_MAX];
};

/* Gets each record of a call that failed because a person has to be asked first. */
extern void (*audit_on_question)(const struct cordon_record *record);
/* Gets each user who runs a program in the cell that a binding has for anyone. */
extern void (*audit_on_newcomer)(uid_t user);

void record_unpack(const struct cordon_record *record, struct record_text *text);

/* The caller commits it. It happened @count times. @via is as in a struct denial. */
void audit_record(const struct cordon_record *record, uint64_t count, const char *via);

/* One of the daemon's own, as the kernel would have made it. @key is shorter than a path may be. */
void audit_verdict(struct cell *cell, struct cordon_event event, const char *key, const char *via);

/* @count changes of a path, or in a folded directory. Takes nothing from its share of the trail. */
size_t audit_change(struct cell *cell, const struct cordon_event *event, const char *exe,
		    const char *path, uint64_t count, bool is_folded);

/* Something that @by did, or else the daemon. Adds who the cell is, unless that is NULL. */
void audit_control_event(struct cell *cell, const struct ucred *by, struct entry *entry);
/* For what a cell causes without going through the ring. If there is no room, counts it as lost. */
bool audit_admits(struct cell *cell, enum cordon_verdict verdict);
/* Whether @judge's audit is strict, and what @innermost does cannot be recorded. */
bool audit_is_impossible(const struct cell *judge, const struct cell *innermost);
/* With the hash of its boundary. */
void audit_boundary(struct cell *cell, const struct ucred *by, const char *op);
void audit_end(struct cell *cell);

/* Brings the trail up to date with the ring and with the losses of @cell, or of all if NULL. */
void audit_catch_up(struct cell *cell);
/* From time to time: the losses alone. */
void audit_tell_losses(void);
/* From time to time: lets a cell that used up its share of the trail speak again. */
void audit_renew_share(struct cell *cell, uint64_t milliseconds);

#endif
