// SPDX-License-Identifier: GPL-2.0
/* A cell can give git bytes that no file ever had, so its new commits and the index are searched.
 */
#include <errno.h>

#include "abi/automaton.h"
#include "policy/resolve/git.h"
#include "workspace/review/history.h"
#include "workspace/review/kind.h"
#include "workspace/review/libgit2.h"
#include "workspace/review/repository.h"
#include "workspace/review/undecided.h"

/* Up to so many new commits are looked at before the history is read to tell where they end. */
#define FEW_COMMITS    64
#define MAX_TREE_DEPTH 2048

struct search {
	struct review *review;
	const struct review_task *task;
	struct repository *repository;
	byte_vec path;
	int failure;
};

/* The person may have committed it while the cell ran. */
static bool is_the_persons(const struct record *record, const struct content *blob)
{
	__cleanup(file_release) struct file file = FILE_AT(record->path);

	return record_has_approved(record, blob) ||
	       (!file_open(&file) && !file_inspect(&file, 0) &&
		file_kind(&file) != CORDON_TAG_HELD && !file_read(&file) &&
		contents_equal(&file.content, blob));
}

static void note_blob(struct search *search, const git_oid *id, git_filemode_t mode)
{
	const char *path = search->path.items,
		   *relative = path + strlen(search->repository->top) + 1;
	__cleanup(record_release) struct record record = {};
	struct review *review = search->review;
	struct content blob = { true, mode & ACCESSPERMS, .type = mode == GIT_FILEMODE_LINK };
	__free byte_vec bytes = {};
	int ret;

	if (mode == GIT_FILEMODE_COMMIT || !verdict_needs_review(review_verdict(review, path)))
		return;
	ret = record_load(&record, search->task->workspace, path);
	if (ret || record_find_undecided(&record, id) ||
	    history_has(&review->job, search->repository, relative, &(struct blob_ids){ *id, *id },
			mode)) {
		search->failure = search->failure ?: ret;
		return;
	}
	repository_read(&review->job, path, (const char *)id->id, &bytes);
	blob.bytes = wire_from(&bytes);
	if (is_the_persons(&record, &blob))
		return;
	kind_classify(review, &record);
	record_add_undecided(&record, id);
	ret = record_save(&record);
	search->failure = search->failure ?: ret;
	review_report(review, (struct review_result){ .flags = REVIEW_IS_EXTRA }, &record);
}

static void compare_trees(struct search *search, const git_oid *old_id, const git_oid *new_id,
			  int depth)
{
	size_t length = search->path.count;
	git_tree *old = NULL, *new;

	if (depth > MAX_TREE_DEPTH || libgit2()->tree_lookup(&new, search->repository->git, new_id))
		return;
	if (old_id)
		libgit2()->tree_lookup(&old, search->repository->git, old_id);
	for (size_t i = 0; i < libgit2()->tree_entrycount(new); i++) {
		const git_tree_entry *entry = libgit2()->tree_entry_byindex(new, i);
		const git_tree_entry *before =
			old ? libgit2()->tree_entry_byname(old, libgit2()->tree_entry_name(entry)) :
			      NULL;
		const git_oid *id = libgit2()->tree_entry_id(entry);

		if (before && libgit2()->oid_equal(libgit2()->tree_entry_id(before), id) &&
		    libgit2()->tree_entry_filemode(before) == libgit2()->tree_entry_filemode(entry))
			continue;
		bytes_printf(&search->path, "/%s", libgit2()->tree_entry_name(entry));
		if (search->path.count >= CORDON_PATH_MAX)
			search->failure = -ENAMETOOLONG;
		else if (libgit2()->tree_entry_type(entry) == GIT_OBJECT_TREE)
			compare_trees(search, before ? libgit2()->tree_entry_id(before) : NULL, id,
				      depth + 1);
		else
			note_blob(search, id, libgit2()->tree_entry_filemode(entry));
		search->path.items[search->path.count = length] = '\0';
	}
	libgit2()->tree_free(old);
	libgit2()->tree_free(new);
}

/* One whose parent is not looked at in its turn counts with all its files. */
static void search_commit(struct search *search, struct walk *recent, const git_commit *commit)
{
	struct repository *repository = search->repository;
	git_commit *parent = NULL;

	walk_add_parents(recent, repository, commit);
	if (libgit2()->commit_parentcount(commit) &&
	    walk_has(recent, libgit2()->commit_parent_id(commit, 0)))
		libgit2()->commit_lookup(&parent, repository->git,
					 libgit2()->commit_parent_id(commit, 0));
	compare_trees(search, parent ? libgit2()->commit_tree_id(parent) : NULL,
		      libgit2()->commit_tree_id(commit), 0);
	libgit2()->commit_free(parent);
}

static void search_commits(struct search *search)
{
	struct repository *repository = search->repository;
	__cleanup(walk_release) struct walk recent = {};
	__free byte_vec tips = {};

	git_list_commits(repository->common, &tips);
	if (repository->directory != repository->common)
		git_list_commits(repository->directory, &tips);
	for (size_t at = 0; at < tips.count; at += GIT_ID_SIZE) {
		git_oid id;

		libgit2()->oid_fromraw(&id, (const uint8_t *)tips.items + at);
		if (!search->review->job.commits.left ||
		    !memmem(search->review->job.commits.next, search->review->job.commits.left,
			    id.id, GIT_ID_SIZE))
			walk_add(&recent, repository, &id);
	}
	if (recent.commits.count)
		history_start(&search->review->job, repository);
	for (size_t i = 0; i < recent.commits.count; i++) {
		if (i == FEW_COMMITS)
			history_at(repository, MAX_HISTORY);
		if (!walk_has(&repository->history, libgit2()->commit_id(recent.commits.items[i])))
			search_commit(search, &recent, recent.commits.items[i]);
	}
}

static void search_checkout(struct search *search, const char *top, int depth);

static void search_index(struct search *search, int depth)
{
	struct repository *repository = search->repository;
	size_t length = search->path.count;
	const git_index_entry *entry;

	for (size_t i = 0;
	     repository->index && (entry = libgit2()->index_get_byindex(repository->index, i));
	     i++) {
		bytes_printf(&search->path, "/%s", entry->path);
		if (entry->mode == GIT_FILEMODE_COMMIT)
			search_checkout(search, search->path.items, depth + 1);
		else
			note_blob(search, &entry->id, entry->mode);
		search->path.items[search->path.count = length] = '\0';
	}
}

static void search_checkout(struct search *outer, const char *top, int depth)
{
	struct search search = { outer->review, outer->task };
	__free char *inside = format("%s/.git", top);
	const char *relative;

	search.repository = repository_find(&outer->review->job, inside, &relative);
	if (depth > CORDON_MAX_NESTING || !search.repository || strcmp(search.repository->top, top))
		return;
	bytes_append_string(&search.path, top);
	search_commits(&search);
	search_index(&search, depth);
	outer->failure = outer->failure ?: search.failure;
	free(search.path.items);
}

void find_undecided_blobs(struct review *review, const struct review_task *task)
{
	struct search search = { review, task };

	search_checkout(&search, task->path, 0);
	review_answer(review, task, search.failure ? REVIEW_FAILED : REVIEW_NOTHING,
		      search.failure ? strerror(-search.failure) : NULL);
}
