// SPDX-License-Identifier: GPL-2.0
#include "services/proxy/parse/graphql.h"

#include <errno.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define BLOCK_QUOTES	"\"\"\""
#define MAX_DEPTH	128
#define MAX_DEFINITIONS 1024

/* After a fault, it is at the end of the text. */
struct lexer {
	const char *at;
	const char *fault;
};

struct definition {
	const char *kind; /* of an operation, or NULL for a fragment */
	struct wire name;
	const char *selections;
	bool was_spread;
};

struct document {
	struct lexer lexer;
	VEC(struct definition) definitions;
	const char *kind; /* of the operation that runs */
	struct operations *operations;
	char **error;
};

static void find_fault(struct lexer *lexer, const char *fault)
{
	*lexer = (struct lexer){ "", lexer->fault ?: fault };
}

/* Servers differ on what else ends a comment. */
static void skip_comment(struct lexer *lexer)
{
	for (const char *at = lexer->at; *at && *at != '\n'; lexer->at = ++at) {
		if (((uint8_t)*at < ' ' && *at != '\t' && !text_after(at, "\r\n")) ||
		    text_after(at, "\u2028") || text_after(at, "\u2029") ||
		    text_after(at, "\xc2\x85")) {
			find_fault(lexer, "a comment has a character that may end it");
			return;
		}
	}
}

/* The first byte of the next token. */
static char peek(struct lexer *lexer)
{
	while (*(lexer->at += strspn(lexer->at, " \t\r\n,")) == '#')
		skip_comment(lexer);
	return *lexer->at;
}

static bool accept(struct lexer *lexer, const char *token)
{
	const char *rest = peek(lexer) ? text_after(lexer->at, token) : NULL;

	lexer->at = rest ?: lexer->at;
	return rest;
}

/* Empty if the next token is none. */
static struct wire accept_name(struct lexer *lexer)
{
	struct wire name = { .left = peek(lexer) ? strspn(lexer->at, NAME_CHARACTERS) : 0 };

	name.next = lexer->at;
	lexer->at += name.left;
	return name;
}

static struct wire expect_name(struct lexer *lexer)
{
	struct wire name = accept_name(lexer);

	if (!name.left)
		find_fault(lexer, "a name is missing");
	return name;
}

static bool is_word(struct wire name, const char *word)
{
	return wire_equals(name, (struct wire){ word, strlen(word) });
}

/* Servers differ on where one ends that has more quotes, or a backslash before them. */
static void skip_block_string(struct lexer *lexer)
{
	const char *start = lexer->at + strlen(BLOCK_QUOTES), *end = strstr(start, BLOCK_QUOTES);

	if (!end || end[-1] == '\\' || end[strlen(BLOCK_QUOTES)] == '"' ||
	    (end > start && *start == '"'))
		find_fault(lexer,
			   "a block string could end in more than one place; use a variable");
	else
		lexer->at = end + strlen(BLOCK_QUOTES);
}

static void skip_string(struct lexer *lexer)
{
	const char *at = lexer->at + 1;

	for (; *at != '"'; at += *at == '\\' ? 2 : 1) {
		if (((uint8_t)*at < ' ' && *at != '\t') ||
		    (*at == '\\' && (!at[1] || !strchr("\"\\/bfnrtu", at[1])))) {
			find_fault(lexer, "a string is not closed, or has a bad escape");
			return;
		}
	}
	lexer->at = at + 1;
}

/* Skips what begins with the bracket @open, if anything does. */
static void skip_brackets(struct lexer *lexer, char open)
{
	static const char opening[] = "([{", closing[] = ")]}";
	char expected[MAX_DEPTH];
	size_t depth = 0;

	if (peek(lexer) != open)
		return;
	do {
		char byte = peek(lexer);

		if (byte == '"')
			(text_after(lexer->at, BLOCK_QUOTES) ? skip_block_string :
							       skip_string)(lexer);
		else if (!byte || !strchr(NAME_CHARACTERS "!$&.:=@|+-()[]{}", byte))
			find_fault(lexer, byte ? "it has a character that GraphQL lacks" :
						 "a bracket is not closed");
		else if (strchr(opening, byte) && depth == MAX_DEPTH)
			find_fault(lexer, "it is nested too deeply");
		else if (strchr(closing, byte) && (!depth || expected[depth - 1] != byte))
			find_fault(lexer, "its brackets do not match");
		else if (strchr(opening, *lexer->at++))
			expected[depth++] = closing[strchr(opening, byte) - opening];
		else if (depth && byte == expected[depth - 1])
			depth--;
	} while (depth && !lexer->fault);
}

/* A field counts whatever they say, since their arguments may be variables. */
static void skip_directives(struct lexer *lexer)
{
	while (accept(lexer, "@")) {
		expect_name(lexer);
		skip_brackets(lexer, '(');
	}
}

static struct definition *find_definition(struct document *document, struct wire name,
					  bool is_fragment)
{
	vec_for_each(definition, &document->definitions) {
		if (!definition->kind == is_fragment && wire_equals(definition->name, name))
			return definition;
	}
	return NULL;
}

