// SPDX-License-Identifier: GPL-2.0
/* What the proxy parses: heads, targets, Basic authentication, bodies, frames and messages. */
#include <sys/param.h>

#include "fuzz/fuzz.h"
#include "policy/rules/credentials.h"
#include "policy/rules/target.h"
#include "services/gate/parse/http.h"
#include "services/proxy/parse/frames.h"
#include "services/proxy/parse/grpc.h"
#include "services/proxy/parse/request_head.h"

#define HOST   "na:01bb"
#define SECRET "abababcab"

/* What is sent on must read as what was judged. */
static void check_request(struct wire bytes, const struct secrets *secrets)
{
	__cleanup(request_head_release) struct request_head request = {};
	__free char *error = NULL, *again = NULL, *second = NULL;
	struct finding finding = {};

	http_read_head(&(struct inspector){}, bytes, &finding, &request.head);
	if (finding.fault || !finding.size)
		return;
	request_head_interpret(&request);
	if (request_head_normalise(&request, HOST, 443, &error))
		return;
	second = request_second_reading(request.key);
	if (target_normalise(request.target, &again, &error) || strcmp(again, request.target) ||
	    strstr(second ?: request.key, "/../") || strstr(request.key, "//") ||
	    strpbrk(again, " \r\n"))
		abort();
	free(request_text(request.key));
	vec_for_each(field, &request.head.fields)
		free(secrets_insert(secrets, field->name, field->value));
}

static byte_vec blanked(struct wire bytes, size_t step, const struct secrets *secrets)
{
	__cleanup(blanker_release) struct blanker blanker = { secrets };
	byte_vec out = {};

	for (size_t at = 0; at < bytes.left; at += step)
		blanker_feed(&blanker, (struct wire){ bytes.next + at, MIN(step, bytes.left - at) },
			     false, &out);
	blanker_feed(&blanker, (struct wire){ "" }, true, &out);
	return out;
}

/* How a body is cut into packets must make no difference. */
static void check_body(struct wire bytes, const struct secrets *secrets)
{
	__free byte_vec whole = blanked(bytes, bytes.left, secrets),
			cut = blanked(bytes, 1 + bytes.left % 7, secrets);

	if (whole.count != bytes.left || cut.count != whole.count ||
	    memcmp(whole.items, cut.items, cut.count) ||
	    memmem(cut.items, cut.count, SECRET, strlen(SECRET)))
		abort();
}

/* The frames that it makes must be sound themselves. */
static void check_frames(struct wire bytes, const struct secrets *secrets)
{
	__cleanup(frames_release) struct frames first = { { secrets } }, second = { { secrets } };
	__free byte_vec once = {}, twice = {};

	frames_feed(&first, bytes, &once);
	if (!frames_feed(&second, wire_from(&once), &twice) || second.left || second.start.count)
		abort();
}

static bool pass_messages(struct wire bytes, size_t step, const struct secrets *secrets,
			  byte_vec *out)
{
	__cleanup(blanker_release) struct blanker blanker = { secrets };
	struct grpc_reader reader = {};
	bool is_sound = true;

	for (size_t at = 0; is_sound && at < bytes.left; at += step)
		is_sound = grpc_feed(&reader, &blanker,
				     (struct wire){ bytes.next + at, MIN(step, bytes.left - at) },
				     out);
	free(reader.kept.items);
	return is_sound;
}

static void check_messages(struct wire bytes, const struct secrets *secrets)
{
	__free byte_vec whole = {}, cut = {};

	if (pass_messages(bytes, bytes.left, secrets, &whole) !=
		    pass_messages(bytes, 1 + bytes.left % 7, secrets, &cut) ||
	    !wire_equals(wire_from(&whole), wire_from(&cut)) ||
	    (cut.count && memmem(cut.items, cut.count, SECRET, strlen(SECRET))))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__cleanup(secrets_release) struct secrets secrets = {};
	__cleanup(head_release) struct head reply = {};
	__free byte_vec text = fuzz_bytes(data, size);

	secrets_add(&secrets, (struct secret){ "inner", "xyabab" });
	secrets_add(&secrets, (struct secret){ "place", SECRET, "TOKEN", CREDENTIAL_IN_QUERY });
	check_request(wire_from(&text), &secrets);
	check_body(wire_from(&text), &secrets);
	check_frames(wire_from(&text), &secrets);
	check_messages(wire_from(&text), &secrets);
	head_parse(&reply, wire_from(&text));
	head_lists(&reply, "Upgrade", "websocket");
	return 0;
}
