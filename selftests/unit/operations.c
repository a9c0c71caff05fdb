// SPDX-License-Identifier: GPL-2.0
/* Which operations the proxy finds in a body, and which branches the daemon takes for a cell's. */
#include <unistd.h>

#include "daemon/net/branches.h"
#include "services/proxy/parse/graphql.h"
#include "services/proxy/parse/push.h"
#include "support/testing.h"

#define FAULT "fault"
#define ZERO  "0000000000000000000000000000000000000000"
#define ONE   "1111111111111111111111111111111111111111"
#define NEW_A ZERO " " ONE " refs/heads/a"
#define NO_B  ONE " " ZERO " refs/heads/b"

#define CERTIFICATE "push-cert^push-options", "certificate version 0.1\n", "\n"
#define SIGNATURE   "-----BEGIN PGP SIGNATURE-----\n", "abc\n"

/* "" is a flush, and ^ a NUL. */
static const struct push_row {
	const char *name;
	const char *found;
	const char *packets[12];
} pushes[] = {
	{ "several refs",
	  "create refs/heads/a delete refs/heads/b update refs/tags/c ",
	  { NEW_A "^report-status", NO_B "\n", ONE " " ONE " refs/tags/c", "" } },
	{ "a probe", "", { "" } },
	{ "a shallow clone", "create refs/heads/a ", { "shallow " ONE "\n", NEW_A, "" } },
	{ "SHA-256",
	  "delete refs/x ",
	  { ONE "111111111111111111111111 " ZERO "000000000000000000000000 refs/x", "" } },
	{ "options",
	  "create refs/heads/a option ci.skip option a.b ",
	  { NEW_A "^ push-options", "", "ci.skip\n", "a.b=c d", "" } },
	{ "a signed push",
	  "create refs/heads/a delete refs/heads/b option x ",
	  { CERTIFICATE, NEW_A "\n", NO_B "\n", SIGNATURE, "push-cert-end\n", "", "x", "" } },
	{ "an update behind a first signature",
	  FAULT,
	  { CERTIFICATE, NEW_A "\n", SIGNATURE, NO_B "\n", SIGNATURE, "push-cert-end\n", "", "" } },
	{ "an update inside a header's packet",
	  FAULT,
	  { "push-cert^", "pusher x\n\n" NO_B "\n", "\n", NEW_A "\n", SIGNATURE, "push-cert-end\n",
	    "" } },
	{ "a certificate's line in two packets",
	  FAULT,
	  { (CERTIFICATE), (NEW_A), "x\n", SIGNATURE, "push-cert-end\n", "", "" } },
	{ "an update after a certificate",
	  FAULT,
	  { CERTIFICATE, NEW_A "\n", SIGNATURE, "push-cert-end\n", NO_B "\n", "", "" } },
	{ "capabilities on a later line", FAULT, { NEW_A, NO_B "^push-options", "", "x", "" } },
	{ "a short name", FAULT, { ZERO " " ONE " main", "" } },
	{ "a way up", FAULT, { NEW_A "/../main", "" } },
	{ "a control character", FAULT, { NEW_A "\3", "" } },
	{ "ids of two lengths", FAULT, { ONE " " ZERO "000000000000000000000000 refs/x", "" } },
};

static const struct graphql_row {
	const char *name;
	const char *found;
	const char *body; /* with ' for a double quote */
} queries[] = {
#define QUERY(text) "{'query': '" text "'}"
	{ "the short form", "query a query b ", QUERY("{ a { c } b(x: {y: [1]}) a }") },
	{ "aliases", "mutation merge ", QUERY("mutation { addComment: merge(x: 1) }") },
	{ "fragments", "mutation a mutation b mutation c ",
	  QUERY("mutation { ...F ... on M { b } ... @skip(if: $x) { c } } fragment F on M { a ...F }") },
	{ "a fragment further down", "query a ", QUERY("{ a { ...F } } fragment F on T { b }") },
	{ "a default with braces", "query a ",
	  QUERY("query Q($x: T = {b: 1}) @d(e: {f: 1}) { a }") },
	{ "brackets in strings and comments", "query a query d ",
	  QUERY("{ a(x: \\'){\\\\\\'#\\', y: \\'\\'\\'\\n) b \\' \\'\\'\\') # c\\r\\n d }") },
	{ "the operation that is named", "mutation b ",
	  "{'query': 'query A { a } mutation B { b }', 'operationName': 'B', 'variables': {}}" },
	{ "a batch", "query a mutation b ", "[" QUERY("{a}") "," QUERY("mutation{b}") "]" },
	{ "two operations and no name", FAULT, QUERY("query A { a } mutation B { b }") },
	{ "two of one name", FAULT,
	  "{'query': 'query A { a } mutation A { b }', 'operationName': 'A'}" },
	{ "two fragments of one name", FAULT,
	  QUERY("{ ...F } fragment F on Q { a } fragment F on Q { b }") },
	{ "a missing fragment", FAULT, QUERY("{ ...F }") },
	{ "a comment that a carriage return may end", FAULT, QUERY("mutation { a # x\\r b\\n }") },
	{ "an escape in a block string", FAULT,
	  QUERY("{ a(x: \\'\\'\\' \\\\\\'\\'\\') b(y: \\'\\'\\') }") },
	{ "a persisted query", FAULT, "{'query': '{a}', 'extensions': {'persistedQuery': {}}}" },
	{ "a document's id", FAULT, "{'query': '{a}', 'documentId': '1'}" },
	{ "a batch where Rails looks for one", FAULT,
	  "{'query': '{a}', '_json': [" QUERY("mutation{b}") "]}" },
	{ "two queries", FAULT, "{'query': '{a}', 'query': 'mutation{b}'}" },
	{ "a second in capitals", FAULT, "{'query': '{a}', 'Query': 'mutation{b}'}" },
	{ "a NUL in a key", FAULT,
	  "{'query': 'query A {a} mutation B {b}', 'operationName\\u0000': 'A'}" },
	{ "colons and NULs in values", "query a ",
	  "{'variables': {'b': ['\\u0000', {'c': 'd:\\':'}]}, 'query': '{a}'}" },
	{ "a NUL", FAULT, QUERY("{a}\\u0000 mutation{b}") },
	{ "a schema", FAULT, QUERY("type Q { a: Int } { a }") },
};

