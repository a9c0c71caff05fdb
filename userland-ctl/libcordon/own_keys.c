// SPDX-License-Identifier: GPL-2.0
#include "libcordon/own_keys.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"
#include "config/provider.h"
#include "libcordon/launch.h"
#include "policy/parse/document.h"

static int add_prices(const struct boundary *boundary, byte_vec *secrets, char **error)
{
	__free char *file = format("%s/" USER_CONFIG_DIR "/" OWN_PRICES_FILE,
				   variable_path(&boundary->values, VARIABLE_HOME) ?: "");
	__json json_object *prices = NULL;
	__free byte_vec text = {};
	int ret = read_regular_file(file, MAX_DOCUMENT_SIZE, &text);

	if (ret)
		return ret == -ENOENT ? 0 : fail_on(error, ret, "cannot read %s", file);
	ret = document_parse(file, text.items, text.count, &prices, error) ?:
		      prices_check(file, prices, error);
	if (!ret && strlen(json_line(prices)) > MAX_CREDENTIAL_LENGTH)
		return fail(error, E2BIG, "%s: the prices may come to %d KiB", file,
			    MAX_CREDENTIAL_LENGTH >> 10);
	if (!ret) {
		wire_put_string(secrets, OWN_PRICES);
		wire_put_string(secrets, json_line(prices));
	}
	return ret;
}

/* With an address of its own, the key is another server's. */
static bool has_usual_address(enum api api)
{
	static const char *const usual[APIS] = {
		[API_ANTHROPIC] = "https://api.anthropic.com",
		[API_OPENAI] = "https://api.openai.com/v1",
		[API_GEMINI] = "https://generativelanguage.googleapis.com",
	};
	const char *url = getenv(gateway_variables[api].url) ?: "";

	return !*url || ONE_OF(text_after(url, usual[api]) ?: url, "", "/");
}

int own_keys_obtain(const struct boundary *boundary, byte_vec *secrets, char **error)
{
	size_t before = secrets->count;

	if (!vec_find(rule, &boundary->rules,
		      rule->right == RIGHT_MODELS && rule->verb == VERB_ALLOW))
		return 0;
	for (enum api api = 0; api < APIS; api++) {
		const char *given = getenv(gateway_variables[api].key) ?: "";
		__free char *key = must(strndup(given, strcspn(given, " \t\r\n")));

		if (!has_usual_address(api) ||
		    credential_check(&(struct credential){ "" }, key, &ignored_error))
			continue;
		wire_put_string(secrets, own_key_names[api]);
		wire_put_string(secrets, key);
	}
	return secrets->count > before ? add_prices(boundary, secrets, error) : 0;
}
