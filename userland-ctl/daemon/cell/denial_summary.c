// SPDX-License-Identifier: GPL-2.0
#include "daemon/cell/denial_summary.h"

#include "audit/describe.h"

#define MAX_DENIALS 20
#define MAX_BYTES   (3 * CORDON_PATH_MAX)

static size_t size_of(const struct denial *denial)
{
	return strlen(denial->object) + strlen(denial->profile) + strlen(denial->via) +
	       strlen(denial->why ?: "");
}

static void denial_release(struct denial *denial)
{
	free((char *)denial->object);
	free((char *)denial->profile);
	free((char *)denial->via);
	free((char *)denial->why);
}

/* What made a command fail is more likely among the last denials than the first. */
static void drop_oldest(struct denial_summary *denied)
{
	/* A tightening explains the denials that follow it. */
	struct denial *oldest =
		vec_find(denial, &denied->denials, denial->op != CORDON_OP_TIGHTEN) ?:
			denied->denials.items;

	if (cause_is_notice(oldest->cause))
		denied->unlisted_notices[oldest->cause - CORDON_AWAITS_REVIEW]++;
	else
		denied->unlisted += oldest->count;
	denied->bytes -= size_of(oldest);
	denial_release(oldest);
	vec_remove(&denied->denials, oldest);
}

void denial_summary_add(struct denial_summary *denied, const struct denial *denial)
{
	struct denial copy = *denial;

	vec_for_each(known, &denied->denials) {
		if (known->op == denial->op && known->cause == denial->cause &&
		    known->cell == denial->cell && known->number == denial->number &&
		    !strcmp(known->object, denial->object) &&
		    !strcmp(known->why ?: "", denial->why ?: "")) {
			known->count += denial->count;
			return;
		}
	}

	while (denied->denials.count && (denied->denials.count == MAX_DENIALS ||
					 denied->bytes + size_of(denial) > MAX_BYTES))
		drop_oldest(denied);
	copy.object = copy_string(denial->object);
	copy.profile = copy_string(denial->profile);
	copy.via = copy_string(denial->via);
	copy.why = denial->why ? copy_string(denial->why) : NULL;
	denied->bytes += size_of(denial);
	vec_push(&denied->denials, copy);
}

struct denials denial_summary_list(const struct denial_summary *denied)
{
	struct denials all = { .unlisted = denied->unlisted };

	vec_push_all(&all.listed, &denied->denials);
	for (size_t i = 0; i < ARRAY_SIZE(denied->unlisted_notices); i++) {
		if (denied->unlisted_notices[i])
			vec_push(&all.listed,
				 { CORDON_OP_WRITE, CORDON_AWAITS_REVIEW + i, CORDON_VERDICT_DENY,
				   .count = denied->unlisted_notices[i] });
	}
	return all;
}

void denial_summary_release(struct denial_summary *denied)
{
	vec_for_each(denial, &denied->denials)
		denial_release(denial);
	free(denied->denials.items);
	*denied = (struct denial_summary){};
}
