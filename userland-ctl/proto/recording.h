/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording lists who edited which path in the directories of a snapshot, for as long as a cell
 * lives. The daemon writes it, and the cell's owner fetches it with REQUEST_RECORDING.
 */
#ifndef CORDON_PROTO_RECORDING_H
#define CORDON_PROTO_RECORDING_H

#include "base/wire.h"
#include "edit_abi.h"

#define MAX_ROOTS	     8
#define MAX_RECORDING_SIZE   (256 << 20)
#define RECORDING_CHUNK_SIZE (1 << 20)

enum note_kind {
	NOTE_ROOT, /* these come first */
	NOTE_EDIT,
	NOTE_MARK, /* all that was edited until then comes before it */
	NOTE_END,
	NOTE_KINDS
};

/* One entry of a recording. Recordings are stored, so its encoding may not change. */
struct note {
	enum note_kind kind;
	struct cordon_watch_key key; /* of a root */
	uint64_t lost;		     /* edits so far; of a root, before it was this cell's */
	uint64_t time;		     /* of the end, by CLOCK_REALTIME */
	uint32_t pid;		     /* that made the edit, or that is about to undo */

	bool is_own; /* made in the cell */
	uint32_t flags;
	uint32_t root;
	uint64_t thread;
	const char *path; /* from the root on: empty, or with a slash first */
};

enum recording_action {
	RECORDING_START,  /* -> born. Then come the roots, by CORDON_PR_WATCH. */
	RECORDING_MARK,	  /* argument: whether the caller is about to undo */
	RECORDING_READ,	  /* argument: an offset -> whether it goes on, bytes */
	RECORDING_FORGET, /* once it has ended */
	RECORDING_AWAIT,  /* answered when a checkpoint is wanted. @failure is the last one's. */
	RECORDING_CHECKPOINT, /* from inside the cell; answered when it has been taken */
	RECORDING_ACTIONS
};

struct recording_request {
	enum recording_action action;
	uint64_t cell;
	uint64_t born; /* tells it from a cell of another boot with the same id */
	uint64_t argument;
	const char *failure;
};

void note_encode(const struct note *note, byte_vec *out);
void note_decode(struct wire *in, struct note *note);
void recording_request_encode(const struct recording_request *request, byte_vec *out);
void recording_request_decode(struct wire *in, struct recording_request *request);

#endif
