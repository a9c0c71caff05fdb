// SPDX-License-Identifier: GPL-2.0
/* Tagging files as saved or known: when a call waits for that, or ahead of time where none can. */
#include <dirent.h>
#include <errno.h>

#include "abi/automaton.h"
#include "base/files.h"
#include "policy/compile/table.h"
#include "policy/secret/stand_in.h"
#include "workspace/review/kind.h"
#include "workspace/review/repository.h"
#include "workspace/review/review.h"
#include "workspace/snapshot/git_path.h"

#define MAX_SCANNED 4096

struct scan {
	struct review *review;
	struct review_task task;
	int files_left;
	byte_vec directory; /* of the last path, with its slash */
	uint32_t state;	    /* after that */
};

static int save(const struct review *review, const struct review_task *task, struct file *file)
{
	__cleanup(record_release) struct record record = {};
	int ret;

	if (S_ISDIR(file->status.st_mode) || file->found & CORDON_FOUND_WRITER)
		return -ETXTBSY;
	/* One that is damaged is replaced. */
	if (record_load(&record, task->workspace, task->path))
		record = (struct record){ task->workspace, task->path, .stored = record.stored,
					  .undecided = record.undecided };
	ret = file_read(file) ?: file->parent.born ? record_follow(&record, file->parent) : 0;
	if (ret)
		return ret;
	kind_classify(review, &record);
	/* Its hold was lost with the kernel's state, and a check will put that right. */
	if (record.held.exists && contents_equal(&record.held.content, &file->content))
		return -EBUSY;
	if (!contents_equal(&record.former, &file->content))
		kind_note_original(&record, &file->content);
	record_approve(&record, &file->content);
	ret = record_set_parent(&record, file->parent) ?: record_save(&record);
	/* Any large program may have such a name. */
	if (file->content.type == CONTENT_LARGE)
		return ret ?:
			       record.kind & RECORD_IS_ENTRY &&
				       file_tag(file, CORDON_TAG_SAVED,
						review_path_hash(file->path)) ?
			       0 :
			       -EFBIG;
	return ret ?: file_tag_as_saved(file) ? 0 : -ETXTBSY;
}

static bool may_read_objects(struct review *review, const char *path)
{
	const char *objects = repository_objects(&review->job, path);

	return objects && (!review->words || review_verdict(review, objects) & CORDON_RIGHT(READ));
}

bool git_has_bytes(struct review *review, const struct file *file)
{
	return may_read_objects(review, file->path) &&
	       repository_tracks(&review->job, file->path, &file->content);
}

static bool is_known(struct review *review, struct file *file, bool is_masked)
{
	if (S_ISDIR(file->status.st_mode))
		return may_read_objects(review, file->path) &&
		       repository_tracks(&review->job, file->path, NULL);
	if (S_ISLNK(file->status.st_mode) || file->found & CORDON_FOUND_WRITER || file_read(file))
		return false;
	return git_has_bytes(review, file) ||
	       (is_masked && file->content.type == CONTENT_BYTES &&
		secret_file_is_harmless(file->path, file->content.bytes));
}

static int recognize(struct review *review, const struct review_task *task, struct file *file)
{
	uint32_t verdict = review_verdict(review, task->path);

	if (!(file->found & CORDON_TAG_PUBLIC) &&
	    !is_known(review, file, verdict_is_masked(verdict))) {
		if (file_kind(file) != CORDON_TAG_KNOWN && file_kind(file) != CORDON_TAG_HELD &&
		    task->cell)
			file_tag(file, CORDON_TAG_UNKNOWN, task->cell);
		return -EACCES;
	}
	if (!verdict_reviews_secret(verdict)) {
		if (file_kind(file) != CORDON_TAG_HELD)
			file_tag(file, CORDON_TAG_KNOWN, 0);
		return 0;
	}
	/* A write would need the copy next, and may not be able to wait for it. */
	if (review_prctl(CORDON_REVIEW_PUBLISH, file->fd, 0, 0) &&
	    file_kind(file) != CORDON_TAG_HELD)
		save(review, task, file);
	return 0;
}

static int tag(struct review *review, const struct review_task *task)
{
	__cleanup(file_release) struct file file = FILE_AT(task->path);
	int ret = file_open(&file) ?: file_inspect(&file, 0);

	if (ret || task->action != REVIEW_SAVE)
		return ret ?: recognize(review, task, &file);
	return file_kind(&file) == CORDON_TAG_HELD ? -EBUSY : save(review, task, &file);
}

