// SPDX-License-Identifier: GPL-2.0
/*
 * A virtio port cannot pass on the end of input, so the guest's stdin travels as frames with a
 * length in front. An empty frame is the end.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char frame[4096];

static int pack(void)
{
	uint16_t length;

	do {
		ssize_t got = read(STDIN_FILENO, frame, sizeof(frame));

		length = got > 0 ? got : 0;
		fwrite(&length, sizeof(length), 1, stdout);
		fwrite(frame, 1, length, stdout);
		if (fflush(stdout))
			return 1;
	} while (length);
	return 0;
}

static int unpack(void)
{
	uint16_t length;

	while (fread(&length, sizeof(length), 1, stdin) == 1 && length <= sizeof(frame)) {
		if (!length)
			return 0;
		if (fread(frame, length, 1, stdin) != 1)
			break;
		fwrite(frame, 1, length, stdout);
		if (fflush(stdout))
			break;
	}
	return 1;
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "pack"))
		return pack();
	if (argc == 2 && !strcmp(argv[1], "unpack"))
		return unpack();
	fputs("usage: stdin-relay pack|unpack\n", stderr);
	return 2;
}
