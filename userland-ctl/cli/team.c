// SPDX-License-Identifier: GPL-2.0
#include "cli/team.h"

#include "base/text.h"

void team_find_members(struct client *client, const char *reference, summary_vec *members)
{
	__free summary_vec cells = {};
	__free char *error = NULL;
	uint64_t id;

	/* What fails here fails again for the caller, who can say why. */
	if (text_to_number(reference, UINT64_MAX, &id) || client_list(client, true, &cells, &error))
		return;
	vec_for_each(cell, &cells) {
		if (strlen(cell->binding) == name_length(reference) &&
		    name_covers(reference, cell->binding) && strcmp(cell->name, cell->binding) &&
		    cell->user != CORDON_ANY_UID)
			vec_push(members, *cell);
	}
}
