// SPDX-License-Identifier: GPL-2.0
#include "cli/describe.h"

#include "common/files.h"
#include "common/text.h"
#include "policy/glob.h"
#include "policy/judge.h"
#include "policy/network.h"

const char *describe_op(enum cordon_op op)
{
	static const char *const names[] = {
		[CORDON_OP_RENAME] = "rename",
		[CORDON_OP_LINK] = "link",
		[CORDON_OP_IOCTL] = "ioctl",
		[CORDON_OP_SOCKET] = "socket",
		[CORDON_OP_SIGNAL] = "signal",
		[CORDON_OP_TRACE] = "trace",
		[CORDON_OP_ADJUST] = "adjust",
		[CORDON_OP_FORK] = "fork",
		[CORDON_OP_CAPABILITY] = "capability",
		[CORDON_OP_IPC] = "ipc",
		[CORDON_OP_KEY] = "key",
		[CORDON_OP_MOUNT] = "mount",
		[CORDON_OP_USERNS] = "userns",
		[CORDON_OP_CGROUP] = "cgroup",
		[CORDON_OP_BPF] = "bpf",
		[CORDON_OP_PERF] = "perf",
		[CORDON_OP_IO_URING] = "io_uring",
	};

	return op < CORDON_RIGHTS ? right_names[op] : names[op];
}

const char *describe_cause(enum cordon_cause cause)
{
	static const char *const texts[] = {
		[CORDON_ALLOWED] = "allowed",
		[CORDON_BY_RULE] = "the rules deny it",
		[CORDON_TOO_LONG] = "the whole path is longer than 4095 bytes",
		[CORDON_DETACHED] = "it has no path in this mount namespace",
		[CORDON_UNSTABLE] = "its path kept changing",
		[CORDON_UNFOLDABLE] = "in a case-insensitive directory, names must be ASCII",
		[CORDON_NO_MEMORY] = "the kernel has no room to keep track of it",
		[CORDON_STEERS] = "a symlink here would lead around a deny",
		[CORDON_KERNEL_FS] = "no cell may write to the kernel's filesystems",
		[CORDON_DEVICE] = "no cell may open a disk, or make, change or remove a device",
		[CORDON_TERMINAL] = "the cell neither inherited nor made this terminal",
		[CORDON_NAMELESS] = "a file with no path, such as a memfd, cannot be run",
		[CORDON_UNLISTED] = "this kind is not offered to cells",
		[CORDON_GAINS] = "the new name would change its rights; copy it instead",
		[CORDON_OUTSIDE] = "it reaches outside the cell",
		[CORDON_ALWAYS] = "no cell may do this",
		[CORDON_PRIVILEGE] = "a cell has only the privileges that its profile lists",
		[CORDON_ENDING] = "the cell is ending",
		[CORDON_LABEL_FULL] = "the process is in too many cells",
		[CORDON_PROCESS_LIMIT] =
			"the limit on processes is reached; see --limit processes=N",
	};

	return texts[cause];
}

char *describe_key(enum right right, const char *key)
{
	if (right == RIGHT_ENV || right == RIGHT_CAPABILITIES)
		return copy_string(key + 1);
	if (right == RIGHT_CONNECT || right == RIGHT_LISTEN)
		return network_text(*key ? key : "/");
	return copy_string(*key ? key : "/");
}

char *describe_rule(const struct rule *rule)
{
	__free char *place = origin_text(&rule->origin);

	return format("%s: %s", place, rule->reason ?: rule->text);
}

static char *flag_for(const char *option, enum right right, const char *key)
{
	__free char *object = describe_key(right, key), *word = NULL;
	__free byte_vec rule = {};

	bytes_append_string(&rule, right_names[right]);
	bytes_append_string(&rule, "=");
	if (*key == CORDON_KEY_TCP || *key == CORDON_KEY_UDP)
		bytes_append_string(&rule, object);
	else
		glob_quote(&rule, object);
	word = text_shell_word(rule.items);
	return format(" --%s %s", option, word);
}

/* If @key is in the .git of a directory above the workspace, that directory as a shell word. */
static char *repository_around(const struct boundary *boundary, const char *key)
{
	const char *workspace = anchor_of(&boundary->anchors, VARIABLE_WORKSPACE);
	const char *git = strstr(key, "/.git/");
	__free char *top = git ? must(strndup(key, git - key)) : NULL;
	const char *rest = top && workspace ? path_beneath(workspace, top) : NULL;

	return rest && *rest && *top ? text_shell_word(top) : NULL;
}

char *describe_refusal(const struct boundary *boundary, enum right right, const char *key)
{
	const struct rule *deny = judge_find_rule(boundary, VERB_DENY, right, key);
	bool granted = judge_find_rule(boundary, VERB_ALLOW, right, key);
	__free char *allow = granted ? copy_string("") : flag_for("allow", right, key);
	__free char *rule = deny ? describe_rule(deny) : NULL, *lift = NULL;
	__free char *repository = repository_around(boundary, key);

	if (!deny && granted)
		return copy_string("a deny holds for this name in another letter case");
	if (!deny && repository)
		return format("the workspace is only a part of this repository; add -w %s",
			      repository);
	if (!deny)
		return format("no rule allows it; add%s", allow);
	/* Nothing lifts a deny that is built in, or was given as a flag. */
	if (!deny->origin.line)
		return format("denied by %s", rule);
	lift = flag_for("lift", right, key);
	return format("denied by %s; to allow it, add%s%s", rule, lift, allow);
}
