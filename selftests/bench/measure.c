// SPDX-License-Identifier: GPL-2.0
/*
 * measure WHAT ROUNDS [ARGUMENT]...: prints the nanoseconds that one round takes, as the least of
 * several batches. Under --icount those are instructions.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "libcordon/cordon.h"
#include "libcordon/launch.h"

#define BATCHES	      5
#define DOWNLOAD_SIZE (64UL << 20)
#define SCATTERED     10000

static char **arguments;
static char chunk[128 << 10];
static int ends[2];
static int listener;
static struct sockaddr_in listening;
static struct launch parent;

static long check(long result, const char *what)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
	return result;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/*
 * How long all tasks have run, once whoever works for the caller has finished too. stdin is
 * /proc/schedstat, where that is the seventh number of each processor.
 */
static uint64_t busy_time(void)
{
	unsigned long long total = 0, ran;
	char line[1024];

	sleep(2);
	fflush(stdin);
	check(fseek(stdin, 0, SEEK_SET), "schedstat");
	while (fgets(line, sizeof(line), stdin)) {
		if (sscanf(line, "cpu%*u %*u %*u %*u %*u %*u %*u %llu", &ran) == 1)
			total += ran;
	}
	return total;
}

static void open_another_file(void)
{
	static int next;
	__free char *path = format("%s/dir%02d/file%02d.c", arguments[0], next / 100, next % 100);

	next++;
	close((int)check(open(path, O_RDONLY), path));
}

static void open_and_close(void)
{
	close((int)check(open(arguments[0], O_RDONLY), arguments[0]));
}

static void make_scratch_file(void)
{
	close((int)check(creat("scratch", 0600), "scratch"));
}

/* Any rename makes the module forget every directory. */
static void rename_scratch_file(void)
{
	check(rename("scratch", "moved"), "rename");
	check(rename("moved", "scratch"), "rename");
}

static char *scattered[SCATTERED];

static void shuffle_files(void)
{
	unsigned int seed = 1;

	for (int i = 0; i < SCATTERED; i++) {
		int other = rand_r(&seed) % (i + 1);

		scattered[i] = scattered[other];
		scattered[other] =
			format("package%d/folder%d/file%d.js", i / 100, i / 10 % 10, i % 10);
	}
}

static void open_next_file(void)
{
	static int next;

	close((int)check(open(scattered[next++ % SCATTERED], O_RDONLY), "open"));
}

