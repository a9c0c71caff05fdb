// SPDX-License-Identifier: GPL-2.0
#include "workspace/review/repository.h"

#include <git2/sys/odb_backend.h>
#include <search.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "policy/resolve/git.h"
#include "workspace/review/history.h"
#include "workspace/review/libgit2.h"
#include "workspace/snapshot/git_index.h"

#define MAX_REPOSITORIES    256
#define MAX_REFERENCES_SIZE (64 << 20)

static bool is_the_cells(const struct review_job *job, const char *path)
{
	if (vec_find(known, &job->values,
		     (known->variable == VARIABLE_WORKSPACE ||
		      known->variable == VARIABLE_PROJECT || known->variable == VARIABLE_GIT_DIR) &&
			     path && path_beneath(path, known->path)))
		return true;
	/* With no cell, no answer can give one anything. */
	return path && !job->values.count;
}

static int compare_ids(const void *one, const void *other)
{
	return libgit2()->oid_cmp(one, other);
}

bool walk_has(const struct walk *walk, const git_oid *id)
{
	return tfind(id, &walk->seen, compare_ids);
}

void walk_add(struct walk *walk, struct repository *repository, const git_oid *id)
{
	git_object *object, *commit;

	if (walk->commits.count >= MAX_HISTORY || walk_has(walk, id) ||
	    libgit2()->object_lookup(&object, repository->git, id, GIT_OBJECT_ANY))
		return;
	if (!libgit2()->object_peel(&commit, object, GIT_OBJECT_COMMIT)) {
		must(tsearch(libgit2()->object_id(commit), &walk->seen, compare_ids));
		vec_push(&walk->commits, (git_commit *)commit);
	}
	libgit2()->object_free(object);
}

void walk_add_parents(struct walk *walk, struct repository *repository, const git_commit *commit)
{
	for (unsigned int i = 0; i < libgit2()->commit_parentcount(commit); i++)
		walk_add(walk, repository, libgit2()->commit_parent_id(commit, i));
}

git_commit *history_at(struct repository *repository, size_t place)
{
	struct walk *walk = &repository->history;

	while (place >= walk->commits.count && walk->expanded < walk->commits.count)
		walk_add_parents(walk, repository, walk->commits.items[walk->expanded++]);
	return place < walk->commits.count ? walk->commits.items[place] : NULL;
}

static bool open_objects(struct repository *repository)
{
	git_odb_backend *loose, *packed;

	return !libgit2()->odb_new(&repository->odb) &&
	       !libgit2()->odb_backend_loose(&loose, repository->objects, -1, false, 0, 0) &&
	       !libgit2()->odb_add_backend(repository->odb, loose, 1) &&
	       !libgit2()->odb_backend_pack(&packed, repository->objects) &&
	       !libgit2()->odb_add_backend(repository->odb, packed, 2) &&
	       !libgit2()->repository_wrap_odb(&repository->git, repository->odb);
}

static void find_directories(const struct review_job *job, struct repository *repository)
{
	__free char *link = format("%s/.git", repository->top), *objects = NULL;

	repository->directory =
		git_follow(repository->top, ".git", "gitdir: ") ?: realpath(link, NULL);
	if (!is_the_cells(job, repository->directory))
		return;
	repository->common =
		git_follow(repository->directory, "commondir", "") ?: repository->directory;
	objects = format("%s/objects", repository->common);
	repository->objects = realpath(objects, NULL);
	if (!is_the_cells(job, repository->objects))
		free(take(repository->objects));
}

