/* SPDX-License-Identifier: GPL-2.0 */
/* Requests that ask what a cell did, and what it could do. */
#ifndef CORDON_INQUIRY_H
#define CORDON_INQUIRY_H

#include "daemon/call.h"

int handle_trail(struct call *call);
int handle_news(struct call *call);
int handle_explain(struct call *call);

#endif
