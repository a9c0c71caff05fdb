// SPDX-License-Identifier: GPL-2.0
#include "policy/rules/named_rights.h"

#include <errno.h>
#include <linux/capability.h>
#include <strings.h>

#include "base/text.h"
#include "policy/rules/image.h"

/* clang-format off */
const char *const capability_names[CAPABILITY_COUNT] = {
	"chown", "dac_override", "dac_read_search", "fowner", "fsetid", "kill", "setgid", "setuid",
	"setpcap", "linux_immutable", "net_bind_service", "net_broadcast", "net_admin", "net_raw",
	"ipc_lock", "ipc_owner", "sys_module", "sys_rawio", "sys_chroot", "sys_ptrace", "sys_pacct",
	"sys_admin", "sys_boot", "sys_nice", "sys_resource", "sys_time", "sys_tty_config", "mknod",
	"lease", "audit_write", "audit_control", "setfcap", "mac_override", "mac_admin", "syslog",
	"wake_alarm", "block_suspend", "audit_read", "perfmon", "bpf", "checkpoint_restore",
};
/* clang-format on */

const uint64_t forbidden_capabilities =
	1ULL << CAP_SYS_MODULE | 1ULL << CAP_SYS_RAWIO | 1ULL << CAP_SYS_ADMIN |
	1ULL << CAP_SYS_BOOT | 1ULL << CAP_SYS_TTY_CONFIG | 1ULL << CAP_MAC_OVERRIDE |
	1ULL << CAP_MAC_ADMIN | 1ULL << CAP_PERFMON | 1ULL << CAP_BPF;

static int find_capability(const char *name, char **error)
{
	if (!strncasecmp(name, "cap_", strlen("cap_")))
		name += strlen("cap_");
	for (int capability = 0; capability < CAPABILITY_COUNT; capability++) {
		if (!strcasecmp(name, capability_names[capability]))
			return capability;
	}
	return fail(
		error, EINVAL, "unknown capability; did you mean \"%s\"?",
		text_nearest(name, capability_names, CAPABILITY_COUNT, sizeof(*capability_names)));
}

int named_right_key(enum right right, const char *name, char **key, char **error)
{
	int capability;

	if (right == RIGHT_TOOLS) {
		if (strchr(name, '/'))
			return fail(error, EINVAL, "a tool's name has no slash");
		*key = format("%c%s", KEY_TOOL, name);
		return 0;
	}
	if (right == RIGHT_IMAGES)
		return image_key(name, key, error);
	if (right == RIGHT_NAMESPACES) {
		if (strcmp(name, USER_NAMESPACE))
			return fail(error, EINVAL,
				    "write \"" USER_NAMESPACE
				    "\", within which a cell can make the other kinds");
		*key = format("%c%s", KEY_NAMESPACE, name);
		return 0;
	}
	if (right == RIGHT_MODELS) {
		if (strcmp(name, "*") &&
		    (*name == '/' || !strchr(name, '/') || !strrchr(name, '/')[1]))
			return fail(error, EINVAL,
				    "write a model as PROVIDER/MODEL, as in anthropic/*");
		*key = format("%c%s", KEY_MODEL, name);
		return 0;
	}
	if (right == RIGHT_ENV) {
		if (strpbrk(name, "=/"))
			return fail(error, EINVAL,
				    "give just a name; values are set under \"env\"");
		*key = format("%c%s", KEY_ENVIRONMENT, name);
		return 0;
	}
	capability = find_capability(name, error);
	if (capability < 0)
		return capability;
	*key = format("%c%s", KEY_CAPABILITY, capability_names[capability]);
	return 0;
}

int named_right_add_patterns(struct boundary *boundary, struct rule *rule, const char *text,
			     char **error)
{
	__free char *key = NULL;
	int ret = named_right_key(rule->right, text, &key, error);

	if (!ret && rule->right == RIGHT_CAPABILITIES && rule->verb == VERB_ALLOW &&
	    forbidden_capabilities >> find_capability(text, error) & 1)
		return fail(error, EPERM,
			    "no cell can have this capability: it defeats the boundary");

	return ret ?: boundary_add_glob(boundary, rule, key, error);
}
