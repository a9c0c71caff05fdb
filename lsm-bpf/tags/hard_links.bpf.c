// SPDX-License-Identifier: GPL-2.0
/* Files that have several names, as packages do which are linked from a store outside the cell. */
#include "tags/tag.h"

/* How many names a file has, all of which cells may write. One that is pushed out is denied. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1 << 16);
	__type(key, struct cordon_inode);
	__type(value, u32);
} own_links SEC(".maps");

__noinline int inode_is_shared(u64 address)
{
	struct inode *inode = (void *)address;
	u32 links = inode ? load(inode, i_nlink) : 0, *known;

	if (links <= 1 || !S_ISREG(load(inode, i_mode)))
		return false;
	known = inode_lookup(&own_links, address);
	return !known || *known < links;
}

/* A cell can link only to what it may write already. */
__noinline int inode_note_link(u64 inode)
{
	u32 links = peek((struct inode *)inode, i_nlink) + 1;
	struct cordon_inode key = {};

	inode_find_key(&key, inode);
	if (!inode_is_shared(inode))
		bpf_map_update_elem(&own_links, &key, &links, BPF_ANY);
	return 0;
}
