/* SPDX-License-Identifier: GPL-2.0 */
/* Putting credentials into a request's headers, and blanking them out of what comes back. */
#ifndef CORDON_PROXY_PARSE_SECRETS_H
#define CORDON_PROXY_PARSE_SECRETS_H

#include "base/wire.h"

struct secret {
	const char *placeholder;
	const char *value;
	const char *name;
	unsigned int uses; /* see policy/rules/credentials.h */
};

struct secrets {
	struct arena arena;
	VEC(struct secret) values;
	string_vec spellings; /* of the values, as a server might echo them */
};

/* Later ones also replace what earlier ones have put in. */
void secrets_add(struct secrets *secrets, struct secret secret);
void secrets_release(struct secrets *secrets);

/* The @value of the header @name, with each placeholder replaced. NULL if it would be too long. */
char *secrets_insert(const struct secrets *secrets, const char *name, const char *value);

/* The same for a request's @target. Fails on a placeholder that may not be replaced there. */
int secrets_insert_in_target(const struct secrets *secrets, char **target, char **error);
/* The key that signs in place of the placeholder of this one, or NULL. */
const char *secrets_signing_key(const struct secrets *secrets, const struct secret *secret);

/* For one stream. Each byte of a secret becomes a star, so no length changes. */
struct blanker {
	const struct secrets *secrets;
	byte_vec held;	/* the end so far, as it came, if that could begin a secret */
	size_t starred; /* how much of it belongs to one that has been found */
};

/* Appends all that is known to be harmless. With @is_last, that is all. */
void blanker_feed(struct blanker *blanker, struct wire bytes, bool is_last, byte_vec *out);
void blanker_release(struct blanker *blanker);

#endif
