// SPDX-License-Identifier: GPL-2.0
#include "audit/question.h"

json_object *question_as_json(const struct question *question, const char *object)
{
	json_object *result = json_build("id", json_object_new_uint64(question->id), "cell",
					 json_object_new_uint64(question->cell));

	json_object_object_add(result, "name",
			       *question->name ? json_from_text(question->name) : NULL);
	json_set(result, "profile", json_from_text(question->profile), "pid",
		 json_object_new_int(question->pid), "uid", json_object_new_uint64(question->uid));
	json_object_object_add(result, "exe",
			       *question->exe ? json_from_text(question->exe) : NULL);
	return json_set(result, "op", json_from_text(right_names[question->right]), "object",
			json_from_text(object), "why", json_from_text(question->why), "waiting",
			json_object_new_boolean(question->waiting), "time_left_ms",
			json_object_new_uint64(question->time_left));
}