/* As repository_find(), but it needs no libgit2. */
static struct repository *locate(const struct review_job *job, const char *path,
				 const char **relative)
{
	static struct repository known[MAX_REPOSITORIES];
	const char *limit = variable_path(&job->values, VARIABLE_REPOSITORY)	    ?:
				    variable_path(&job->values, VARIABLE_WORKSPACE) ?:
										      "";
	__free char *top = copy_string(path);
	struct repository *repository = known;

	for (bool has_git = false; !has_git;) {
		__free char *link = NULL;

		if (!*top || (*strrchr(top, '/') = '\0', !path_beneath(top, limit)))
			return NULL;
		link = format("%s/.git", top);
		has_git = !access(link, F_OK);
	}
	*relative = path + strlen(top) + 1;
	while (repository->top && strcmp(repository->top, top)) {
		if (++repository == known + MAX_REPOSITORIES)
			return NULL;
	}
	if (!repository->top) {
		repository->top = take(top);
		find_directories(job, repository);
	}
	return repository->objects ? repository : NULL;
}

struct repository *repository_find(const struct review_job *job, const char *path,
				   const char **relative)
{
	struct repository *repository = locate(job, path, relative);
	__free char *index = NULL;

	if (repository && !repository->odb && open_objects(repository)) {
		index = format("%s/index", repository->directory);
		libgit2()->index_open(&repository->index, index);
	}
	return repository && repository->git ? repository : NULL;
}

void history_start(const struct review_job *job, struct repository *repository)
{
	for (size_t at = 0; !repository->history.expanded && at + GIT_ID_SIZE <= job->commits.left;
	     at += GIT_ID_SIZE) {
		git_oid id;

		libgit2()->oid_fromraw(&id, (const uint8_t *)job->commits.next + at);
		walk_add(&repository->history, repository, &id);
	}
}

bool blob_identify(const struct content *content, struct blob_ids *ids)
{
	const char *bytes = content->bytes.next;
	__free byte_vec normal = {};

	for (size_t i = 0; i < content->bytes.left; i++) {
		if (bytes[i] != '\r' || i + 1 == content->bytes.left || bytes[i + 1] != '\n')
			vec_push(&normal, bytes[i]);
	}
	return content->exists && content->type != CONTENT_LARGE &&
	       !libgit2()->odb_hash(&ids->exact, bytes, content->bytes.left, GIT_OBJECT_BLOB) &&
	       !libgit2()->odb_hash(&ids->normal, normal.items ?: "", normal.count,
				    GIT_OBJECT_BLOB);
}

static bool is_among(const git_oid *id, const struct blob_ids *ids)
{
	return libgit2()->oid_equal(id, &ids->exact) || libgit2()->oid_equal(id, &ids->normal);
}

/* Returns libgit2's code. */
static int look_up(const git_commit *commit, const char *relative, git_oid *id,
		   git_filemode_t *mode)
{
	git_tree_entry *entry = NULL;
	git_tree *tree = NULL;
	int ret = libgit2()->commit_tree(&tree, commit) ?
			  GIT_ERROR :
			  libgit2()->tree_entry_bypath(&entry, tree, relative);

	if (!ret) {
		*id = *libgit2()->tree_entry_id(entry);
		*mode = libgit2()->tree_entry_filemode(entry);
	}
	libgit2()->tree_entry_free(entry);
	libgit2()->tree_free(tree);
	return ret;
}

static git_filemode_t mode_in_git(const struct content *content)
{
	if (content->type == CONTENT_LINK)
		return GIT_FILEMODE_LINK;
	return content->mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
}

static bool has_blob(const struct repository *repository, const struct blob_ids *ids)
{
	return libgit2()->odb_exists(repository->odb, &ids->exact) ||
	       libgit2()->odb_exists(repository->odb, &ids->normal);
}

bool history_has(const struct review_job *job, struct repository *repository, const char *relative,
		 const struct blob_ids *ids, git_filemode_t wanted)
{
	git_filemode_t mode;
	git_commit *commit;
	git_oid id;

	history_start(job, repository);
	for (size_t i = 0; (commit = history_at(repository, i)); i++) {
		if (!look_up(commit, relative, &id, &mode) && mode == wanted && is_among(&id, ids))
			return true;
	}
	return false;
}

