// SPDX-License-Identifier: GPL-2.0
#include "daemon/review/changes.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "daemon/core/journal.h"
#include "daemon/kernel/holds.h"

/* Of one user. */
#define MAX_CHANGES 8192 /* whose cells have not ended */
#define MAX_PATHS   32768

struct count {
	size_t all;
	size_t of_cells;
};

struct change_list changes = TAILQ_HEAD_INITIALIZER(changes);

static char *journal_path(uid_t user)
{
	return format(REVIEW_DIR "/%u.open", user);
}

int changes_open_journal(uid_t user)
{
	__free char *path = journal_path(user);

	return open(path, O_RDONLY | O_CLOEXEC);
}

/* One entry of a user's journal. It is stored, so it never changes. */
struct journaled {
	uint64_t judge;
	uint64_t unused;
	struct review_task task;
};

static DEFINE_MESSAGE(journaled, FIELD_UP_TO(judge, INT64_MAX), FIELD_NUMBER(unused),
		      FIELD_PATH(task.path, CORDON_PATH_MAX - 1), FIELD_NUMBER(task.workspace),
		      FIELD_UP_TO(task.cell, INT64_MAX),
		      FIELD_SHORT_STRING(task.cell_name, CORDON_PATH_MAX),
		      FIELD_NUMBER(task.has_former), FIELD_NUMBER(task.is_untagged),
		      FIELD_NUMBER(task.inode.number), FIELD_NUMBER(task.inode.generation));

static void encode(const struct change *change, byte_vec *out)
{
	message_encode(journaled_fields, &(struct journaled){ change->judge, .task = change->task },
		       out);
}

/* The kernel then refuses that user's further changes. */
static void set_journal_full(uid_t user, bool is_full)
{
	for (struct cell *cell = NULL; (cell = cell_next(cell));) {
		if (cell->user == user)
			cell_in_kernel(cell)->journal_is_full = is_full;
	}
}

static bool is_too_many(struct count count)
{
	return count.of_cells >= MAX_CHANGES || count.all >= MAX_PATHS;
}

static void count_in(struct count *count, const struct change *change)
{
	count->all++;
	count->of_cells += !!change->task.cell;
}

void changes_store(uid_t user)
{
	__free char *path = journal_path(user);
	__free byte_vec out = {};
	struct count count = {};
	struct change *change;
	int ret = 0;

	TAILQ_FOREACH(change, &changes, link) {
		if (change->user != user)
			continue;
		count_in(&count, change);
		encode(change, &out);
	}
	if (count.all)
		ret = replace_file(path, out.items, out.count);
	else
		unlink(path);
	set_journal_full(user, ret || is_too_many(count));
}

static bool append(const struct change *change)
{
	__free char *path = journal_path(change->user);
	__cleanup(journal_close) struct journal journal = { -1 };
	__free byte_vec out = {};

	encode(change, &out);
	return !journal_open(&journal, path, O_CREAT) && !journal_append(&journal, &out);
}

/* A path has one, whichever workspaces it lies in. A new one comes before @next, or else last. */
static struct change *find_or_add(uid_t user, const struct review_task *task, struct change *next)
{
	uint64_t hash = review_path_hash(task->path);
	struct change *change, *found = NULL;
	struct count count = {};

	TAILQ_FOREACH(change, &changes, link) {
		if (change->user != user)
			continue;
		count_in(&count, change);
		if (change->hash == hash && !strcmp(change->task.path, task->path))
			found = change;
	}
	if (is_too_many(count))
		set_journal_full(user, true);
	if (found)
		return found;
	found = zalloc(sizeof(*found));
	*found = (struct change){ .user = user,
				  .hash = hash,
				  .task = { REVIEW_FINISH, copy_string(task->path),
					    task->workspace } };
	if (next)
		TAILQ_INSERT_BEFORE(next, found, link);
	else
		TAILQ_INSERT_TAIL(&changes, found, link);
	holds_set_open_changes(true);
	return found;
}

static void set_text(const char **place, const char *text)
{
	__free char *old = (char *)*place;

	*place = text ? copy_string(text) : NULL;
}

/* Returns whether it says anything new. */
static bool merge(struct change *change, uint64_t judge, const struct review_task *task)
{
	struct review_task *known = &change->task;
	bool is_new =
		!known->cell_name || known->cell != task->cell ||
		task->has_former > known->has_former ||
		(task->inode.number && memcmp(&known->inode, &task->inode, sizeof(task->inode)));

	change->judge = judge;
	change->is_dirty = true;
	change->was_told = false;
	set_text(&known->cell_name, task->cell_name ?: "");
	known->cell = task->cell;
	known->action = REVIEW_CHECK;
	known->has_former = task->cell && (known->has_former || task->has_former);
	known->is_untagged = task->is_untagged;
	known->may_be_free = task->may_be_free;
	if (task->inode.number)
		known->inode = task->inode;
	return is_new;
}

