// SPDX-License-Identifier: GPL-2.0
#include "containers/cell/resolve.h"

#include <errno.h>
#include <unistd.h>

#include "base/isolate.h"
#include "base/privilege.h"
#include "base/sandbox.h"
#include "base/text.h"
#include "config/binding.h"
#include "config/load.h"
#include "policy/parse/agent_home.h"
#include "policy/resolve/build.h"
#include "policy/resolve/symlinks.h"
#include "policy/resolve/variables.h"
#include "policy/rules/entries.h"
#include "proto/boundary.h"

struct resolution {
	const struct chosen_profile *profile;
	const struct container *container;
	byte_vec read; /* what the first child has put out */
};

/* Or whoever can write a profile could have one of the node's files sent to a host of theirs. */
static int check_credentials(const struct chosen_profile *profile,
			     const credential_vec *credentials, char **error)
{
	vec_for_each(credential, credentials) {
		if (*credential->file && profile->scope != SCOPE_HOST)
			return fail(error, EPERM,
				    "%s: the credential %s cannot come from a file of the node",
				    profile->name, credential->name);
	}
	return 0;
}

static int read_with_keys(const struct chosen_profile *profile, uid_t user, const string_vec *keys,
			  struct boundary *boundary, char **error)
{
	const char *text = profile->text;
	struct options options = { .profiles = { &text, 1, 1 },
				   .purpose = PURPOSE_CONFINE,
				   .whom = FOR_CONTAINER,
				   .nested = true,
				   .guards_host = !profile->is_brokered,
				   .untrusted_name =
					   profile->scope == SCOPE_HOST ? NULL : profile->name,
				   .uid = user,
				   .home = SOME_HOME };
	int ret = boundary_build(boundary, &options, keys, error);

	for (enum limit limit = 0; !ret && limit < LIMIT_COUNT; limit++) {
		if (limit_needs_launcher(limit) && boundary->limits[limit] != UNLIMITED)
			ret = fail(
				error, EINVAL,
				"%s: a container's profile cannot have the limit \"%s\"; set it in the container's engine",
				profile->name, limit_names[limit]);
	}
	if (!ret && entries_with(&boundary->rules, VERB_PROGRAM))
		ret = fail(error, EINVAL, "%s: a container's profile cannot have \"programs\"",
			   profile->name);
	if (!ret && vec_find(rule, &boundary->rules,
			     rule->right == RIGHT_NAMESPACES && rule->verb == VERB_ALLOW))
		ret = fail(error, EINVAL, "%s: a container's profile cannot allow \"namespaces\"",
			   profile->name);
	return ret ?: check_credentials(profile, &boundary->credentials, error);
}

int profile_read(const struct chosen_profile *profile, uid_t user, struct boundary *boundary,
		 char **error)
{
	return read_with_keys(profile, user, &(string_vec){}, boundary, error);
}

static int encode(const struct boundary *boundary, const char *name, byte_vec *out, char **error)
{
	__free byte_vec rules = {}, terms = {};
	int ret = boundary_encode(boundary, name, true, &rules, &terms, error);

	wire_put_blob(out, rules.items, rules.count);
	wire_put_blob(out, terms.items, terms.count);
	return ret;
}

/* These two are in children that exit next, and so free nothing. */
static int read_unprivileged(const void *context, byte_vec *out, char **error)
{
	const struct resolution *resolution = context;
	static struct boundary boundary;
	static string_vec keys;

	if (provider_keys_list(NULL, &boundary.arena, &keys, error))
		return -EINVAL;
	if (!privilege_shed(COMPILER_UID))
		return fail(error, errno, "cannot give up privileges: %m");
	return read_with_keys(resolution->profile, resolution->container->user, &keys, &boundary, error) ?:
		       encode(&boundary, NULL, out, error);
}

/* No link is followed, or the image's author could make an allow on ${TMP} one on everything. */
static void add_values(struct boundary *boundary, const char *directory, enum variable variable,
		       const char *name, enum variable of_name)
{
	__free char *path = symlinks_lexical_path(directory);
	__free char *inner = format("%s/%s", path, name);

	/* An image that names no directory gets the root. */
	if (*directory != '/' || !*path)
		return;
	boundary_add_value(boundary, variable, path);
	boundary_add_value(boundary, of_name, inner);
}

static void find_values(struct boundary *boundary, const struct container *container)
{
	boundary->values.count = 0;
	boundary_add_value(boundary, VARIABLE_TMP, "/tmp");
	add_values(boundary, container->home, VARIABLE_HOME, agent_home->path, VARIABLE_AGENT_DIR);
	add_values(boundary, container->workspace, VARIABLE_WORKSPACE, ".git", VARIABLE_GIT_DIR);
}

