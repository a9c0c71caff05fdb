// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/secrets.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "base/secret.h"
#include "daemon/kernel/kernel.h"

static int check_size(size_t size, char **error)
{
	if (size >= sizeof(struct cordon_secrets))
		return fail(error, E2BIG, "a cell's credentials may come to %zu KiB",
			    sizeof(struct cordon_secrets) >> 10);
	return 0;
}

int secrets_store(uint64_t cell, struct wire pairs, char **error)
{
	struct cordon_secrets secrets = {};
	int ret = check_size(pairs.left, error);

	if (ret || !pairs.left) {
		bpf_map_delete_elem(kernel.secrets, &cell);
		return ret;
	}
	memcpy(secrets.bytes, pairs.next, pairs.left);
	if (bpf_map_update_elem(kernel.secrets, &cell, &secrets, BPF_ANY))
		ret = fail(error, errno, "the kernel has no room for the credentials: %m");
	explicit_bzero(&secrets, sizeof(secrets));
	return ret;
}

bool secrets_find(uint64_t cell, const char *name, char value[MAX_CREDENTIAL_LENGTH + 1])
{
	struct cordon_secrets secrets;
	struct wire in = { secrets.bytes, sizeof(secrets) };

	*value = '\0';
	if (bpf_map_lookup_elem(kernel.secrets, &cell, &secrets))
		return false;
	for (const char *known; *(known = wire_string(&in, MAX_CREDENTIAL_NAME));) {
		const char *text = wire_string(&in, MAX_CREDENTIAL_LENGTH);

		if (!strcmp(known, name))
			memcpy(value, text, strlen(text) + 1);
	}
	explicit_bzero(&secrets, sizeof(secrets));
	return *value;
}

static int read_one(const struct credential *credential, byte_vec *pairs, char **error)
{
	__free char *value = NULL;
	struct stat status;
	int ret = secret_read(credential->file, &value, &status, error);

	if (ret)
		return ret == -ENOENT && credential->is_optional ? 0 : ret;
	if (status.st_uid || status.st_mode & (S_IRWXG | S_IRWXO))
		return fail(
			error, EPERM,
			"others can get at the credential in %s; run chown root and chmod 600 on it",
			credential->file);
	ret = credential_check(credential, value, error);
	wire_put_string(pairs, credential->name);
	wire_put_string(pairs, value);
	return ret ?: check_size(pairs->count, error);
}

int secrets_read(const credential_vec *credentials, byte_vec *pairs, char **error)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < credentials->count; i++)
		ret = *credentials->items[i].file ? read_one(&credentials->items[i], pairs, error) :
						    0;
	return ret;
}
