// SPDX-License-Identifier: GPL-2.0
#include "config/load.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "config/provider.h"
#include "policy/parse/document.h"
#include "policy/resolve/build.h"

int boundary_load(struct boundary *boundary, const struct options *options, char **error)
{
	uid_t user = options_for_another(options) ? options->uid : getuid();
	__cleanup(providers_release) provider_vec providers = {};
	__free string_vec keys = {};
	__free char *flaw = NULL;

	/* The keys' modes keep out all users but root, whom a binding for any user may cover too.
	 */
	if (!options->nested && (!user || user == CORDON_ANY_UID) &&
	    providers_read(options->config_dir, &providers, &flaw) &&
	    options->purpose == PURPOSE_CONFINE)
		return fail(error, EINVAL, "%s; so its key could not be kept from this cell", flaw);
	vec_for_each(provider, &providers) {
		if (provider->key_file)
			vec_push(&keys, provider->key_file);
	}
	return boundary_build(boundary, options, &keys, error);
}

void file_append_state(const char *path, byte_vec *out)
{
	__free byte_vec text = {};

	read_regular_file(path, MAX_DOCUMENT_SIZE, &text);
	wire_put_string(out, path);
	wire_put_blob(out, text.items ?: "", text.count);
}
