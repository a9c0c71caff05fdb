// SPDX-License-Identifier: GPL-2.0
#include "audit/describe.h"

#include <inttypes.h>

#include "audit/sockopt.h"
#include "policy/command/line.h"
#include "policy/rules/image.h"
#include "policy/rules/named_rights.h"
#include "policy/rules/network.h"
#include "policy/rules/operation.h"
#include "policy/secret/scan.h"

const char *describe_op(enum cordon_op op)
{
	static const char *const names[CORDON_OPS] = { CORDON_OP_NAMES };

	return names[op];
}

const char *describe_cause(enum cordon_cause cause)
{
	static const char *const texts[CORDON_CAUSES] = {
		[CORDON_ALLOWED] = "allowed",
		[CORDON_BY_RULE] = "the rules deny it",
		[CORDON_TOO_LONG] = "the whole path is longer than 4095 bytes",
		[CORDON_DETACHED] = "it has no path in this mount namespace",
		[CORDON_UNSTABLE] = "its path kept changing",
		[CORDON_UNFOLDABLE] = "where letter case may be ignored, names must be valid UTF-8",
		[CORDON_NO_MEMORY] = "the kernel has no room to keep track of it",
		[CORDON_NO_SYMLINK] = "a symlink here would lead around a deny",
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
		[CORDON_TOOL_LIMIT] =
			"the limit on tool calls is reached; see --limit tool_calls=N",
		[CORDON_UNRECORDED] = "it could not be recorded, and the audit is strict",
		[CORDON_NO_GATE] =
			"names need cordond, which is down or cannot listen on this network's loopback",
		[CORDON_NO_GATEWAY] =
			"models need a provider, and cordond, which must be up in this network namespace",
		[CORDON_NOT_GIVEN] = "this address stands for a name that another cell looked up",
		[CORDON_TCP_ONLY] = "a host that is known by name can be reached only over TCP",
		[CORDON_LOCAL] =
			"a name may lead to this host or its link only if a rule allows the address",
		[CORDON_UNRESOLVED] =
			"it does not resolve here, so the proxy could lead it to an address that is denied",
		[CORDON_NO_SITE] =
			"its TLS or HTTP did not say plainly which site it is for; allow the address instead",
		[CORDON_ASKED] =
			"it needs a yes and cannot wait for one; answer in \"cordon watch\", then try again",
		[CORDON_DECLINED] = "the answer was no",
		[CORDON_UNANSWERED] =
			"nobody answered, or too many are asking; \"cordon watch\" shows the questions",
		[CORDON_WAITING] = "it is waiting for an answer",
		[CORDON_SOCKET_OPTION] = "this socket option is not offered to cells",
		[CORDON_CONTROL_MESSAGE] = "this control message is not offered to cells",
		[CORDON_OFF_LOOPBACK] =
			"the socket is tied to a link, on which even loopback would leave the host",
		[CORDON_GATE_BUSY] = "the cell has too many lookups of names waiting",
		[CORDON_DRIVER] =
			"its driver is not known to be harmless; see \"devices\" in config.json",
		[CORDON_PROCESS_GROUP] =
			"a terminal would signal this group, which is outside the cell",
		[CORDON_SHARED_SETTING] = "this file in /proc may change more than its own process",
		[CORDON_UNCHECKED] = "it is waiting to be checked",
		[CORDON_UNSAVED] = "it is under review, and there was no copy of it yet; try again",
		[CORDON_UNHOLDABLE] =
			"what is under review must be a file or a symlink that has no second name",
		[CORDON_NO_REVIEW] =
			"a review needs cordond, with room on its disk, in this mount namespace",
		[CORDON_HELD] = "another cell has changed it; see \"cordon review\"",
		[CORDON_IN_USE] = "the file has a second name, or another process has it open",
		[CORDON_AWAITS_REVIEW] = "only this cell can open it until it is accepted",
		[CORDON_SET_ASIDE] = "it was set aside, and what was there before is back",
		[CORDON_UNDECIDED] = "it stays in place, but only cells and git see the change",
		[CORDON_SHARED_FILE] =
			"the file has a second name, as in a package manager's store; write a new file, and move it into place",
		[CORDON_CHECK_FAILED] =
			"it could not be checked, and stays closed; \"cordon review\" says why",
		[CORDON_UNREADABLE] =
			"its arguments are too many to be judged, or could not be read",
		[CORDON_UNSHOWABLE] =
			"it needs a yes, and at over 4095 bytes it cannot be shown whole in a question",
		[CORDON_UNINSPECTED] =
			"its requests are inspected, so it needs a connection of its own",
		[CORDON_MASKED] = "the program got a stand-in, with placeholders for the values",
		[CORDON_FROZEN] = "the cell is frozen",
		[CORDON_NOT_NESTED] =
			"it needs -p nested, which opens more of the kernel, in a cell that starts on the host",
		[CORDON_NOT_ON_HOST] =
			"the host has no path to it, and it was not made for the sandbox",
		[CORDON_TOO_MANY_PATHS] = "the host has it mounted in more than 16 places",
		[CORDON_SANDBOXES_OWN] =
			"in a sandbox's own files, a cell may do only what it may in ${TMP}",
		[CORDON_CUT] = "a rule under \"after\" has cut this connection",
		[CORDON_LEFT_BEHIND] = "it was left behind when its program ended, and was killed",
		[CORDON_AMBIGUOUS] = "the request could be read in more than one way",
	};

	return texts[cause];
}

