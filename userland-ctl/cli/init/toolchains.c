// SPDX-License-Identifier: GPL-2.0
#include "cli/init/toolchains.h"

#include <glob.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/init/probe.h"
#include "policy/parse/document.h"
#include "policy/rules/glob.h"
#include "policy/rules/network.h"

#define MAX_REPLACEMENTS 8

#define ask(findings, ...) \
	probe_tool((findings)->workspace, (const char *const[]){ __VA_ARGS__, NULL })
#define note(findings, ...) add_once(findings, &(findings)->notes, format(__VA_ARGS__))

/* Takes over @text. */
static void add_once(struct findings *findings, string_vec *list, char *text)
{
	arena_keep(&findings->arena, text);
	if (!strings_have(list, text))
		vec_push(list, text);
}

static void add_host(struct findings *findings, const char *url)
{
	__free char *host = NULL, *error = NULL;

	if (url && !network_of_url(url, &host, &error))
		add_once(findings, &findings->hosts, take(host));
}

/* Cuts off what may be a secret: all up to the last @, and the query. Returns whether any was. */
static bool strip_secrets(char *url)
{
	char *host = strstr(url, "://"), *at = host ? strrchr(host, '@') : NULL, *query;

	if (at)
		memmove(host + strlen("://"), at + 1, strlen(at + 1) + 1);
	query = host ? strchr(host, '?') : NULL;
	if (query)
		*query = '\0';
	return at || query;
}

/* Only go parts its URLs with more than blanks. Otherwise, a comma is part of a password. */
static size_t first_entry(const char *tool, const char *list)
{
	size_t word = strcspn(list, " \n"), entry = strcspn(list, " \n,|");
	const char *at = memchr(list + entry, '@', word - entry);

	if (strcmp(tool, "go"))
		return word;
	return at && !memmem(list + entry, at - list - entry, "://", 3) ?
		       at - list + strcspn(at, " \n,|") :
		       entry;
}

/* Allows each URL in @list, and returns the list without their passwords. */
static const char *add_registries(struct findings *findings, const char *tool, const char *list)
{
	byte_vec clean = {};

	bytes_append(&clean, "", 0);
	while (*list) {
		__free char *url = must(strndup(list, first_entry(tool, list) ?: 1));

		list += strlen(url);
		if (strip_secrets(url))
			note(findings, "%s has a password for its registry, which is left out",
			     tool);
		add_host(findings, url);
		bytes_append_string(&clean, url);
	}
	return arena_keep(&findings->arena, clean.items);
}

static void set_registries(struct findings *findings, const char *tool, const char *variable,
			   const char *list)
{
	if (list && *list)
		vec_push(&findings->settings, { variable, add_registries(findings, tool, list) });
}

static bool ask_npm(struct findings *findings)
{
	__free char *registry = ask(findings, "npm", "config", "get", "registry");

	set_registries(findings, "npm", "npm_config_registry", registry);
	set_registries(findings, "npm", "pnpm_config_registry", registry);
	return registry;
}

/* pip has no command that prints a setting together with its default. */
static bool ask_pip(struct findings *findings)
{
	static const char program[] =
		"from pip._internal.commands import create_command\n"
		"from pip._internal.models.index import PyPI\n"
		"options = create_command('install').parse_args([])[0]\n"
		"print(options.index_url, ' '.join(options.extra_index_urls), ' '.join(options.trusted_hosts),\n"
		"      'https://' + PyPI.file_storage_domain if options.index_url == PyPI.simple_url else '', sep='\\t')";
	__free char *answer = ask(findings, "python3", "-I", "-c", program);
	char *rest = answer;
	const char *index = strsep(&rest, "\t"), *extra = strsep(&rest, "\t"),
		   *trusted = strsep(&rest, "\t");

	if (!rest)
		return false;
	set_registries(findings, "pip", "PIP_INDEX_URL", index);
	set_registries(findings, "pip", "UV_DEFAULT_INDEX", index);
	set_registries(findings, "pip", "PIP_EXTRA_INDEX_URL", extra);
	set_registries(findings, "pip", "PIP_TRUSTED_HOST", trusted);
	add_host(findings, rest);
	return true;
}

static bool ask_go(struct findings *findings)
{
	__free char *answer =
		ask(findings, "go", "env", "GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY");
	static const char *const variables[] = { "GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY" };
	char *rest = answer;

	for (size_t i = 0; rest && i < ARRAY_SIZE(variables); i++) {
		const char *value = strsep(&rest, "\n");
		/* The database of checksums is NAME[+KEY] [URL]. */
		__free char *database = format("https://%.*s", (int)strcspn(value, "+"), value);

		set_registries(findings, "go", variables[i], value);
		if (!strcmp(variables[i], "GOSUMDB") && strcmp(value, "off") && !strchr(value, ' '))
			add_host(findings, database);
	}
	return answer;
}

static const char *text_in(json_object *object, const char *first, const char *second)
{
	return json_object_get_string(
		json_object_object_get(json_object_object_get(object, first), second));
}

