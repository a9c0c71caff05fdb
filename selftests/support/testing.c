// SPDX-License-Identifier: GPL-2.0
#include "support/testing.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

static VEC(struct CMUnitTest) tests;

void suite_add(char *name, CMUnitTestFunction test, const void *row)
{
	const char *only = getenv("ONLY");

	if (only && !strstr(name, only))
		free(name);
	else
		vec_push(&tests, { name, test, NULL, NULL, (void *)row });
}

int suite_run(const char *name)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return _cmocka_run_group_tests(name, tests.items, tests.count, NULL, NULL) != 0;
}

/* splitmix64 */
uint32_t random_below(uint64_t *seed, uint32_t bound)
{
	uint64_t mixed = *seed += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return (mixed ^ mixed >> 31) % bound;
}

static void make_parents(const char *path)
{
	__free char *copy = copy_string(path);

	for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(copy, 0755);
		*slash = '/';
	}
}

void make_directories(const char *path)
{
	make_parents(path);
	if (mkdir(path, 0755) && errno != EEXIST)
		fail_msg("mkdir %s: %m", path);
}

void make_file(const char *path, const char *content, mode_t mode)
{
	__close int fd = -1;

	make_parents(path);
	fd = must_work(open(path, O_WRONLY | O_CREAT | O_TRUNC, mode));
	must_work(write_all(fd, content, strlen(content)));
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

void remove_tree(const char *path)
{
	nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
