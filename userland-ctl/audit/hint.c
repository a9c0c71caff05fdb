// SPDX-License-Identifier: GPL-2.0
#include "audit/hint.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include "audit/describe.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "policy/analyze/hazards.h"
#include "policy/rules/glob.h"
#include "policy/rules/network.h"

#define FIRST_EPHEMERAL_PORT 32768
#define LOCK_SUFFIX	     ".lock"

/* Where these are denied, a mix-in opens what is needed, or gives the cell a cache of its own. */
static const struct {
	const char *mix_in;
	const char *paths[7];
} helped[] = {
	{ "node", { "~/.npm", "~/.cache/yarn", "~/.cache/node", "~/.local/share/pnpm", "~/.nvm" } },
	{ "node", { "~/.bun", "~/.yarn", "~/.cache/pnpm" } },
	{ "python", { "~/.cache/pip", "~/.cache/uv", "~/.local/share/uv", "~/.pyenv" } },
	{ "python",
	  { "~/.cache/pypoetry", "~/.cache/pipx", "~/.local/share/pipx", "~/.local/state/pipx" } },
	{ "rust", { "~/.cargo/registry", "~/.cargo/git", "~/.cargo/.package-cache", "~/.rustup" } },
	{ "go", { "~/go", "~/.cache/go-build" } },
	{ "java", { "~/.m2", "~/.gradle", "/etc/maven" } },
	{ "c", { "~/.ccache", "~/.cache/ccache", "/etc/ccache.conf" } },
	{ "dotnet", { "~/.dotnet", "~/.nuget", "/tmp/.dotnet" } },
	{ "ruby", { "~/.gem/specs", "~/.bundle", "~/.local/share/gem", "/var/lib/gems" } },
	{ "pre-commit", { "~/.cache/pre-commit" } },
	{ "browser",
	  { "~/.cache/ms-playwright", "~/.cache/puppeteer", "~/.config/chromium",
	    "~/.config/google-chrome", "/etc/chromium.d" } },
	{ "docker", { "/run/docker.sock", "/run/podman/podman.sock", DOCKER_SOCKET } },
	{ "nested", { "/proc/sys/kernel/overflowuid", "/proc/sys/user" } },
	{ "gpu", { "/dev/nvidiactl", "/dev/nvidia0", "/dev/kfd" } },
	{ "git-ssh",
	  { "~/.ssh/config", "~/.ssh/known_hosts", "~/.ssh/allowed_signers",
	    "/etc/ssh/ssh_config" } },
	{ "git-sign", { "~/.gnupg" } },
};

static bool extends(const struct boundary *boundary, const char *name)
{
	__free char *file = format("%s.json", name);

	return vec_find(rule, &boundary->rules, !strcmp(basename(rule->origin.file), file));
}

static const char *mix_in_for(const struct boundary *boundary, const char *key)
{
	const char *home = variable_path(&boundary->values, VARIABLE_HOME);
	const char *rest = home ? path_beneath(key, home) : NULL;
	__free char *spelled = format("%s%s", rest ? "~" : "", rest ?: key);

	for (size_t i = 0; i < ARRAY_SIZE(helped); i++) {
		for (const char *const *path = helped[i].paths; *path; path++) {
			if (path_beneath(spelled, *path) && !extends(boundary, helped[i].mix_in))
				return helped[i].mix_in;
		}
	}
	return NULL;
}

/* As mkstemp() and its kin make them, or a pid. A word in CamelCase has few capitals. */
static bool looks_random(const char *word, size_t length)
{
	size_t digits = 0, capitals = 0;

	for (size_t i = 0; i < length; i++) {
		digits += !!isdigit((unsigned char)word[i]);
		capitals += i && isupper((unsigned char)word[i]);
	}
	if (digits == length)
		return length >= 3;
	return length >= 6 && (digits || (capitals && capitals < length - 1));
}

/* Where the part of @name begins that will differ the next time, or NULL. */
static const char *random_part(const char *name)
{
	if (text_after(name, "tmp") && strlen(name) >= strlen("tmpXXXXXX"))
		return name + strlen("tmp");
	for (size_t length; *name; name += length ?: 1) {
		for (length = 0; isalnum((unsigned char)name[length]);)
			length++;
		if (looks_random(name, length))
			return name;
	}
	return NULL;
}

