// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/describe.h"
#include "common/files.h"
#include "common/paths.h"
#include "filesystems.h"
#include "policy/judge.h"
#include "policy/names.h"
#include "policy/network.h"
#include "policy/symlinks.h"
#include "policy/variables.h"

static int path_key(const struct boundary *boundary, enum right right, const char *object,
		    char **key, char **error)
{
	__free char *path = NULL, *directory = NULL, *absolute = NULL;
	int ret = variables_expand(boundary, object, &path, error);

	if (ret)
		return ret;
	if (!path)
		return fail(error, ENOENT, "%s has a variable with no value here", object);
	if (*path != '/' && !(directory = getcwd(NULL, 0)))
		return fail(error, errno, "cannot find the current directory: %m");

	/* Deleting a symlink leaves what it points to alone. */
	absolute = format("%s/%s", directory ?: "", path);
	*key = symlinks_final_path(absolute, right != RIGHT_DELETE);
	return 0;
}

static int find_key(const struct boundary *boundary, enum right right, const char *object,
		    char **key, char **error)
{
	const char *socket = text_after(object, "unix:");

	if (!*object)
		return fail(error, EINVAL, "the object is empty");
	if (right == RIGHT_ENV || right == RIGHT_CAPABILITIES)
		return names_key(right, object, key, error);
	if (right != RIGHT_CONNECT && right != RIGHT_LISTEN)
		return path_key(boundary, right, object, key, error);
	if (!socket)
		return network_key(object, key, error);
	if (*socket != CORDON_KEY_ABSTRACT)
		return path_key(boundary, right, socket, key, error);
	*key = copy_string(socket);
	return 0;
}

/* What the kernel refuses before it looks at any rule. */
static enum cordon_cause refused_anyway(enum right right, const char *key)
{
	bool changes = right == RIGHT_WRITE || right == RIGHT_DELETE;
	__free char *existing = copy_string(key);
	struct stat status;
	struct statfs fs;

	for (int i = 0; right == RIGHT_CAPABILITIES && i < CAPABILITY_COUNT; i++) {
		if (forbidden_capabilities >> i & 1 && !strcmp(key + 1, capability_names[i]))
			return CORDON_ALWAYS;
	}
	if (*key != '/')
		return CORDON_ALLOWED;
	if (strlen(key) >= CORDON_PATH_MAX)
		return CORDON_TOO_LONG;
	if (!lstat(key, &status) &&
	    (S_ISBLK(status.st_mode) || (S_ISCHR(status.st_mode) && right == RIGHT_DELETE)))
		return CORDON_DEVICE;

	while (changes && *existing && !path_beneath(key, "/proc/self")) {
		if (!statfs(existing, &fs))
			return is_kernel_fs(fs.f_type) ? CORDON_KERNEL_FS : CORDON_ALLOWED;
		*strrchr(existing, '/') = '\0';
	}
	return CORDON_ALLOWED;
}

static int print_verdict(const struct arguments *arguments, const struct boundary *boundary,
			 enum right right, const char *key, bool granted)
{
	enum cordon_cause cause = refused_anyway(right, key);
	const struct rule *rule =
		cause ? NULL :
			judge_find_rule(boundary, granted ? VERB_ALLOW : VERB_DENY, right, key);
	__free char *object = describe_key(right, key), *why = NULL, *place = NULL;
	bool allowed = granted && !cause;
	json_object *result;

	if (cause) {
		why = copy_string(describe_cause(cause));
	} else if (allowed) {
		place = rule ? describe_rule(rule) : NULL;
		why = format("allowed by %s", place ?: "the rules");
	} else {
		why = describe_refusal(boundary, right, key);
	}
	if (!arguments->json) {
		print_line(stdout, "%s %s %s: %s", allowed ? "allow" : "deny", right_names[right],
			   object, why);
		return !allowed;
	}

	free(place);
	place = rule ? origin_text(&rule->origin) : NULL;
	result = json_object_new_object();
	json_add_text(result, "verdict", allowed ? "allow" : "deny");
	json_add_text(result, "op", right_names[right]);
	json_add_text(result, "object", object);
	json_add_text(result, "rule", place);
	json_add_text(result, "pattern", rule ? rule->text : NULL);
	json_add_text(result, "why", why);
	json_print(result);
	return !allowed;
}

static int explain(struct arguments *arguments)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	__free char *error = NULL, *key = NULL, *program = NULL;
	const char *object = arguments->operands[1];
	enum right right;
	uint32_t verdict;

	if (right_from_name(arguments->operands[0], &right, &error))
		return usage_error(&explain_command, "%s", error);
	if (right == RIGHT_EXEC)
		program = find_program(object);
	if (program)
		arguments->plan.options.command = object = program;
	if (boundary_load(&boundary, &arguments->plan.options, &error))
		return complain(EXIT_USAGE, error);

	/* No cell exists, so its directory is one that none will have. */
	vec_push(&boundary.anchors, { VARIABLE_TMP, CELL_TMP_DIR "/0" });
	if (find_key(&boundary, right, object, &key, &error) ||
	    judge_compiled(&boundary, key, &verdict, &error))
		return complain(EXIT_USAGE, error);
	return print_verdict(arguments, &boundary, right, key, verdict & right_bit(right));
}

const struct command explain_command = {
	.name = "explain",
	.synopsis = "[OPTION]... RIGHT OBJECT",
	.summary = "Say whether a cell could do something, and by which rule",
	.details =
		"OBJECT is a path, ADDRESS:PORT, unix:PATH, or a variable's or capability's name.\n"
		"It answers for these options alone, not for a cell around the caller.\n"
		"Needs no daemon. Exits 0 for allow, 1 for deny, and 2 if it cannot tell.\n",
	.example = "cordon explain read ~/.ssh/id_ed25519",
	.takes = TAKES_PROFILE | TAKES_WORKSPACE | TAKES_JSON,
	.min_operands = 2,
	.max_operands = 2,
	.run = explain,
};
