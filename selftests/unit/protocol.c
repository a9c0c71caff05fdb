// SPDX-License-Identifier: GPL-2.0
/* The one decoder: what is sent arrives, and nothing past a bound does. */
#include "proto/bindings.h"
#include "proto/control.h"
#include "support/testing.h"

#define WIRE(text) ((struct wire){ text, sizeof(text) - 1 })

static int send_and_receive(const struct request *sent, byte_vec *bytes, struct request *received,
			    struct arena *lists)
{
	__free char *error = NULL;

	bytes->count = 0;
	request_encode(sent, bytes);
	return request_decode(wire_from(bytes), received, lists, &error);
}

static void a_request_arrives_whole_or_not_at_all(void **state)
{
	struct request sent = { REQUEST_CREATE_CONTAINER, "key",
				.container = { { WIRE("rules"), WIRE("te\0rms"), .pid = 7 },
					       "profile",
					       70000,
					       .id = "id",
					       NULL,
					       "" } },
		       got;
	__cleanup(arena_release) struct arena lists = {};
	__free byte_vec bytes = {};
	__free char *error = NULL;

	assert_int_equal(send_and_receive(&sent, &bytes, &got, &lists), 0);
	assert_string_equal(got.cell, "key");
	assert_true(wire_equals(got.container.create.terms, WIRE("te\0rms")));
	assert_int_equal(got.container.create.pid, 7);
	assert_int_equal(got.container.user, 70000);
	assert_string_equal(got.container.id, "id");
	assert_null(got.container.pod);
	assert_null(got.container.namespace);
	for (size_t size = 1; size <= bytes.count + 1; size++)
		assert_int_equal(
			request_decode((struct wire){ bytes.items, size }, &got, &lists, &error),
			size == bytes.count ? 0 : -EPROTO);
}

static void a_field_past_its_bound_is_refused(void **state)
{
	static const char *names[CORDON_MAX_WRAPPERS + 1],
		*long_name = "0123456789012345678901234567890";
	static const char large[MAX_TERMS_SIZE + 1];
	const struct request rows[][2] = {
		{ { REQUEST_TRANSITION, .wrappers = { names, CORDON_MAX_WRAPPERS } },
		  { REQUEST_TRANSITION, .wrappers = { names, CORDON_MAX_WRAPPERS + 1 } } },
		{ { REQUEST_TRANSITION, .wrappers = { &(const char *){ long_name + 1 }, 1 } },
		  { REQUEST_TRANSITION, .wrappers = { &long_name, 1 } } },
		{ { REQUEST_EXPLAIN, .explain = { RIGHT_COUNT - 1 } },
		  { REQUEST_EXPLAIN, .explain = { RIGHT_COUNT } } },
		{ { REQUEST_CREATE, .create.terms = { large, MAX_TERMS_SIZE } },
		  { REQUEST_CREATE, .create.terms = { large, MAX_TERMS_SIZE + 1 } } },
		{ { REQUEST_REVIEW, .review.task.path = "/a" },
		  { REQUEST_REVIEW, .review.task.path = "a" } },
		{ { REQUEST_ATTACH, .create.pid = INT32_MAX },
		  { REQUEST_ATTACH, .create.pid = -1 } },
	};
	__cleanup(arena_release) struct arena lists = {};
	__free byte_vec bytes = {};
	struct request got;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		assert_int_equal(send_and_receive(&rows[i][0], &bytes, &got, &lists), 0);
		assert_int_equal(send_and_receive(&rows[i][1], &bytes, &got, &lists), -EPROTO);
	}
}

/* As version 0.1 wrote them: a timeout of 5 ms, no other limit, and perhaps one credential. */
#define FIRST_TERMS "n\0p\0\0\1\1/w\0\0\0\6\0\0\0\0\0\0\0\0\0\1"
/* Each up to its last field, which is what it holds. */
#define FIRST_CELL    "\5cell\0\0\0"
#define FIRST_BINDING "name\0\0\0\0\0\0"
#define CREDENTIAL    "\0\0\0\0\0\0\0\1T\0\1h\0/f\0\0\1x\0"

static bool upgrade(struct wire stored, struct terms *terms, byte_vec *upgraded)
{
	__free byte_vec cells = {}, set = {};
	struct resolved_binding binding;
	struct resolved_cell cell;
	struct wire in;

	bytes_append(&cells, FIRST_CELL, sizeof(FIRST_CELL) - 1);
	wire_put_blob(&cells, stored.next, stored.left);
	bytes_append(&set, FIRST_BINDING, sizeof(FIRST_BINDING) - 1);
	wire_put_blob(&set, cells.items, cells.count);
	upgraded->count = 0;
	if (!resolved_set_upgrade(wire_from(&set), upgraded))
		return false;
	in = wire_from(upgraded);
	resolved_binding_decode(&in, &binding);
	resolved_cell_decode(&binding.cells, &cell);
	terms_release(terms);
	terms_decode(&cell.terms, terms);
	return wire_finished(&cell.terms);
}

static void stored_bindings_of_version_1_open_whole(void **state)
{
	__cleanup(terms_release) struct terms terms = {};
	__free byte_vec bytes = {};

	assert_true(upgrade(WIRE(FIRST_TERMS), &terms, &bytes));
	assert_string_equal(variable_path(&terms.values, VARIABLE_WORKSPACE), "/w");
	assert_int_equal(terms.limits[LIMIT_TIMEOUT], 5);
	assert_int_equal(terms.limits[LIMIT_SPEND], UNLIMITED);
	assert_true(terms.keep && !terms.credentials.count && !terms.shared.are_set);

	assert_true(upgrade(WIRE(FIRST_TERMS CREDENTIAL), &terms, &bytes));
	assert_int_equal(terms.credentials.count, 1);
	assert_string_equal(terms.credentials.items->file, "/f");
	assert_string_equal(terms.credentials.items->placeholder, "x");
	assert_true(terms.credentials.items->is_optional && !terms.credentials.items->only_reads);

	assert_false(
		upgrade((struct wire){ FIRST_TERMS, sizeof(FIRST_TERMS) - 2 }, &terms, &bytes));
}

int main(void)
{
	SUITE_ADD(a_request_arrives_whole_or_not_at_all);
	SUITE_ADD(a_field_past_its_bound_is_refused);
	SUITE_ADD(stored_bindings_of_version_1_open_whole);
	return suite_run("protocol");
}
