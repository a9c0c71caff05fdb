// SPDX-License-Identifier: GPL-2.0
/* Which sites the gate finds in a stream, however that is cut into packets. */
#include "support/stream.h"
#include "support/testing.h"

#define GET(fields)  "GET / HTTP/1.1\r\n" fields "\r\n"
#define POST(fields) "POST / HTTP/1.1\r\nHost: a\r\n" fields "\r\n"
#define TO_A	     GET("Host: a\r\n")
#define TO_B	     GET("Host: b\r\n")
#define CHUNKED	     POST("Transfer-Encoding: chunked\r\n")
#define FAULT	     "fault"

#define RANDOM "0123456789abcdef0123456789abcdef"
/* The record's length, the message's, and the extensions'. */
#define HELLO(record, message, extensions) \
	"\x16\3\1\0" record "\1\0\0" message "\3\3" RANDOM "\0\0\2\x13\1\1\0\0" extensions
#define NAME(letter) "\0\0\0\6\0\4\0\0\1" letter

#define ROW(name, bytes, sites) { name, { bytes, sizeof(bytes) - 1 }, sites }

static const struct row {
	const char *name;
	struct wire bytes;
	const char *sites;
} rows[] = {
	ROW("a request", TO_A, "a "),
	ROW("case, a port and a final dot", GET("hOST: \tA.Test.:8080 \r\n"), "a.test "),
	ROW("an address", GET("Host: [::1]:80\r\n") GET("Host: 10.0.0.1\r\n"), "[::1] 10.0.0.1 "),
	ROW("requests in a row", TO_A "\r\n" TO_B, "a b "),
	ROW("bare line feeds", "GET / HTTP/1.0\nHost: a\n\n", "a "),
	ROW("a body that looks like a request", POST("Content-Length: 27\r\n") TO_B TO_A, "a a "),
	ROW("chunks", CHUNKED "1b;x=y\r\n" TO_B "\r\n0\r\nA: b\r\n\r\n" TO_B, "a b "),
	ROW("an upgrade that was ignored", GET("Host: a\r\nUpgrade: websocket\r\n") TO_B, "a b "),
	ROW("an upgrade", GET("Host: a\r\nUpgrade: websocket\r\n") "\x81\x82\1\3" TO_B, "a "),
	ROW("a whole URL", "GET http://a:80/x HTTP/1.1\r\nHost: a\r\n\r\n", "a "),
	ROW("a tunnel",
	    "CONNECT a:443 HTTP/1.1\r\nHost: a:443\r\n\r\n" HELLO("\x39", "\x35", "\x0a" NAME("b")),
	    "a b "),
	ROW("another site in the URL", "GET http://b/ HTTP/1.1\r\nHost: a\r\n\r\n", FAULT),
	ROW("a user in the URL", "GET http://a:1@b/ HTTP/1.1\r\nHost: a\r\n\r\n", FAULT),
	ROW("no Host", "GET / HTTP/1.0\r\n\r\n", FAULT),
	ROW("two Hosts", GET("Host: a\r\nHost: b\r\n"), FAULT),
	ROW("a list of Hosts", GET("Host: a, b\r\n"), FAULT),
	ROW("a blank before the colon", GET("Host: a\r\nHost : b\r\n"), FAULT),
	ROW("a folded line", GET("Host: a\r\n b\r\n"), FAULT),
	ROW("a bare carriage return", GET("Host: a\r\nX: y\rHost: b\r\n"), FAULT),
	ROW("blanks before the method", " " TO_B, FAULT),
	ROW("tabs and lower case", "get\t/\thttp/1.1\r\nHost: b\r\n\r\n", FAULT),
	ROW("HTTP/0.9", "GET /\r\n", FAULT),
	ROW("HTTP/2 in the clear", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", FAULT),
	ROW("two lengths", POST("Content-Length: 1\r\nContent-Length: 1\r\n"), FAULT),
	ROW("a signed length", POST("Content-Length: +1\r\n"), FAULT),
	ROW("a length and chunks", POST("Content-Length: 1\r\nTransfer-Encoding: chunked\r\n"),
	    FAULT),
	ROW("another encoding", POST("Transfer-Encoding: chunked, gzip\r\n"), FAULT),
	ROW("a chunk that runs on", CHUNKED "1\r\nxy\r\n", "a " FAULT),
	ROW("a chunk too large to count", CHUNKED "10000000000000001\r\n", "a " FAULT),
	ROW("a line feed in a chunk's line", CHUNKED "1;\nx\r\n", "a " FAULT),
	ROW("a hello", HELLO("\x39", "\x35", "\x0a" NAME("A")) TO_B, "a "),
	ROW("a hello in two records",
	    "\x16\3\1\0\2\1\0"
	    "\x16\3\1\0\x37\0\x35\3\3" RANDOM "\0\0\2\x13\1\1\0\0\x0a" NAME("a"),
	    "a "),
	ROW("a hello with no name", HELLO("\x2f", "\x2b", "\0"), FAULT),
	ROW("a hello with two", HELLO("\x43", "\x3f", "\x14" NAME("a") NAME("b")), FAULT),
	ROW("a NUL for a name", HELLO("\x39", "\x35", "\x0a" NAME("\0")), FAULT),
	ROW("an alert before the hello",
	    "\x15\3\1\0\2\1\x5a" HELLO("\x39", "\x35", "\x0a" NAME("b")), FAULT),
	ROW("a hello of SSL 2", "\x80\x2e\1\3\1\0", FAULT),
	ROW("ssh", "SSH-2.0-OpenSSH_9.2 Debian\r\n" TO_B, ""),
	ROW("PostgreSQL", "\0\0\0\x08\x04\xd2\x16\x2f", ""),
	ROW("Redis", "*2\r\n$3\r\nGET\r\n$2\r\n/a\r\n", ""),
};

static void check_row(void **state)
{
	const struct row *row = *state;

	for (size_t packet = 1; packet <= row->bytes.left; packet++) {
		__free char *sites = stream_sites(row->bytes, packet);

		assert_string_equal(sites, row->sites);
	}
}

static void what_is_too_long_is_a_fault_unless_it_is_no_request(void **state)
{
	static const char *const starts[] = { "GET /", "GET / HTTP/1.1\r\nHost: a\r\nX: ", "\r\n",
					      "" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		__free byte_vec bytes = {};
		__free char *sites = NULL;

		bytes_append_string(&bytes, starts[i]);
		memset(vec_extend(&bytes, MAX_INSPECTED), 'x', MAX_INSPECTED);
		sites = stream_sites(wire_from(&bytes), 1000);
		assert_string_equal(sites, *starts[i] ? FAULT : "");
	}
}

static void a_request_line_without_its_end_is_held_back(void **state)
{
	static const char *const lines[] = { "GET / HTTP/1.1", "GET /", "PUT /a HTTP/1." };

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		struct finding finding;

		inspect(&(struct inspector){}, (struct wire){ lines[i], strlen(lines[i]) },
			&finding);
		assert_false(finding.size || finding.harmless);
	}
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		suite_add(copy_string(rows[i].name), check_row, &rows[i]);
	SUITE_ADD(what_is_too_long_is_a_fault_unless_it_is_no_request);
	SUITE_ADD(a_request_line_without_its_end_is_held_back);
	return suite_run("gate");
}
