/* SPDX-License-Identifier: GPL-2.0 */
/* What the cells behind one of the gate's flows allow, and the record of what they do not. */
#ifndef CORDON_FLOW_H
#define CORDON_FLOW_H

#include "gate/counsel.h"

/* Fills in the reply. Nothing in the request is trusted to be sound. */
void flow_counsel(struct counsel_request *request, struct counsel_reply *reply);

#endif
