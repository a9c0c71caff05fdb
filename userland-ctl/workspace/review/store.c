// SPDX-License-Identifier: GPL-2.0
#include "workspace/review/store.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"

#define RECORD_VERSION	2
#define MAX_RECORD_SIZE (4 * MAX_REVIEWED_SIZE)
#define TYPE_SHIFT	9 /* above the mode */
#define COPIES_DIR	"copies"
#define LINKS_DIR	"links"		  /* to the records, by their parent and name */
#define KEPT_SECONDS	(30 * 24 * 3600L) /* for a file that is gone, and for a copy */

int store_enter(uid_t user, char **error)
{
	__free char *path = format(REVIEW_DIR "/%u", user);
	__close int fd = -1;

	mkdir(path, 0700);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || fchown(fd, user, -1) || fchdir(fd) || flock(fd, LOCK_EX))
		return fail(error, errno, "cannot use %s: %m", path);
	take_fd(fd);
	return 0;
}

static char *name_of(uint64_t workspace, const char *path)
{
	return format("%016" PRIx64 "-%.32s", workspace, digest_of(path, strlen(path)).hex);
}

static void put_content(byte_vec *out, const struct content *content)
{
	wire_put_number(out, content->exists);
	wire_put_number(out, content->mode | content->type << TYPE_SHIFT);
	wire_put_blob(out, content->bytes.next ?: "", content->bytes.left);
}

static void get_content(struct wire *in, struct content *content)
{
	content->exists = wire_number(in, 1);
	content->mode = wire_number(in, ACCESSPERMS | CONTENT_LARGE << TYPE_SHIFT);
	content->type = content->mode >> TYPE_SHIFT;
	content->mode &= ACCESSPERMS;
	content->bytes = wire_blob(in);
}

static void get_digest(struct wire *in, struct digest *digest)
{
	stpcpy(digest->hex, wire_string(in, DIGEST_LENGTH));
}

static void put_proposal(byte_vec *out, const struct proposal *proposal, enum review_outcome state)
{
	wire_put_number(out, proposal->exists ? state : REVIEW_NOTHING);
	put_content(out, &proposal->content);
	wire_put_string(out, proposal->base.hex);
	wire_put_blob(out, proposal->base_bytes.next ?: "", proposal->base_bytes.left);
	wire_put_string(out, proposal->shown.hex);
	wire_put_number(out, proposal->cell);
	wire_put_string(out, proposal->cell_name ?: "");
}

static void get_proposal(struct wire *in, struct record *record)
{
	enum review_outcome state = wire_number(in, REVIEW_SET_ASIDE);
	struct proposal proposal = { state };

	get_content(in, &proposal.content);
	get_digest(in, &proposal.base);
	proposal.base_bytes = wire_blob(in);
	get_digest(in, &proposal.shown);
	proposal.cell = wire_number(in, INT64_MAX);
	proposal.cell_name = wire_string(in, CORDON_PATH_MAX);
	if (state || proposal.content.exists)
		*(state == REVIEW_SET_ASIDE ? &record->aside : &record->held) = proposal;
}

/* The first version ends after one proposal, of either state. */
static void get_second_part(struct wire *in, struct record *record)
{
	struct wire undecided;

	get_proposal(in, record);
	record->stays = wire_number(in, 1);
	record->kind = wire_number(in, RECORD_KINDS);
	record->parent.number = wire_number(in, UINT64_MAX);
	record->parent.born = wire_number(in, UINT64_MAX);
	record->original = wire_blob(in);
	undecided = wire_blob(in);
	in->failed |= undecided.left % BLOB_ID_SIZE;
	if (undecided.left && !in->failed)
		bytes_append(&record->undecided, undecided.next, undecided.left);
}

static bool is_older_than(const char *name, time_t seconds)
{
	struct stat status;

	return !lstat(name, &status) && status.st_mtime < time(NULL) - seconds;
}

static int read_record(const char *name, struct record *record)
{
	int ret = read_regular_file(name, MAX_RECORD_SIZE, &record->stored);
	struct wire in = wire_from(&record->stored);
	uint64_t version;

	if (ret)
		return ret;
	version = wire_number(&in, RECORD_VERSION);
	record->workspace = wire_number(&in, UINT64_MAX);
	record->path = wire_string(&in, CORDON_PATH_MAX - 1);
	get_content(&in, &record->former);
	for (int i = 0; i < MAX_EARLIER; i++)
		get_digest(&in, &record->earlier[i]);
	get_proposal(&in, record);
	if (version > 1)
		get_second_part(&in, record);
	else
		record->original = record->former.bytes;
	record->is_old = is_older_than(name, KEPT_SECONDS);
	return wire_finished(&in) && *record->path == '/' ? 0 : -EBADMSG;
}

