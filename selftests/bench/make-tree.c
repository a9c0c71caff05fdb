// SPDX-License-Identifier: GPL-2.0
/* make-tree FILES BYTES: fills the current directory, with twenty files in each folder. */
#include <err.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/files.h"

#define FILES_IN_FOLDER	   20
#define FOLDERS_IN_PACKAGE 50

static void make_file(long number, const char *bytes, size_t size)
{
	long folder = number / FILES_IN_FOLDER;
	__free char *package = format("package%ld", folder / FOLDERS_IN_PACKAGE);
	__free char *directory = format("%s/folder%ld", package, folder);
	__free char *path = format("%s/file%ld.c", directory, number);
	__close int fd = -1;

	if (!(number % FILES_IN_FOLDER)) {
		mkdir(package, 0755);
		mkdir(directory, 0755);
	}
	fd = creat(path, 0644);
	if (fd < 0 || write_all(fd, bytes, size))
		err(EXIT_FAILURE, "%s", path);
}

int main(int argc, char **argv)
{
	__free char *bytes = NULL;
	int size;

	if (argc != 3)
		errx(2, "usage: make-tree FILES BYTES");
	size = (int)strtol(argv[2], NULL, 10);
	bytes = format("%*s", size, "");
	for (long number = strtol(argv[1], NULL, 10), i = 0; i < number; i++)
		make_file(i, bytes, size);
	return EXIT_SUCCESS;
}
