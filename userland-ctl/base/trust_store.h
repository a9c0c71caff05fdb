/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_BASE_TRUST_STORE_H
#define CORDON_BASE_TRUST_STORE_H

#include <time.h>

/* The file with all the authorities that the host trusts, or NULL. @changed is then zero. */
const char *trust_store_find(struct timespec *changed);

#endif
