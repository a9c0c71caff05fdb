cordond(8)

# NAME

cordond - load Cordon into the kernel, and make cells for its users

# SYNOPSIS

*cordond* [*--no-module*] [*--cells-per-user* _n_] [*--max-processes* _n_]

# DESCRIPTION

Loads and pins Cordon's BPF programs, or adopts those that are pinned along with their cells. It
proves one denial, puts the bindings into force, serves *cordon*(1) and writes the trail. It stays in the foreground
and logs to stderr.

Cells stay confined when it stops, and bindings go on labelling. No new cell can start until it is
back.

# OPTIONS

*--no-module*
	Do not load _cordon.ko_. BPF then enforces the same rules, more slowly, as it does where the
	module cannot be loaded.

*--cells-per-user* _n_
	How many cells one user may have at a time. The default is 4096. Root has no cap.

*--max-processes* _n_
	How many processes all cells may have together. The default is *kernel.threads-max*.

The first and the last count only when the programs are loaded, not when they are adopted.

# FILES

_/etc/cordon_, _/run/cordon_, _/var/lib/cordon_, _/var/log/cordon_, _/sys/fs/bpf/cordon_

# SEE ALSO

*cordon*(1), and _docs/servers.md_ in the source for bindings and settings.
