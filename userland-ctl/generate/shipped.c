// SPDX-License-Identifier: GPL-2.0
/*
 * shipped PROFILE... -- AGENT...: run by the build. Prints agent_home, and the tables
 * shipped_agents[] and shipped_profiles[]. The rules are already expanded, since parsing them
 * would be half of every start.
 */
#include <err.h>
#include <stdio.h>

#include "base/files.h"
#include "policy/parse/agent_home.h"
#include "policy/parse/document.h"
#include "policy/parse/profile.h"

/* Expanding the profiles takes only the names of its variables. */
static struct agent_home home;
const struct agent_home *const agent_home = &home;

static void print_bytes(const byte_vec *bytes)
{
	printf("\t  \"");
	for (size_t i = 0; i < bytes->count; i++)
		printf("\\%03o", (uint8_t)bytes->items[i]);
	printf("\",\n");
}

static void move_to_line_of(json_object *value, unsigned int *line, byte_vec *out)
{
	for (; *line < document_origin(NULL, value).line; ++*line)
		bytes_append_string(out, "\n");
}

static void append_value(json_object *value, unsigned int *line, byte_vec *out)
{
	if (!json_object_is_type(value, json_type_array)) {
		bytes_append_string(out,
				    json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN));
		return;
	}
	bytes_append_string(out, "[");
	for (size_t i = 0; i < json_object_array_length(value); i++) {
		bytes_append_string(out, i ? "," : "");
		move_to_line_of(json_object_array_get_idx(value, i), line, out);
		append_value(json_object_array_get_idx(value, i), line, out);
	}
	bytes_append_string(out, "]");
}

/* Each member stays on its line, which messages name. */
static void append_settings(byte_vec *out, json_object *profile)
{
	unsigned int line = 1;

	bytes_append_string(out, "{");
	json_object_object_foreach(profile, key, value) {
		if (profile_key_has_rules(key) || !strcmp(key, "description"))
			continue;
		move_to_line_of(value, &line, out);
		bytes_printf(out, "\"%s\":", key);
		append_value(value, &line, out);
		bytes_append_string(out, ",");
	}
	bytes_append_string(out, "}");
}

/* It is never freed. */
static json_object *read_document(const char *path, byte_vec *text)
{
	int ret = read_file(path, MAX_DOCUMENT_SIZE, text);
	json_object *top;
	char *error = NULL;

	if (ret)
		errx(EXIT_FAILURE, "%s: %s", path, strerror(-ret));
	if (document_parse(basename(path), text->items, text->count, &top, &error))
		errx(EXIT_FAILURE, "%s", error);
	return top;
}

static void print_profile(const char *path)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	__free byte_vec text = {}, settings = {}, rules = {};
	json_object *profile = read_document(path, &text);
	const char *file = basename(path);
	char *error = NULL;

	if (strstr(text.items, "${UID}") || strstr(text.items, "../"))
		errx(EXIT_FAILURE, "%s: ${UID} and .. cannot be expanded ahead of time", path);
	if (profile_read_rules(&boundary, file, profile, &error))
		errx(EXIT_FAILURE, "%s", error);

	append_settings(&settings, profile);
	rules_encode(&boundary.rules, &rules);
	printf("\t{ \"%.*s\",\n", (int)strcspn(file, "."), file);
	print_bytes(&settings);
	print_bytes(&rules);
	printf("\t  %zu },\n", rules.count);
}

/* The compiler refuses an unknown key, and a second agent that has a "home". */
static void append_home(byte_vec *out, json_object *given)
{
	home.variable = json_object_get_string(json_object_object_get(given, "variable"));
	home.links_variable =
		json_object_get_string(json_object_object_get(given, "links_variable"));
	home.project_variable =
		json_object_get_string(json_object_object_get(given, "project_variable"));

	bytes_append_string(
		out, "const struct agent_home *const agent_home = &(const struct agent_home){\n");
	json_object_object_foreach(given, key, value) {
		const char *text =
			json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);

		if (*text == '[')
			bytes_printf(out, "\t.%s = { %.*s, NULL },\n", key, (int)strlen(text) - 2,
				     text + 1);
		else
			bytes_printf(out, "\t.%s = %s,\n", key, text);
	}
	bytes_append_string(out, "};\n\n");
}

static void print_agent(const char *path, byte_vec *home_text)
{
	const char *file = basename(path);
	__free byte_vec text = {};
	json_object *agent = read_document(path, &text), *given;

	if (json_object_object_get_ex(agent, "home", &given))
		append_home(home_text, given);
	printf("\t{ \"%.*s\",\n", (int)strcspn(file, "."), file);
	print_bytes(&text);
	printf("\t},\n");
}

int main(int argc, char **argv)
{
	__free byte_vec home_text = {};
	int profiles_end = 1;

	while (profiles_end < argc && strcmp(argv[profiles_end], "--"))
		profiles_end++;
	printf("#include \"config/agent.h\"\n#include \"policy/parse/agent_home.h\"\n"
	       "#include \"policy/resolve/source.h\"\n\n");
	printf("const struct shipped_agent shipped_agents[] = {\n");
	for (int i = profiles_end + 1; i < argc; i++)
		print_agent(argv[i], &home_text);
	if (!home.variable || !home.links_variable || !home.project_variable)
		errx(EXIT_FAILURE, "one agent must have a \"home\", with its three variables");
	printf("\t{}\n};\n\n%sconst struct shipped_profile shipped_profiles[] = {\n",
	       home_text.items);
	for (int i = 1; i < profiles_end; i++)
		print_profile(argv[i]);
	printf("\t{}\n};\n");
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
