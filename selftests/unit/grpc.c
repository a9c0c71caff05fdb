// SPDX-License-Identifier: GPL-2.0
/* What the proxy passes on of a gRPC server's messages. */
#include "services/proxy/parse/grpc.h"

#include <zlib.h>

#include "support/testing.h"

#define BYTES(literal) ((struct wire){ literal, sizeof(literal) - 1 })

/* Empty if it is refused. */
static byte_vec passed(struct wire reply)
{
	__cleanup(secrets_release) struct secrets secrets = {};
	__cleanup(blanker_release) struct blanker blanker = { &secrets };
	struct grpc_reader reader = {};
	byte_vec out = {};

	secrets_add(&secrets, (struct secret){ "placeholder", "topsecret" });
	if (!grpc_feed(&reader, &blanker, reply, &out))
		out.count = 0;
	free(reader.kept.items);
	return out;
}

static byte_vec passed_compressed(const char *text, size_t size, size_t missing)
{
	unsigned char message[1 << 16] = { 1 };
	uLongf length = sizeof(message) - 5;

	assert_int_equal(compress(message + 5, &length, (const Bytef *)text, size), Z_OK);
	length -= missing;
	message[3] = length >> 8;
	message[4] = length;
	return passed((struct wire){ (char *)message, length + 5 });
}

static void a_compressed_message_is_searched(void **state)
{
	__free byte_vec out = passed_compressed("a topsecret", 11, 0);

	assert_true(wire_equals(wire_from(&out), BYTES("\0\0\0\0\13a *********")));
}

static void what_cannot_be_searched_is_refused(void **state)
{
	__free char *zeros = must(calloc(MAX_GRPC_INFLATED + 1, 1));
	__free byte_vec largest = passed_compressed(zeros, MAX_GRPC_INFLATED, 0),
			larger = passed_compressed(zeros, MAX_GRPC_INFLATED + 1, 0),
			cut = passed_compressed("a topsecret", 11, 1),
			other = passed(BYTES("\1\0\0\0\4zstd"));

	assert_int_equal(largest.count, MAX_GRPC_INFLATED + 5);
	assert_int_equal(larger.count, 0);
	assert_int_equal(cut.count, 0);
	assert_int_equal(other.count, 0);
}

static void the_end_of_a_message_gives_away_no_more_than_a_secrets_start(void **state)
{
	__free byte_vec little = passed(BYTES("\0\0\0\0\5a top")),
			most = passed(BYTES("\0\0\0\0\12a topsecre"));

	assert_true(wire_equals(wire_from(&little), BYTES("\0\0\0\0\5a top")));
	assert_true(wire_equals(wire_from(&most), BYTES("\0\0\0\0\12a ")));
}

int main(void)
{
	SUITE_ADD(a_compressed_message_is_searched);
	SUITE_ADD(what_cannot_be_searched_is_refused);
	SUITE_ADD(the_end_of_a_message_gives_away_no_more_than_a_secrets_start);
	return suite_run("grpc");
}
