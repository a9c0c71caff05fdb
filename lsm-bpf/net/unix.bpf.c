// SPDX-License-Identifier: GPL-2.0
/* Reaching a unix socket. These hooks see the peer itself, where connect() has only a name. */
#include "net/socket.h"

__noinline int abstract_judge(u64 name, u32 length, u32 op, const struct cordon_label *peer)
{
	struct access *access = access_get();

	if (!access)
		return refuse(op, CORDON_NO_MEMORY, 0, NULL);
	object_clear(&access->object);
	if (object_prepend(&access->object, CORDON_KEY_ABSTRACT, name, length))
		return refuse(op, CORDON_TOO_LONG, 0, NULL);
	if (peer)
		access->object.peer = *peer;
	return access_judge(access, 1U << op | JUDGE_BEGINNING, op);
}

__noinline int peer_judge(u64 sock, const struct cordon_label *mark)
{
	struct unix_sock *peer = (void *)sock;
	struct scratch *scratch;
	struct dentry *dentry;
	int cause;

	cuts_forget();
	if (!is_outsider(mark))
		return CORDON_ALLOWED;

	dentry = peek(peer, path.dentry);
	if (!dentry) {
		struct unix_address *address = peek(peer, addr);
		/* The family and the leading NUL are no part of the name. */
		u32 prefix = sizeof(u16) + 1;

		return abstract_judge((u64)address + offset_of(struct unix_address, name) + prefix,
				      peek(address, len) - prefix, CORDON_OP_CONNECT, mark);
	}

	/* This is the name that the peer bound, in its own namespace, which may not be ours. */
	scratch = scratch_get();
	cause = scratch_set_path(scratch, (u64)peek(peer, path.mnt), (u64)dentry);
	if (cause || !scratch)
		return refuse(CORDON_OP_CONNECT, cause ?: CORDON_NO_MEMORY, 0,
			      scratch_object(scratch));
	if (mark)
		scratch->access.object.peer = *mark;
	return access_judge(&scratch->access, CORDON_RIGHT(CONNECT) | JUDGE_BEGINNING,
			    CORDON_OP_CONNECT);
}

SEC("lsm/unix_stream_connect")
int BPF_PROG(unix_stream_connect, struct sock *sk, struct sock *listener, struct sock *accepted)
{
	int cause;

	if (!current_label())
		return 0;
	cause = peer_judge(address_of(listener),
			   bpf_sk_storage_get(&socket_marks, listener, NULL, 0));
	cause = cuts_note_unless(cause, sk);
	if (cause)
		return file_error(cause);
	/* From this mark the daemon learns who is calling. */
	return socket_mark(accepted);
}

SEC("lsm/unix_may_send")
int BPF_PROG(unix_may_send, struct socket *socket, struct socket *other)
{
	struct sock *sk = socket->sk, *peer = other->sk;
	int cause;

	if (!current_label())
		return 0;
	if (!sk || !peer)
		return -EACCES;
	/* A connected socket was judged by this hook when it connected, or was inherited. */
	if ((u64)peek((struct unix_sock *)address_of(sk), peer) == address_of(peer))
		return 0;
	cause = peer_judge(address_of(peer), bpf_sk_storage_get(&socket_marks, peer, NULL, 0));
	return file_error(cuts_note_unless(cause, sk));
}
