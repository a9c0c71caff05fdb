// SPDX-License-Identifier: GPL-2.0
/* A server's challenge, and a file with a login. */
#include "config/login.h"
#include "fuzz/fuzz.h"
#include "oauth/parse/challenge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__free byte_vec text = fuzz_bytes(data, size);
	__free char *scope = challenge_parameter(text.items, "scope");
	__json json_object *file = json_build("t", json_from_text(text.items)), *top = NULL;
	const char *why;

	if (scope && (strlen(scope) >= size || !strcasestr(text.items, "bearer")))
		abort();
	login_is_due(file, &(struct login_format){ .token = "/t", .refresh_token = "/t" });
	if (!json_parse_strictly(wire_from(&text), &top, &why))
		login_is_due(top, &mcp_login_format);
	return 0;
}
