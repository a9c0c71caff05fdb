/* SPDX-License-Identifier: GPL-2.0 */
/* What one check of "cordon doctor" finds. */
#ifndef CORDON_CLI_DOCTOR_DIAGNOSIS_H
#define CORDON_CLI_DOCTOR_DIAGNOSIS_H

#include "libcordon/client.h"

enum health {
	HEALTHY,
	AILING,
	BROKEN
};

struct diagnosis {
	enum health health;
	char *detail;
	const char *fix;
	const char *const *commands; /* that carry it out, for each family; or NULL */
	char *own_fix;		     /* in place of @fix, where it is worked out */
};

enum family {
	DEBIAN,
	UBUNTU,
	FEDORA,
	FAMILIES
};

#endif