static void read_definition(struct document *document)
{
	static const char *const kinds[] = { "query", "mutation", "subscription" };
	struct lexer *lexer = &document->lexer;
	struct wire keyword = accept_name(lexer);
	struct definition definition = { keyword.left ? NULL : *kinds, accept_name(lexer) };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		definition.kind = is_word(keyword, kinds[i]) ? kinds[i] : definition.kind;
	if (definition.kind)
		skip_brackets(lexer, '(');
	else if (!is_word(keyword, "fragment") || !is_word(accept_name(lexer), "on"))
		find_fault(lexer, "it has something that is neither an operation nor a fragment");
	else
		expect_name(lexer);
	skip_directives(lexer);
	if (peek(lexer) != '{')
		find_fault(lexer, "a definition has no fields");
	if (find_definition(document, definition.name, !definition.kind))
		find_fault(lexer, "two definitions have one name");
	if (document->definitions.count == MAX_DEFINITIONS)
		find_fault(lexer, "it has too many definitions");
	definition.selections = lexer->at;
	skip_brackets(lexer, '{');
	vec_push(&document->definitions, definition);
}

static void read_selections(struct document *document, int depth);

static void read_fragment(struct document *document, int depth)
{
	struct lexer *lexer = &document->lexer;
	struct wire name = accept_name(lexer);
	struct definition *fragment;
	const char *after;

	if (is_word(name, "on"))
		expect_name(lexer);
	skip_directives(lexer);
	if (!name.left || is_word(name, "on")) {
		read_selections(document, depth + 1);
		return;
	}
	fragment = find_definition(document, name, true);
	if (!fragment)
		find_fault(lexer, "it spreads a fragment that it lacks");
	if (!fragment || fragment->was_spread || lexer->fault)
		return;
	fragment->was_spread = true;
	after = lexer->at;
	lexer->at = fragment->selections;
	read_selections(document, depth + 1);
	lexer->at = lexer->fault ? lexer->at : after;
}

static void read_field(struct document *document)
{
	struct lexer *lexer = &document->lexer;
	struct wire name = expect_name(lexer);
	__free char *field = NULL;

	if (accept(lexer, ":"))
		name = expect_name(lexer);
	skip_brackets(lexer, '(');
	skip_directives(lexer);
	skip_brackets(lexer, '{');
	field = must(strndup(name.next, name.left));
	if (!lexer->fault &&
	    operations_add(document->operations, (struct operation){ document->kind, field },
			   document->error))
		find_fault(lexer, "it has too many fields, or too long a name");
}

static void read_selections(struct document *document, int depth)
{
	struct lexer *lexer = &document->lexer;

	if (depth == MAX_DEPTH || !accept(lexer, "{"))
		find_fault(lexer, "a fragment has no fields, or lies too deep");
	do {
		if (accept(lexer, "..."))
			read_fragment(document, depth);
		else
			read_field(document);
	} while (!lexer->fault && !accept(lexer, "}"));
}

static struct definition *choose_operation(struct document *document, const char *name)
{
	struct definition *only = NULL;

	if (name && *name)
		return find_definition(document, (struct wire){ name, strlen(name) }, false);
	vec_for_each(definition, &document->definitions) {
		if (definition->kind && only)
			return NULL;
		only = definition->kind ? definition : only;
	}
	return only;
}

static int read_document(const char *text, const char *name, struct operations *operations,
			 char **error)
{
	struct document document = { { text }, .operations = operations, .error = error };
	struct definition *chosen;

	while (peek(&document.lexer))
		read_definition(&document);
	chosen = choose_operation(&document, name);
	if (!chosen)
		find_fault(&document.lexer, "its operationName does not pick out one operation");
	if (chosen && !document.lexer.fault) {
		document.kind = chosen->kind;
		document.lexer.at = chosen->selections;
		read_selections(&document, 0);
	}
	free(document.definitions.items);
	return document.lexer.fault ? fail(error, EINVAL, "%s", document.lexer.fault) : 0;
}

/* Any other member may name a persisted query, or hold a second request, for some server. */
static int check_members(json_object *request, const char *const *known, char **error)
{
	json_object_object_foreach(request, key, value) {
		if (value && !text_is_one_of(key, known))
			return fail(
				error, EINVAL,
				"it has \"%.64s\", and only a query that is sent in full can be judged",
				key);
	}
	return 0;
}

static int read_request(json_object *request, struct operations *operations, char **error)
{
	json_object *name = json_member(request, "operationName"),
		    *extensions = json_member(request, "extensions");
	const char *text = json_member_string(request, "query");
	int ret;

	if (!json_is_object(request) || (name && !json_string(name)) ||
	    (extensions && !json_is_object(extensions)))
		return fail(error, EINVAL, "it is not a request of GraphQL's");
	ret = check_members(
		request,
		(const char *[]){ "query", "variables", "operationName", "extensions", NULL },
		error);
	if (!ret && extensions)
		ret = check_members(extensions, (const char *[]){ "clientLibrary", NULL }, error);
	if (!ret && !text)
		return fail(error, EINVAL, "it has no query");
	return ret ?: read_document(text, json_string(name), operations, error);
}

int graphql_read(struct wire body, struct operations *operations, char **error)
{
	__json json_object *top = NULL;
	int ret = body_parse_json(body, &top, error);

	if (ret)
		return ret;
	if (!json_length(top))
		return read_request(top, operations, error);
	json_for_each(request, top)
		ret = ret ?: read_request(request, operations, error);
	return ret;
}
