/* SPDX-License-Identifier: GPL-2.0 */
/* Commands as a shell would find them on the PATH. */
#ifndef CORDON_POLICY_RESOLVE_PROGRAM_H
#define CORDON_POLICY_RESOLVE_PROGRAM_H

#include <limits.h>

/* The file that a shell would run for @command, or NULL. */
char *find_program(const char *command);
/* The same among @directories, with no allocation: the result is @command, @path or NULL. */
const char *search_program(const char *directories, const char *command, char path[PATH_MAX]);
const char *own_search_path(void);

/* The command line (see abi/core.h) that the kernel would see if a shell ran @text. */
int command_line_from_text(const char *text, char **line, char **error);

/* @path without what lies in @workspace: a cell may have left programs in a venv or node_modules.
 */
char *path_outside(const char *path, const char *workspace);

#endif
