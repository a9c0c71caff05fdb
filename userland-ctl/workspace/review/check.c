// SPDX-License-Identifier: GPL-2.0
/* A file under review has changed. It is cleared, stays held, or is set aside. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "abi/automaton.h"
#include "base/files.h"
#include "workspace/review/kind.h"
#include "workspace/review/merge.h"
#include "workspace/review/parse/git_files.h"
#include "workspace/review/repository.h"
#include "workspace/review/undecided.h"

#define MAX_STEPS_BACK 16

/* Each step returns an enum review_outcome, or a negative errno. */
struct check {
	struct review *review;
	const struct review_task *task;
	struct record record;
	struct file file;
	byte_vec staged, earlier;
	const char *why;
};

static void check_release(struct check *check)
{
	record_release(&check->record);
	file_release(&check->file);
	free(check->staged.items);
	free(check->earlier.items);
}

static int save_as(struct check *check, enum review_outcome outcome)
{
	return record_save(&check->record) ?: (int)outcome;
}

static struct proposal proposal_of(const struct check *check, const struct content *content)
{
	const struct record *record = &check->record;
	const struct review_task *task = check->task;

	return (struct proposal){
		true,
		*content,
		content_digest(&record->former),
		record_can_merge(record) ? record->former.bytes : (struct wire){},
		.cell = task->cell ?: record->held.cell,
		.cell_name = task->cell ? task->cell_name : record->held.cell_name,
	};
}

/* The held change is no longer in the file, but git may bring it back. */
static void end_hold(struct check *check)
{
	struct record *record = &check->record;

	if (record->held.exists)
		undecided_add(check->review, record, &record->held.content);
	record->held.exists = record->stays = false;
	if (!undecided_has(record, &record->held.content))
		record->held = (struct proposal){};
}

static int withdraw(struct check *check)
{
	end_hold(check);
	undecided_prune(check->review, &check->record);
	return save_as(check, REVIEW_NOTHING);
}

static int clear(struct check *check, const char *why)
{
	struct record *record = &check->record;
	const struct file *file = &check->file;
	int ret;

	check->why = why;
	record_approve(record, &file->content);
	end_hold(check);
	ret = record_set_parent(record, file->parent) ?: record_save(record);
	if (ret)
		return ret;
	return !file->content.exists || file_tag_as_saved(file) ? REVIEW_CLEARED : REVIEW_PENDING;
}

/* It may be a file that the cell only moved there, and then there is no other copy. */
static int drop_aside(struct record *record)
{
	__free char *copy = NULL;

	if (record->aside.exists && record->aside.content.exists &&
	    !(copy = store_keep_copy(record->path, &record->aside.content, NULL)))
		return -errno;
	record->aside = (struct proposal){};
	return 0;
}

static void propose_held(struct check *check, const struct content *content, bool stays)
{
	struct record *record = &check->record;
	struct proposal proposal = proposal_of(check, content);

	if (!record->held.exists || !contents_equal(&record->held.content, content)) {
		end_hold(check);
		proposal.shown = record->held.shown;
		record->held = proposal;
	}
	record->stays = stays;
}

static bool tag_as_held(const struct check *check, unsigned int tag)
{
	return !check->file.content.exists ||
	       file_tag(&check->file,
			tag | (check->record.kind & RECORD_IS_GITS ? 0 : CORDON_TAG_FOR_GIT), 0);
}

static int hold(struct check *check, bool stays)
{
	struct record *record = &check->record;
	bool is_news = !record->stays || !record->held.exists ||
		       !contents_equal(&record->held.content, &check->file.content);
	int ret = stays && is_news && check->task->cell ? drop_aside(record) : 0;

	propose_held(check, &check->file.content, stays);
	ret = ret ?: record_save(record);
	if (!ret &&
	    !tag_as_held(check, stays ? TAG_THAT_STAYS : CORDON_TAG_HELD | CORDON_TAG_CHECKED))
		return REVIEW_PENDING;
	return ret ?: is_news || check->task->cell ? REVIEW_HELD : REVIEW_NOTHING;
}

static bool is_vouched_for(struct check *check, const struct content *content)
{
	return record_has_approved(&check->record, content) ||
	       (!undecided_has(&check->record, content) &&
		repository_had(&check->review->job, check->task->path, content));
}

/* What the index has, if the cell has put that there. It does not exist otherwise. */
static struct content find_staged(struct check *check)
{
	const struct index_entry *entry = tracked_file(&check->review->tracked, check->task->path);
	const struct record *record = &check->record;
	struct content staged = {};