int record_load(struct record *record, uint64_t workspace, const char *path)
{
	__free char *name = name_of(workspace, path);
	int ret = read_record(name, record);

	record->workspace = workspace;
	record->path = path;
	return ret == -ENOENT ? 0 : ret;
}

static bool is_open(const struct record *record)
{
	return record->held.exists || record->aside.exists || record->undecided.count;
}

int record_save(const struct record *record)
{
	__free char *name = name_of(record->workspace, record->path), *path = format("./%s", name);
	__free byte_vec out = {};

	if (!is_open(record) && !record->former.exists && !*record->earlier->hex)
		return unlink(name) && errno != ENOENT ? -errno : 0;
	wire_put_number(&out, RECORD_VERSION);
	wire_put_number(&out, record->workspace);
	wire_put_string(&out, record->path);
	put_content(&out, &record->former);
	for (int i = 0; i < MAX_EARLIER; i++)
		wire_put_string(&out, record->earlier[i].hex);
	put_proposal(&out, &record->held, REVIEW_HELD);
	put_proposal(&out, &record->aside, REVIEW_SET_ASIDE);
	wire_put_number(&out, record->stays);
	wire_put_number(&out, record->kind);
	wire_put_number(&out, record->parent.number);
	wire_put_number(&out, record->parent.born);
	wire_put_blob(&out, record->original.next ?: "", record->original.left);
	wire_put_blob(&out, record->undecided.items ?: "", record->undecided.count);
	return update_file(path, out.items, out.count, 0600);
}

static char *link_of(const struct record *record, struct directory_id parent)
{
	const char *name = basename(record->path);

	return format(LINKS_DIR "/%016" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%.32s", record->workspace,
		      parent.number, parent.born, digest_of(name, strlen(name)).hex);
}

static char *link_target(const struct record *record)
{
	__free char *name = name_of(record->workspace, record->path);

	return format("../%s", name);
}

static bool leads_to(const char *link, const struct record *record)
{
	__free char *target = link_target(record);
	char found[NAME_MAX] = "";

	return readlink(link, found, sizeof(found) - 1) > 0 && !strcmp(found, target);
}

/* Another directory has taken the path. The earlier one may turn up, so it keeps what was stored.
 */
static int leave_to_parent(const struct record *record)
{
	__free char *link = link_of(record, record->parent);

	if (!leads_to(link, record))
		return 0;
	unlink(link);
	return update_file(link, record->stored.items, record->stored.count, 0600);
}

int record_set_parent(struct record *record, struct directory_id parent)
{
	__free char *link = link_of(record, parent), *target = link_target(record);
	int ret = directory_id_equals(record->parent, parent) ? 0 : leave_to_parent(record);

	record->parent = parent;
	if (ret || !parent.number || leads_to(link, record))
		return ret;
	if (mkdir(LINKS_DIR, 0700) && errno != EEXIST)
		return -errno;
	unlink(link);
	return symlinkat(target, AT_FDCWD, link) ? -errno : 0;
}

char *record_find_undecided(const struct record *record, const void *id)
{
	for (size_t at = 0; at < record->undecided.count; at += BLOB_ID_SIZE) {
		if (!memcmp(record->undecided.items + at, id, BLOB_ID_SIZE))
			return record->undecided.items + at;
	}
	return NULL;
}

void record_add_undecided(struct record *record, const void *id)
{
	if (!record_find_undecided(record, id))
		bytes_append(&record->undecided, id, BLOB_ID_SIZE);
}

static void share_undecided(struct record *to, const struct record *from)
{
	for (size_t at = 0; at < from->undecided.count; at += BLOB_ID_SIZE)
		record_add_undecided(to, from->undecided.items + at);
}

