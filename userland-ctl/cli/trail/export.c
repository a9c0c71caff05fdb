// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "cli/trail/export.h"

#include "audit/event.h"
#include "cli/trail/ocsf.h"

/* NULL if it is no event. json-c leaves controls in, so this escapes as the trail does. */
static char *convert(struct wire line)
{
	__json json_object *event = event_parse(line),
			   *converted = event ? ocsf_from_event(event) : NULL;
	byte_vec text = {};

	if (converted)
		text_append_printable_json(&text, json_line(converted));
	return text.items;
}

void export_line(struct feed *feed, struct wire line)
{
	__free char *text = convert(line);

	if (text)
		puts(text);
	else
		feed->damaged++;
}

int export_for_rsyslog(void)
{
	__free char *line = NULL;
	size_t room = 0;

	/* systemd signals all of a unit at once, and rsyslog still has events in hand. */
	signal(SIGTERM, SIG_IGN);
	/* A line that is no event goes on as it is. */
	for (ssize_t size; (size = getline(&line, &room, stdin)) > 0; fflush(stdout)) {
		__free char *text = convert((struct wire){ line, size - (line[size - 1] == '\n') });
		__json json_object *reply = json_build(
			"$!", json_build("ocsf",
					 json_from_text(text ?: strsep(&(char *){ line }, "\n"))));

		puts(json_line(reply));
	}
	return ferror(stdin);
}
