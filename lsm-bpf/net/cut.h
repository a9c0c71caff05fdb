/* SPDX-License-Identifier: GPL-2.0 */
/* Connections that a trigger takes away. Each notes beforehand which triggers would do so. */
#ifndef CORDON_NET_CUT_H
#define CORDON_NET_CUT_H

#include "judge/judge.h"

#define MAX_CUTS 4

struct cuts {
	struct {
		u32 latch; /* they end at 0 */
		u32 triggers;
	} of[MAX_CUTS];
};

/* What a listener accepts gets a copy. */
struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE);
	__type(key, int);
	__type(value, struct cuts);
} socket_cuts SEC(".maps");

/* Comes before a judgement that may be left out. */
int cuts_forget(void);
/* Whether the thread's last judgement has found any. */
int cuts_are_due(void);
int cuts_add(struct cuts *cuts);
int cuts_apply(const struct cuts *cuts);

/* Follows the judgement of a socket's peer or address, which gave @cause. */
static __always_inline int cuts_note_unless(int cause, void *sk)
{
	if (cause || !state.has_triggers || !cuts_are_due())
		return cause;
	return cuts_add(bpf_sk_storage_get(&socket_cuts, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE));
}

static __always_inline bool socket_is_cut(void *sk)
{
	return cuts_apply(bpf_sk_storage_get(&socket_cuts, sk, NULL, 0));
}

#endif
