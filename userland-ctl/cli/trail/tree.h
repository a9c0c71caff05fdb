/* SPDX-License-Identifier: GPL-2.0 */
/* Who started what: "cordon audit --tree". */
#ifndef CORDON_CLI_TRAIL_TREE_H
#define CORDON_CLI_TRAIL_TREE_H

#include "base/string_map.h"
#include "cli/trail/feed.h"

struct process_tree {
	struct feed feed;
	struct string_map index;	 /* of processes, by their ids */
	VEC(struct process *) processes; /* in the order in which they were first seen */
	size_t text_bytes;
};

/* For the feed's on_line. */
void process_tree_add(struct feed *feed, struct wire line);
void process_tree_print(struct process_tree *tree);
void process_tree_release(struct process_tree *tree);

#endif
