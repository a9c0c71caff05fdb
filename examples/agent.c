// SPDX-License-Identifier: GPL-2.0
/*
 * An agent that confines itself, and then has a model write a note.
 *
 *   cc agent.c -lcordon -lcurl -ljson-c -o agent && ./agent MODEL "Write a haiku"
 */
#include <cordon.h>
#include <curl/curl.h>
#include <err.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

/* "base" has temporary files, and no exec, network or home. */
static const char profile[] =
	"{ \"extends\": [\"base\"], \"workdir\": \"${TMP}\", \"audit\": \"all\","
	"  \"allow\": { \"models\": [\"anthropic/*\"], \"tools\": [\"save_note\"] },"
	"  \"limits\": { \"spend_usd\": 0.50, \"tool_calls\": 25 } }";

/* There is no key to send: the gateway knows the cell, and adds the real one. */
static const char *ask(const char *model, const char *task)
{
	json_object *request =
		json_tokener_parse("{\"max_tokens\": 1024, \"messages\": [{\"role\": \"user\"}]}");
	json_object *reply, *text;
	const char *base = getenv("ANTHROPIC_BASE_URL");
	CURL *curl = curl_easy_init();
	char url[256], *body;
	size_t size;
	FILE *sink = open_memstream(&body, &size);

	if (!base)
		errx(1, "there is no provider named anthropic");
	json_pointer_set(&request, "/model", json_object_new_string(model));
	json_pointer_set(&request, "/messages/0/content", json_object_new_string(task));
	snprintf(url, sizeof(url), "%s/v1/messages", base);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER,
			 curl_slist_append(NULL, "anthropic-version: 2023-06-01"));
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json_object_to_json_string(request));
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, sink);
	if (curl_easy_perform(curl) || fclose(sink))
		errx(1, "cannot reach %s", url);
	reply = json_tokener_parse(body);
	if (json_pointer_get(reply, "/content/0/text", &text))
		errx(1, "%s", body);
	return json_object_get_string(text);
}

static void save_note(const char *text)
{
	FILE *file;

	if (cordon_tool_call("save_note"))
		errx(1, "the tool is refused");
	file = fopen("note.txt", "w");
	if (!file || fputs(text, file) < 0 || fclose(file))
		err(1, "note.txt");
}

int main(int argc, char **argv)
{
	const char *note;
	char *error;

	if (argc != 3)
		errx(2, "usage: agent MODEL TASK");
	if (cordon_enter(profile, NULL, &error) < 0)
		errx(1, "%s", error);
	note = ask(argv[1], argv[2]);
	save_note(note);
	return puts(note) < 0;
}
