// SPDX-License-Identifier: GPL-2.0
#include "daemon/kernel/secrets.h"

#include <errno.h>

#include "daemon/kernel/kernel.h"
#include "daemon/kernel/maps.h"

int secrets_check_size(size_t size, char **error)
{
	if (size >= sizeof(struct cordon_secrets))
		return fail(error, E2BIG, "a cell's credentials may come to %zu KiB",
			    sizeof(struct cordon_secrets) >> 10);
	return 0;
}

int secrets_store(uint64_t cell, struct wire pairs, char **error)
{
	struct cordon_secrets secrets = {};
	int ret = secrets_check_size(pairs.left, error);

	if (ret || !pairs.left) {
		bpf_map_delete_elem(maps.secrets, &cell);
		return ret;
	}
	memcpy(secrets.bytes, pairs.next, pairs.left);
	if (bpf_map_update_elem(maps.secrets, &cell, &secrets, BPF_ANY))
		ret = fail(error, errno, "the kernel has no room for the credentials: %m");
	explicit_bzero(&secrets, sizeof(secrets));
	return ret;
}

bool secrets_find(uint64_t cell, const char *name, char value[MAX_CREDENTIAL_LENGTH + 1])
{
	struct cordon_secrets secrets;
	struct wire in = { secrets.bytes, sizeof(secrets) };

	*value = '\0';
	if (bpf_map_lookup_elem(maps.secrets, &cell, &secrets))
		return false;
	for (const char *known; *(known = wire_string(&in, MAX_CREDENTIAL_NAME));) {
		const char *text = wire_string(&in, MAX_CREDENTIAL_LENGTH);

		if (!strcmp(known, name))
			memcpy(value, text, strlen(text) + 1);
	}
	explicit_bzero(&secrets, sizeof(secrets));
	return *value;
}

int secrets_replace(uint64_t cell, const char *name, const char *value, char **error)
{
	struct cordon_secrets secrets = {};
	struct wire in = { secrets.bytes, sizeof(secrets) };
	__free byte_vec pairs = {};
	int ret;

	bpf_map_lookup_elem(maps.secrets, &cell, &secrets);
	for (const char *known; *(known = wire_string(&in, MAX_CREDENTIAL_NAME));) {
		const char *text = wire_string(&in, MAX_CREDENTIAL_LENGTH);

		wire_put_string(&pairs, known);
		wire_put_string(&pairs, strcmp(known, name) ? text : value);
	}
	explicit_bzero(&secrets, sizeof(secrets));
	/* A failure must leave the old ones. */
	ret = secrets_check_size(pairs.count, error);
	return ret ?: secrets_store(cell, wire_from(&pairs), error);
}
