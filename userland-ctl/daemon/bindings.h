/* SPDX-License-Identifier: GPL-2.0 */
/* Putting the administrator's bindings into force. */
#ifndef CORDON_BINDINGS_H
#define CORDON_BINDINGS_H

/* All or nothing. Returns the number of bindings. */
int bindings_reload(char **error);

/* The same at start-up, where with nothing in force a bad file must not leave its users free. */
void bindings_start(void);

/* Why what is in force differs from the files, or "". */
const char *bindings_problem(void);

#endif