	if (!entry || entry->stage || record->kind & RECORD_IS_GITS ||
	    !repository_read(&check->review->job, record->path, index_entry_id(entry),
			     &check->staged))
		return staged;
	staged = (struct content){ true, index_entry_mode(entry) & ACCESSPERMS,
				   wire_from(&check->staged), S_ISLNK(index_entry_mode(entry)) };
	if (!contents_equal(&staged, &record->former) &&
	    (!record->former.exists || undecided_has(record, &staged) ||
	     repository_had(&check->review->job, record->path, &record->former)))
		return staged;
	return (struct content){};
}

static int set_aside(struct check *check)
{
	struct record *record = &check->record;
	struct content merged = record_merge(record, &check->file.content), staged;
	struct proposal proposal =
		proposal_of(check, merged.exists ? &merged : &check->file.content);
	int ret = merged.exists || contents_equal(&record->aside.content, &proposal.content) ?
			  0 :
			  drop_aside(record);

	proposal.shown = record->aside.shown;
	end_hold(check);
	undecided_add(check->review, record, &check->file.content);
	staged = find_staged(check);
	if (staged.exists && is_vouched_for(check, &staged))
		record_approve(record, &staged);
	else if (staged.exists)
		propose_held(check, &staged, true);
	proposal.base = content_digest(staged.exists ? &staged : &record->former);
	record->aside = proposal;

	ret = ret ?: record_save(record);
	ret = ret   ?:
		      file_install(record->path, staged.exists ? &staged : &record->former,
				   record->held.exists);
	/* Someone outside has saved a file there meanwhile, and that stays. */
	return ret && ret != -ESTALE && ret != -ENOENT ? ret : REVIEW_SET_ASIDE;
}

/* Whether putting the former file back would make a change that nobody has made, in git's eyes. */
static bool git_expects_it(struct check *check)
{
	const struct index_entry *entry = tracked_file(&check->review->tracked, check->task->path);
	const struct file *file = &check->file;

	if (!file->content.exists)
		return !entry &&
		       repository_may_have(&check->review->job, file->path,
					   &check->record.former) &&
		       (check->record.held.content.exists ||
			repository_had(&check->review->job, file->path, &check->record.former) ||
			!check->review->words);
	return entry && (entry->stage || index_entry_describes(entry, &file->status) ||
			 (index_entry_has(entry, file->content.bytes) &&
			  !((index_entry_mode(entry) ^ file->content.mode) & S_IXUSR)));
}

static int settle(struct check *check)
{
	const struct file *file = &check->file;
	/* Nobody can follow a link that is held. */
	bool git_would_act =
		check->record.kind & RECORD_IS_GITS && file->content.type != CONTENT_LINK;

	if (check->task->cell && check->task->action != REVIEW_FINISH &&
	    !kind_is_needed_always(check->review, &check->record))
		return hold(check, false);
	if (file->content.type == CONTENT_LARGE ||
	    (!file->content.exists && file_is_blocked(file->path)))
		return hold(check, true);
	if (git_would_act || kind_is_needed_always(check->review, &check->record))
		return set_aside(check);
	return file->found & (CORDON_TAG_SETTLED | CORDON_TAG_RESTORED) || git_expects_it(check) ?
		       hold(check, true) :
		       set_aside(check);
}

/* Whoever removes or moves a whole project, or a repository, does not want its settings back. */
static bool went_with_its_directory(const struct check *check)
{
	const char *workspace = variable_path(&check->review->job.values, VARIABLE_WORKSPACE);
	bool is_in_git = strstr(check->task->path, "/.git/") ||
			 kind_is_needed_always(check->review, &check->record);
	__free char *gone = copy_string(check->task->path), *head = NULL;
	uint32_t verdict = VERDICT_NO_SYMLINK;

	for (*strrchr(gone, '/') = '\0'; *gone && access(gone, F_OK) && errno == ENOENT;
	     *strrchr(gone, '/') = '\0') {
		if (is_in_git || (workspace && !strcmp(gone, workspace)))
			return true;
		verdict = check->review->words ? review_verdict(check->review, gone) : verdict;
	}
	head = format("%s/HEAD", gone);
	if (is_in_git)
		return !strcmp(basename(check->task->path), "config") && access(head, F_OK);
	return !(verdict & VERDICT_NO_SYMLINK) && verdict_condition(verdict) != CONDITION_REVIEW;
}