static struct change *add(uid_t user, uint64_t judge, const struct review_task *task,
			  struct change *next)
{
	struct change *change = find_or_add(user, task, next);

	if (merge(change, judge, task) && !append(change))
		set_journal_full(user, true);
	return change;
}

static const char *name_of_cell(uint64_t id)
{
	const struct cell *cell = cell_by_id(id);

	return cell ? cell->terms.name : "";
}

void changes_note(const struct cordon_change *announced, const char *path)
{
	add(announced->uid, announced->judge,
	    &(struct review_task){ .path = path,
				   .workspace = announced->workspace,
				   .cell = announced->cell,
				   .cell_name = name_of_cell(announced->cell),
				   .has_former = announced->kind == CORDON_CHANGE_REPLACED,
				   .inode = announced->inode },
	    NULL);
}

/* The move may fail, so both paths are checked: the new one first, while the old has its record. */
static void follow(struct change *change, uint64_t mover, const char *path, bool is_itself)
{
	struct review_task task = change->task;
	uint64_t judge = change->judge;
	struct change *moved;

	task.path = path;
	task.has_former &= !is_itself;
	task.may_be_free = is_itself ? mover : task.may_be_free;
	if (is_itself && mover && !task.cell) {
		judge = task.cell = mover;
		task.cell_name = name_of_cell(mover);
	}
	moved = add(change->user, judge, &task, change);
	moved->task.was_moved |= !is_itself;
	changes_set_flags(moved, moved->flags | change->flags);
	change->is_dirty = true;
}

void changes_note_move(const struct cordon_change *announced, const char *from, const char *to)
{
	__free VEC(struct change *) moved = {};
	struct change *change;

	TAILQ_FOREACH(change, &changes, link) {
		if (path_beneath(change->task.path, from) && strcmp(from, to))
			vec_push(&moved, change);
	}
	vec_for_each(one, &moved) {
		const char *rest = path_beneath((*one)->task.path, from);
		__free char *path = format("%s%s", to, rest);

		if (strlen(path) < CORDON_PATH_MAX)
			follow(*one, announced->cell, path, !*rest);
	}
}

struct change *changes_add(uid_t user, uint64_t judge, struct review_task task, const char *path)
{
	struct review_task found = { .path = path, task.workspace, task.cell, task.cell_name };

	return task.cell ? add(user, judge, &found, NULL) : find_or_add(user, &found, NULL);
}

void changes_set_flags(struct change *change, uint32_t flags)
{
	bool differs = (change->flags ^ flags) & (REVIEW_IS_WATCHED | REVIEW_IS_GITS);

	change->flags = flags;
	if (!(flags & REVIEW_IS_WATCHED))
		held_name_delete(change->task.path);
	else if (differs &&
		 !held_name_store(change->task.path, change->user, !(flags & REVIEW_IS_GITS)))
		log_line("%s: the kernel cannot hold its name: %m", change->task.path);
}

void changes_detach(struct change *change)
{
	struct review_task *task = &change->task;

	set_text(&task->cell_name, NULL);
	*task = (struct review_task){ REVIEW_FINISH, task->path, task->workspace };
	change->judge = 0;
}

void changes_remove(struct change *change)
{
	TAILQ_REMOVE(&changes, change, link);
	changes_detach(change);
	free((char *)change->task.path);
	free(change->failure);
	free(change);
	holds_set_open_changes(!TAILQ_EMPTY(&changes));
}

/* A last entry may be cut short. */
static void load(const char *path, uid_t user, bool are_untagged)
{
	__free byte_vec bytes = {};
	struct wire in;

	read_file(path, MAX_REVIEW_MESSAGE, &bytes);
	for (in = wire_from(&bytes); in.left;) {
		struct journaled entry = {};
		struct review_task *task = &entry.task;

		message_decode(journaled_fields, &in, &entry, NULL);
		if (in.failed || !*task->path)
			break;
		task->is_untagged |= are_untagged;
		merge(find_or_add(user, task, NULL), task->is_untagged ? 0 : entry.judge, task);
	}
	changes_store(user);
}

void changes_load(bool are_untagged)
{
	__cleanup(globfree) glob_t journals = {};

	glob(REVIEW_DIR "/*.open", 0, NULL, &journals);
	for (size_t i = 0; i < journals.gl_pathc; i++)
		load(journals.gl_pathv[i], strtoul(basename(journals.gl_pathv[i]), NULL, 10),
		     are_untagged);
}
