/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that read a profile's keys share. */
#ifndef CORDON_POLICY_PARSE_READER_H
#define CORDON_POLICY_PARSE_READER_H

#include <errno.h>

#include "base/text.h"
#include "policy/parse/document.h"
#include "policy/parse/profile.h"

/* A profile is read once, however many others extend it. */
struct layer {
	const char *identity;
	uint64_t reach;
	bool reading;
	const char *mix_in; /* its name, if it is one */
	bool in_workspace;
};

struct loader {
	struct boundary *boundary;
	const struct options *options;
	source_finder *find;
	struct layer layers[MAX_LAYERS - 1]; /* the command line takes one more */
	unsigned int layer_count;
	unsigned int triggers;
	unsigned int programs;
	char **error;
};

/* One profile, while it is being read. */
struct reader {
	struct loader *loader;
	const struct source *source;
	unsigned int layer;
	unsigned int depth;
};

static inline int blame_value(const struct reader *reader, json_object *value, int ret)
{
	return blame(ret, document_origin(reader->source->file, value), reader->loader->error);
}

#define reject(reader, value, ...) \
	blame_value(reader, value, fail((reader)->loader->error, EINVAL, __VA_ARGS__))

static inline int expect(const struct reader *reader, json_object *value, json_type type,
			 const char *what)
{
	if (json_object_is_type(value, type))
		return 0;
	return reject(reader, value, "%s must be %s", what,
		      type == json_type_string ? "a string" :
		      type == json_type_array  ? "a list, [ like this ]" :
						 "an object, { like this }");
}

/* Adds the rules in @list, in the image of @model. */
int profile_read_right(const struct reader *reader, struct rule model, const char *right,
		       json_object *list);

int entries_read_after(const struct reader *reader, const char *key, json_object *value);
int entries_read_programs(const struct reader *reader, const char *key, json_object *value);

#endif
