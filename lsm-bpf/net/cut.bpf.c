// SPDX-License-Identifier: GPL-2.0
#include "net/cut.h"

#include "net/socket.h"

#define IPV6_HEADER_SIZE 40
#define MAY_WRITE	 2
#define TCP_LENGTH_AT	 12

__noinline int cuts_forget(void)
{
	struct scratch *scratch = state.has_triggers ? scratch_find() : NULL;

	if (scratch)
		scratch->access.has_consequences = false;
	return 0;
}

__noinline int cuts_are_due(void)
{
	struct scratch *scratch = scratch_find();
	u32 triggers = 0;

	if (!scratch || !scratch->access.has_consequences)
		return false;
	for (int i = 0; i < CORDON_LABEL_CELLS; i++)
		triggers |= scratch->access.consequences[i].cuts;
	return (int)triggers;
}

__noinline int cuts_add_one(struct cuts *cuts, u32 latch, u32 triggers)
{
	for (int i = 0; cuts && triggers && i < MAX_CUTS; i++) {
		u32 found = __sync_val_compare_and_swap(&cuts->of[i].latch, 0, latch);

		if (!found || found == latch) {
			__sync_fetch_and_or(&cuts->of[i].triggers, triggers);
			return true;
		}
	}
	return !triggers;
}

__noinline int cuts_add(struct cuts *cuts)
{
	struct cordon_label *label = current_label();
	struct scratch *scratch = scratch_find();

	if (!label || !scratch)
		return CORDON_NO_MEMORY;
	for_each_cell(i, slot, label) {
		if (!(cell_at(slot)->flags & (CORDON_CELL_OPEN | CORDON_CELL_DRY_RUN)) &&
		    !cuts_add_one(cuts, cell_at(slot)->latch,
				  scratch->access.consequences[i].cuts)) {
			refuse(CORDON_OP_CONNECT, CORDON_NO_MEMORY, 0, &scratch->access.object);
			return CORDON_NO_MEMORY;
		}
	}
	return CORDON_ALLOWED;
}

__noinline int cuts_apply(const struct cuts *cuts)
{
	for (int i = 0; cuts && i < MAX_CUTS && cuts->of[i].latch; i++) {
		const struct cordon_latch *latch = latch_of(cuts->of[i].latch);

		if (latch->number != cuts->of[i].latch || latch->fired & cuts->of[i].triggers)
			return true;
	}
	return false;
}

static __always_inline bool has_payload(struct __sk_buff *packet, const struct bpf_sock *sk)
{
	u8 first = 0, offset = 0;
	u32 start;

	if (sk->protocol != IPPROTO_TCP || bpf_skb_load_bytes(packet, 0, &first, 1))
		return true;
	start = first >> 4 == 4 ? (first & 0xf) * 4 : IPV6_HEADER_SIZE;
	return bpf_skb_load_bytes(packet, start + TCP_LENGTH_AT, &offset, 1) ||
	       packet->len != start + (offset >> 4) * 4;
}

/*
 * The loader attaches these two only once a cell has triggers. A send can pass its hook first and
 * copy its bytes later, so the packets themselves are stopped.
 */
SEC("cgroup_skb/egress")
int cut_packets(struct __sk_buff *packet)
{
	struct bpf_sock *sk = packet->sk;

	if (!sk || !(sk = bpf_sk_fullsock(sk)))
		return 1;
	return socket_is_cut(sk) && has_payload(packet, sk) ? 0 : 1;
}

/* Before Linux 6.5, splice() to a socket passes no other hook. */
SEC("lsm/file_permission")
int BPF_PROG(cut_splices, struct file *file, int mask)
{
	struct socket *socket = mask & MAY_WRITE ? bpf_sock_from_file(file) : NULL;
	struct sock *sk = socket ? socket->sk : NULL;

	return sk && socket_is_cut(sk) ? -EACCES : 0;
}
