// SPDX-License-Identifier: GPL-2.0
#include "daemon/net/key_store.h"

#include <endian.h>
#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <string.h>

#define PEM_START      "-----BEGIN CERTIFICATE-----"
#define MAGIC	       0xfeedfeed
#define FORMAT_VERSION 2
#define TRUSTED_ENTRY  2
/* The password in UTF-16, and the salt that the format has. */
#define BEFORE_DIGESTED "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite"

static void put_number(byte_vec *out, uint64_t number, size_t size)
{
	uint64_t bytes = htobe64(number);

	bytes_append(out, (char *)(&bytes + 1) - size, size);
}

static void put_text(byte_vec *out, const char *text)
{
	put_number(out, strlen(text), sizeof(uint16_t));
	bytes_append_string(out, text);
}

static bool put_entry(byte_vec *out, const char *digits, size_t number)
{
	size_t length = strcspn(digits, "-"), size;
	__free uint8_t *certificate = zalloc(BASE64_DECODE_LENGTH(length) + 1);
	__free char *alias = format("%zu", number);
	struct base64_decode_ctx decoder;

	base64_decode_init(&decoder);
	if (!base64_decode_update(&decoder, &size, certificate, length, digits) || !size)
		return false;
	put_number(out, TRUSTED_ENTRY, sizeof(uint32_t));
	put_text(out, alias);
	put_number(out, 0, sizeof(uint64_t));
	put_text(out, "X.509");
	put_number(out, size, sizeof(uint32_t));
	bytes_append(out, certificate, size);
	return true;
}

void key_store_from_pem(const char *pem, byte_vec *out)
{
	uint8_t digest[SHA1_DIGEST_SIZE];
	__free byte_vec entries = {};
	struct sha1_ctx context;
	size_t count = 0;

	while ((pem = strstr(pem, PEM_START)))
		count += put_entry(&entries, pem += strlen(PEM_START), count);
	put_number(out, MAGIC, sizeof(uint32_t));
	put_number(out, FORMAT_VERSION, sizeof(uint32_t));
	put_number(out, count, sizeof(uint32_t));
	bytes_append(out, entries.items, entries.count);
	sha1_init(&context);
	sha1_update(&context, sizeof(BEFORE_DIGESTED) - 1, (const uint8_t *)BEFORE_DIGESTED);
	sha1_update(&context, out->count, (const uint8_t *)out->items);
	sha1_digest(&context, sizeof(digest), digest);
	bytes_append(out, digest, sizeof(digest));
}
