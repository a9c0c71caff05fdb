/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CORDON_ROUTER_BEARER_H
#define CORDON_ROUTER_BEARER_H

#include "base/wire.h"

#define MAX_HEAD_SIZE (32 << 10)

/*
 * Finds the token in the head of an HTTP request, or leaves it empty. Returns false if @text does
 * not have all of the head.
 */
bool bearer_find(struct wire text, struct wire *token);

#endif
