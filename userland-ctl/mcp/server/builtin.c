// SPDX-License-Identifier: GPL-2.0
#include "mcp/server/builtin.h"

#include "base/paths.h"
#include "mcp/server/introspection.h"

#define MAX_WORDS 5

struct parameter {
	const char *name;
	const char *type;
	const char *description;
	bool is_optional;
};

#define PATH_PARAMETER { "path", "string", "Absolute, or from the working directory" }

static const struct builtin {
	const char *name;
	const char *description;
	bool changes_nothing;
	struct parameter parameters[2];
	const char *argv[MAX_WORDS];
	struct local_tool tool;
} builtins[BUILTIN_TOOLS] = {
	{ "run_command",
	  "Run a shell command and return its output. Whatever it leaves running is ended when it exits.",
	  false,
	  { { "command", "string", "For /bin/sh -c" } },
	  { "/bin/sh", "-c", "--", "{command}" },
	  { .reports_status = true } },
	{ "read_file",
	  "Read a file as text. A long one comes in parts.",
	  true,
	  { PATH_PARAMETER, { "offset", "integer", "The byte to start at", true } },
	  /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma): the path is pasted together */
	  { FILES_PROGRAM, "read", "--", "{path}", "{offset}" } },
	{ "write_file",
	  "Create or replace a file, and make the directories above it.",
	  false,
	  { PATH_PARAMETER, { "content", "string", "All that the file is to hold" } },
	  { FILES_PROGRAM, "write", "--", "{path}" },
	  { .input = "content" } },
	{ "list_dir",
	  "List a directory, a name to a line. Those of directories end in a slash.",
	  true,
	  { PATH_PARAMETER },
	  { FILES_PROGRAM, "list", "--", "{path}" } },
	{ "fetch",
	  "GET a URL, following redirects, and return the status and the body.",
	  true,
	  { { "url", "string", "http or https" } },
	  { FETCH_PROGRAM, "get", "--", "{url}" } },
	{ "boundary",
	  "Show which files, hosts and tools these tools may use, and what is left of the limits.",
	  true, .tool.describe = introspect_boundary },
	{ "denials", "Show what was lately refused, why, and how a person could allow it.", true,
	  .tool.describe = introspect_denials },
	{ "changes", "List what these tools have created, changed, moved or removed so far.", true,
	  .tool.describe = introspect_changes },
};

static json_object *schema_of(const struct builtin *builtin)
{
	json_object *properties = json_build(), *required = must(json_object_new_array());

	for (size_t i = 0; i < ARRAY_SIZE(builtin->parameters) && builtin->parameters[i].name;
	     i++) {
		const struct parameter *parameter = &builtin->parameters[i];

		json_set(properties, parameter->name,
			 json_build("type", json_from_text(parameter->type), "description",
				    json_from_text(parameter->description)));
		if (!parameter->is_optional)
			json_object_array_add(required, json_from_text(parameter->name));
	}
	return json_build("type", json_from_text("object"), "properties", properties, "required",
			  required, "additionalProperties", json_object_new_boolean(false));
}

void builtin_fill(struct local_tool tools[BUILTIN_TOOLS])
{
	for (size_t i = 0; i < BUILTIN_TOOLS; i++) {
		const struct builtin *builtin = &builtins[i];

		tools[i] = builtin->tool;
		tools[i].item =
			json_build("name", json_from_text(builtin->name), "description",
				   json_from_text(builtin->description), "inputSchema",
				   schema_of(builtin), "annotations",
				   json_build("readOnlyHint",
					      json_object_new_boolean(builtin->changes_nothing)));
		tools[i].argv = must(json_object_new_array());
		for (size_t word = 0; word < MAX_WORDS && builtin->argv[word]; word++)
			json_object_array_add(tools[i].argv, json_from_text(builtin->argv[word]));
	}
}
