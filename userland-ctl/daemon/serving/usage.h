/* SPDX-License-Identifier: GPL-2.0 */
/* The metrics on calls to models. */
#ifndef CORDON_DAEMON_USAGE_H
#define CORDON_DAEMON_USAGE_H

#include "audit/line.h"
#include "daemon/cell/cell.h"

/* @name is PROVIDER/MODEL. With no @bill, the call was refused. */
void usage_count(const struct confines *confines, const char *name, const struct bill *bill);

#endif
