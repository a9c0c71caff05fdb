// SPDX-License-Identifier: GPL-2.0
#include "cli/common/questions.h"

#include <inttypes.h>

#include "audit/describe.h"
#include "audit/question.h"
#include "cli/common/cli.h"

/* Whether a cell lies within the one that has this @id or this @name. */
static bool is_within(const summary_vec *cells, uint64_t inner, uint64_t id, const char *name)
{
	const struct summary *cell = vec_find(one, cells, one->id == inner);

	return cell && (inner == id || name_covers(name, cell->name) ||
			is_within(cells, cell->parent, id, name));
}

int questions_fetch(struct client *client, const char *cell, question_vec *questions, char **error)
{
	__free summary_vec cells = {};
	union reply reply;
	uint64_t id = 0;
	int ret = client_call(client, &(struct request){ REQUEST_QUESTIONS }, &reply, error);

	if (cell)
		text_to_number(cell, UINT64_MAX, &id);
	if (!ret && cell && reply.questions.count)
		ret = client_list(client, true, &cells, error);
	if (ret)
		return ret;
	vec_for_each(question, &reply.questions) {
		if (!cell || question->cell == id || name_covers(cell, question->name) ||
		    is_within(&cells, question->cell, id, cell))
			vec_push(questions, *question);
	}
	return 0;
}

void question_print(const struct question *question, bool json)
{
	__free char *object = describe_key(question->right, question->key);
	/* Quoted, since the cell chose them, and they could read like the rest of the line. */
	__free char *word = text_shell_word(object), *exe = text_shell_word(question->exe);
	__free char *left = duration_text(question->time_left);

	if (json) {
		json_print(question_as_json(question, object));
		return;
	}
	print_line(stdout, "question %" PRIu64 ": may cell %" PRIu64 " (%s) %s %s ?", question->id,
		   question->cell, *question->name ? question->name : question->profile,
		   right_names[question->right], word);
	print_line(stdout, "  %s[%d] %s; %s left%s%s", exe, question->pid,
		   question->waiting ? "is waiting" : "was refused, and must try again", left,
		   *question->why ? "; " : "", question->why);
}

int question_answer(struct client *client, uint64_t id, bool yes, bool always, char **error)
{
	return client_call(client,
			   &(struct request){ REQUEST_ANSWER, .answer = { id, yes, always } }, NULL,
			   error);
}

static int questions(struct arguments *arguments)
{
	__cleanup(client_release) struct client client = {};
	__free question_vec open = {};
	__free char *error = NULL;

	if (questions_fetch(&client, arguments->cell, &open, &error))
		return complain(EXIT_FAILURE, error);
	vec_for_each(question, &open)
		question_print(question, arguments->json);
	return EXIT_SUCCESS;
}

static int answer(struct arguments *arguments)
{
	__cleanup(client_release) struct client client = {};
	const char *word = arguments->operands[1];
	__free char *error = NULL;
	uint64_t id;

	if (!text_to_number(arguments->operands[0], INT64_MAX, &id))
		return usage_error(
			&answer_command,
			"\"%s\" is not a question's number; \"cordon questions\" lists them",
			arguments->operands[0]);
	if (strcmp(word, "allow") && strcmp(word, "deny"))
		return usage_error(&answer_command, "the answer is allow or deny, not \"%s\"",
				   word);
	if (question_answer(&client, id, !strcmp(word, "allow"), arguments->always, &error))
		return complain(EXIT_FAILURE, error);
	return EXIT_SUCCESS;
}

const struct command questions_command = {
	.name = "questions",
	.synopsis = "[OPTION]...",
	.summary = "List what your cells are asking for",
	.details = "Answer them with \"cordon answer\", or in \"cordon watch\".\n",
	.example = "cordon questions --json",
	.takes = TAKES_CELL | TAKES_JSON,
	.run = questions,
};

const struct command answer_command = {
	.name = "answer",
	.synopsis = "ID allow|deny [--always]",
	.summary = "Answer a cell's question",
	.details = "Root and the host's approvers may, and the cell's owner from outside it.\n",
	.example = "cordon answer 3 allow --always",
	.takes = TAKES_ALWAYS,
	.min_operands = 2,
	.max_operands = 2,
	.run = answer,
};
