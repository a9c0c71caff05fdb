/* SPDX-License-Identifier: GPL-2.0 */
/* From events to a draft of a profile. */
#ifndef CORDON_CLI_LESSON_H
#define CORDON_CLI_LESSON_H

#include "cli/learn/learned.h"
#include "cli/trail/feed.h"

struct lesson {
	struct feed feed;
	struct learned_profile learned;
	uint64_t lost;
	size_t unnoted;
	struct arena arena;
};

void lesson_release(struct lesson *lesson);

/* Completes the profiles that the draft is to extend. */
int lesson_choose_profiles(struct options *options, const char *output, char **error);

/* Takes over @text, which is for the person who reviews the draft. */
void lesson_note(struct lesson *lesson, char *text);
void lesson_note_denial(struct lesson *lesson, json_object *event);
/* Appends to @uses, unless no rule could allow what the event is of. */
void lesson_note_use(struct lesson *lesson, json_object *event, use_vec *uses);

/* Once it has its suggestions. @boundary is one that they were made for. */
void lesson_conclude(struct lesson *lesson, const struct boundary *boundary, byte_vec *text);

#endif
