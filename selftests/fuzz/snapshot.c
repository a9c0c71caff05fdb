// SPDX-License-Identifier: GPL-2.0
/* The files of a snapshot, and what a client asks of the daemon's recording. */
#include "fuzz/fuzz.h"
#include "snapshot/restore.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct history known = { .root_count = 1, .roots = { { "/w" } }, .snapshots.count = 2 };
	__cleanup(tree_release) struct tree tree = { .bytes = fuzz_bytes(data, size) };
	__cleanup(changeset_release) struct changeset steps = { &known };
	__cleanup(authorship_release) struct authorship authorship = {};
	__cleanup(history_release) struct history history = {};
	struct wire in = wire_from(&tree.bytes);

	tree_decode(&tree);
	vec_for_each(node, &tree.nodes) {
		if (tree_find(&tree, node->name) != node || strchr(node->name, '/'))
			abort();
	}
	history_decode(in, &history);
	restore_decode(in, &steps, &(size_t){ 0 });
	authorship_read(&authorship, &known, size % 2, in);
	recording_request_decode(&in, &(struct recording_request){});
	return 0;
}
