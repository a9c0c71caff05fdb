// SPDX-License-Identifier: GPL-2.0
#include "base/trust_store.h"

#include <sys/stat.h>

#include "base/memory.h"

const char *trust_store_find(struct timespec *changed)
{
	/* Debian's and Ubuntu's, Fedora's, and SUSE's. */
	static const char *const files[] = { "/etc/ssl/certs/ca-certificates.crt",
					     "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
					     "/etc/ssl/ca-bundle.pem" };
	struct stat status;

	*changed = (struct timespec){};
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!stat(files[i], &status)) {
			*changed = status.st_ctim;
			return files[i];
		}
	}
	return NULL;
}