/* git and others write NAME.lock, and rename that. Returns NAME, or NULL. */
static char *locked_file(const char *key)
{
	const char *suffix = strrchr(key, '.');
	__free char *file =
		suffix && !strcmp(suffix, LOCK_SUFFIX) ? must(strndup(key, suffix - key)) : NULL;

	return file && !access(file, F_OK) ? take(file) : NULL;
}

static void append_path(byte_vec *rule, const char *path, const char *rest)
{
	__free char *fixed = copy_string(rest), *locked = locked_file(path);
	const char *random = access(path, F_OK) ? random_part(basename(fixed)) : NULL;

	if (locked)
		*strrchr(fixed, '.') = '\0';
	else if (random)
		fixed[random - fixed] = '\0';
	glob_quote(rule, fixed);
	bytes_append_string(rule, locked ? "{," LOCK_SUFFIX "}" : random ? "*" : "");
}

char *hint_rule(const char *tmp, enum right right, const char *key)
{
	__free char *object = describe_key(right, key);
	const char *in_tmp = tmp ? path_beneath(key, tmp) : NULL, *pid = text_after(key, "/proc/");
	const char *port = strrchr(object, ':');
	byte_vec rule = {};

	bytes_append_string(&rule, text_after(object, "unix:/") ? "unix:" : "");
	if (network_key_is_internet(key) && right == RIGHT_LISTEN &&
	    strtol(port + 1, NULL, 10) >= FIRST_EPHEMERAL_PORT) {
		bytes_printf(&rule, "%.*s:%d-65535", (int)(port - object), object,
			     FIRST_EPHEMERAL_PORT);
	} else if (network_key_is_internet(key)) {
		bytes_append_string(&rule, object);
	} else if (*key != '/' || key_on_host(key)) {
		glob_quote(&rule, object + (text_after(object, "unix:/") ? strlen("unix:") : 0));
	} else if (pid && isdigit((unsigned char)*pid)) {
		bytes_append_string(&rule, "/proc/[0-9]*");
		glob_quote(&rule, strchrnul(pid, '/'));
	} else {
		bytes_append_string(&rule, in_tmp ? "${TMP}" : "");
		append_path(&rule, key, in_tmp ?: key);
	}
	return rule.items;
}

static char *argument_in(const char *tmp, enum right right, const char *key)
{
	__free char *rule = hint_rule(tmp, right, key),
		    *argument = format("%s=%s", right_names[right], rule);

	return text_shell_word(argument);
}

char *hint_argument(enum right right, const char *key)
{
	return argument_in(NULL, right, key);
}

char *hint_command(const char *pattern)
{
	__free char *argument = format("%s=%s", right_names[RIGHT_COMMANDS], pattern);

	return text_shell_word(argument);
}

static char *flag_for(const struct boundary *boundary, const char *option, enum right right,
		      const char *key)
{
	__free char *word = argument_in(variable_path(&boundary->values, VARIABLE_TMP), right, key);

	return format(" --%s %s", option, word);
}

char *hint_unreviewed(const struct boundary *boundary, const char *key)
{
	__free char *lift = flag_for(boundary, "lift", RIGHT_WRITE, key);

	return format("to do without the review, add%s", lift);
}

static char *hint_mix_in(const struct boundary *boundary, const char *why, const char *mix_in)
{
	return format("%s; add%s -p %s", why,
		      strcmp(boundary->name, DEFAULT_PROFILE) ? "" : " -p " DEFAULT_PROFILE,
		      mix_in);
}

static void add_warnings(char **why, enum right right, const char *key, const struct rule *deny,
			 bool is_masked)
{
	__free char *place = deny ? origin_text(&deny->origin) : NULL;
	const char *loss = hazard_of_opening(right, key, place ?: "");

	if (is_masked)
		set_error(why, "%s; with the module, any program but git gets a stand-in", *why);
	if (loss)
		set_error(why, "%s; beware: allowing it %s", *why, loss);
}

