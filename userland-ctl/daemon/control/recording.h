/* SPDX-License-Identifier: GPL-2.0 */
/* What a cell's owner may do with its recording, and passing on the cell's wish for a checkpoint.
 */
#ifndef CORDON_DAEMON_CONTROL_RECORDING_H
#define CORDON_DAEMON_CONTROL_RECORDING_H

#include "daemon/control/call.h"

int handle_recording(struct call *call);
/* Answers those who wait for a checkpoint of it. */
void checkpoints_end(struct cell *cell);

#endif
