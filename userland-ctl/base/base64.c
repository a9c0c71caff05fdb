// SPDX-License-Identifier: GPL-2.0
#include "base/base64.h"

#include <openssl/evp.h>

#include "base/memory.h"

char *base64_encode(const char *text)
{
	size_t length = strlen(text);
	char *digits = zalloc((length + 2) / 3 * 4 + 1);

	EVP_EncodeBlock((unsigned char *)digits, (const unsigned char *)text, (int)length);
	return digits;
}

char *base64_decode(const char *digits)
{
	size_t length = strlen(digits);
	__free char *text = zalloc(length + 1);
	int size =
		EVP_DecodeBlock((unsigned char *)text, (const unsigned char *)digits, (int)length);

	/* That counts the padding too. */
	size -= (int)strspn(strchrnul(digits, '='), "=");
	return size >= 0 && strlen(text) == (size_t)size ? take(text) : NULL;
}