char *describe_key(enum right right, const char *key)
{
	if (right == RIGHT_COMMANDS)
		return command_text(key);
	if (right_is_proxied(right))
		return operation_text(key);
	if (right == RIGHT_IMAGES)
		return image_text(key);
	if (key_on_host(key))
		return format(HOST_SCHEME "%s", key_on_host(key));
	if (right_is_named(right))
		return copy_string(key + 1);
	if (right == RIGHT_CONNECT || right == RIGHT_LISTEN)
		return network_text(*key ? key : "/");
	return copy_string(*key ? key : "/");
}

const char *describe_access(const struct denial *denial)
{
	return denial->cause == CORDON_MASKED ? "mask" : describe_op(denial->op);
}

static char *blanked(char *text)
{
	byte_vec out = {};

	secrets_blank((struct wire){ text, strlen(text) }, &out);
	free(text);
	return out.items;
}

char *describe_object(const struct denial *denial)
{
	if (denial->cause == CORDON_SOCKET_OPTION || denial->cause == CORDON_CONTROL_MESSAGE)
		return socket_option_text(denial->number >> 32, (uint32_t)denial->number);
	if (denial->cause == CORDON_PROCESS_GROUP)
		return format("process group %" PRIu64, denial->number);
	if (denial->cause == CORDON_CUT && !*denial->object)
		return copy_string("a unix socket");
	if (denial->cause == CORDON_GATE_BUSY)
		return copy_string("DNS");
	if (denial->op == CORDON_OP_COMMAND && denial->number) {
		__free char *start = blanked(command_text(denial->object));

		return format("%s (cut short)", start);
	}
	switch (denial->op) {
	case CORDON_OP_SIGNAL:
	case CORDON_OP_TRACE:
	case CORDON_OP_ADJUST:
		return denial->number ? format("process %" PRIu64, denial->number) :
					copy_string("a file's owner");
	case CORDON_OP_CAPABILITY:
		return copy_string(
			denial->number < CAPABILITY_COUNT ? capability_names[denial->number] : "?");
	case CORDON_OP_SOCKET:
		return format("family %" PRIu64, denial->number);
	case CORDON_OP_COMMAND:
	case CORDON_OP_REQUEST:
	case CORDON_OP_PUSH:
	case CORDON_OP_GRAPHQL:
		return *denial->object ?
			       blanked(describe_key(op_right(denial->op), denial->object)) :
			       copy_string("-");
	case CORDON_OP_TIGHTEN:
		return describe_key(op_right(trigger_op(denial)), denial->object);
	case CORDON_OP_IOCTL:
		return format("%#" PRIx64 " %s", denial->number, denial->object);
	default:
		if (op_has_right(denial->op) &&
		    (*denial->object || cause_is_of_rules(denial->cause)))
			return describe_key(op_right(denial->op), denial->object);
		return copy_string(*denial->object ? denial->object : "-");
	}
}

/* "workspace.json:14: private keys" */
static char *describe_rule(const struct rule *rule)
{
	__free char *place = origin_text(&rule->origin);

	return format("%s: %s", place, rule->reason ?: rule->text);
}

char *describe_decision(struct decision decision)
{
	static const char *const verbs[OUTCOMES] = { "allowed", "denied", "asked for",
						     "put under review" };
	__free char *rule = decision.rule ? describe_rule(decision.rule) : NULL;

	if (rule && rule_is_of_entry(decision.rule))
		return format("%s since the cell has tightened, by %s", verbs[decision.outcome],
			      rule);
	if (rule)
		return format("%s by %s", verbs[decision.outcome], rule);
	return copy_string(decision.outcome == OUTCOME_ALLOW ? "no rule denies it" :
							       "no rule allows it");
}