static int check_removal(struct check *check)
{
	const struct review_task *task = check->task;
	struct record *record = &check->record;
	const struct index_entry *entry;

	/* The kernel tells of a move before it makes it. */
	if (task->was_moved && task->action == REVIEW_CHECK)
		return REVIEW_PENDING;
	if (!task->cell && record->held.exists && !record->held.content.exists)
		return REVIEW_NOTHING;
	if (!task->cell || !record->former.exists || record->kind & RECORD_IS_ENTRY ||
	    (!task->has_former && !record->held.exists))
		return withdraw(check);
	/* git removes a file before it writes the next, or moves HEAD. */
	if (task->action == REVIEW_CHECK)
		return REVIEW_PENDING;
	if (!strcmp(basename(task->path), ".git") || went_with_its_directory(check))
		return withdraw(check);
	entry = tracked_file(&check->review->tracked, task->path);
	if (entry && index_entry_is_skipped(entry))
		return clear(check, "a sparse checkout leaves it out");
	if (!entry && repository_dropped(&check->review->job, task->path))
		return clear(check, "the commit that is checked out lacks it");
	return settle(check);
}

static bool is_undecided(const struct check *check)
{
	const struct content *content = &check->file.content;
	const struct record *record = &check->record;

	return !record_has_approved(record, content) &&
	       (undecided_has(record, content) ||
		(record->held.content.exists && contents_equal(&record->held.content, content)));
}

/* The kernel has lost its tags in a reboot, or with a filesystem that was mounted again. */
static bool should_be_held(struct check *check)
{
	const struct review_task *task = check->task;
	struct file *file = &check->file;

	if (task->is_untagged && task->cell &&
	    review_prctl(CORDON_REVIEW_IS_INODE, file->fd, task->inode.number,
			 task->inode.generation))
		return true;
	return (check->record.held.exists || check->record.undecided.count) && !file_read(file) &&
	       is_undecided(check);
}

static int hold_again(struct check *check)
{
	struct file *file = &check->file;

	if (!file_tag(file, CORDON_TAG_HELD | (check->task->cell ? 0 : CORDON_TAG_RESTORED), 0))
		return -EAGAIN;
	return file_inspect(file, 0);
}

/* Or the person's own lines would count as the cell's, once the merge is held. */
static void approve_persons_side(struct check *check)
{
	struct record *record = &check->record;

	for (unsigned int steps = 0; steps < MAX_STEPS_BACK; steps++) {
		struct content earlier;

		check->earlier.count = 0;
		earlier = repository_read_earlier(&check->review->job, record->path, steps,
						  &check->earlier);
		if (!earlier.exists || record_has_approved(record, &earlier))
			return;
		if (!undecided_has(record, &earlier) &&
		    !undecided_lives_on_in(check->review, record, &earlier)) {
			record_approve(record, &earlier);
			return;
		}
	}
}

static const char *why_harmless(struct check *check)
{
	const struct file *file = &check->file;
	const struct record *record = &check->record;
	const char *why;

	if (file->found & CORDON_FOUND_WRITER || file->status.st_nlink != 1 ||
	    file->content.mode & ~record->former.mode & S_IWOTH)
		return NULL;
	/* An earlier configuration may have what the person has since taken out. */
	if (record->kind & RECORD_IS_GITS && strstr(record->path, "/.git/") ?
		    contents_equal(&record->former, &file->content) :
		    record_has_approved(record, &file->content))
		return "it is as it was before";
	why = kind_why_harmless(check->review, record, file);
	if (why || is_undecided(check))
		return why;
	if (file->found & CORDON_TAG_RESTORED) {
		if (!undecided_lives_on_in(check->review, record, &file->content))
			return "no cell gave it to git";
		approve_persons_side(check);
		return NULL;
	}
	return repository_had(&check->review->job, record->path, &file->content) ?
		       "an earlier commit has it" :
		       NULL;
}

/* A directory that has been moved here may have brought hooks along. */
static int check_directory(struct check *check)
{
	__directory DIR *listing = strcmp(basename(check->task->path), "hooks") ?
					   NULL :
					   open_directory(check->file.fd, ".");
	struct file *directory = &check->file;

	if (!listing && !strcmp(basename(directory->path), "hooks"))
		return -errno;
	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		__free char *path = format("%s/%s", directory->path, entry->d_name);
		__close int fd =
			openat(directory->fd, entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

		if (fd < 0 || !git_name_is_hook(entry->d_name))
			continue;
		if (!review_prctl(CORDON_REVIEW_HOLD_LIKE, fd, directory->fd, 0))
			return -ENOSPC;
		review_result_encode(
			&(struct review_result){ REVIEW_PENDING, path, .flags = REVIEW_IS_EXTRA },
			&check->review->results);
	}
	if (!file_has_its_name(directory))
		return REVIEW_PENDING;
	return file_tag(directory, CORDON_TAG_NONE, 0) ? REVIEW_NOTHING : REVIEW_PENDING;
}

