/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the kernel can run Cordon. */
#ifndef CORDON_CLI_DOCTOR_HOST_H
#define CORDON_CLI_DOCTOR_HOST_H

#include "cli/doctor/diagnosis.h"

struct diagnosis check_kernel(struct client *client);
struct diagnosis check_btf(struct client *client);
struct diagnosis check_lsm(struct client *client);

/* Adds bpf to the security modules if the user agrees. Returns an exit status. */
int fix_lsm(void);

#endif
