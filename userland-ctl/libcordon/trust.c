// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "libcordon/inspection.h"

#define MAX_CERTIFICATES_SIZE (16 << 20)

/* With no @usual file, it is set only if the caller has it. */
static const struct trust_variable {
	const char *name;
	const char *usual;
	const char *replaces; /* a variable that adds to the usual ones, and is then ignored */
} variables[] = {
	{ "SSL_CERT_FILE", BUNDLE_FILE },
	{ "NODE_EXTRA_CA_CERTS", AUTHORITY_FILE },
	{ "REQUESTS_CA_BUNDLE", BUNDLE_FILE },
	{ "CURL_CA_BUNDLE", BUNDLE_FILE },
	{ "GIT_SSL_CAINFO", BUNDLE_FILE },
	{ "CARGO_HTTP_CAINFO", BUNDLE_FILE },
	{ "AWS_CA_BUNDLE", BUNDLE_FILE },
	{ "PIP_CERT", BUNDLE_FILE },
	{ "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", BUNDLE_FILE },
	{ "DENO_CERT", AUTHORITY_FILE },
	{ "NIX_SSL_CERT_FILE" },
	/* A "cafile" in an npmrc would otherwise hide the proxy's. */
	{ "npm_config_cafile", BUNDLE_FILE, "NODE_EXTRA_CA_CERTS" },
};

static char *merged_path(const struct launch *launch, const struct trust_variable *variable)
{
	return format("%s/.%s.pem", launch->admission.tmp, variable->name);
}

static int merge(const struct launch *launch, const struct trust_variable *variable,
		 const char *own, const char *added, char **error)
{
	__free char *path = merged_path(launch, variable);
	__free byte_vec certificates = {};
	__close int fd = -1;
	int ret = read_regular_file(own, MAX_CERTIFICATES_SIZE, &certificates);

	/* The cell's programs could not have used it either. */
	if (ret)
		return 0;
	bytes_append_string(&certificates, "\n");
	ret = read_file(added, 2 * MAX_CERTIFICATES_SIZE, &certificates);
	fd = ret ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	ret = ret ?: fd < 0 ? -errno : write_all(fd, certificates.items, certificates.count);
	return fail_on(error, ret, "cannot add the proxy's certificate to a copy of $%s",
		       variable->name);
}

int trust_prepare(const struct launch *launch, char **error)
{
	int ret = 0;

	if (!launch_is_inspected(launch))
		return 0;
	for (size_t i = 0; !ret && i < ARRAY_SIZE(variables); i++) {
		const char *own = getenv(variables[i].name), *added = AUTHORITY_FILE;

		if (!own && variables[i].replaces) {
			own = getenv(variables[i].replaces);
			added = variables[i].usual;
		}
		if (own && !path_beneath(own, AUTHORITY_DIR))
			ret = merge(launch, &variables[i], own, added, error);
	}
	return ret;
}

void trust_list(struct launch *launch, string_vec *list)
{
	if (!launch_is_inspected(launch))
		return;
	vec_push(list, "SYSTEM_WGETRC=" WGETRC_FILE);
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		__free char *merged = merged_path(launch, &variables[i]);
		const char *file = launch->admission.is_bound || access(merged, F_OK) ?
					   variables[i].usual :
					   merged;

		if (file)
			vec_push(list, arena_keep(&launch->boundary.arena,
						  format("%s=%s", variables[i].name, file)));
	}
}

const char *trust_for_java(const struct launch *launch)
{
	return launch_is_inspected(launch) ? "-Djavax.net.ssl.trustStore=" KEY_STORE_FILE : NULL;
}

/* Chromium reads no file but the user's own store. It can be told a key to accept in a chain. */
char *trust_for_chromium(const struct launch *launch)
{
	__free byte_vec text = {};
	const char *digest;

	if (!launch_is_inspected(launch) || read_file(AUTHORITY_FILE, MAX_CERTIFICATES_SIZE, &text))
		return NULL;
	digest = text_after(text.items ?: "", AUTHORITY_DIGEST_LINE);
	return digest ? format("--ignore-certificate-errors-spki-list=%.*s",
			       (int)strcspn(digest, "\n"), digest) :
			NULL;
}
