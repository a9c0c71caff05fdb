/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_KEEPER_H
#define CORDON_KEEPER_H

/* Starts the process that holds cells to their time limits while there is no daemon. */
int keeper_start(int lock, char **error);

#endif