/* The index that stands in for the default one, or NULL. */
static const char *find_cargo_mirror(json_object *config, const char **source)
{
	json_object *sources = json_object_object_get(config, "source");
	const char *name = text_in(sources, "crates-io", "replace-with");

	for (int i = 0; name && i < MAX_REPLACEMENTS && text_in(sources, name, "replace-with"); i++)
		name = text_in(sources, name, "replace-with");
	if (!name)
		return NULL;
	*source = name;
	return text_in(sources, name, "registry") ?:
		       text_in(json_object_object_get(config, "registries"), name, "index");
}

/* cargo names no default, and only an index knows where its packages are. Both are in its cache. */
static bool add_cached_indexes(struct findings *findings, const char *mirror)
{
	__free char *home = getenv("CARGO_HOME") ? copy_string(getenv("CARGO_HOME")) :
						   format("%s/.cargo", findings->home);
	__cleanup(globfree) glob_t found = {};
	__free byte_vec pattern = {};
	bool any = false;

	glob_quote(&pattern, home);
	bytes_append_string(&pattern, "/registry/index/*-*/config.json");
	glob(pattern.items, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *host = strrchr(found.gl_pathv[i], '/');
		__cleanup(document_release) json_object *index = NULL;
		__free char *url = NULL, *error = NULL;
		__free byte_vec text = {};

		while (host[-1] != '/')
			host--;
		url = format("https://%.*s", (int)(strrchr(host, '-') - host), host);
		if ((mirror && !strstr(mirror, url + strlen("https"))) ||
		    read_file(found.gl_pathv[i], MAX_DOCUMENT_SIZE, &text) ||
		    document_parse(found.gl_pathv[i], text.items, text.count, &index, &error))
			continue;
		add_host(findings, mirror ? NULL : url);
		add_host(findings, json_object_get_string(json_object_object_get(index, "dl")));
		any = true;
	}
	return any;
}

static bool ask_cargo(struct findings *findings)
{
	__free char *answer = ask(findings, "cargo", "-Zunstable-options", "config", "get",
				  "--format=json"),
		    *error = NULL;
	__cleanup(document_release) json_object *config = NULL;
	const char *mirror, *source = NULL, *url;
	byte_vec text = {};

	if (!answer || document_parse("cargo", answer, strlen(answer), &config, &error))
		return false;
	mirror = find_cargo_mirror(config, &source);
	if (!add_cached_indexes(findings, mirror) && !mirror)
		note(findings,
		     "cargo has not been to its registry yet, and so cannot name it; the first denials will");
	if (!mirror)
		return true;

	url = add_registries(findings, "cargo", mirror);
	add_host(findings, text_after(url, "sparse+"));
	/* No variable can say this. Cargo may see both files, and refuses two names for one URL. */
	bytes_append_string(&text, "[source.crates-io]\nreplace-with = ");
	text_append_json(&text, source);
	bytes_append_string(&text, "\n[source.");
	text_append_json(&text, source);
	bytes_append_string(&text, "]\nregistry = ");
	text_append_json(&text, url);
	bytes_append_string(&text, "\n");
	findings->cargo_config = arena_keep(&findings->arena, text.items);
	return true;
}

/* ssh knows what an alias in ~/.ssh/config stands for. */
static void add_ssh_remote(struct findings *findings, const char *destination)
{
	__free char *answer = ask(findings, "ssh", "-G", "--", destination), *url = NULL;
	const char *host = answer ? strstr(answer, "\nhostname ") : NULL,
		   *port = answer ? strstr(answer, "\nport ") : NULL;
	bool is_ipv6;

	add_once(findings, &findings->mix_ins, copy_string("git-ssh"));
	if (!host || !port) {
		note(findings, "ssh did not say where a remote leads; the first denial will");
		return;
	}
	host += strlen("\nhostname ");
	port += strlen("\nport ");
	is_ipv6 = memchr(host, ':', strcspn(host, "\n"));
	url = format(is_ipv6 ? "ssh://[%.*s]:%.*s" : "ssh://%.*s:%.*s", (int)strcspn(host, "\n"),
		     host, (int)strcspn(port, "\n"), port);
	add_host(findings, url);
}

static void find_remotes(struct findings *findings)
{
	/* Lines of "NAME<tab>URL (fetch)", with insteadOf applied. */
	__free char *answer = ask(findings, "git", "-C", findings->workspace, "remote", "-v");

	for (char *rest = answer, *line; (line = strsep(&rest, "\n"));) {
		char *url = line + strcspn(line, "\t"), *path;
		size_t length;

		url += *url != '\0';
		url += text_after(url, "git+ssh://") ? strlen("git+") : 0;
		url[strcspn(url, " ")] = '\0';
		path = strstr(url, "://");
		length = path ? path + 3 - url + strcspn(path + 3, "/") : strcspn(url, ":/");
		if (path && !text_after(url, "ssh://")) {
			add_host(findings, url);
		} else if (path || url[length] == ':') {
			url[length] = '\0';
			add_ssh_remote(findings, url);
		}
	}
}

