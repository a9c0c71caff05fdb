// SPDX-License-Identifier: GPL-2.0
#include "policy/analyze/warnings.h"

#include "base/text.h"
#include "policy/analyze/hazards.h"
#include "policy/match/decide.h"
#include "policy/parse/agent_home.h"
#include "policy/parse/template.h"
#include "policy/resolve/symlinks.h"
#include "policy/rules/entries.h"
#include "policy/rules/glob.h"
#include "policy/rules/network.h"

/* Among the examples, these stand for the lists of the agent's description. */
static const char agent_logins[] = "logins", agent_settings[] = "settings";

static const struct {
	enum hazard_kind kind;
	enum right right;
	const char *what;
	const char *examples[8];
} known[] = {
	{ HAZARD_SECRET,
	  RIGHT_READ,
	  "private keys",
	  { "~/.ssh/id_ed25519", "~/.ssh/id_rsa", "~/.gnupg/private-keys-v1.d", "/etc/ssl/private",
	    "/etc/ssh/ssh_host_ed25519_key" } },
	{ HAZARD_SECRET,
	  RIGHT_READ,
	  "cloud credentials",
	  { "~/.aws/credentials", "~/.kube/config", "~/.config/gcloud", "~/.azure",
	    "~/.docker/config.json" } },
	{ HAZARD_SECRET,
	  RIGHT_READ,
	  "passwords and tokens",
	  { "~/.netrc", "~/.git-credentials", "~/.npmrc", "~/.config/gh/hosts.yml", agent_logins,
	    "/etc/shadow" } },
	{ HAZARD_SECRET, RIGHT_READ, "environment secrets", { "${WORKSPACE}/.env" } },
	{ HAZARD_SECRET,
	  RIGHT_ENV,
	  "a token in the environment",
	  { "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "GH_TOKEN", "NPM_TOKEN", "ANTHROPIC_API_KEY",
	    "OPENAI_API_KEY" } },
	{ HAZARD_RUNS_LATER,
	  RIGHT_WRITE,
	  "git's hooks and configuration",
	  { "${GIT_DIR}/hooks/pre-commit", "${GIT_DIR}/config", "~/.gitconfig" } },
	{ HAZARD_RUNS_LATER,
	  RIGHT_WRITE,
	  "start-up files",
	  { "~/.bashrc", "~/.profile", "~/.zshrc", "~/.config/systemd/user", "~/.config/autostart",
	    "~/.ssh/authorized_keys" } },
	{ HAZARD_RUNS_LATER,
	  RIGHT_WRITE,
	  "editor and agent settings",
	  { "${WORKSPACE}/.envrc", "${WORKSPACE}/.vscode/tasks.json", "${WORKSPACE}/.mcp.json",
	    agent_settings } },
	{ HAZARD_RUNS_LATER,
	  RIGHT_WRITE,
	  "programs on the PATH",
	  { "~/.local/bin", "~/bin", "~/.cargo/bin", "/usr/local/bin", "/usr/bin" } },
	{ HAZARD_RUNS_LATER,
	  RIGHT_WRITE,
	  "the system's jobs and services",
	  { "/etc/cron.d", "/var/spool/cron", "/etc/systemd/system", "/etc/profile.d",
	    "/etc/ld.so.preload" } },
	{ HAZARD_SOCKET,
	  RIGHT_CONNECT,
	  "a container engine",
	  { "/run/docker.sock", "/run/user/${UID}/docker.sock", "/run/containerd/containerd.sock",
	    "/run/podman/podman.sock", "/run/user/${UID}/podman/podman.sock" } },
	{ HAZARD_SOCKET,
	  RIGHT_CONNECT,
	  "systemd or D-Bus",
	  { "/run/systemd/private", "/run/dbus/system_bus_socket", "/run/user/${UID}/bus",
	    "/run/user/${UID}/systemd/private" } },
	{ HAZARD_SOCKET,
	  RIGHT_CONNECT,
	  "a display or a terminal server",
	  { "/tmp/.X11-unix/X0", "/tmp/tmux-${UID}/default" } },
};

static char *key_for(const struct boundary *boundary, enum right right, const char *example)
{
	__free char *path = NULL, *error = NULL;

	if (right == RIGHT_ENV)
		return format("%c%s", KEY_ENVIRONMENT, example);
	variables_expand(boundary, example, &path, &error);
	return path ? symlinks_final_path(path, true) : NULL;
}

static void add_examples(struct boundary *boundary, struct hazard hazard,
			 const char *const *examples, hazard_vec *hazards)
{
	for (; *examples; examples++) {
		char *key;

		if (*examples == agent_logins || *examples == agent_settings) {
			add_examples(boundary, hazard,
				     *examples == agent_logins ? agent_home->logins :
								 agent_home->settings,
				     hazards);
		} else if ((key = key_for(boundary, hazard.right, *examples))) {
			hazard.key = arena_keep(&boundary->arena, key);
			vec_push(hazards, hazard);
		}
	}
}

void hazards_list(struct boundary *boundary, hazard_vec *hazards)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		add_examples(
			boundary,
			(struct hazard){ known[i].kind, known[i].right, .what = known[i].what },
			known[i].examples, hazards);
}

