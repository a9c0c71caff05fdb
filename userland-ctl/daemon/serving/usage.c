// SPDX-License-Identifier: GPL-2.0
#include "daemon/serving/usage.h"

#include <stdio.h>

#include "daemon/cell/team.h"
#include "daemon/core/metrics.h"
#include "daemon/serving/providers.h"

/* No provider can have this name. */
#define OTHER "(other)"

static struct usage_row *find_row(const char *provider, const char *model, const char *binding)
{
	const char *labels[USAGE_LABELS] = { provider, model, binding };
	struct usage_row wanted = {}, *row = metrics->usage;

	for (int i = 0; i < USAGE_LABELS; i++)
		snprintf(wanted.labels[i], USAGE_LABEL_SIZE, "%s",
			 strlen(labels[i]) < USAGE_LABEL_SIZE ? labels[i] : OTHER);
	for (; row < metrics->usage + metrics->usage_count; row++) {
		if (!memcmp(row->labels, wanted.labels, sizeof(wanted.labels)))
			return row;
	}
	/* The last row is for all that find no other. */
	if (metrics->usage_count >= MAX_USAGE_ROWS - 1 && strcmp(provider, OTHER))
		return find_row(OTHER, OTHER, OTHER);
	*row = wanted;
	__atomic_fetch_add(&metrics->usage_count, 1, __ATOMIC_RELEASE);
	return row;
}

static bool has_price(const char *provider_name, const char *model)
{
	return vec_find(provider, &provider_set.providers,
			!strcmp(provider->name, provider_name) &&
				strings_have(&provider->priced, model));
}

void usage_count(const struct confines *confines, const char *name, const struct bill *bill)
{
	const char *model = strchr(name, '/') + 1, *binding = NULL;
	__free char *provider = must(strndup(name, model - 1 - name));
	/* A cell could make up names, to fill the table or to send a message. */
	bool is_real = has_price(provider, model) || (bill && bill->input_tokens);
	struct usage_row *row;

	for (size_t i = 0; i < confines->count; i++)
		binding = binding ?: team_of(confines->cells[i]);
	row = find_row(provider, is_real ? model : OTHER, binding ?: "");
	if (!bill) {
		row->refusals++;
		return;
	}
	row->calls++;
	row->tokens[TOKENS_INPUT] += bill->input_tokens;
	row->tokens[TOKENS_OUTPUT] += bill->output_tokens;
	row->tokens[TOKENS_CACHE_READ] += bill->cache_read_tokens;
	row->tokens[TOKENS_CACHE_WRITE] += bill->cache_write_tokens;
	row->cost += bill->cost;
}
