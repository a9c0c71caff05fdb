/* SPDX-License-Identifier: GPL-2.0 */
/* What a server says in WWW-Authenticate (RFC 9110, 11.6.1). */
#ifndef CORDON_OAUTH_PARSE_CHALLENGE_H
#define CORDON_OAUTH_PARSE_CHALLENGE_H

/* The parameter @name of its Bearer challenge, or NULL. */
char *challenge_parameter(const char *field, const char *name);

#endif