/* A flag for the cell's own things is narrower than one for whatever has that name. */
static char *hint_shared(const struct boundary *boundary, enum right right, const char *key)
{
	struct decision own = decide_own(boundary, key);
	bool is_new = right == RIGHT_WRITE || right == RIGHT_LISTEN;
	__free char *why = NULL, *flag = NULL;

	if (!own.rule || *key != '/')
		return NULL;
	if (own.outcome == OUTCOME_DENY && own.rule->origin.line && is_new && access(key, F_OK)) {
		why = describe_decision(own);
		flag = flag_for(boundary, "lift", RIGHT_OWN, key);
		return format("%s; to allow it, add%s", why, flag);
	}
	flag = flag_for(boundary, "allow", right, key);
	why = copy_string("no rule allows it, and it is not this workspace's own");
	add_warnings(&why, right, key, NULL, false);
	return format("%s; add%s", why, flag);
}

static bool is_directory(const char *key)
{
	struct stat status;

	return !stat(key, &status) && S_ISDIR(status.st_mode);
}

/* The bare repository that @key lies in, or NULL. git needs all of it. */
static char *bare_repository(const char *key)
{
	const char *suffix = *key == '/' ? strstr(key, ".git/") : NULL;

	return suffix && suffix[-1] != '/' ? must(strndup(key, suffix + strlen(".git") - key)) :
					     NULL;
}

static char *hint_access(const struct boundary *boundary, enum right right, const char *key)
{
	__free char *locked = right == RIGHT_WRITE ? locked_file(key) : NULL;
	const struct rule *deny = decide_find_rule(boundary, VERB_DENY, right, key) ?:
					  locked ?
					  decide_find_rule(boundary, VERB_DENY, right, locked) :
					  NULL;
	__free char *why = describe_decision((struct decision){ OUTCOME_DENY, deny });
	const char *mix_in = mix_in_for(boundary, key);
	__free char *allow = NULL, *lift = NULL, *repository = deny ? NULL : bare_repository(key);
	bool granted;

	/* Nothing lifts a deny that is built in, or was given as a flag. */
	if (deny && !deny->origin.line)
		return take(why);
	if (mix_in)
		return hint_mix_in(boundary, why, mix_in);
	if (deny && deny->right == RIGHT_READ && right != RIGHT_LIST && is_directory(key))
		return format("%s; point the program at a directory in $TMPDIR", why);
	/* A file is removed in order to be replaced. */
	if (deny && right == RIGHT_DELETE && deny->right != RIGHT_DELETE)
		right = RIGHT_WRITE;

	granted = decide_find_rule(boundary, VERB_ALLOW, right, key);
	add_warnings(&why, right, key, deny, granted && deny && deny->masks && right == RIGHT_READ);
	allow = granted ? copy_string("") : flag_for(boundary, "allow", right, repository ?: key);
	if (!deny && granted)
		return copy_string("a deny or a review holds for this name in any letter case");
	if (!deny)
		return hint_shared(boundary, right, key) ?: format("%s; add%s", why, allow);
	lift = flag_for(boundary, "lift", right, key);
	return format("%s; to allow it, add%s%s", why, lift, allow);
}

/* For what has several readings, or follows from the rules on its host. */
static char *hint_decision(const struct boundary *boundary, enum right right, const char *key)
{
	struct decision decision = decide(boundary, right, key, NULL);
	__free char *why = describe_decision(decision), *argument = NULL;
	const struct rule *deny = decision.rule;

	if (decision.outcome != OUTCOME_DENY)
		return copy_string(describe_cause(CORDON_BY_RULE));
	if (deny && (!deny->origin.line || deny->right != right))
		return take(why);
	argument = right == RIGHT_COMMANDS && deny ? hint_command(deny->text) :
						     hint_argument(right, key);
	return format(deny ? "%s; to allow it, add --lift %s" : "%s; add --allow %s", why,
		      argument);
}

char *hint_refusal(const struct boundary *boundary, enum right right, const char *key)
{
	return right > RIGHT_OWN ? hint_decision(boundary, right, key) :
				   hint_access(boundary, right, key);
}