bool repository_had(const struct review_job *job, const char *path, const struct content *content)
{
	struct repository *repository = repository_find(job, path, &path);
	struct blob_ids ids;

	return repository && blob_identify(content, &ids) && has_blob(repository, &ids) &&
	       history_has(job, repository, path, &ids, mode_in_git(content));
}

static bool read_in(const char *directory, const char *name, size_t limit, byte_vec *text)
{
	__free char *path = format("%s/%s", directory, name);

	text->count = 0;
	return !read_regular_file(path, limit, text);
}

static bool read_reference(const char *directory, const char *name, byte_vec *text)
{
	return read_in(directory, name, MAX_REFERENCES_SIZE, text);
}

static bool find_head(const struct repository *repository, git_oid *id)
{
	__free char *branch = NULL, *ending = NULL;
	__free byte_vec text = {};
	const char *found;

	if (!read_reference(repository->directory, "HEAD", &text))
		return false;
	if (!text_after(text.items, "ref: "))
		return text_from_hex(id->id, text.items, GIT_ID_SIZE);
	branch = must(
		strndup(text.items + strlen("ref: "), strcspn(text.items + strlen("ref: "), "\n")));
	if (read_reference(repository->common, branch, &text))
		return text_from_hex(id->id, text.items, GIT_ID_SIZE);
	ending = format(" %s\n", branch);
	found = read_reference(repository->common, "packed-refs", &text) ?
			strstr(text.items, ending) :
			NULL;
	return found && found - text.items >= 2L * GIT_ID_SIZE &&
	       text_from_hex(id->id, found - 2L * GIT_ID_SIZE, GIT_ID_SIZE);
}

static void leave_to_libgit2(void *id)
{
}

void walk_release(struct walk *walk)
{
	tdestroy(walk->seen, leave_to_libgit2);
	vec_for_each(commit, &walk->commits)
		libgit2()->commit_free(*commit);
	free(walk->commits.items);
}

bool repository_dropped(const struct review_job *job, const char *path)
{
	struct repository *repository = repository_find(job, path, &path);
	__cleanup(walk_release) struct walk recent = {};
	git_filemode_t mode;
	git_oid id;

	if (!repository || !find_head(repository, &id))
		return false;
	history_start(job, repository);
	walk_add(&recent, repository, &id);
	for (size_t i = 0; i < recent.commits.count; i++) {
		const git_commit *commit = recent.commits.items[i];
		bool lacks_it = look_up(commit, path, &id, &mode) == GIT_ENOTFOUND;

		if (!lacks_it)
			continue;
		if (!walk_has(&repository->history, libgit2()->commit_id(commit)))
			history_at(repository, MAX_HISTORY);
		if (walk_has(&repository->history, libgit2()->commit_id(commit)))
			return true;
		walk_add_parents(&recent, repository, commit);
	}
	return false;
}

struct content repository_read_earlier(const struct review_job *job, const char *path,
				       unsigned int steps, byte_vec *bytes)
{
	const char *relative;
	struct repository *repository = repository_find(job, path, &relative);
	git_commit *head = NULL, *ancestor = NULL;
	git_filemode_t mode = 0;
	git_oid id;
	bool exists = repository && find_head(repository, &id) &&
		      !libgit2()->commit_lookup(&head, repository->git, &id) &&
		      !libgit2()->commit_nth_gen_ancestor(&ancestor, head, steps) &&
		      !look_up(ancestor, relative, &id, &mode) && S_ISREG(mode) &&
		      repository_read(job, path, (const char *)id.id, bytes);

	libgit2()->commit_free(head);
	libgit2()->commit_free(ancestor);
	return (struct content){ exists, mode & ACCESSPERMS, wire_from(bytes) };
}

/* One whose objects cannot be read may have anything. */
static bool may_have_blob(const struct repository *repository, const struct blob_ids *ids)
{
	git_oid head;

	return has_blob(repository, ids) ||
	       (find_head(repository, &head) && !libgit2()->odb_exists(repository->odb, &head));
}

