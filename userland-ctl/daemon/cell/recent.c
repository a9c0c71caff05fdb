// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/recent.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "proto/compiler.h"

#define MAX_OF_USER   3
#define MAX_OF_ALL    8U
#define MAX_FILE_SIZE (1 << 20)
#define RENEWAL_MS    60000

struct rehearsal {
	struct compilation compilation;
	struct placement placement;
	struct compiler_request request;
	byte_vec bytes;
};

static glob_t waiting;
static size_t next;
static uint64_t notes;

static uint64_t last_use(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 :
				     status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
}

static int latest_first(const void *one, const void *other)
{
	return compare_numbers(&(uint64_t){ last_use(*(char *const *)other) },
			       &(uint64_t){ last_use(*(char *const *)one) });
}

static void list(const char *pattern, glob_t *files)
{
	if (!glob(pattern, GLOB_NOSORT, NULL, files))
		qsort(files->gl_pathv, files->gl_pathc, sizeof(char *), latest_first);
}

static void keep_latest(const char *pattern, size_t count)
{
	__cleanup(globfree) glob_t files = {};

	list(pattern, &files);
	for (size_t i = count; i < files.gl_pathc; i++)
		unlink(files.gl_pathv[i]);
}

void recent_note(const struct compilation *compilation)
{
	struct cached_table *table = compilation->placement->table;
	struct ruleset *ruleset = compilation->ruleset;
	__free char *path = NULL, *pattern = NULL;
	__free byte_vec bytes = {};
	struct sha256_ctx digest;

	/* Unless later ones may have pushed it out. */
	if (table->remembered && now_ms() - table->remembered < RENEWAL_MS &&
	    notes - table->notes_before <= MAX_OF_USER)
		return;
	table->notes_before = notes++;
	table->remembered = now_ms();
	digest = ruleset_digest(ruleset);
	path = format(RECENT_DIR "/%u-%s", ruleset->owner, digest_finish(&digest).hex);
	compiler_request_encode(
		&(struct compiler_request){ wire_from(&ruleset->bytes), *compilation->values },
		&bytes);
	if (bytes.count > MAX_FILE_SIZE || !ruleset_rules(ruleset)->count ||
	    replace_file(path, bytes.items, bytes.count))
		return;
	pattern = format(RECENT_DIR "/%u-*", ruleset->owner);
	keep_latest(pattern, MAX_OF_USER);
	keep_latest(RECENT_DIR "/*", MAX_OF_ALL);
}

static void rehearsal_free(struct rehearsal *rehearsal)
{
	placement_release(&rehearsal->placement);
	ruleset_put(rehearsal->compilation.ruleset);
	free(rehearsal->request.values.items);
	free(rehearsal->bytes.items);
	free(rehearsal);
}

static void compile_next(void);

static void on_compiled(struct compilation *compilation, int ret, const char *error)
{
	if (ret)
		unlink(waiting.gl_pathv[next - 1]);
	rehearsal_free((struct rehearsal *)compilation);
	compile_next();
}

static void compile_next(void)
{
	struct rehearsal *rehearsal;
	__free char *error = NULL;
	const char *path;
	struct wire in;
	int ret;

	if (next >= MIN(waiting.gl_pathc, MAX_OF_ALL)) {
		globfree(&waiting);
		return;
	}
	path = waiting.gl_pathv[next++];
	rehearsal = zalloc(sizeof(*rehearsal));
	rehearsal->compilation = (struct compilation){ .values = &rehearsal->request.values,
						       .placement = &rehearsal->placement,
						       .done = on_compiled };
	ret = read_file(path, MAX_FILE_SIZE, &rehearsal->bytes);
	in = wire_from(&rehearsal->bytes);
	compiler_request_decode(&in, &rehearsal->request);
	if (ret || !wire_finished(&in) ||
	    ruleset_get(strtoul(basename(path), NULL, 10), rehearsal->request.rules,
			&rehearsal->compilation.ruleset, &error))
		on_compiled(&rehearsal->compilation, -EINVAL, error);
	else
		compiler_submit(&rehearsal->compilation);
}

void recent_compile(void)
{
	list(RECENT_DIR "/*", &waiting);
	compile_next();
}
