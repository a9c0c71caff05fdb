// SPDX-License-Identifier: GPL-2.0
#include "cli/common/survey.h"

#include <stdio.h>

#include "cli/common/cli.h"

static const char *const kinds[FINDING_KINDS] = { "added", "removed", "renamed", "changed",
						  "flaw",  "lockout", "warning" };

char *finding_text(const struct binding_finding *finding)
{
	if (finding->kind >= FINDING_FLAW)
		return copy_string(finding->text);
	return format("%s was %s: %s", finding->binding, kinds[finding->kind], finding->text);
}

char *stray_text(const struct stray *stray)
{
	return format("%s[%d] of uid %u, which %s matches", stray->name, stray->pid, stray->uid,
		      stray->binding);
}

bool finding_is_drift(const struct binding_finding *finding, const struct survey *survey)
{
	return finding->kind != FINDING_WARNING &&
	       (finding->kind != FINDING_LOCKOUT || !survey->revert_in);
}

void survey_add_json(json_object *object, const struct survey *survey, const char *binding,
		     const char *findings_key, const char *strays_key)
{
	json_object *findings = json_object_new_array(), *strays = json_object_new_array();

	vec_for_each(finding, &survey->findings) {
		if (!binding || !strcmp(finding->binding, binding))
			json_object_array_add(
				findings,
				json_build("binding",
					   *finding->binding ? json_from_text(finding->binding) :
							       NULL,
					   "kind", json_from_text(kinds[finding->kind]), "text",
					   json_from_text(finding->text)));
	}
	vec_for_each(stray, &survey->strays) {
		if (!binding || !strcmp(stray->binding, binding))
			json_object_array_add(strays,
					      json_build("binding", json_from_text(stray->binding),
							 "pid", json_object_new_int(stray->pid),
							 "uid", json_object_new_uint64(stray->uid),
							 "name", json_from_text(stray->name)));
	}
	json_set(object, findings_key, findings, strays_key, strays);
}

void survey_print_strays(const struct survey *survey, const char *lead, size_t most)
{
	for (size_t i = 0; i < survey->strays.count && i < most; i++) {
		__free char *text = stray_text(&survey->strays.items[i]);

		print_line(stdout, "%s %s", lead, text);
	}
	if (survey->strays.count > most)
		print_line(stdout, "%s %zu more", lead, survey->strays.count - most);
}
