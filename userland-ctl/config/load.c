// SPDX-License-Identifier: GPL-2.0
#include "config/load.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "config/provider.h"
#include "policy/parse/document.h"
#include "policy/resolve/build.h"

int provider_keys_list(const char *config_dir, struct arena *arena, string_vec *keys, char **error)
{
	__cleanup(providers_release) provider_vec providers = {};
	int ret = providers_read(config_dir, &providers, error);

	vec_for_each(provider, &providers) {
		if (provider->key_file)
			vec_push(keys, arena_keep(arena, copy_string(provider->key_file)));
	}
	return ret ? fail(error, EINVAL, "%s; so its key could not be kept from this cell",
			  *error) :
		     0;
}

int boundary_load(struct boundary *boundary, const struct options *options, char **error)
{
	uid_t user = options_for_another(options) ? options->uid : getuid();
	bool must_know = options->purpose == PURPOSE_CONFINE;
	__free string_vec keys = {};

	/* The keys' modes keep out all users but root, whom a binding for any user may cover too.
	 */
	if (!options->nested && (!user || user == CORDON_ANY_UID) &&
	    provider_keys_list(options->config_dir, &boundary->arena, &keys,
			       must_know ? error : &ignored_error) &&
	    must_know)
		return -EINVAL;
	return boundary_build(boundary, options, &keys, error);
}

void file_append_state(const char *path, byte_vec *out)
{
	__free byte_vec text = {};

	read_regular_file(path, MAX_DOCUMENT_SIZE, &text);
	wire_put_string(out, path);
	wire_put_blob(out, text.items ?: "", text.count);
}
