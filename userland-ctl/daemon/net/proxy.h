/* SPDX-License-Identifier: GPL-2.0 */
/* Running the proxy for inspected hosts, and keeping its certificate authority. */
#ifndef CORDON_DAEMON_PROXY_H
#define CORDON_DAEMON_PROXY_H

/* Returns the gate's end of the way to the proxy. */
int proxy_open_handover(void);
/* For a cell that has rules on requests. Until the first, there is no proxy and no authority. */
int proxy_prepare(char **error);

#endif
