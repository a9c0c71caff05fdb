// SPDX-License-Identifier: GPL-2.0
/*
 * actor: carries out one order for each line of stdin, and answers with 0 or why it failed.
 * An order is a verb and two words, or a command of git's. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/spawn.h"

#define MAX_WORDS 16

static int held = -1;

static int write_line(int fd, const char *text)
{
	return dprintf(fd, "%s\n", text) < 0 ? -1 : 0;
}

static int write_file(const char *path, int flags, const char *text)
{
	__close int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0644);

	return fd < 0 ? -1 : write_line(fd, text);
}

static int save(const char *path, const char *text)
{
	__free char *draft = format("%s.draft", path);
	int ret = write_file(draft, O_EXCL, text) ?: rename(draft, path);

	if (ret)
		unlink(draft);
	return ret;
}

static int hold(const char *path)
{
	close_descriptor(&held);
	held = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	return held < 0 ? -1 : 0;
}

/* Its output would pass for an answer. */
static int run(char **words)
{
	posix_spawn_file_actions_t actions;
	pid_t child = -1;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	posix_spawnp(&child, *words, &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	return spawn_wait(child);
}

static int act(char **words)
{
	const char *verb = words[0], *first = words[1], *second = words[2];

	if (!strcmp(verb, "git") || !second)
		return run(words);
	if (!strcmp(verb, "write"))
		return write_file(first, O_TRUNC, second);
	if (!strcmp(verb, "append"))
		return write_file(first, O_APPEND, second);
	if (!strcmp(verb, "save"))
		return save(first, second);
	if (!strcmp(verb, "move"))
		return rename(first, second);
	if (!strcmp(verb, "link"))
		return link(first, second);
	if (!strcmp(verb, "remove"))
		return remove(first);
	if (!strcmp(verb, "mkdir"))
		return mkdir(first, 0755);
	if (!strcmp(verb, "chmod"))
		return chmod(first, strtoul(second, NULL, 8));
	if (!strcmp(verb, "hold"))
		return hold(first);
	return write_line(held, second);
}

int main(void)
{
	__free char *line = NULL;
	size_t size = 0;

	umask(022);
	for (puts("ready"); !fflush(stdout) && getline(&line, &size, stdin) > 0;) {
		char *words[MAX_WORDS] = {}, *rest;
		size_t count = 0;
		int ret;

		for (char *word;
		     count + 1 < MAX_WORDS && (word = strtok_r(count ? NULL : line, " \n", &rest));)
			words[count++] = word;
		ret = count ? act(words) : 0;
		printf("%d\n", ret < 0 ? errno : ret);
	}
	return 0;
}
