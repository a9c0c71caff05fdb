/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a binding on programs or on cgroups stands in the way of logging in and reloading. */
#ifndef CORDON_CONFIG_LOCKOUT_H
#define CORDON_CONFIG_LOCKOUT_H

#include "config/binding.h"

#define LOCKOUT_ADVICE \
	"if that is meant, use cordon reload --revert-after 5m, and then cordon reload --confirm"

/* Returns the program or the cgroup of @user's that it matches, or NULL. @shell may be NULL. */
char *lockout_find(const struct binding *binding, uid_t user, const char *shell);

#endif