int record_follow(struct record *record, struct directory_id parent)
{
	__cleanup(record_release) struct record moved = {}, left = {};
	__free char *link = link_of(record, parent), *copy = NULL;
	int ret = leads_to(link, record) ? -ENOENT : read_record(link, &moved);
	bool is_elsewhere;

	if (ret || !directory_id_equals(moved.parent, parent))
		return ret == -ENOENT || ret == -EBADMSG ? 0 : ret;
	is_elsewhere = leads_to(link, &moved);
	if (record->aside.exists &&
	    !(copy = store_keep_copy(record->path, &record->aside.content, NULL)))
		return -errno;
	ret = leave_to_parent(record);
	if (ret)
		return ret;
	left = (struct record){ moved.workspace, moved.path, .kind = moved.kind };
	share_undecided(&left, &moved);
	share_undecided(&moved, record);
	moved.path = record->path;
	record_release(record);
	*record = moved;
	moved = (struct record){};
	ret = record_save(record) ?: record_set_parent(record, parent);
	return ret || !is_elsewhere ? ret : record_save(&left);
}

void record_release(struct record *record)
{
	free(record->undecided.items);
	free(record->stored.items);
	free(record->merged.items);
}

void record_retire_former(struct record *record)
{
	if (record->former.exists) {
		memmove(record->earlier + 1, record->earlier,
			sizeof(record->earlier) - sizeof(*record->earlier));
		record->earlier[0] = content_digest(&record->former);
	}
	record->former = (struct content){};
}

void record_approve(struct record *record, const struct content *content)
{
	if (!contents_equal(&record->former, content))
		record_retire_former(record);
	record->former = content->type == CONTENT_LARGE ? (struct content){} : *content;
	if (contents_equal(&record->aside.content, content))
		record->aside = (struct proposal){};
}

bool record_has_approved(const struct record *record, const struct content *content)
{
	struct digest digest = content_digest(content);

	for (int i = 0; i < MAX_EARLIER; i++) {
		if (!strcmp(record->earlier[i].hex, digest.hex))
			return true;
	}
	return contents_equal(&record->former, content);
}

static void drop_old_copies(void)
{
	__cleanup(globfree) glob_t names = {};

	glob(COPIES_DIR "/*", 0, NULL, &names);
	for (size_t i = 0; i < names.gl_pathc; i++) {
		if (is_older_than(names.gl_pathv[i], KEPT_SECONDS))
			unlink(names.gl_pathv[i]);
	}
}

char *store_keep_copy(const char *path, const struct content *content, const struct file *file)
{
	__free char *name =
		format(COPIES_DIR "/%.12s-%.200s", content_digest(content).hex, basename(path));
	__close int fd = -1;
	int ret;

	if (mkdir(COPIES_DIR, 0700) && errno != EEXIST)
		return NULL;
	drop_old_copies();
	fd = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		return NULL;
	ret = content->type == CONTENT_LARGE && file ?
		      file_copy(file, fd) :
		      write_all(fd, content->bytes.next, content->bytes.left);
	errno = -ret;
	return ret || fsync(fd) ? NULL : format(REVIEW_DIR "/%u/%s", geteuid(), name);
}

static bool is_of_no_use(const struct record *record)
{
	return record->is_old && !is_open(record) && lstat(record->path, &(struct stat){}) &&
	       errno == ENOENT;
}

static void drop_old_links(void)
{
	__cleanup(globfree) glob_t names = {};

	glob(LINKS_DIR "/*", GLOB_NOSORT, NULL, &names);
	for (size_t i = 0; i < names.gl_pathc; i++) {
		const char *name = names.gl_pathv[i];
		bool is_link = readlink(name, &(char){ 0 }, 1) > 0;

		if (is_link ? access(name, F_OK) && errno == ENOENT :
			      is_older_than(name, KEPT_SECONDS))
			unlink(name);
	}
}

void store_for_each(uint64_t workspace, void (*visit)(struct record *record, void *context),
		    void *context)
{
	__free char *pattern = format(workspace ? "%016" PRIx64 "-*[!~]" : "*[!~]", workspace);
	__cleanup(globfree) glob_t names = {};

	glob(pattern, 0, NULL, &names);
	for (size_t i = 0; i < names.gl_pathc; i++) {
		__cleanup(record_release) struct record record = {};

		if (read_record(names.gl_pathv[i], &record))
			continue;
		if (is_of_no_use(&record))
			unlink(names.gl_pathv[i]);
		else
			visit(&record, context);
	}
	drop_old_links();
}
