// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/signing.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "audit/digest.h"
#include "base/text.h"
#include "policy/rules/credentials.h"
#include "services/proxy/parse/sigv4.h"

/* Of a body whose digest the client does not give, as it does to S3. */
#define MAX_SIGNED_SIZE (24 << 20)

static const char *find_key(const struct exchange *exchange, const struct sigv4_claim *claim,
			    const char *body_digest)
{
	const struct request_head *given = &exchange->request;
	struct sigv4_request request = { given->method, given->given_target, &given->head,
					 body_digest };

	vec_for_each(secret, &exchange->secrets.values) {
		const char *key = secrets_signing_key(&exchange->secrets, secret);
		__free char *expected =
			key ? sigv4_sign(claim, &request, secret->placeholder) : NULL;

		if (key && !strcmp(strrchr(expected, '=') + 1, claim->signature))
			return key;
	}
	return NULL;
}

/* libcurl adds these two, so they are only there to be signed. */
static void sign(struct exchange *exchange, struct head *sent, const struct sigv4_claim *claim,
		 const char *body_digest, const char *key)
{
	const struct cordon_flow *flow = &exchange->stream->claim.flow;
	__free char *host =
		format(flow->to.port == 443 ? "%s" : "%s:%u", flow->name, flow->to.port);
	__free char *length = format("%" PRId64, exchange->body_size);
	size_t count = sent->fields.count;
	const char *authorization;

	vec_push(&sent->fields, { "Host", host });
	if (head_find(&exchange->request.head, "Content-Length"))
		vec_push(&sent->fields, { "Content-Length", length });
	authorization = arena_keep(
		&sent->arena,
		sigv4_sign(claim,
			   &(struct sigv4_request){ exchange->request.method,
						    exchange->request.target, sent, body_digest },
			   key));
	sent->fields.count = count;
	vec_for_each(field, &sent->fields) {
		if (!strcasecmp(field->name, "Authorization"))
			field->value = authorization;
	}
}

int signing_renew(struct exchange *exchange, struct head *sent, char **why)
{
	const char *body_digest = head_find(&exchange->request.head, "X-Amz-Content-Sha256"), *key;
	__cleanup(sigv4_release) struct sigv4_claim claim = {};
	struct digest computed;

	if (!vec_find(secret, &exchange->secrets.values, secret->uses & CREDENTIAL_SIGNS) ||
	    !sigv4_parse(head_find(sent, "Authorization") ?: "", &claim))
		return 0;
	if (body_digest && text_after(body_digest, "STREAMING-AWS4"))
		return refusal(
			why, 501,
			"cannot sign a request in which each chunk is signed; turn off chunked encoding");
	if (!body_digest) {
		int ret = exchange_read_ahead(exchange, MAX_SIGNED_SIZE + 1);

		if (ret)
			return ret;
		if (exchange->ahead.count > MAX_SIGNED_SIZE)
			return refusal(why, 413, "cannot sign a request of over %d MiB",
				       MAX_SIGNED_SIZE >> 20);
		computed = digest_of(exchange->ahead.items, exchange->ahead.count);
		body_digest = computed.hex;
	}
	/* Otherwise the cell has signed it with a key of its own. */
	key = find_key(exchange, &claim, body_digest);
	if (key)
		sign(exchange, sent, &claim, body_digest, key);
	return 0;
}
