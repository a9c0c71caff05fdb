// SPDX-License-Identifier: GPL-2.0
/* All that reads a trail. The input is also written as an event, and must come back as it was. */
#include "audit/event.h"
#include "audit/moment.h"
#include "audit/signature.h"
#include "audit/span.h"
#include "audit/verify.h"
#include "base/files.h"
#include "cli/trail/filter.h"
#include "cli/trail/ocsf.h"
#include "fuzz/fuzz.h"

static void read_as_trail(const byte_vec *bytes)
{
	__cleanup(verification_release) struct verification result = {};
	struct wire text = wire_from(bytes), line;
	__free char *error = NULL;
	__cleanup(filter_release) struct filter filter = { "a" };
	char latest[TIME_LENGTH + 1];
	struct heading heading;
	struct ends ends;

	while (line_next(&text, &line)) {
		json_object *event = event_parse(line);

		if (line_heading(line, &heading))
			filter_by_cell(&filter, line, &heading);
		free(event_sentence(event));
		free(event_object(event));
		json_object_put(event ? ocsf_from_event(event) : NULL);
		json_object_put(event);
	}
	replace_file(LIVE_FILE, bytes->items, bytes->count);
	if (ends_read(".", &ends) || bytes->count < 256)
		replace_file(ENDS_FILE, bytes->items, bytes->count);
	span_find(".", "2026", "2027");
	span_find_latest(".", latest);
	trail_verify(".", &result, &error);
}

static void write_as_event(const byte_vec *bytes)
{
	struct entry entry = { .heading.boot_id = "00000000-0000-0000-0000-000000000000",
			       .object = bytes->items,
			       .argv = wire_from(bytes) };
	struct chain before = chain_start(), chain = before;
	__free char *object = NULL, *printable = NULL;
	__free byte_vec out = {};
	json_object *event;
	struct wire line;

	line_format_time(entry.heading.time, bytes->count);
	line_append(&out, &entry, &chain);
	out.items[--out.count] = '\0';
	line = wire_from(&out);
	event = event_parse(line);
	object = event_object(event);
	printable = text_printable(out.items);
	if (!line_follows(line, &before) || strcmp(object, bytes->items) ||
	    strcmp(printable, out.items))
		abort();
	json_object_put(event);
}

/* Nothing that the fuzzer makes up has been signed. */
static void read_as_checkpoint(const byte_vec *bytes)
{
	static struct public_key key;
	struct signature_search search;

	if (!*key.bytes)
		key = public_key_of(&(struct signing_key){ { 1 } });
	search = (struct signature_search){ key };
	signature_search(&search, wire_from(bytes));
	if (search.has_found)
		abort();
	public_key_parse(bytes->items, &search.key);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__free byte_vec bytes = fuzz_bytes(data, size);
	__free char *error = NULL;
	char time[TIME_LENGTH + 1];

	read_as_trail(&bytes);
	read_as_checkpoint(&bytes);
	if (size < CORDON_PATH_MAX)
		write_as_event(&bytes);
	if (!moment_parse(bytes.items, time, &error) && strlen(time) != TIME_LENGTH)
		abort();
	return 0;
}
