// SPDX-License-Identifier: GPL-2.0
#include "cli/trail/tree.h"

#include <inttypes.h>
#include <sys/param.h>

#include "audit/event.h"
#include "base/json.h"

/* Past this, what there is gets printed, and the tree goes on from the processes that still run. */
#define MAX_BYTES  (24 << 20)
#define MAX_INDENT 40

struct process {
	const char *id;
	struct process *parent, *first_child, *last_child, *sibling;
	char *title; /* of its first event */
	char *outcome;
	byte_vec later;	  /* strings: its further execs, and its denials */
	bool is_repeated; /* from the part that has been printed */
};

static struct process *find(struct process_tree *tree, const char *id, struct process *parent)
{
	struct process *process = string_map_find(&tree->index, id);

	if (process)
		return process;
	process = string_map_get(&tree->index, id, sizeof(*process));
	vec_push(&tree->processes, process);
	process->parent = parent;
	if (parent) {
		*(parent->last_child ? &parent->last_child->sibling : &parent->first_child) =
			process;
		parent->last_child = process;
	}
	return process;
}

static char *describe(json_object *event, bool is_first)
{
	const char *op = event_text(event, "op"), *exe = event_text(event, "exe");
	bool is_exec = !strcmp(op, "exec") && json_member_is(event, "verdict", "allow");
	byte_vec text = {};

	if (!is_first && !is_exec) {
		bytes_printf(&text, "%s %s %s", event_text(event, "verdict"), op,
			     event_text(event, "object"));
		return text.items;
	}
	bytes_append_string(&text, is_first ? "" : "then ");
	bytes_append_string(&text, *exe ? exe : event_text(event, "object"));
	if (is_exec)
		event_append_arguments(&text, event);
	else if (ONE_OF(op, "fork", "exit"))
		bytes_append_string(&text, " (a fork)");
	return text.items;
}

/* The time, and after a newline all the rest. */
static char *make_title(json_object *event)
{
	__free char *time = feed_local_time(event_text(event, "time")),
		    *what = describe(event, true);
	const char *cwd = event_text(event, "cwd");

	return format("%s\n%" PRIu64 " %s  [%s%s%s]", time, event_number(event, "pid"), what,
		      feed_user(event), *cwd ? " in " : "", cwd);
}

static void print_process(const struct process *process, size_t depth)
{
	int indent = 2 * (int)MIN(depth, MAX_INDENT), length = (int)strcspn(process->title, "\n");

	print_line(stdout, "%.*s %*s%s%s%s%s", length, process->title, indent, "",
		   process->title + length + 1, process->is_repeated ? " (continued)" : "",
		   process->outcome ? " " : "", process->outcome ?: "");
	for (struct wire later = wire_from(&process->later); later.left;)
		print_line(stdout, "%*s- %s", length + indent + 3, "",
			   wire_string(&later, SIZE_MAX));
}

/* With no recursion, since a chain of processes can be as long as the trail. */
static void print_family(const struct process *process)
{
	for (size_t depth = 0; process;) {
		print_process(process, depth);
		if (process->first_child) {
			process = process->first_child;
			depth++;
			continue;
		}
		for (; process && !process->sibling; depth--)
			process = process->parent;
		process = process ? process->sibling : NULL;
	}
}

void process_tree_print(struct process_tree *tree)
{
	vec_for_each(process, &tree->processes) {
		if (!(*process)->parent)
			print_family(*process);
	}
}

static void forget(struct process_tree *tree)
{
	vec_for_each(process, &tree->processes) {
		free((*process)->title);
		free((*process)->outcome);
		free((*process)->later.items);
	}
	free(tree->processes.items);
	string_map_release(&tree->index);
}

static size_t size_of(const struct process_tree *tree)
{
	return tree->index.bytes + tree->text_bytes;
}

/* Parents come before their children, so the links that are left can be made again in order. */
static void start_over(struct process_tree *tree)
{
	struct process_tree old = *tree;

	process_tree_print(tree);
	*tree = (struct process_tree){ old.feed };
	vec_for_each(place, &old.processes) {
		struct process *was = *place, *copy;

		if (was->outcome || size_of(tree) > MAX_BYTES / 8)
			continue;
		copy = find(tree, was->id,
			    was->parent ? string_map_find(&tree->index, was->parent->id) : NULL);
		copy->title = take(was->title);
		copy->is_repeated = true;
		tree->text_bytes += strlen(copy->title);
	}
	forget(&old);
}

void process_tree_add(struct feed *feed, struct wire line)
{
	struct process_tree *tree = (struct process_tree *)feed;
	bool has_process = line_after(line, ",\"process\":").next;
	__json json_object *event = has_process ? event_parse(line) : NULL;
	const char *op = event_text(event, "op");
	bool is_exec = !strcmp(op, "exec"), is_denial = !json_member_is(event, "verdict", "allow");
	struct process *process;

	feed->damaged += has_process && !event;
	if (!event || (!is_exec && !is_denial && !ONE_OF(op, "fork", "exit")))
		return;
	if (size_of(tree) > MAX_BYTES)
		start_over(tree);
	process = find(tree, event_text(event, "process"),
		       string_map_find(&tree->index, event_text(event, "parent")));
	if (is_denial || (is_exec && process->title)) {
		__free char *text = describe(event, false);

		wire_put_string(&process->later, text);
		tree->text_bytes += 2 * strlen(text);
	}
	if (!process->title) {
		process->title = make_title(event);
		tree->text_bytes += strlen(process->title);
	}
	if (!strcmp(op, "exit") && !process->outcome)
		process->outcome = event_outcome(event);
}

void process_tree_release(struct process_tree *tree)
{
	feed_release(&tree->feed);
	forget(tree);
}
