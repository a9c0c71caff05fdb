cordond(8)

# NAME

cordond - load Cordon into the kernel, and make cells for its users

# SYNOPSIS

*cordond* [*--no-module*] [*--cells-per-user* _n_] [*--max-processes* _n_]

*cordond* *--unload*

# DESCRIPTION

*cordond* loads Cordon's BPF programs into the kernel and pins them. If they are already pinned, it
adopts them along with their cells. If the programs or the module come from another build, it replaces
them without any gap in enforcement.

It then tests that an access is really denied, puts the bindings into force, serves *cordon*(1) and
writes the audit trail. It stays in the foreground, logs to stderr, and tells systemd when it is ready.

When the daemon stops, cells stay confined, and bindings still confine the new processes that they
match. No new cell can start until the daemon is back. A process named *cordon-keeper* outlives the
daemon for as long as there are cells, and enforces their time limits.

# OPTIONS

*--no-module*
	Do not load _cordon.ko_. BPF then enforces the same rules, more slowly, as it does where the
	module cannot be loaded.

*--cells-per-user* _n_
	How many cells one user may have at a time. The default is 4096. All root processes that are in
	cells count together as one user, and unconfined root has no cap.

*--max-processes* _n_
	How many processes all cells may have together. The default is *kernel.threads-max*. This
	option takes effect only at the first start after a boot or an unload.

*--unload*
	Take the programs and the module out of the kernel, and exit. This is refused while a daemon
	is running or any cell has a process. Afterwards, bindings confine nobody until the daemon next starts.

# KERNEL COMMAND LINE

*cordon.bindings=off*
	Put no binding into force until *cordon reload* is run. This is the way back from a lockout.

# LIMITS

A host has room for 16,382 cells and 32 MiB of compiled rules. Each user may have 20 MiB of compiled
rules, 64 MiB of rules and requests in the daemon, and 256 open questions. There may be 4,096 bindings
with 512 users each, and a process may be in 20 cells.

# FILES

_/etc/cordon_
	The configuration: _config.json_, _profiles/_, _agents/_, _bindings.d/_, _mcp.d/_ and _providers.d/_.

_/run/cordon_
	The socket, the proxy's certificate, and what the next daemon must know of each cell.

_/var/lib/cordon_
	Cells' temporary directories, snapshots, changes under review, the last good bindings, what
	bindings have spent, the branches that cells have made, and the rules that were used lately, which are
	compiled again after a boot. _trail.key_ signs the audit trail, _trail.pub_ is its public key, and _trail.ends_
	says how far the trail has reached the disk.

_/var/log/cordon_
	The audit trail.

_/sys/fs/bpf/cordon_
	The pinned programs and maps. Removing this by hand frees every running cell.

# SEE ALSO

*cordon*(1), and _docs/servers.md_ in the source for bindings and settings.