static int release(struct check *check)
{
	return file_tag(&check->file, CORDON_TAG_NONE, 0) ? withdraw(check) : REVIEW_PENDING;
}

static int check_held(struct check *check)
{
	const struct review_task *task = check->task;
	struct record *record = &check->record;
	struct file *file = &check->file;
	bool can_wait = task->cell ? task->action != REVIEW_FINISH &&
					     !kind_is_needed_always(check->review, record) :
				     file->found & CORDON_TAG_RESTORED;
	const char *why = kind_why_irrelevant(record, file);
	int ret;

	if (!file_has_its_name(file))
		return REVIEW_PENDING;
	if (task->may_be_free && check->review->words &&
	    !verdict_needs_review(review_verdict(check->review, task->path)))
		return release(check);
	/* It needs no copy, and with this tag no call waits for one. */
	if (why && !(file->found & CORDON_FOUND_WRITER))
		return file_tag_as_saved(file) ? withdraw(check) : REVIEW_PENDING;
	if (why)
		return release(check);
	if (file->found & CORDON_FOUND_WRITER && can_wait) {
		file_tag(file, (file->found & (CORDON_TAG_VERSION - 1)) | CORDON_TAG_CHECKED, 0);
		return REVIEW_PENDING;
	}
	ret = file_read(file);
	if (ret)
		return ret;
	/* The copy is of a file that the person has since removed. */
	if (task->cell && !task->has_former && !record->held.exists) {
		record_retire_former(record);
		record->original = (struct wire){};
	}
	if (!(record->kind & RECORD_IS_KNOWN) && git_may_be_configuration(file->content.bytes))
		record->kind |= RECORD_IS_GITS;
	why = why_harmless(check);
	if (why)
		return clear(check, why);
	return record_set_parent(record, file->parent) ?: settle(check);
}

static int check_file(struct check *check)
{
	struct file *file = &check->file;
	int ret = file_inspect(file, check->task->is_untagged ? 0 : check->task->cell);

	if (ret || file->found & CORDON_FOUND_FOREIGN)
		return ret ?: REVIEW_PENDING;
	if (S_ISDIR(file->status.st_mode)) {
		ret = file_kind(file) == CORDON_TAG_HELD || check->task->is_untagged ?
			      check_directory(check) :
			      0;
		return ret ?: check_removal(check);
	}
	if (file_kind(file) != CORDON_TAG_HELD && !should_be_held(check))
		return withdraw(check);
	ret = file_kind(file) == CORDON_TAG_HELD ? 0 : hold_again(check);
	return ret ?: check_held(check);
}

static int find_record(struct check *check)
{
	struct directory_id parent = check->file.parent;
	struct record *record = &check->record;
	/* With no time of birth, it may only have the number of one that was removed. */
	bool is_sure = parent.born || check->task->was_moved || check->task->has_former;
	int ret = is_sure ? record_follow(record, parent) : 0;

	/* Earlier releases stored no links. */
	return ret ?:
		       directory_id_equals(record->parent, parent) ?
		       record_set_parent(record, parent) :
		       0;
}

static int check_path(struct check *check)
{
	const struct review_task *task = check->task;
	int ret = record_load(&check->record, task->workspace, task->path);
	int opened = ret ?: file_open(&check->file);

	if (!ret && check->file.directory >= 0)
		ret = find_record(check);
	if (ret)
		return ret;
	kind_classify(check->review, &check->record);
	/* Its filesystem may not be mounted yet. */
	if (opened == -ENOENT && task->is_untagged && check->file.directory < 0)
		return REVIEW_NOTHING;
	return opened == -ENOENT ? check_removal(check) : opened ?: check_file(check);
}

void check_change(struct review *review, const struct review_task *task)
{
	__cleanup(check_release) struct check check = { review, task, .file = FILE_AT(task->path) };
	int ret = check_path(&check);

	review_report(review,
		      (struct review_result){ ret < 0 ? REVIEW_FAILED : ret,
					      .text = ret < 0 ? strerror(-ret) : check.why },
		      &check.record);
}
