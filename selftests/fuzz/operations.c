// SPDX-License-Identifier: GPL-2.0
/* The bodies that the proxy reads, AWS's signatures, and what is framed anew for HTTP/2. */
#include "fuzz.h"
#include "policy/parse/forge.h"
#include "policy/rules/operation.h"
#include "services/proxy/parse/graphql.h"
#include "services/proxy/parse/push.h"
#include "services/proxy/parse/reply.h"
#include "services/proxy/parse/sigv4.h"

/* No name may pass for a part of a key. */
static void check(struct operations *operations)
{
	vec_for_each(one, &operations->list) {
		if (!*one->name ||
		    strpbrk(one->name, (char[]){ KEY_METHOD, KEY_OPERATION, KEY_END, ' ', '\0' }))
			abort();
	}
	operations_release(operations);
	*operations = (struct operations){};
}

/* Each line becomes a packet, since few inputs would have the right lengths. */
static void try_push(struct wire text)
{
	__cleanup(arena_release) struct arena arena = {};
	__free byte_vec packets = {}, inflated = {};
	struct operations operations = {};
	__free string_vec refs = {};
	__free char *error = NULL;
	struct push push;

	push_inflate(text, &inflated, &error);
	push_read(text, &push, &operations, &error);
	check(&operations);
	push_read_report(&(struct push){ .has_side_band = text.left % 2 }, text, &arena, &refs);
	for (size_t size; text.left; wire_bytes(&text, size)) {
		const char *end = memchr(text.next, '\n', text.left);

		size = end ? (size_t)(end + 1 - text.next) : text.left;
		bytes_printf(
			&packets, "%04zx%s", size == 1 ? 0 : size + 4 + 82 * (*text.next == 'r'),
			*text.next == 'r' ?
				"0000000000000000000000000000000000000000 1111111111111111111111111111111111111111 " :
				"");
		bytes_append(&packets, text.next, size == 1 ? 0 : size);
	}
	push_read(wire_from(&packets), &push, &operations, &error);
	check(&operations);
}

static void try_json(const char *text)
{
	static int (*const readers[])(struct wire body, struct operations *operations,
				      char **error) = { graphql_read, lfs_batch_read,
							comment_read };
	__free byte_vec wrapped = {};
	struct operations operations = {};
	__free char *error = NULL;

	bytes_append_string(&wrapped, "{\"query\": ");
	text_append_json(&wrapped, text);
	bytes_append_string(&wrapped, "}");
	for (size_t i = 0; i < 2 * ARRAY_SIZE(readers); i++) {
		readers[i / 2](i % 2 ? wire_from(&wrapped) : (struct wire){ text, strlen(text) },
			       &operations, &error);
		check(&operations);
	}
}

static void try_signature(const char *text, const struct head *head)
{
	__free char *authorization = format(
		SIGV4_ALGORITHM " Credential=a/b/c/d/aws4_request, SignedHeaders=a;b, Signature=%s",
		text);
	__cleanup(sigv4_release) struct sigv4_claim claim = {};

	if (sigv4_parse(authorization, &claim))
		free(sigv4_sign(&claim, &(struct sigv4_request){ "GET", text, head, "" }, "key"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__cleanup(reply_release) struct http_reply reply = {};
	__free byte_vec text = fuzz_bytes(data, size), input = fuzz_bytes(data, size);

	try_push(wire_from(&text));
	try_json(text.items);
	reply_feed(&reply, &input);
	try_signature(text.items, &reply.head);
	free(forge_remote(text.items));
	free(operation_text(text.items));
	return 0;
}
