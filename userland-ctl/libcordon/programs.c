// SPDX-License-Identifier: GPL-2.0
#include "libcordon/programs.h"

#include <inttypes.h>

#include "base/text.h"
#include "config/program.h"
#include "policy/rules/entries.h"
#include "proto/boundary.h"

/* It lives as long as its parent, and so needs no connection. */
static int create_program_cell(const struct launch *parent, struct options options,
			       const struct rule *head, uint32_t entries, char **error)
{
	__cleanup(boundary_release) struct boundary boundary = {};
	__free char *within = format("%" PRIu64, parent->admission.id);
	struct create_request create = { .program_entries = entries,
					 .alike_entries =
						 programs_alike(&parent->boundary.rules, head) };
	__cleanup(client_release) struct client client = {};
	__free byte_vec rules = {}, terms = {};
	int ret;

	options.purpose = PURPOSE_CONFINE;
	ret = program_load(&boundary, &parent->boundary, head, options, parent->admission.tmp,
			   error);
	ret = ret ?: boundary_encode(&boundary, NULL, true, &rules, &terms, error);
	create.rules = wire_from(&rules);
	create.terms = wire_from(&terms);
	return ret   ?:
		       client_call(&client,
				   &(struct request){ REQUEST_CREATE, within, .create = create },
				   NULL, error);
}

/* Entries that name a profile and add nothing to it share a cell. */
static uint32_t entries_sharing(const rule_vec *rules, const struct rule *head)
{
	uint32_t entries = 1U << head->entry, alike = programs_alike(rules, head);

	if (vec_find(rule, rules,
		     rule <= head && rule_is_program_head(rule) && alike >> rule->entry & 1 &&
			     program_adds_rules(rule)))
		return entries;
	vec_for_each(rule, rules) {
		if (rule < head || !rule_is_program_head(rule) || !(alike >> rule->entry & 1))
			continue;
		if (program_adds_rules(rule))
			break;
		entries |= 1U << rule->entry;
	}
	return entries;
}

int programs_create_cells(const struct launch *launch, const struct options *options, char **error)
{
	const rule_vec *rules = &launch->boundary.rules;
	uint32_t done = 0;

	vec_for_each(rule, rules) {
		uint32_t entries;
		int ret;

		if (!rule_is_program_head(rule) || done >> rule->entry & 1)
			continue;
		entries = entries_sharing(rules, rule);
		done |= entries;
		ret = create_program_cell(launch, *options, rule, entries, error);
		if (ret)
			return ret;
	}
	return 0;
}