static char *list(int ret, struct operations *operations)
{
	byte_vec text = {};

	bytes_append_string(&text, ret ? FAULT : "");
	for (size_t i = 0; !ret && i < operations->list.count; i++)
		bytes_printf(&text, "%s %s ", operations->list.items[i].verb,
			     operations->list.items[i].name);
	operations_release(operations);
	return text.items;
}

static void check_push(void **state)
{
	const struct push_row *row = *state;
	struct operations operations = {};
	__free char *found = NULL, *error = NULL;
	__free byte_vec body = {};
	struct push push;

	for (const char *const *packet = row->packets;
	     packet < row->packets + ARRAY_SIZE(row->packets) && *packet; packet++)
		bytes_printf(&body, "%04zx%s", **packet ? strlen(*packet) + 4 : 0, *packet);
	vec_for_each(byte, &body)
		*byte = *byte == '^' ? '\0' : *byte;
	found = list(push_read(wire_from(&body), &push, &operations, &error), &operations);
	assert_string_equal(found, row->found);
	/* No start of it passes for the whole. */
	for (size_t size = 0; size < body.count; size++) {
		operations = (struct operations){};
		assert_int_not_equal(
			push_read((struct wire){ body.items, size }, &push, &operations, &error),
			0);
		operations_release(&operations);
	}
}

static void check_query(void **state)
{
	const struct graphql_row *row = *state;
	__free char *body = text_replace(row->body, "'", "\""), *found = NULL, *error = NULL;
	struct operations operations = {};

	found = list(graphql_read((struct wire){ body, strlen(body) }, &operations, &error),
		     &operations);
	assert_string_equal(found, row->found);
}

static void what_a_hook_prints_is_no_report(void **state)
{
	static const char reply[] = "0019\0020014ok refs/heads/a\n"
				    "0031\0010014ok refs/heads/b\n0014ng refs/heads/c\n0000"
				    "0000";
	__cleanup(arena_release) struct arena arena = {};
	__free string_vec refs = {};

	assert_true(push_read_report(&(struct push){ .has_side_band = true },
				     (struct wire){ reply, sizeof(reply) - 1 }, &arena, &refs));
	assert_int_equal(refs.count, 1);
	assert_string_equal(*refs.items, "refs/heads/b");
}

static void branches_agree_with_a_model(void **state)
{
	static const char *const commits[] = { ZERO, ONE, "2222" }, *const names[] = { "a", "b",
										       "c", "d" };
	char directory[] = "/tmp/branches-XXXXXX";
	int model[2][ARRAY_SIZE(names)] = {};
	unsigned int seed = 1;

	branch_directory = mkdtemp(directory);
	for (int step = 0; step < 2000; step++) {
		int user = rand_r(&seed) % 2, branch = rand_r(&seed) % 4,
		    commit = rand_r(&seed) % 3;
		bool is_new = rand_r(&seed) % 3 == 0;

		assert_int_equal(branch_is_own(user, names[branch], commits[commit]),
				 commit && model[user][branch] == commit);
		commit = rand_r(&seed) % 3;
		branch_note(user, names[branch], commits[commit], is_new);
		model[user][branch] = is_new || model[user][branch] ? commit : 0;
	}
	branch_note(0, "oldest", ONE, true);
	for (int i = 0; i < MAX_BRANCHES; i++) {
		__free char *name = format("%d", i);

		assert_true(branch_is_own(0, "oldest", ONE));
		branch_note(0, name, ONE, true);
	}
	assert_false(branch_is_own(0, "oldest", ONE));
	for (int user = 0; user < 2; user++) {
		__free char *path = format("%s/%d", directory, user);

		unlink(path);
	}
	assert_int_equal(rmdir(directory), 0);
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(pushes); i++)
		suite_add(format("push: %s", pushes[i].name), check_push, &pushes[i]);
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++)
		suite_add(format("GraphQL: %s", queries[i].name), check_query, &queries[i]);
	SUITE_ADD(what_a_hook_prints_is_no_report);
	SUITE_ADD(branches_agree_with_a_model);
	return suite_run("operations");
}
