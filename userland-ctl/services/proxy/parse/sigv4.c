// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/parse/sigv4.h"

#include <ctype.h>
#include <nettle/hmac.h>
#include <string.h>

#include "audit/digest.h"
#include "base/text.h"
#include "policy/rules/target.h"

#define TERMINATOR "aws4_request"

bool sigv4_parse(const char *authorization, struct sigv4_claim *claim)
{
	const char *start = text_after(authorization, SIGV4_ALGORITHM " ");
	char *text = arena_keep(&claim->arena, copy_string(start ?: "")), *rest, *scope = NULL;

	for (char *word = strtok_r(text, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest)) {
		scope = (char *)text_after(word, "Credential=") ?: scope;
		claim->names = text_after(word, "SignedHeaders=") ?: claim->names;
		claim->signature = text_after(word, "Signature=") ?: claim->signature;
	}
	claim->key_id = strsep(&scope, "/");
	claim->day = strsep(&scope, "/");
	claim->region = strsep(&scope, "/");
	claim->service = strsep(&scope, "/");
	return scope && !strcmp(scope, TERMINATOR) && claim->names && claim->signature;
}

void sigv4_release(struct sigv4_claim *claim)
{
	arena_release(&claim->arena);
}

static void append_escaped(byte_vec *out, const char *text, size_t length, bool decodes,
			   const char *kept)
{
	bytes_append(out, "", 0);
	for (const char *at = text; at < text + length; at++) {
		int escaped = decodes ? percent_decode(at) : -1,
		    byte = escaped < 0 ? (uint8_t)*at : escaped;

		at += escaped < 0 ? 0 : strlen("XX");
		if (byte && byte < 0x80 && (isalnum(byte) || strchr(kept, byte)))
			bytes_append(out, &(char){ (char)byte }, 1);
		else
			bytes_printf(out, "%%%02X", byte);
	}
}

static void append_query(byte_vec *out, const char *query)
{
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec parameters = {};

	for (size_t length; *(query += strspn(query, "&")); query += length) {
		size_t name = strcspn(query, "=&");
		byte_vec parameter = {};

		length = strcspn(query, "&");
		append_escaped(&parameter, query, name, true, "-._~");
		/* It sorts before any byte of a longer name. */
		bytes_append_string(&parameter, " ");
		append_escaped(&parameter, query + name + 1, length - name - (name < length), true,
			       "-._~");
		vec_push(&parameters, arena_keep(&arena, parameter.items));
	}
	vec_sort(&parameters, compare_strings);
	vec_for_each(parameter, &parameters) {
		__free char *pair = text_replace(*parameter, " ", "=");

		bytes_printf(out, "%s%s", parameter == parameters.items ? "" : "&", pair);
	}
}

static void append_fields(byte_vec *out, const struct head *head, const char *wanted,
			  byte_vec *names)
{
	__free char *copy = copy_string(wanted);

	bytes_append(names, "", 0);
	for (char *rest = copy, *name; (name = strsep(&rest, ";"));) {
		size_t count = 0;

		vec_for_each(field, &head->fields) {
			if (strcasecmp(field->name, name))
				continue;
			bytes_printf(out, "%s%s", count ? "" : name, count ? "," : ":");
			count++;
			for (const char *at = field->value; *at; at++)
				bytes_append(out, at, *at != ' ' || at[1] != ' ');
		}
		if (count) {
			bytes_append_string(out, "\n");
			bytes_printf(names, "%s%s", names->count ? ";" : "", name);
		}
	}
}

/* Each text is signed with what the one before gave. */
static struct digest sign_in_turn(const char *secret, const char *const *texts)
{
	__free char *first = format("AWS4%s", secret);
	struct wire key = { first, strlen(first) };
	uint8_t sum[SHA256_DIGEST_SIZE];
	struct hmac_sha256_ctx context;
	struct digest digest;

	for (; *texts; texts++) {
		hmac_sha256_set_key(&context, key.left, (const uint8_t *)key.next);
		hmac_sha256_update(&context, strlen(*texts), (const uint8_t *)*texts);
		hmac_sha256_digest(&context, sizeof(sum), sum);
		key = (struct wire){ (const char *)sum, sizeof(sum) };
	}
	explicit_bzero(first, strlen(first));
	text_to_hex(digest.hex, sum, sizeof(sum));
	return digest;
}

char *sigv4_sign(const struct sigv4_claim *claim, const struct sigv4_request *request,
		 const char *secret)
{
	__free char *scope = format("%s/%s/%s/" TERMINATOR, claim->day, claim->region,
				    claim->service),
		    *text = NULL;
	size_t path = strcspn(request->target, "?");
	__free byte_vec canonical = {}, names = {};

	/* Every service but S3 escapes the path a second time. */
	bytes_printf(&canonical, "%s\n", request->method);
	if (text_after(claim->service, "s3"))
		bytes_append(&canonical, request->target, path);
	else
		append_escaped(&canonical, request->target, path, false, "-._~/");
	bytes_append_string(&canonical, "\n");
	append_query(&canonical, request->target + path + !!request->target[path]);
	bytes_append_string(&canonical, "\n");
	append_fields(&canonical, request->head, claim->names, &names);
	bytes_printf(&canonical, "\n%s\n%s", names.items, request->body_digest);

	text = format(SIGV4_ALGORITHM "\n%s\n%s\n%s", head_find(request->head, "X-Amz-Date") ?: "",
		      scope, digest_of(canonical.items, canonical.count).hex);
	return format(
		SIGV4_ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s", claim->key_id,
		scope, names.items,
		sign_in_turn(secret, (const char *[]){ claim->day, claim->region, claim->service,
						       TERMINATOR, text, NULL })
			.hex);
}
