/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the secrets in text that is mostly something else, such as a command or a script. */
#ifndef CORDON_POLICY_SECRET_SCAN_H
#define CORDON_POLICY_SECRET_SCAN_H

#include "base/wire.h"

#define BLANKED "***"

enum scanned {
	SCAN_COMMAND, /* a line, or arguments that each end in a NUL */
	SCAN_SCRIPT,  /* in which a random value is a secret whatever it is assigned to */
};

struct found_secret {
	struct wire name; /* may be empty */
	struct wire value;
};

typedef VEC(struct found_secret) found_secret_vec;

/*
 * Known tokens, private keys, passwords in URLs, and the values of variables, options and headers
 * that name a secret. They come in order, and point into @text.
 */
void secrets_scan(struct wire text, enum scanned kind, found_secret_vec *findings);

/* Appends a command, with BLANKED in place of each secret. A token keeps its prefix. */
void secrets_blank(struct wire text, byte_vec *out);

/* The password or the token before the host, in a URL from just after its "://". May be empty. */
struct wire url_secret(struct wire rest);

#endif
