// SPDX-License-Identifier: GPL-2.0
/* What "cordon review" does: showing the changes that await a person, and acting on their word. */
#include <errno.h>

#include "base/files.h"
#include "workspace/review/kind.h"
#include "workspace/review/libgit2.h"
#include "workspace/review/merge.h"
#include "workspace/review/repository.h"
#include "workspace/review/undecided.h"

#define MAX_DIFF_SIZE (1 << 20)

struct selection {
	struct review *review;
	const struct review_task *task;
	size_t count;
};

static bool is_selected(struct selection *selection, const struct record *record,
			const struct proposal *proposal)
{
	const struct review_task *task = selection->task;
	/* An earlier change that was set aside waits until the cell that holds the file has ended.
	 */
	bool is_due = proposal == &record->held || !record->held.exists || record->stays;
	bool is_wanted = proposal->exists && is_due && path_beneath(record->path, task->path) &&
			 (!task->cell || task->cell == proposal->cell) &&
			 (!*task->cell_name || !strcmp(task->cell_name, proposal->cell_name));

	selection->count += is_wanted;
	return is_wanted;
}

static void answer(struct selection *selection, const struct record *record,
		   const struct proposal *proposal, enum review_outcome outcome, const char *text)
{
	review_report(selection->review,
		      (struct review_result){ outcome, .text = text, proposal->cell,
					      proposal->cell_name },
		      record);
}

/* A NUL would end the text early, and so hide what follows it. */
static int append_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
		       const git_diff_line *line, void *context)
{
	byte_vec *text = context;

	if (line->origin == GIT_DIFF_LINE_FILE_HDR)
		return 0;
	if (strchr(" +-", line->origin))
		bytes_append(text, &line->origin, 1);
	for (size_t i = 0; i < line->content_len; i++)
		bytes_append(text, line->content[i] ? &line->content[i] : "\\x00",
			     line->content[i] ? 1 : 4);
	return text->count > MAX_DIFF_SIZE;
}

static char *diff_of(const struct content *from, const struct content *to, bool undoes)
{
	git_diff_options options = GIT_DIFF_OPTIONS_INIT;
	git_patch *patch = NULL;
	byte_vec text = {};

	options.flags = GIT_DIFF_FORCE_TEXT;
	bytes_append_string(&text, !to->exists ? "removed\n" : !from->exists ? "new file\n" : "");
	if (undoes)
		bytes_append_string(&text,
				    "the file has changed since, and accepting undoes that too\n");
	if (to->type == CONTENT_LARGE) {
		bytes_printf(&text, "too large to show: %.*s\n", (int)to->bytes.left,
			     to->bytes.next);
		return text.items;
	}
	if (to->type == CONTENT_LINK || from->type == CONTENT_LINK)
		bytes_append_string(&text, to->type ? "it is a symlink\n" : "it was a symlink\n");
	else if (to->exists && from->exists && to->mode != from->mode)
		bytes_printf(&text, "mode %03o -> %03o\n", from->mode, to->mode);
	else if (to->exists && !from->exists && to->mode & (S_IXUSR | S_IWOTH))
		bytes_printf(&text, "mode %03o\n", to->mode);
	if (libgit2()->patch_from_buffers(&patch, from->bytes.next, from->bytes.left, "a",
					  to->bytes.next, to->bytes.left, "b", &options) ||
	    libgit2()->patch_print(patch, append_line, &text))
		bytes_append_string(&text, "\nTHE REST OF THIS CHANGE CANNOT BE SHOWN\n");
	libgit2()->patch_free(patch);
	return text.items;
}

/* Makes it a change to @present. Returns whether it then also undoes what was done meanwhile. */
static bool rebase(struct record *record, const struct content *present)
{
	struct proposal *proposal = &record->aside;
	struct digest digest = content_digest(present);
	struct content merged;

	if (!strcmp(proposal->base.hex, digest.hex))
		return false;
	merged = record_merge(record, present);
	proposal->base = digest;
	if (merged.exists) {
		proposal->content = merged;
		proposal->base_bytes = present->bytes;
	}
	return !merged.exists;
}

static int look_at(struct file *file)
{
	int ret = file_open(file) ?: file_inspect(file, 0) ?: file_read(file);

	return ret == -ENOENT ? 0 : ret;
}

/* Against what accepting it would replace. */
static void list_proposal(struct selection *selection, struct record *record,
			  struct proposal *proposal)
{
	__cleanup(file_release) struct file file = FILE_AT(record->path);
	const struct content *present = &record->former;
	bool is_aside = proposal == &record->aside, undoes = false;
	__free char *diff = NULL;
	int ret;

	if (!is_selected(selection, record, proposal))
		return;
	if (is_aside) {
		if (!look_at(&file) && (file_kind(&file) != CORDON_TAG_HELD || record->stays))
			present = &file.content;
		undoes = rebase(record, present);
	}
	proposal->shown = content_digest(&proposal->content);
	ret = record_save(record);
	diff = diff_of(present, &proposal->content, undoes);
	answer(selection, record, proposal, is_aside ? REVIEW_SET_ASIDE : REVIEW_HELD, diff);
	if (ret)
		answer(selection, record, proposal, REVIEW_FAILED, strerror(-ret));
}

static void list_one(struct record *record, void *context)
{
	list_proposal(context, record, &record->held);
	list_proposal(context, record, &record->aside);
}

void list_proposals(struct review *review, const struct review_task *task)
{
	store_for_each(0, list_one, &(struct selection){ review, task });
}

static const char *const changed_since = "it has changed since it was shown; see \"cordon review\"";

