// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/providers.h"

#include <errno.h>

#include "audit/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/secret.h"
#include "base/text.h"
#include "proto/gateway.h"
#include "services/proxy/login.h"

/* Replies are searched for it, and a short one would be found in their text. */
#define MIN_KEY_LENGTH	      8
#define MAX_CERTIFICATES_SIZE (16 << 20)

upstream_vec upstreams;

static int read_key(struct upstream *upstream, char **error)
{
	const char *file = upstream->provider.key_file;
	struct stat status;
	int ret = file ? secret_read(file, &upstream->key, &status, error) : 0;

	if (ret || !file)
		return ret;
	if (status.st_uid || status.st_mode & (S_IRWXG | S_IRWXO))
		return fail(error, EPERM,
			    "others can get at the key in %s; run chown root and chmod 600 on it",
			    file);
	if (upstream->provider.cloud == CLOUD_VERTEX ||
	    (upstream->provider.cloud == CLOUD_BEDROCK &&
	     (!*upstream->key || *upstream->key == '{')))
		return login_read(upstream, error);
	if (strlen(upstream->key) < MIN_KEY_LENGTH)
		return fail(error, EINVAL,
			    "%s must hold one key of %d or more characters, and no more", file,
			    MIN_KEY_LENGTH);
	return 0;
}

static int read_certificates(struct upstream *upstream, char **error)
{
	const char *file = upstream->provider.ca_file;
	int ret = file ? read_file(file, MAX_CERTIFICATES_SIZE, &upstream->certificates) : 0;

	return fail_on(error, ret, "cannot use %s", file);
}

int upstreams_read(char **error)
{
	__free byte_vec config = {};
	int ret = read_back(GATEWAY_CONFIG_FD, SIZE_MAX / 2, &config);

	if (ret)
		return fail_on(error, ret, "cannot read the providers");
	for (struct wire in = wire_from(&config); in.left;) {
		__free char *file =
			format(CONFIG_DIR "/" PROVIDER_DIR "/%s.json", wire_string(&in, SIZE_MAX));
		struct upstream *upstream = vec_extend(&upstreams, 1);
		char **flaw = &upstream->flaw;

		ret = provider_parse(file, wire_blob(&in), &upstream->provider, error);
		if (ret)
			return ret;
		blame(read_certificates(upstream, flaw) ?: read_key(upstream, flaw),
		      (struct origin){ .file = file }, flaw);
	}
	return 0;
}

int upstreams_check(pid_t daemon, char **error)
{
	__free byte_vec all = {}, out = {};
	int ret = upstreams_read(error);
	const char *flaw = NULL;

	if (ret)
		return ret;
	vec_for_each(upstream, &upstreams) {
		flaw = flaw ?: upstream->flaw;
		wire_put_string(&all, upstream->provider.name);
		wire_put_string(&all, upstream->provider.text.items);
		wire_put_string(&all, upstream->key ?: "");
		wire_put_string(&all, upstream->certificates.items ?: "");
	}
	wire_put_string(&out, flaw ?: "");
	wire_put_string(&out, digest_of(all.items, all.count).hex);
	return fail_on(error, write_all(GATEWAY_CHECK_FD, out.items, out.count),
		       "cannot write the result");
}
