/* SPDX-License-Identifier: GPL-2.0 */
/* Java's own format for a list of certificates. */
#ifndef CORDON_DAEMON_NET_KEY_STORE_H
#define CORDON_DAEMON_NET_KEY_STORE_H

#include "base/wire.h"

/* With the password that the JDK's own store has. */
void key_store_from_pem(const char *pem, byte_vec *out);

#endif
