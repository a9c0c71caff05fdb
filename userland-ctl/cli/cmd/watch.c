// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "cli/common/cli.h"
#include "cli/common/questions.h"
#include "cli/trail/feed.h"

/* A key that was meant for a question that has just gone must not answer the next. */
#define DEAF_AFTER_LOSS_MS 1500

/* Those that last are capitals, so that no word typed by habit begins with one. */
static const struct choice {
	char key;
	bool yes;
	bool always;
	const char *word;
} choices[] = {
	{ 'y', true, false, "yes" },
	{ 'A', true, true, "always" },
	{ 'n', false, false, "no" },
	{ 'D', false, true, "deny always" },
};

struct watch {
	const struct arguments *arguments;
	struct feed feed;
	bool interactive;
	uint64_t prompted; /* the question that the next key is for, or 0 */
	uint64_t shown;	   /* the latest that was printed */
};

static struct termios cooked;

static void restore_terminal(void)
{
	tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
}

static void take_keys(int signal)
{
	struct termios raw = cooked;

	raw.c_lflag &= ~(ICANON | ECHO);
	raw.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

static void on_leaving(int number)
{
	restore_terminal();
	if (number != SIGTSTP)
		signal(number, SIG_DFL);
	raise(number == SIGTSTP ? SIGSTOP : number);
}

static bool take_terminal(void)
{
	static const int leaving[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGTSTP };

	if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &cooked) ||
	    tcgetpgrp(STDIN_FILENO) != getpgrp())
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(leaving); i++)
		signal(leaving[i], on_leaving);
	signal(SIGCONT, take_keys);
	atexit(restore_terminal);
	take_keys(0);
	return true;
}

static void prompt(struct watch *watch, const struct question *question)
{
	tcflush(STDIN_FILENO, TCIFLUSH);
	question_print(question, false);
	fputs("  Allow? [y] once  [n] no  [A] always  [D] deny always: \a", stdout);
	watch->prompted = question->id;
}

static void look_for_questions(struct watch *watch)
{
	struct client *client = &watch->feed.client;
	__free question_vec open = {};
	bool still_open = false;

	if (questions_fetch(client, watch->arguments->cell, &open, &ignored_error))
		client_release(client);
	vec_for_each(question, &open) {
		still_open |= question->id == watch->prompted;
		if (!watch->interactive && question->id > watch->shown) {
			question_print(question, watch->arguments->json);
			watch->shown = question->id;
		}
	}
	if (watch->prompted && !still_open) {
		puts("it is no longer open");
		fflush(stdout);
		watch->prompted = 0;
		usleep(DEAF_AFTER_LOSS_MS * 1000);
	} else if (watch->interactive && !watch->prompted && open.count) {
		prompt(watch, open.items);
	}
	arena_release(&client->replies);
	fflush(stdout);
}

/* Returns false when it is time to leave. */
static bool read_key(struct watch *watch)
{
	__free char *error = NULL;
	char key;

	if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == (char)cooked.c_cc[VEOF])
		return false;
	for (const struct choice *choice = choices;
	     watch->prompted && choice < choices + ARRAY_SIZE(choices); choice++) {
		if (key != choice->key && tolower((unsigned char)key) != choice->key)
			continue;
		puts(choice->word);
		if (question_answer(&watch->feed.client, watch->prompted, choice->yes,
				    choice->always, &error))
			complain(EXIT_FAILURE, error);
		watch->prompted = 0;
		/* The rest of a word that was typed out. */
		usleep(FEED_INTERVAL_MS * 1000);
	}
	return true;
}

static int watch(struct arguments *arguments)
{
	struct watch watch = { arguments,
			       { CURSOR_AT_END, .filter = { arguments->cell, arguments->denied },
				 .on_line = feed_print, .json = arguments->json } };
	__free char *error = NULL;
	struct status status;

	if (client_status(&watch.feed.client, &status, &error) || feed_read(&watch.feed, &error))
		return complain(EXIT_FAILURE, error);
	if (arguments->cell && !watch.feed.cell_seen)
		print_line(stderr, "cordon: there is no cell \"%s\" now; waiting for one",
			   arguments->cell);
	watch.interactive = !arguments->json && take_terminal();
	if (watch.interactive)
		puts("Watching your cells. Questions will appear here; q quits.");

	while (!ferror(stdout)) {
		/* With nothing to print, it would not notice that its reader has gone. */
		struct pollfd ends[] = { { watch.interactive ? STDIN_FILENO : -1, POLLIN },
					 { STDOUT_FILENO } };

		/* Events wait, so that a cell cannot scroll its question out of sight. */
		if (!watch.prompted)
			feed_follow(&watch.feed);
		look_for_questions(&watch);
		if (poll(ends, ARRAY_SIZE(ends), FEED_INTERVAL_MS) > 0 &&
		    (ends[1].revents || !read_key(&watch)))
			break;
	}
	if (watch.prompted)
		putchar('\n');
	feed_release(&watch.feed);
	return EXIT_SUCCESS;
}

const struct command watch_command = {
	.name = "watch",
	.synopsis = "[OPTION]...",
	.summary = "Show events as they come, and answer your cells' questions",
	.details = "Run it in another terminal than the cell's. One key answers a question.\n",
	.example = "cordon watch --denied",
	.takes = TAKES_CELL | TAKES_DENIED | TAKES_JSON,
	.run = watch,
};