static bool any_may_have(const struct review_job *job, const char *path, const struct blob_ids *ids)
{
	const char *relative;

	for (struct repository *repository; (repository = repository_find(job, path, &relative));
	     path = repository->top) {
		if (may_have_blob(repository, ids))
			return true;
	}
	return false;
}

bool repository_may_have(const struct review_job *job, const char *path,
			 const struct content *content)
{
	struct blob_ids ids;

	return blob_identify(content, &ids) && any_may_have(job, path, &ids);
}

bool repository_may_have_id(const struct review_job *job, const char *path, const char *id)
{
	struct blob_ids ids;

	libgit2()->oid_fromraw(&ids.exact, (const uint8_t *)id);
	ids.normal = ids.exact;
	return any_may_have(job, path, &ids);
}

bool repository_read(const struct review_job *job, const char *path, const char *id,
		     byte_vec *bytes)
{
	struct repository *repository = repository_find(job, path, &path);
	git_odb_object *blob;
	git_oid oid;

	libgit2()->oid_fromraw(&oid, (const uint8_t *)id);
	if (!repository || libgit2()->odb_read(&blob, repository->odb, &oid))
		return false;
	bytes_append(bytes, libgit2()->odb_object_data(blob), libgit2()->odb_object_size(blob));
	libgit2()->odb_object_free(blob);
	return bytes->count <= MAX_REVIEWED_SIZE;
}

/* A build copies a test's keys into its output. */
static const git_index_entry *find_namesake(git_index *index, const char *path,
					    const struct blob_ids *ids)
{
	const git_index_entry *entry = libgit2()->index_get_bypath(index, path, 0);

	for (size_t i = 0; !entry || !is_among(&entry->id, ids); i++) {
		entry = libgit2()->index_get_byindex(index, i);
		if (!entry)
			break;
		entry = strcmp(basename(entry->path), basename(path)) ? NULL : entry;
	}
	return entry;
}

bool repository_tracks(const struct review_job *job, const char *path,
		       const struct content *content)
{
	struct repository *repository = repository_find(job, path, &path);
	__free char *prefix = format("%s/", path);
	const git_index_entry *entry;
	git_odb_object *blob;
	struct blob_ids ids;

	if (!repository || !repository->index)
		return false;
	if (!content)
		return !libgit2()->index_find_prefix(NULL, repository->index, prefix);
	entry = blob_identify(content, &ids) ? find_namesake(repository->index, path, &ids) : NULL;
	/* An id alone could be a guess, or have been seen elsewhere. */
	if (!entry || libgit2()->odb_read(&blob, repository->odb, &entry->id))
		return false;
	libgit2()->odb_object_free(blob);
	return true;
}

const char *repository_objects(const struct review_job *job, const char *path)
{
	struct repository *repository = repository_find(job, path, &path);

	return repository ? repository->objects : NULL;
}

void repository_list(const struct review_job *job, const char *top,
		     void (*visit)(const char *path, void *context), void *context)
{
	__cleanup(git_index_release) struct git_index index = {};
	__free char *inside = format("%s/.git", top);
	__free byte_vec bytes = {}, path = {};
	const char *relative;
	struct repository *repository = locate(job, inside, &relative);
	size_t length = strlen(top) + 1;

	if (!repository || strcmp(repository->top, top))
		return;
	visit(inside, context);
	if (!read_in(repository->directory, "index", MAX_INDEX_SIZE, &bytes) ||
	    !git_index_decode(wire_from(&bytes), &index))
		return;
	bytes_printf(&path, "%s/", top);
	vec_for_each(entry, &index.entries) {
		path.count = length;
		bytes_append(&path, entry->path, strlen(entry->path) + 1);
		if (strstr(path.items + length - 1, "/../") || !strcmp(basename(path.items), ".."))
			continue;
		if (index_entry_mode(entry) == GIT_FILEMODE_COMMIT)
			repository_list(job, path.items, visit, context);
		else
			visit(path.items, context);
	}
}
