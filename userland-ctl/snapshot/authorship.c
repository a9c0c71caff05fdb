// SPDX-License-Identifier: GPL-2.0
#include "snapshot/authorship.h"

#include <errno.h>

#include "base/files.h"

#define MAX_MOVES 64 /* that are under way at once */

struct edited {
	const char *path;
	uint32_t flags;
};

struct replay {
	struct authorship *authorship;
	const struct history *history;
	uint64_t since;
	uint64_t lost_before;
	uint32_t undoer; /* whose edits stand for the cell's */
	struct move {
		uint64_t thread;
		const struct edited *from;
	} moves[MAX_MOVES];
};

uint32_t authorship_of(const struct authorship *authorship, const char *path)
{
	const struct edited *edited = string_map_find(&authorship->paths, path);

	return edited ? edited->flags : 0;
}

static void tell_ancestors(struct authorship *authorship, const char *path, uint32_t flags)
{
	__free char *ancestor = copy_string(path);

	for (char *slash; (slash = strrchr(ancestor, '/'));) {
		struct edited *edited;

		*slash = '\0';
		edited = string_map_get(&authorship->paths, ancestor, sizeof(*edited));
		if (!(flags & ~edited->flags))
			break;
		edited->flags |= flags;
	}
}

void authorship_add(struct authorship *authorship, const char *path, uint32_t flags)
{
	struct edited *edited = string_map_get(&authorship->paths, path, sizeof(*edited));

	flags &= ~edited->flags;
	edited->flags |= flags;
	if (flags & EDITED_BY_OTHERS)
		vec_push(&authorship->others, edited->path);
	if (flags & EDITED_MAPPABLE)
		vec_push(&authorship->mappable, edited->path);
	if (flags & EDITED_BY_ANYONE)
		tell_ancestors(authorship, path, (flags & EDITED_BY_ANYONE) << BENEATH);
}

/* What someone else has written stays theirs when the cell moves it. */
static void follow_move(struct authorship *authorship, const struct edited *from, const char *to)
{
	size_t count = from->flags & EDITED_BY_OTHERS << BENEATH ? authorship->others.count : 0;

	authorship_add(authorship, to, from->flags & (EDITED_BY_OTHERS | EDITED_MAPPABLE));
	for (size_t i = 0; i < count; i++) {
		const char *rest = path_beneath(authorship->others.items[i], from->path);
		__free char *moved = rest ? format("%s%s", to, rest) : NULL;

		if (moved && strlen(moved) < CORDON_PATH_MAX)
			authorship_add(authorship, moved, EDITED_BY_OTHERS);
	}
}

static void replay_edit(struct replay *replay, const struct note *note)
{
	__free char *path = format("%s%s", replay->history->roots[note->root].path, note->path);
	bool is_own = note->is_own || (replay->undoer && note->pid == replay->undoer);
	struct authorship *authorship = replay->authorship;
	struct move *move = &replay->moves[note->thread % MAX_MOVES];
	uint32_t flags = is_own ? EDITED_EARLIER : 0;

	if (authorship->marks >= replay->since)
		flags = is_own ? EDITED_BY_CELL : EDITED_BY_OTHERS;
	if (note->flags & CORDON_EDIT_TREE)
		flags |= flags << AS_TREE;
	if (note->flags & CORDON_EDIT_MAPPABLE)
		flags |= EDITED_MAPPABLE;
	if (note->flags & CORDON_EDIT_BUSY && is_own &&
	    !(authorship_of(authorship, path) & (EDITED_BY_CELL | EDITED_EARLIER)))
		flags |= EDITED_WHILE_OPEN;
	authorship_add(authorship, path, flags);

	if (is_own && note->flags & CORDON_EDIT_MOVED_FROM)
		*move = (struct move){ note->thread, string_map_find(&authorship->paths, path) };
	else if (is_own && note->flags & CORDON_EDIT_MOVED_TO && move->from &&
		 move->thread == note->thread)
		follow_move(authorship, take(move->from), path);
}

bool authorship_read(struct authorship *authorship, const struct history *history, uint64_t since,
		     struct wire in)
{
	struct replay replay = { authorship, history, since };

	while (in.left) {
		struct note note;

		note_decode(&in, &note);
		if (in.failed || (note.kind == NOTE_EDIT && note.root >= history->root_count))
			return false;
		if (note.kind == NOTE_EDIT) {
			replay_edit(&replay, &note);
		} else if (note.kind == NOTE_ROOT) {
			authorship->roots++;
		} else {
			if (note.kind == NOTE_MARK && ++authorship->marks == since)
				replay.lost_before = note.lost;
			authorship->lost = note.lost - replay.lost_before;
			authorship->end_time = note.time;
			replay.undoer = note.pid;
		}
	}
	return true;
}

int authorship_load(struct authorship *authorship, const struct history *history, uint64_t since,
		    char **error)
{
	__free char *path = history_path(history, "recording");
	__free byte_vec bytes = {};
	int ret = read_file(path, MAX_RECORDING_SIZE, &bytes);

	if (ret && ret != -ENOENT)
		return fail(error, -ret, "cannot read %s: %s", path, strerror(-ret));
	/* As after a loss of power. */
	if (!authorship_read(authorship, history, since, wire_from(&bytes)))
		authorship->lost = authorship->lost ?: 1;
	return 0;
}

void authorship_release(struct authorship *authorship)
{
	string_map_release(&authorship->paths);
	free(authorship->others.items);
	free(authorship->mappable.items);
	*authorship = (struct authorship){};
}