/* As package managers do: each file, and then the package, gets its name once it is whole. */
static void unpack_package(void)
{
	static const char *const folders[] = { "", "/lib", "/lib/util", "/types" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		__free char *folder = format("node_modules/.package-new%s", folders[i]);

		check(mkdir(folder, 0755), folder);
		for (int file = 0; file < 8; file++) {
			__free char *name = format("%s/file%d.js", folder, file);
			__free char *draft = format("%s.tmp", name);
			int fd = (int)check(creat(draft, 0644), draft);

			check(write(fd, chunk, 2000), "write");
			close(fd);
			check(rename(draft, name), name);
		}
	}
	check(rename("node_modules/.package-new", "node_modules/package"), "rename");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static void remove_package(void)
{
	check(nftw("node_modules/package", remove_entry, 8, FTW_DEPTH | FTW_PHYS), "remove");
}

static void stat_file(void)
{
	struct stat status;

	check(stat(arguments[0], &status), arguments[0]);
}

static void make_pipe(void)
{
	check(pipe(ends), "pipe");
}

static void make_unix_pair(void)
{
	check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
}

static void listen_on_loopback(void)
{
	socklen_t size = sizeof(listening);

	listening = (struct sockaddr_in){ AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	listener = (int)check(socket(AF_INET, SOCK_STREAM, 0), "socket");
	check(bind(listener, (void *)&listening, size), "bind");
	check(listen(listener, 1), "listen");
	check(getsockname(listener, (void *)&listening, &size), "getsockname");
}

static void connect_and_accept(void)
{
	ends[1] = (int)check(socket(AF_INET, SOCK_STREAM, 0), "socket");
	check(connect(ends[1], (void *)&listening, sizeof(listening)), "connect");
	ends[0] = (int)check(accept(listener, NULL, NULL), "accept");
}

static void make_tcp_pair(void)
{
	listen_on_loopback();
	connect_and_accept();
}

static void connect_and_close(void)
{
	connect_and_accept();
	close(ends[0]);
	close(ends[1]);
}

static void send_byte(void)
{
	check(write(ends[1], "x", 1), "write");
}

static void receive_byte(void)
{
	char byte;

	check(read(ends[0], &byte, 1), "read");
}

static void pass_byte(void)
{
	send_byte();
	receive_byte();
}

static void wait_for(pid_t child)
{
	int status;

	check(waitpid(child, &status, 0), "waitpid");
	if (status)
		errx(EXIT_FAILURE, "%s failed", arguments[0]);
}

static void spawn(void)
{
	pid_t child;

	if (posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ))
		errx(EXIT_FAILURE, "cannot start %s", arguments[0]);
	wait_for(child);
}

static uint64_t time_entering(void)
{
	uint64_t taken;
	pid_t child;

	make_pipe();
	child = (pid_t)check(fork(), "fork");
	if (!child) {
		uint64_t start = now();
		bool entered = cordon_enter(arguments[0], NULL, NULL) > 0;

		taken = now() - start;
		_exit(!entered || write(ends[1], &taken, sizeof(taken)) < 0);
	}
	wait_for(child);
	check(read(ends[0], &taken, sizeof(taken)), "read");
	close(ends[0]);
	close(ends[1]);
	return taken;
}

static void fork_and_wait(void)
{
	pid_t child = (pid_t)check(fork(), "fork");

	if (!child)
		_exit(0);
	wait_for(child);
}

static void make_parent_cell(void)
{
	char *error = NULL;

	if (launch_create(&parent, &(struct launch_plan){}, &error))
		errx(EXIT_FAILURE, "%s", error);
}

/* The same in a fresh cell within that, from its making to its end. */
static void fork_in_job(void)
{
	struct launch job = {};
	char *error = NULL;
	union reply reply;
	pid_t child;

	if (launch_create_job(&parent, &job.client, false, UNLIMITED, &job.admission, &error))
		errx(EXIT_FAILURE, "%s", error);
	child = (pid_t)check(fork(), "fork");
	if (!child)
		_exit(!!launch_enter(&job, &error));
	wait_for(child);
	if (client_call(&job.client, &(struct request){ REQUEST_FINISH }, &reply, &error))
		errx(EXIT_FAILURE, "%s", error);
	client_release(&job.client);
}

/* COMMAND is an MCP server. */
static void start_server(void)
{
	int requests[2];

	make_pipe();
	check(pipe(requests), "pipe");
	if (!check(fork(), "fork")) {
		dup2(requests[0], STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		close(requests[1]);
		check(execvp(arguments[0], arguments), arguments[0]);
	}
	close(ends[1]);
	ends[1] = requests[1];
}

static void call_read_file(void)
{
	static const char request[] =
		"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{"
		"\"name\":\"read_file\",\"arguments\":{\"path\":\"main.c\"},\"_meta\":{"
		"\"io.modelcontextprotocol/protocolVersion\":\"2026-07-28\","
		"\"io.modelcontextprotocol/clientCapabilities\":{}}}}\n";
	char reply[4096] = "";

	check(write(ends[1], request, strlen(request)), "write");
	check(read(ends[0], reply, sizeof(reply) - 1), "read");
	if (!strstr(reply, "#include"))
		errx(EXIT_FAILURE, "read_file: %s", reply);
}

static void download(void)
{
	static const char request[] = "GET / HTTP/1.1\r\nHost: files.test\r\n\r\n";
	struct sockaddr_in address = { AF_INET, htons(80), { inet_addr(arguments[0]) } };
	__close int fd = (int)check(socket(AF_INET, SOCK_STREAM, 0), "socket");
	size_t total = 0;

	check(connect(fd, (void *)&address, sizeof(address)), "connect");
	check(write(fd, request, strlen(request)), "write");
	for (long got; (got = check(read(fd, chunk, sizeof(chunk)), "read"));)
		total += got;
	if (total != DOWNLOAD_SIZE)
		errx(EXIT_FAILURE, "got %zu bytes", total);
}

static void serve_downloads(void)
{
	struct sockaddr_in address = { AF_INET, htons(80) };

	listener = (int)check(socket(AF_INET, SOCK_STREAM, 0), "socket");
	check(bind(listener, (void *)&address, sizeof(address)), "bind");
	check(listen(listener, 1), "listen");
	for (;;) {
		__close int fd = (int)check(accept(listener, NULL, NULL), "accept");

		check(read(fd, chunk, sizeof(chunk)), "read");
		for (size_t sent = 0; sent < DOWNLOAD_SIZE; sent += sizeof(chunk))
			check(write(fd, chunk, sizeof(chunk)), "write");
	}
}

static const struct kind {
	const char *name;
	void (*round)(void);
	void (*prepare)(void);
	void (*tidy)(void);	 /* after each round, and not timed */
	uint64_t (*clock)(void); /* if this is set, there is one batch */
} kinds[] = {
	{ "open", open_and_close },
	{ "cold", open_and_close, make_scratch_file, rename_scratch_file },
	{ "scatter", open_next_file, shuffle_files },
	{ "unpack", unpack_package, NULL, remove_package },
	{ "stat", stat_file },
	{ "pipe", pass_byte, make_pipe },
	{ "unix", send_byte, make_unix_pair, receive_byte },
	{ "tcp", send_byte, make_tcp_pair, receive_byte },
	{ "connect", connect_and_close, listen_on_loopback, .clock = busy_time },
	{ "fork", fork_and_wait, .clock = busy_time },
	{ "job", fork_in_job, make_parent_cell, .clock = busy_time },
	{ "spawn", spawn },
	{ "once", spawn, .clock = now },
	{ "busy", spawn, .clock = busy_time },
	{ "events", open_another_file, .clock = busy_time },
	{ "enter" },
	{ "mcp", call_read_file, start_server },
	{ "download", download },
	{ "serve", serve_downloads },
};

static uint64_t time_batch(const struct kind *kind, long rounds)
{
	uint64_t (*clock)(void) = kind->clock ?: now;
	uint64_t start = clock(), total = 0;

	for (long round = 0; round < rounds; round++) {
		if (!kind->round) {
			total += time_entering();
			continue;
		}
		kind->round();
		if (kind->tidy || round == rounds - 1)
			total += clock() - start;
		if (kind->tidy) {
			kind->tidy();
			start = clock();
		}
	}
	return total / rounds;
}

int main(int argc, char **argv)
{
	const struct kind *kind = kinds;
	uint64_t least = UINT64_MAX;
	long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	while (rounds > 0 && kind < kinds + ARRAY_SIZE(kinds) && strcmp(kind->name, argv[1]))
		kind++;
	if (rounds <= 0 || kind == kinds + ARRAY_SIZE(kinds))
		errx(2, "usage: measure WHAT ROUNDS [ARGUMENT]...");

	arguments = argv + 3;
	if (kind->prepare)
		kind->prepare();
	for (int batch = 0; batch < (kind->clock ? 1 : BATCHES); batch++) {
		uint64_t taken = time_batch(kind, rounds);

		least = MIN(least, taken);
	}
	return printf("%ju\n", least) < 0;
}