void tag_file(struct review *review, const struct review_task *task)
{
	int ret = tag(review, task);

	review_answer(review, task, ret ? REVIEW_FAILED : REVIEW_CLEARED,
		      ret ? strerror(-ret) : NULL);
}

/* An index has many paths, and most lie beside the one before. */
static uint32_t verdict_in_scan(struct scan *scan, const char *path)
{
	const uint32_t *words = scan->review->words;
	const char *name = basename(path);
	size_t length = name - path;

	if (!words)
		return 0;
	if (!scan->directory.count || scan->directory.count != length + 1 ||
	    memcmp(scan->directory.items, path, length)) {
		scan->directory.count = 0;
		bytes_append(&scan->directory, path, length);
		vec_push(&scan->directory, '\0');
		scan->state = table_run(words, scan->review->job.start, scan->directory.items);
	}
	return automaton_verdict(words, table_run(words, scan->state, name));
}

static void scan_file(const char *path, void *context)
{
	struct scan *scan = context;
	uint32_t verdict = verdict_in_scan(scan, path);
	bool is_secret = verdict_needs_known(verdict) && verdict & VERDICT_MAY_READ;
	__free char *parent = NULL;

	if ((!verdict_needs_review(verdict) && !is_secret) || scan->files_left-- <= 0)
		return;
	scan->task.action = is_secret ? REVIEW_RECOGNIZE : REVIEW_SAVE;
	scan->task.path = path;
	if (!tag(scan->review, &scan->task) && !verdict_needs_review(verdict))
		scan_file(parent = must(strndup(path, strrchr(path, '/') - path)), scan);
}

/* Into those that a rule names, or names something in. git's bulk has no settings in it. */
static bool is_worth_entering(const struct scan *scan, const char *path)
{
	uint32_t verdict = review_verdict(scan->review, path);

	return (verdict & VERDICT_NO_SYMLINK || verdict_condition(verdict) == CONDITION_REVIEW ||
		git_name_fits(path)) &&
	       strcmp(basename(path), "objects") && strcmp(basename(path), "refs") &&
	       strcmp(basename(path), "logs");
}

static void scan_directory(struct scan *scan, const char *directory)
{
	DIR *listing = opendir(directory);
	struct dirent *entry;

	while (listing && scan->files_left > 0 && (entry = readdir(listing))) {
		__free char *path = format("%s/%s", directory, entry->d_name);

		if (entry->d_type == DT_REG || entry->d_type == DT_LNK)
			scan_file(path, scan);
		else if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") &&
			 strcmp(entry->d_name, "..") && is_worth_entering(scan, path) &&
			 scan->files_left--)
			scan_directory(scan, path);
	}
	if (listing)
		closedir(listing);
}

static void scan_recorded(struct record *record, void *scan)
{
	scan_file(record->path, scan);
}

/* The top of the repository, and the places of an agent's own settings. */
static void scan_near(struct scan *scan, const struct variable_value *known)
{
	__free char *settings = format("%s/" AGENT_STATE_FILE, known->path);

	if (known->variable == VARIABLE_REPOSITORY)
		scan_directory(scan, known->path);
	if (known->variable == VARIABLE_HOME || known->variable == VARIABLE_AGENT_DIR)
		scan_file(settings, scan);
}

void scan_workspace(struct review *review, const struct review_task *task)
{
	const variable_vec *values = &review->job.values;
	const char *workspace = variable_path(values, VARIABLE_WORKSPACE),
		   *git = variable_path(values, VARIABLE_GIT_DIR);
	struct scan scan = { review, { .workspace = task->workspace }, MAX_SCANNED };

	if (git && workspace && !path_beneath(git, workspace))
		scan_directory(&scan, git);
	if (workspace) {
		scan_directory(&scan, workspace);
		repository_list(&review->job,
				variable_path(values, VARIABLE_REPOSITORY) ?: workspace, scan_file,
				&scan);
	}
	vec_for_each(known, values)
		scan_near(&scan, known);
	store_for_each(task->workspace, scan_recorded, &scan);
	free(scan.directory.items);
	review_answer(review, task, REVIEW_NOTHING, NULL);
}
