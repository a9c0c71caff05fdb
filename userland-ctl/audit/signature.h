/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A checkpoint is the ends of a trail, signed with Ed25519. It is one word, so that it can be
 * found again in whatever a log collector has made of its event:
 *
 *   cordon-checkpoint:SEQ:CHAIN:SEQ:CHAIN:SIGNATURE
 */
#ifndef CORDON_AUDIT_SIGNATURE_H
#define CORDON_AUDIT_SIGNATURE_H

#include <nettle/eddsa.h>

#include "audit/store.h"

#define CHECKPOINT_OP "checkpoint"

struct signing_key {
	uint8_t bytes[ED25519_KEY_SIZE];
};

struct public_key {
	uint8_t bytes[ED25519_KEY_SIZE];
};

struct public_key public_key_of(const struct signing_key *key);
/* In PEM, as OpenSSL has it. */
char *public_key_text(const struct public_key *key);
bool public_key_parse(const char *text, struct public_key *key);

char *signature_make(const struct signing_key *key, const struct ends *ends);

/* Anyone's text may have what looks like a checkpoint, or is an old one. This keeps the latest. */
struct signature_search {
	struct public_key key;
	struct ends latest;
	bool has_found;
	bool has_seen; /* any at all, by whichever key */
};

void signature_search(struct signature_search *search, struct wire text);

#endif
