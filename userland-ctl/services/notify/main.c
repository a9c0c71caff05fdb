// SPDX-License-Identifier: GPL-2.0
/* cordon-notify: runs the host's command and the owner's own for one question. See proto/notify.h.
 */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "audit/question.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/privilege.h"
#include "base/spawn.h"
#include "base/text.h"
#include "config/settings.h"
#include "proto/notify.h"

#define PATIENCE_MS	 30000
#define MAX_NOTIFICATION (1 << 20)

static struct notification notification;

static char *make_json(void)
{
	const struct question *question = &notification.question;
	__json json_object *object = question_as_json(question, notification.object);
	__free char *word = text_shell_word(notification.object), *text = NULL;
	struct utsname system;
	byte_vec line = {};

	uname(&system);
	text = format("Question %ju on %s: may %s %s %s ?", (uintmax_t)question->id,
		      system.nodename, *question->name ? question->name : question->profile,
		      right_names[question->right], word);
	json_set(object, "host", json_from_text(system.nodename), "user",
		 notification.user ? json_from_text(notification.user) : NULL, "text",
		 json_from_text(text));
	text_append_printable_json(&line, json_line(object));
	bytes_append_string(&line, "\n");
	return line.items;
}

static int complain(const char *whose, const char *error)
{
	print_line(stderr, "cordond: %s \"notify\" for question %ju: %s", whose,
		   (uintmax_t)notification.question.id, error);
	return EXIT_FAILURE;
}

/* Each word ends in a NUL, and an empty one follows. */
static int run(const char *whose, const char *words)
{
	__free char *json = make_json(), *failure = NULL;
	__close int input = memory_file("question", &(byte_vec){ json, strlen(json) });
	__free string_vec argv = {};

	for (const char *word = words; *word; word += strlen(word) + 1)
		vec_push(&argv, word);
	vec_push(&argv, NULL);
	if (input >= 0 && !lseek(input, 0, SEEK_SET) && dup2(input, STDIN_FILENO) >= 0 &&
	    !chdir("/") && !setenv("PATH", "/usr/local/bin:/usr/bin:/bin", true) &&
	    !setenv("LANG", "C.UTF-8", true))
		execvp(argv.items[0], (char *const *)argv.items);
	failure = format("cannot run %s: %m", words);
	return complain(whose, failure);
}

static int run_for_host(void *unused)
{
	setsid();
	return run("the host's", notification.command.next);
}

/* The program, or the script that it runs. It would run outside the cell that can rewrite it. */
static bool lies_in_workspace(const char *words, const char *home)
{
	static const char shell[] = "/bin/sh\0-c";
	const char *first = memcmp(words, shell, sizeof(shell)) ? words : words + sizeof(shell);
	__free char *line = format("%s %s", first, strchr(first, 0) + 1),
		    *own = format("%s/" USER_CONFIG_DIR, home);
	char *rest, *word = strtok_r(line, " \t'\"", &rest);

	for (int place = 0; word && place < 2; place++, word = strtok_r(NULL, " \t'\"", &rest)) {
		const char *in_home = text_after(word, "~") ?: text_after(word, "$HOME");
		__free char *path = format("%s%s", in_home ? home : "", in_home ?: word),
			    *real = *path == '/' ? realpath(path, NULL) : NULL;

		if (real && *notification.workspace && path_beneath(real, notification.workspace) &&
		    !path_beneath(real, own))
			return true;
	}
	return false;
}

static int become(const struct passwd *user, char **error)
{
	__free char *runtime = format("/run/user/%u", user->pw_uid),
		    *bus = format("unix:path=%s/bus", runtime);

	if (setenv("HOME", user->pw_dir, true) || setenv("USER", user->pw_name, true) ||
	    setenv("XDG_RUNTIME_DIR", runtime, true) ||
	    setenv("DBUS_SESSION_BUS_ADDRESS", bus, true) ||
	    initgroups(user->pw_name, user->pw_gid) ||
	    setresgid(user->pw_gid, user->pw_gid, user->pw_gid) ||
	    setresuid(user->pw_uid, user->pw_uid, user->pw_uid))
		return fail(error, errno, "cannot become the user: %m");
	return 0;
}

static int run_for_owner(void *unused)
{
	const struct passwd *user = getpwuid(notification.owner);
	__free char *directory = NULL, *whose = NULL, *error = NULL;
	__close int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
	static struct config own;

	if (!user)
		return EXIT_SUCCESS;
	setsid();
	directory = format("%s/" USER_CONFIG_DIR, user->pw_dir);
	whose = format("%s's", user->pw_name);
	/* A bound user cannot read the file, and owns no cell that is outside the binding's. */
	if (become(user, &error) || (confinement() <= 0 && config_read(directory, &own, &error)))
		return complain(whose, error);
	if (!*own.notify)
		return EXIT_SUCCESS;
	if (lies_in_workspace(own.notify, user->pw_dir))
		return complain(
			whose,
			"the cell could have written this program; keep it in ~/" USER_CONFIG_DIR);
	/* The daemon's log is not for a user to write in. */
	if (dup2(nothing, STDOUT_FILENO) < 0 || dup2(nothing, STDERR_FILENO) < 0)
		return EXIT_FAILURE;
	return run(whose, own.notify);
}

static void await(pid_t child, const char *whose, uint64_t deadline)
{
	__close int pidfd = child > 0 ? pidfd_open(child, 0) : -1;
	int status;

	if (pidfd < 0)
		return;
	if (!poll(&(struct pollfd){ pidfd, POLLIN }, 1,
		  (int)(MAX(deadline, now_ms()) - now_ms()))) {
		complain(whose, "it took over 30 seconds, and was killed");
		kill(-child, SIGKILL);
		return;
	}
	status = spawn_wait(child);
	if (status)
		print_line(stderr, "cordond: %s \"notify\" exited with %d", whose, status);
}

static int notify(pid_t daemon, char **error)
{
	uint64_t deadline = now_ms() + PATIENCE_MS;
	__free byte_vec bytes = {};
	pid_t host, owner;
	struct wire in;

	read_back(NOTIFY_FD, MAX_NOTIFICATION, &bytes);
	close(NOTIFY_FD);
	in = wire_from(&bytes);
	notification_decode(&in, &notification);
	if (!wire_finished(&in) || notification.command.left != sizeof(config_defaults.notify))
		return fail(error, EPROTO, "only cordond starts cordon-notify");
	privilege_shed_oom_shelter();
	signal(SIGPIPE, SIG_DFL);
	host = *notification.command.next ? spawn_function(run_for_host, NULL) : 0;
	owner = spawn_function(run_for_owner, NULL);
	await(host, "the host's", deadline);
	await(owner, "a user's", deadline);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct service_role roles[] = { { "notify", notify }, {} };

	return service_main(argc, argv, roles);
}