static int enter_root(const struct container *container, char **error)
{
	if (chroot(container->root) || chdir("/"))
		return fail(error, errno, "cannot enter %s: %m", container->root);
	return 0;
}

static int look_up_home(const void *context, byte_vec *out, char **error)
{
	const struct container *container = context;
	int ret = enter_root(container, error);
	__free char *home = ret ? NULL : home_from_passwd(container->user);

	bytes_append_string(out, home ?: "");
	return ret;
}

int container_find_home(struct container *container, char **error)
{
	byte_vec listed = {};
	int ret;

	container->home = container_variable(container, "HOME") ?: "";
	if (*container->home == '/')
		return 0;
	ret = isolate(look_up_home, container, &listed, error);
	container->home = arena_keep(&container->arena, listed.items);
	if (ret)
		set_error(error, "cannot read the image's /etc/passwd: %s", *error);
	return ret;
}

static const char *value_of(const struct resolution *resolution, const char *name)
{
	for (struct wire pairs = resolution->profile->secrets; pairs.left && !pairs.failed;) {
		bool is_wanted = !strcmp(wire_string(&pairs, SIZE_MAX), name);
		const char *value = wire_string(&pairs, SIZE_MAX);

		if (is_wanted)
			return value;
	}
	return container_variable(resolution->container, name);
}

/* The daemon reads those in files. A placeholder has to outlast a change of the profile. */
static int find_secrets(const struct resolution *resolution, struct boundary *boundary,
			byte_vec *secrets, char **error)
{
	vec_for_each(credential, &boundary->credentials) {
		const char *value =
			*credential->file ? NULL : value_of(resolution, credential->name);

		credential->placeholder =
			value || *credential->file ?
				arena_keep(&boundary->arena,
					   format(PLACEHOLDER_START "%s", credential->name)) :
				"";
		if (!*credential->placeholder && !credential->is_optional)
			return fail(
				error, ENOENT,
				"%s: no value for the credential %s: neither a Secret nor the container's variables have one",
				resolution->profile->name, credential->name);
		if (!value)
			continue;
		if (credential_check(credential, value, error))
			return -EINVAL;
		wire_put_string(secrets, credential->name);
		wire_put_string(secrets, value);
	}
	return 0;
}

static int complete_in_root(const void *context, byte_vec *out, char **error)
{
	const struct resolution *resolution = context;
	const struct container *container = resolution->container;
	struct wire in = wire_from(&resolution->read), encoded_terms;
	__free char *pod = format("%s/%s", container->namespace, container->pod);
	__free byte_vec secrets = {};
	static struct boundary boundary;
	static struct terms terms;
	static rule_vec rules;
	int ret;

	in.failed |= !rules_decode(wire_blob(&in), &rules);
	encoded_terms = wire_blob(&in);
	terms_decode(&encoded_terms, &terms);
	if (!wire_finished(&in) || !wire_finished(&encoded_terms))
		return fail(error, EPROTO, "%s could not be read", resolution->profile->name);
	ret = enter_root(container, error);
	if (ret)
		return ret;

	boundary = terms_view(&terms, &rules);
	/* The image's author has made them. */
	boundary.distrusts_links = true;
	find_values(&boundary, container);
	boundary_forgo_review(&boundary);
	ret = check_credentials(resolution->profile, &boundary.credentials, error);
	ret = ret ?: symlinks_resolve(&boundary, error);
	ret = ret ?: find_secrets(resolution, &boundary, &secrets, error);
	ret = ret ?: encode(&boundary, *container->pod ? pod : container->id, out, error);
	bytes_append(out, secrets.items ?: "", secrets.count);
	return ret;
}

int profile_resolve(const struct chosen_profile *profile, const struct container *container,
		    struct resolved_profile *resolved, char **error)
{
	struct resolution resolution = { profile, container };
	struct wire in;
	int ret;

	if (*profile->problem)
		return fail(error, EINVAL, "%s", profile->problem);
	ret = isolate(read_unprivileged, &resolution, &resolution.read, error);
	ret = ret ?: isolate(complete_in_root, &resolution, &resolved->bytes, error);
	free(resolution.read.items);
	if (ret)
		return ret;
	in = wire_from(&resolved->bytes);
	resolved->rules = wire_blob(&in);
	resolved->terms = wire_blob(&in);
	bytes_append(&resolved->secrets, in.next, in.left);
	return 0;
}

void resolved_profile_release(struct resolved_profile *resolved)
{
	free(resolved->bytes.items);
	free(resolved->secrets.items);
}
