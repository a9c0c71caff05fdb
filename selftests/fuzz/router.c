// SPDX-License-Identifier: GPL-2.0
#include "fuzz/fuzz.h"
#include "services/router/parse/bearer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct wire text = { (const char *)data, size }, token;

	bearer_find(text, &token);
	if (token.left && (token.next < text.next || token.next + token.left > text.next + size ||
			   memchr(token.next, '\n', token.left)))
		abort();
	return 0;
}
