/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_PROCESS_NAMESPACE_H
#define CORDON_PROCESS_NAMESPACE_H

/* Whether all of the caller's cells let it have user namespaces. */
int may_nest(void);

#endif
