// SPDX-License-Identifier: GPL-2.0
/*
 * A server that was confined while it ran made its sockets with no mark, so its own cell could not
 * reach it. Two passes over all open files give each the cells that all of its holders are in.
 */
#include "net/socket.h"

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct cordon_label);
} socket_holders SEC(".maps");

/* Whether @label has every cell of @other. */
__noinline int label_covers(const struct cordon_label *label, const struct cordon_label *other)
{
	if (!other)
		return true;
	for_each_cell(i, slot, other) {
		if (!label_has(label, slot))
			return false;
	}
	return true;
}

/* Leaves in @common the label of the holder that the others lie within, or an empty one. */
__noinline int holder_add(struct cordon_label *common, u64 holder)
{
	struct cordon_label *label = label_at(holder);

	if (!common)
		return 0;
	if (label && (!common->taken || label_covers(common, label)))
		*common = *label;
	else if (!label_covers(label, common))
		common->cells[0] = 0;
	common->taken = bpf_ktime_get_ns();
	return 0;
}

SEC("iter/task_file")
int sweep_sockets(struct bpf_iter__task_file *ctx)
{
	struct task_struct *task = ctx->task;
	struct file *file = ctx->file;
	struct socket *socket = task && file ? bpf_sock_from_file(file) : NULL;
	struct sock *sk = socket ? socket->sk : NULL;
	struct cordon_label *common, *mark;

	if (!sk || (socket->type != SOCK_DGRAM && sk->__sk_common.skc_state != BPF_TCP_LISTEN))
		return 0;
	if (state.sweep.mode == CORDON_SWEEP_HOLDERS) {
		holder_add(
			bpf_sk_storage_get(&socket_holders, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE),
			address_of(task->group_leader));
		return 0;
	}
	common = bpf_sk_storage_get(&socket_holders, sk, NULL, 0);
	if (common && common->cells[0]) {
		/* A connection to it is remembered by its cookie. */
		bpf_get_socket_cookie(sk);
		mark = bpf_sk_storage_get(&socket_marks, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE);
		if (mark)
			*mark = *common;
	}
	bpf_sk_storage_delete(&socket_holders, sk);
	return 0;
}
