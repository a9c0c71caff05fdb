// SPDX-License-Identifier: GPL-2.0
#include "workspace/review/merge.h"

#include <sys/param.h>

#include "workspace/review/libgit2.h"

#define MAX_MERGED_SIZE (1 << 20)

bool record_can_merge(const struct record *record)
{
	return !strcmp(basename(record->path), "config") &&
	       record->former.bytes.left <= MAX_MERGED_SIZE;
}

static git_merge_file_input input_from(struct wire bytes)
{
	return (git_merge_file_input){ GIT_MERGE_FILE_INPUT_VERSION, bytes.next ?: "", bytes.left };
}

struct content record_merge(struct record *record, const struct content *onto)
{
	const struct proposal *proposal = &record->aside;
	git_merge_file_input base = input_from(proposal->base_bytes),
			     ours = input_from(onto->bytes),
			     theirs = input_from(proposal->content.bytes);
	git_merge_file_options options = GIT_MERGE_FILE_OPTIONS_INIT;
	git_merge_file_result result;

	/* Both sides add at the end, and the person is shown what comes of it. */
	options.favor = GIT_MERGE_FILE_FAVOR_UNION;
	if (!proposal->exists || !proposal->content.exists || !onto->exists || !base.size ||
	    onto->type || proposal->content.type || MAX(ours.size, theirs.size) > MAX_MERGED_SIZE ||
	    libgit2()->merge_file(&result, &base, &ours, &theirs, &options))
		return (struct content){};
	record->merged.count = 0;
	bytes_append(&record->merged, result.ptr, result.len);
	libgit2()->merge_file_result_free(&result);
	return (struct content){ result.automergeable, onto->mode, wire_from(&record->merged) };
}
