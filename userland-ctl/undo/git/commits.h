/* SPDX-License-Identifier: GPL-2.0 */
/* Asking cordon-commits; see proto/commits.h. */
#ifndef CORDON_UNDO_GIT_COMMITS_H
#define CORDON_UNDO_GIT_COMMITS_H

#include "base/wire.h"
#include "proto/commits.h"

void commits_add_question(byte_vec *questions, enum commits_question question, const char *first,
			  const char *second);
/* The answers last as long as @arena. If the program fails, each reads as none. */
struct wire commits_ask(const char *git_directory, const byte_vec *questions, struct arena *arena);

#endif