struct decision {
	struct selection *selection;
	struct record *record;
	struct file file;
	char *copy; /* of what is discarded */
};

static void decision_release(struct decision *decision)
{
	file_release(&decision->file);
	free(decision->copy);
}

static void approve(struct record *record, const struct content *content)
{
	record_approve(record, content);
	kind_note_original(record, content);
	undecided_remove(record, content);
}

/* These return why not, or NULL. */
static const char *accept_held(struct decision *decision)
{
	const struct review_job *job = &decision->selection->review->job;
	struct record *record = decision->record;
	struct file *file = &decision->file;
	__free char *copy = NULL;
	int ret;

	if (!contents_equal(&file->content, &record->held.content) ||
	    file->found & CORDON_FOUND_WRITER ||
	    (file->content.exists &&
	     (file_kind(file) != CORDON_TAG_HELD || file->status.st_nlink != 1)))
		return "the cell is still changing it; see \"cordon review\"";
	if (record->former.exists && !repository_may_have(job, record->path, &record->former) &&
	    !(copy = store_keep_copy(record->path, &record->former, NULL)))
		return strerror(errno);
	approve(record, &record->held.content);
	record->held = (struct proposal){};
	ret = record_save(record);
	return ret						? strerror(-ret) :
	       !file->content.exists || file_tag_as_saved(file) ? NULL :
								  changed_since;
}

/* The record comes first, since a cell may replace the new file as soon as it is there. */
static const char *accept_set_aside(struct decision *decision)
{
	struct record *record = decision->record, before = *record;
	struct content content = record->aside.content;
	struct file *file = &decision->file;
	__free char *copy = NULL;
	int ret;

	if (file_kind(file) == CORDON_TAG_HELD)
		return "another change to it is held; decide on that first";
	if (strcmp(content_digest(&file->content).hex, record->aside.base.hex))
		return "the file has been saved since; \"cordon review\" shows what accepting would now replace";
	if (file->content.exists && !(copy = store_keep_copy(record->path, &file->content, file)))
		return strerror(errno);
	record_approve(record, &file->content);
	approve(record, &content);
	record->aside = (struct proposal){};
	ret = record_save(record);
	if (!ret && file->content.exists && !file_tag(file, CORDON_TAG_SAVED, 0))
		ret = -ETXTBSY;
	if (!ret && (content.exists || file->content.exists))
		ret = file_install(record->path, &content, false);
	if (ret)
		record_save(&before);
	return ret ? strerror(-ret) : NULL;
}

static const char *accept_one(struct decision *decision, const struct proposal *proposal)
{
	if (!*proposal->shown.hex)
		return "you have not been shown this change; see \"cordon review\"";
	if (strcmp(proposal->shown.hex, content_digest(&proposal->content).hex))
		return changed_since;
	return proposal == &decision->record->held ? accept_held(decision) :
						     accept_set_aside(decision);
}

static const char *discard_one(struct decision *decision, struct proposal *proposal)
{
	struct record *record = decision->record;
	int ret = 0;

	if (proposal == &record->held && record->former.exists && file_is_blocked(record->path))
		return "a file or a symlink has taken the place of its folder; move that away first";
	if (proposal->content.exists &&
	    !(decision->copy = store_keep_copy(record->path, &proposal->content, &decision->file)))
		return strerror(errno);
	if (proposal == &record->held)
		ret = file_install(record->path, &record->former, false);
	undecided_add(decision->selection->review, record, &proposal->content);
	*proposal = (struct proposal){};
	if (!ret || ret == -ESTALE || ret == -ENOENT)
		ret = record_save(record);
	return ret ? strerror(-ret) : NULL;
}

static void decide_proposal(struct selection *selection, struct record *record,
			    struct proposal *proposal)
{
	__cleanup(decision_release) struct decision decision = { selection, record,
								 FILE_AT(record->path) };
	bool accepts = selection->task->action == REVIEW_ACCEPT;
	struct proposal decided = *proposal;
	int ret = look_at(&decision.file);
	const char *why_not = NULL;

	review_prctl(CORDON_REVIEW_WORKSPACE, record->workspace, 0, 0);
	if (!accepts)
		why_not = discard_one(&decision, proposal);
	else
		why_not = ret ? strerror(-ret) : accept_one(&decision, proposal);
	answer(selection, record, &decided,
	       why_not ? REVIEW_FAILED :
	       accepts ? REVIEW_ACCEPTED :
			 REVIEW_DISCARDED,
	       why_not ?: decision.copy);
}

/* The second may build on the first. */
static void decide_one(struct record *record, void *context)
{
	bool has_aside = is_selected(context, record, &record->aside);

	if (is_selected(context, record, &record->held))
		decide_proposal(context, record, &record->held);
	if (has_aside && record->aside.exists)
		decide_proposal(context, record, &record->aside);
}

/* A held file has no record if it was moved by way of a mount that the daemon does not see. */
static bool release_stray(const char *path)
{
	__cleanup(file_release) struct file file = FILE_AT(path);

	return *path && !file_open(&file) && !file_inspect(&file, 0) &&
	       file_kind(&file) == CORDON_TAG_HELD && file_tag(&file, CORDON_TAG_NONE, 0);
}

void decide_proposals(struct review *review, const struct review_task *task)
{
	struct selection selection = { review, task };

	store_for_each(0, decide_one, &selection);
	if (!selection.count && task->action == REVIEW_ACCEPT && !task->cell && !*task->cell_name &&
	    release_stray(task->path))
		review_answer(review, task, REVIEW_ACCEPTED, NULL);
}
