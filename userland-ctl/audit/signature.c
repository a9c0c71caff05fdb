// SPDX-License-Identifier: GPL-2.0
#include "audit/signature.h"

#include <inttypes.h>
#include <nettle/base64.h>

#include "base/text.h"

#define PREFIX	       "cordon-checkpoint:"
#define MAX_WORD       384
#define PEM_BEGIN      "-----BEGIN PUBLIC KEY-----"
#define PEM_END	       "-----END PUBLIC KEY-----"
#define MAX_PEM_DIGITS 128

/* RFC 8410: all of a SubjectPublicKeyInfo that comes before the key. */
static const uint8_t key_info[] = { 0x30, 0x2a, 0x30, 0x05, 0x06, 0x03,
				    0x2b, 0x65, 0x70, 0x03, 0x21, 0x00 };

struct candidate {
	struct ends ends;
	struct wire message;
	uint8_t signature[ED25519_SIGNATURE_SIZE];
};

struct public_key public_key_of(const struct signing_key *key)
{
	struct public_key public;

	ed25519_sha512_public_key(public.bytes, key->bytes);
	return public;
}

char *public_key_text(const struct public_key *key)
{
	uint8_t der[sizeof(key_info) + sizeof(key->bytes)];
	char digits[BASE64_ENCODE_RAW_LENGTH(sizeof(der)) + 1] = "";

	memcpy(mempcpy(der, key_info, sizeof(key_info)), key->bytes, sizeof(key->bytes));
	base64_encode_raw(digits, sizeof(der), der);
	return format(PEM_BEGIN "\n%s\n" PEM_END "\n", digits);
}

bool public_key_parse(const char *text, struct public_key *key)
{
	const char *begin = strstr(text, PEM_BEGIN),
		   *end = begin ? strstr(begin += strlen(PEM_BEGIN), PEM_END) : NULL;
	uint8_t der[BASE64_DECODE_LENGTH(MAX_PEM_DIGITS)];
	struct base64_decode_ctx decoder;
	size_t size;

	base64_decode_init(&decoder);
	if (!end || end - begin > MAX_PEM_DIGITS ||
	    !base64_decode_update(&decoder, &size, der, end - begin, begin) ||
	    size != sizeof(key_info) + sizeof(key->bytes) ||
	    memcmp(der, key_info, sizeof(key_info)))
		return false;
	memcpy(key->bytes, der + sizeof(key_info), sizeof(key->bytes));
	return true;
}

char *signature_make(const struct signing_key *key, const struct ends *ends)
{
	__free char *message =
		format(PREFIX "%" PRIu64 ":%s:%" PRIu64 ":%s", ends->before_first.seq,
		       ends->before_first.link.hex, ends->last.seq, ends->last.link.hex);
	struct public_key public = public_key_of(key);
	uint8_t signature[ED25519_SIGNATURE_SIZE];
	char hex[2 * sizeof(signature) + 1];

	ed25519_sha512_sign(public.bytes, key->bytes, strlen(message), (const uint8_t *)message,
			    signature);
	text_to_hex(hex, signature, sizeof(signature));
	return format("%s:%s", message, hex);
}

static bool parse_chain(char **rest, struct chain *chain)
{
	const char *number = strsep(rest, ":"), *link = strsep(rest, ":");

	if (!*rest || !text_to_number(number, INT64_MAX, &chain->seq) ||
	    strlen(link) != DIGEST_LENGTH)
		return false;
	memcpy(chain->link.hex, link, sizeof(chain->link.hex));
	return true;
}

/* @text is what follows the prefix. */
static bool parse(struct wire text, struct candidate *candidate)
{
	__free char *word = must(strndup(text.next, text.left < MAX_WORD ? text.left : MAX_WORD));
	char *rest = word;

	if (!parse_chain(&rest, &candidate->ends.before_first) ||
	    !parse_chain(&rest, &candidate->ends.last))
		return false;
	candidate->message =
		(struct wire){ text.next - strlen(PREFIX), strlen(PREFIX) + (rest - word) - 1 };
	return text_from_hex(candidate->signature, rest, sizeof(candidate->signature));
}

static int latest_first(const void *one, const void *other)
{
	return compare_numbers(&((const struct candidate *)other)->ends.last.seq,
			       &((const struct candidate *)one)->ends.last.seq);
}

void signature_search(struct signature_search *search, struct wire text)
{
	__free VEC(struct candidate) candidates = {};
	struct candidate found = {};

	while (text.left && (text = line_after(text, PREFIX)).next) {
		if (parse(text, &found))
			vec_push(&candidates, found);
	}
	search->has_seen |= candidates.count > 0;
	vec_sort(&candidates, latest_first);
	vec_for_each(one, &candidates) {
		if (search->has_found && one->ends.last.seq <= search->latest.last.seq)
			return;
		if (ed25519_sha512_verify(search->key.bytes, one->message.left,
					  (const uint8_t *)one->message.next, one->signature)) {
			search->latest = one->ends;
			search->has_found = true;
		}
	}
}
