/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What undo asks of cordon-commits, which reads git's objects. Its argument is a directory of
 * objects. It reads questions from a descriptor, and writes an answer to each on stdout.
 *
 * A question is one of these and two ids, of which either may be empty. An answer begins with
 * whether there is one.
 */
#ifndef CORDON_PROTO_COMMITS_H
#define CORDON_PROTO_COMMITS_H

#define COMMITS_QUESTIONS_FD 3
#define MAX_COMMITS_MESSAGE  (128 << 20)
#define MAX_SUBJECTS	     20
#define MAX_COUNTED_COMMITS  10000

enum commits_question {
	/* -> how many commits only the first has, and only the second, and the latest subjects */
	COMMITS_LOG,
	/*
	 * -> for each path that differs: itself, its mode in the second, and its id in each. Then
	 * an empty path. If the second is a stash, its untracked files count too.
	 */
	COMMITS_DIFF,
	COMMITS_READ, /* the first -> its bytes */
	COMMITS_HAS,  /* the first */
	COMMITS_QUESTIONS
};

#endif