static void find_signing(struct findings *findings)
{
	__free char *signs = ask(findings, "git", "-C", findings->workspace, "config", "--bool",
				 "--get-regexp", "^(commit|tag)\\.gpgsign$");
	__free char *kind = NULL;

	if (!signs || !strstr(signs, " true"))
		return;
	kind = ask(findings, "git", "-C", findings->workspace, "config", "gpg.format");
	if (!kind || !strcmp(kind, "openpgp"))
		add_once(findings, &findings->mix_ins, copy_string("git-sign"));
	else if (!strcmp(kind, "ssh"))
		add_once(findings, &findings->mix_ins, copy_string("git-ssh"));
}

/* Allows each URL among the words of @text. */
static bool add_listed(struct findings *findings, char *text)
{
	for (char *rest = text, *word; (word = strsep(&rest, " \n"));) {
		if (text_after(word, "http://") || text_after(word, "https://"))
			add_host(findings, word);
	}
	return text;
}

static bool ask_gem(struct findings *findings)
{
	__free char *answer = ask(findings, "gem", "sources");

	return add_listed(findings, answer);
}

static bool ask_dotnet(struct findings *findings)
{
	__free char *answer =
		ask(findings, "dotnet", "nuget", "list", "source", "--format", "short");

	return add_listed(findings, answer);
}

/* Maven and Gradle can say where their packages are only by running the build. */
static bool note_java(struct findings *findings)
{
	note(findings, "Maven and Gradle do not name their registries; the first denials will");
	return true;
}

static bool has_sign(const struct findings *findings, const char *names)
{
	__cleanup(globfree) glob_t found = {};
	__free byte_vec pattern = {};

	glob_quote(&pattern, findings->workspace);
	bytes_printf(&pattern, "/%s", names);
	return !glob(pattern.items, GLOB_BRACE, NULL, &found);
}

static bool depends_on(const struct findings *findings, const char *const *words)
{
	static const char *const manifests[] = { "package.json", "pyproject.toml",
						 "requirements.txt", "CMakeLists.txt", "Gemfile" };

	for (size_t i = 0; *words && i < ARRAY_SIZE(manifests); i++) {
		__free char *path = format("%s/%s", findings->workspace, manifests[i]);
		__free byte_vec text = {};

		read_regular_file(path, MAX_DOCUMENT_SIZE, &text);
		for (const char *const *word = words; text.count && *word; word++) {
			if (strstr(text.items, *word))
				return true;
		}
	}
	return false;
}

static bool has_gpu(void)
{
	return !access("/dev/nvidiactl", F_OK) || !access("/dev/kfd", F_OK);
}

void toolchains_find(struct findings *findings)
{
	static const struct toolchain {
		const char *mix_in;
		const char *signs; /* files in the workspace */
		const char *tool;
		bool (*find)(struct findings *findings);
		const char *dependencies[7];
	} toolchains[] = {
		{ "python", "{pyproject.toml,requirements.txt,setup.py,Pipfile}", "pip", ask_pip },
		{ "node", "package.json", "npm", ask_npm },
		{ "rust", "Cargo.toml", "cargo", ask_cargo },
		{ "go", "go.{mod,work}", "go", ask_go },
		{ "java", "{pom.xml,{build,settings}.gradle{,.kts}}", "java", note_java },
		{ "c", "{CMakeLists.txt,meson.build,configure.ac,{,src/}*.{c,cc,cpp}}" },
		{ "dotnet", "{*.{sln,slnx},{,*/}*.{cs,fs}proj}", "dotnet", ask_dotnet },
		{ "ruby", "{Gemfile,*.gemspec}", "gem", ask_gem },
		{ "pre-commit", ".pre-commit-config.yaml" },
		{ "browser", "{playwright,cypress}.config.*",
		  .dependencies = { "playwright", "puppeteer", "cypress", "selenium" } },
		{ "gpu", "{,src/}*.{cu,hip}",
		  .dependencies = { "torch", "tensorflow", "jax", "cupy", "CUDA", "vllm" } },
	};

	for (const struct toolchain *one = toolchains; one < toolchains + ARRAY_SIZE(toolchains);
	     one++) {
		/* What can use a GPU mostly does without one too. */
		if (!has_sign(findings, one->signs) &&
		    (!depends_on(findings, one->dependencies) ||
		     (!strcmp(one->mix_in, "gpu") && !has_gpu())))
			continue;
		vec_push(&findings->mix_ins, one->mix_in);
		if (one->find && !one->find(findings))
			note(findings,
			     "%s is not on the PATH or did not answer, so no registry is allowed for it",
			     one->tool);
	}
	if (vec_find(mix_in, &findings->mix_ins, ONE_OF(*mix_in, "python", "node", "rust")))
		vec_push(&findings->mix_ins, "install-scripts");
	find_remotes(findings);
	find_signing(findings);
}

void findings_release(struct findings *findings)
{
	free(findings->mix_ins.items);
	free(findings->hosts.items);
	free(findings->settings.items);
	free(findings->notes.items);
	arena_release(&findings->arena);
}
