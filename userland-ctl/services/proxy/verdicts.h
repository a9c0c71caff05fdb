/* SPDX-License-Identifier: GPL-2.0 */
/* Getting the daemon's verdict on a request to an inspected host, or on each operation in it. */
#ifndef CORDON_SERVICES_PROXY_VERDICTS_H
#define CORDON_SERVICES_PROXY_VERDICTS_H

#include "services/proxy/exchange.h"

/* As admit() of a filter. It may keep something in the exchange's @state. */
int verdict_obtain(struct exchange *exchange, char **why);
/* Has the refusal recorded, and returns its status. */
int verdict_ambiguous(const struct exchange *exchange, const char *flaw, char **why);
void verdict_release(struct exchange *exchange);

/* The rest is for an exchange that is a push. */
bool verdict_is_on_push(const struct exchange *exchange);
/* A refusal with the status 200, which is how git expects one. */
void verdict_append_report(const struct exchange *exchange, const char *why, byte_vec *body);
/* Notes which branches the server has taken, before the client learns of it. */
bool verdict_follow_report(struct exchange *exchange, struct wire bytes, bool is_last,
			   byte_vec *out);

#endif
