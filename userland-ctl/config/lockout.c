// SPDX-License-Identifier: GPL-2.0
#include "config/lockout.h"

#include "base/text.h"
#include "policy/match/decide.h"
#include "policy/resolve/symlinks.h"

/* The first few are any administrator's, and the rest are root's. */
#define ANYONES_PROGRAMS 3

static const char *const programs[] = {
	"/usr/bin/sudo",
	"/bin/su",
	(BINDIR "/cordon"),
	(SBINDIR "/cordond"),
	"/sbin/init",
	"/bin/login",
	"/sbin/agetty",
	"/usr/sbin/sshd",
	"/usr/bin/sshd",
	"/usr/lib/openssh/sshd-session",
	"/usr/libexec/openssh/sshd-session",
	"/usr/sbin/dropbear",
	"/lib/systemd/systemd-logind",
};

static const char *const services[] = {
	"/init.scope",
	"/system.slice/cordond.service",
	"/system.slice/ssh.service",
	"/system.slice/sshd.service",
	"/system.slice/systemd-logind.service",
	"/system.slice/dbus.service",
	"/system.slice/system-getty.slice/getty@tty1.service",
};

static bool matches(const struct binding *binding, enum right right, const char *path)
{
	return decide(&binding->matcher, right, path, NULL).outcome == OUTCOME_ALLOW;
}

static char *find_program(const struct binding *binding, uid_t user, const char *shell)
{
	size_t count = user ? ANYONES_PROGRAMS : ARRAY_SIZE(programs);

	for (size_t i = 0; i <= count; i++) {
		const char *program = i < count		     ? programs[i] :
				      shell && *shell == '/' ? shell :
							       "/bin/bash";
		__free char *real = symlinks_final_path(program, true);

		if (matches(binding, RIGHT_EXEC, real))
			return take(real);
	}
	return NULL;
}

static char *find_cgroup(const struct binding *binding, uid_t user)
{
	__free char *session = format("/user.slice/user-%u.slice/session-1.scope", user);

	for (size_t i = 0; !user && i < ARRAY_SIZE(services); i++) {
		if (matches(binding, RIGHT_CONNECT, services[i]))
			return copy_string(services[i]);
	}
	return matches(binding, RIGHT_CONNECT, session) ? take(session) : NULL;
}

char *lockout_find(const struct binding *binding, uid_t user, const char *shell)
{
	__free char *program = binding->exe ? find_program(binding, user, shell) : NULL;
	__free char *cgroup = binding->cgroup ? find_cgroup(binding, user) : NULL;

	if ((binding->exe && !program) || (binding->cgroup && !cgroup))
		return NULL;
	return program ? take(program) : take(cgroup);
}