/* One key that a network rule's pattern matches. */
static void sample_key(const char *glob, byte_vec *key)
{
	const char *cursor = glob;
	struct token token;

	while (glob_next(glob, &cursor, &token, &ignored_error) > 0) {
		if (token.kind != TOKEN_BYTE)
			token.byte = 'f';
		while (token.kind == TOKEN_SET && token.byte > '0' &&
		       !byte_set_has(&token.set, token.byte))
			token.byte--;
		bytes_append(key, &token.byte, 1);
	}
}

/* A rule by which the cell could send data to another host, or NULL. */
static const struct rule *find_network_rule(const struct boundary *boundary)
{
	vec_for_each(rule, &boundary->rules) {
		if (rule->verb == VERB_OTHERWISE && !boundary->fired)
			return rule;
		if (rule->verb != VERB_OTHERWISE &&
		    (rule->right != RIGHT_CONNECT ||
		     (rule->verb != VERB_ALLOW && rule->verb != VERB_ASK)))
			continue;
		vec_for_each(pattern, &rule->patterns) {
			__free byte_vec key = {};

			if (pattern->variable || pattern->except ||
			    !network_key_is_internet(pattern->glob))
				continue;
			sample_key(pattern->glob, &key);
			if (!network_key_is_loopback(key.items) &&
			    decide(boundary, RIGHT_CONNECT, key.items, NULL).outcome !=
				    OUTCOME_DENY)
				return rule;
		}
	}
	return NULL;
}

/* The same, once the secret has been read. */
static const struct rule *find_way_out(const struct boundary *boundary, const struct hazard *secret)
{
	struct boundary tightened = *boundary;

	vec_for_each(rule, &boundary->rules) {
		struct boundary alone = { .rules = { rule, 1 }, .values = boundary->values };

		if (rule->verb == VERB_TRIGGER && rule->right == secret->right &&
		    decide_find_rule(&alone, VERB_TRIGGER, secret->right, secret->key))
			tightened.fired |= 1U << rule->entry;
	}
	return find_network_rule(&tightened);
}

static char *offer_trigger(const struct hazard *secret)
{
	__free byte_vec glob = {};
	byte_vec text = {};

	bytes_append_string(&text, "");
	if (secret->right != RIGHT_READ)
		return text.items;
	glob_quote(&glob, secret->key);
	bytes_append_string(&text,
			    "; to close the network once it is read, add \"after\": [{\"read\": [");
	text_append_json(&text, glob.items);
	bytes_append_string(&text, "], \"deny\": {\"connect\": [\"*:*\", \"udp:*:*\"]}}]");
	return text.items;
}

static char *warning_text(const struct hazard *hazard, struct decision decision,
			  const struct rule *network)
{
	const char *how = decision.outcome == OUTCOME_ASK ? " after a yes" : "";
	__free char *offer = offer_trigger(hazard);

	if (hazard->kind == HAZARD_RUNS_LATER)
		return format("%s can be written%s, and would run later outside the cell: %s",
			      hazard->what, how, hazard->key);
	if (hazard->kind == HAZARD_SOCKET)
		return format("%s can be reached%s, and could act outside the cell: %s",
			      hazard->what, how, hazard->key);
	return format("%s can be read%s while the network is open to %s: %s%s", hazard->what, how,
		      network->verb == VERB_OTHERWISE ? "whatever is allowed when asked" :
							network->text,
		      hazard->key + (hazard->right == RIGHT_ENV), offer);
}

static void warn_of_command_lines(struct boundary *boundary, warning_vec *warnings)
{
	vec_for_each(rule, &boundary->rules) {
		__free char *message = hazard_of_command_line(rule);

		if (message)
			vec_push(warnings,
				 { "command-line", arena_keep(&boundary->arena, take(message)),
				   arena_keep(&boundary->arena, origin_text(&rule->origin)) });
	}
}

void hazards_warn(struct boundary *boundary, warning_vec *warnings)
{
	static const char *const kinds[HAZARD_KINDS] = { "secret", "runs-later", "socket" };
	__free hazard_vec hazards = {};
	const char *told = NULL;

	warn_of_command_lines(boundary, warnings);
	hazards_list(boundary, &hazards);
	vec_for_each(hazard, &hazards) {
		struct decision decision = decide(boundary, hazard->right, hazard->key, NULL);
		const struct rule *network =
			hazard->kind == HAZARD_SECRET && decision.outcome != OUTCOME_DENY ?
				find_way_out(boundary, hazard) :
				NULL;

		/* One example of each will do, and to ask about anything is to open nothing. */
		if (hazard->what == told || decision.outcome == OUTCOME_DENY ||
		    decision.outcome == OUTCOME_REVIEW || decision.rule->verb == VERB_OTHERWISE ||
		    (hazard->kind == HAZARD_SECRET && !network))
			continue;
		vec_push(warnings,
			 { kinds[hazard->kind],
			   arena_keep(&boundary->arena, warning_text(hazard, decision, network)),
			   arena_keep(&boundary->arena, origin_text(&decision.rule->origin)) });
		told = hazard->what;
	}
}
