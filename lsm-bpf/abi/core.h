/* SPDX-License-Identifier: GPL-2.0 */
/* The layouts and limits that the BPF programs, the module and userland share. */
#ifndef CORDON_ABI_CORE_H
#define CORDON_ABI_CORE_H

#include <linux/types.h>

/*
 * Builds of one layout take over each other's cells. It has to rise with any change to what a
 * pinned map holds, or to the records of cells under /run.
 */
#define CORDON_LAYOUT 7

#define CORDON_PATH_MAX	    4096 /* a path of this many bytes or more is denied */
#define CORDON_MAX_CELLS    16384
#define CORDON_MAX_NESTING  16
#define CORDON_LABEL_CELLS  (CORDON_MAX_NESTING + 4)
#define CORDON_MAX_BINDINGS 4096
#define CORDON_POOL_WORDS   (1U << 23)
#define CORDON_FILTER_BITS  16
#define CORDON_RING_BYTES   (1U << 22)
#define CORDON_MAX_TRIGGERS 8  /* entries under "after", in one cell */
#define CORDON_MAX_PROGRAMS 32 /* and under "programs" */

/* Rules judge those up to "tool" and from "command". Only the daemon judges tools and what follows
 * that. */
enum cordon_op {
	CORDON_OP_LIST,
	CORDON_OP_READ,
	CORDON_OP_LOAD,
	CORDON_OP_EXEC,
	CORDON_OP_WRITE,
	CORDON_OP_DELETE,
	CORDON_OP_CONNECT,
	CORDON_OP_LISTEN,
	CORDON_OP_TOOL,
	CORDON_OP_RENAME,
	CORDON_OP_LINK,
	CORDON_OP_IOCTL,
	CORDON_OP_SOCKET,
	CORDON_OP_SIGNAL,
	CORDON_OP_TRACE,
	CORDON_OP_ADJUST,
	CORDON_OP_FORK,
	CORDON_OP_CAPABILITY,
	CORDON_OP_IPC,
	CORDON_OP_KEY,
	CORDON_OP_MOUNT,
	CORDON_OP_USERNS,
	CORDON_OP_CGROUP,
	CORDON_OP_BPF,
	CORDON_OP_PERF,
	CORDON_OP_IO_URING,
	CORDON_OP_DOCKER,  /* the object is what the broker has refused */
	CORDON_OP_TIGHTEN, /* @number has the triggers, a bit each, and above them the access's op
			    */
	CORDON_OP_PROGRAM, /* @number is its entry, and the object its directory */
	CORDON_OP_EXIT,	   /* @number is as from wait(), and the object is the process's name */
	CORDON_OP_EMPTY,   /* not a denial: the daemon is to look at slot @number, or at
			      "new_networks" */
	CORDON_OP_COMMAND,
	CORDON_OP_REQUEST,
	CORDON_OP_PUSH,
	CORDON_OP_GRAPHQL,
	CORDON_OP_IMAGE,
	CORDON_OPS
};

#define CORDON_OP_NAMES                                                                           \
	"list", "read", "load", "exec", "write", "delete", "connect", "listen", "tool", "rename", \
		"link", "ioctl", "socket", "signal", "trace", "adjust", "fork", "capability",     \
		"ipc", "key", "mount", "userns", "cgroup", "bpf", "perf", "io_uring", "docker",   \
		"tighten", "program", "exit", "empty", "command", "request", "push", "graphql",   \
		"image"

#define CORDON_RIGHTS	   8
#define CORDON_RIGHT(name) (1U << CORDON_OP_##name)
#define CORDON_ALL_RIGHTS  ((1U << CORDON_RIGHTS) - 1)

/* Why an access was refused. */
enum cordon_cause {
	CORDON_ALLOWED,
	CORDON_BY_RULE,
	CORDON_TOO_LONG,
	CORDON_DETACHED,
	CORDON_UNSTABLE,
	CORDON_UNFOLDABLE,
	CORDON_NO_MEMORY,
	CORDON_NO_SYMLINK,
	CORDON_KERNEL_FS,
	CORDON_DEVICE,
	CORDON_TERMINAL,
	CORDON_NAMELESS,
	CORDON_UNLISTED,
	CORDON_GAINS,
	CORDON_OUTSIDE,
	CORDON_ALWAYS,
	CORDON_PRIVILEGE,
	CORDON_ENDING,
	CORDON_LABEL_FULL,
	CORDON_PROCESS_LIMIT,
	CORDON_TOOL_LIMIT,
	CORDON_UNRECORDED,
	CORDON_NO_GATE,
	CORDON_NO_GATEWAY,
	CORDON_NOT_GIVEN,
	CORDON_TCP_ONLY,
	CORDON_LOCAL, /* these three are the gate's */
	CORDON_UNRESOLVED,
	CORDON_NO_SITE,
	CORDON_ASKED, /* a person is asked, but the call cannot wait for the answer */
	CORDON_DECLINED,
	CORDON_UNANSWERED,
	CORDON_WAITING,		/* no refusal yet: the call starts again when there is an answer */
	CORDON_SOCKET_OPTION,	/* @number is its level, and in the lower half its name */
	CORDON_CONTROL_MESSAGE, /* the same */
	CORDON_OFF_LOOPBACK,
	CORDON_GATE_BUSY,
	CORDON_DRIVER,
	CORDON_PROCESS_GROUP,
	CORDON_SHARED_SETTING,
	CORDON_UNCHECKED, /* no refusal yet: cordon-review has to look at the file */
	CORDON_UNSAVED,
	CORDON_UNHOLDABLE,
	CORDON_NO_REVIEW,
	CORDON_HELD,
	CORDON_IN_USE,
	/* No denials, but what became of a change under review. */
	CORDON_AWAITS_REVIEW,
	CORDON_SET_ASIDE,
	CORDON_UNDECIDED,
	CORDON_CHECK_FAILED,
	/* Denials again. */
	CORDON_UNREADABLE, /* these two are about a command's arguments */
	CORDON_UNSHOWABLE,
	CORDON_UNINSPECTED,
	CORDON_AMBIGUOUS,
	CORDON_SHARED_FILE,
	CORDON_MASKED, /* the open gets a stand-in */
	CORDON_FROZEN,
	CORDON_NOT_NESTED,
	CORDON_NOT_ON_HOST,
	CORDON_TOO_MANY_PATHS,
	CORDON_SANDBOXES_OWN,
	CORDON_CUT,
	CORDON_LEFT_BEHIND,
	CORDON_CAUSES
};

#define CORDON_NO_LOGIN ((__u32) - 1)

#define CORDON_PROCESS_KNOWN  0x1 /* the trail has had an exec or a fork of it */
#define CORDON_PROCESS_EXITED 0x2
#define CORDON_PROCESS_LEADS  0x4 /* its run is over when it exits */

/* A pid may be used again, but never with the same start. Its parent is the one that made it. */
struct cordon_process {
	__u64 start; /* CLOCK_MONOTONIC */
	__u64 parent_start;
	__u32 pid;
	__u32 parent_pid;
	__u32 login_uid;
	__u32 flags;
};

/* Unlike its address, this outlasts an inode's time in the cache. */
struct cordon_inode {
	__u64 number;
	__u32 device;
	__u32 generation;
};

/*
 * Every cell that confines a process, outermost first, as slots of cordon_state.cells and ending
 * at the first zero. The list only ever grows, and all of its cells must allow.
 *
 * Sockets, terminals and IPC objects carry a copy of their creator's label, called a mark. A mark
 * holds no reference, so @taken tells its cells from later ones in the same slots.
 */
struct cordon_label {
	__u32 cells[CORDON_LABEL_CELLS];
	__u64 taken; /* CLOCK_MONOTONIC; 0 in the label of a process */
	struct cordon_process process;
	__u64 run; /* a program that an entry under "programs" matched, with all that it starts; or
		      0 */
	struct cordon_inode program_dir; /* of that run, or zeros */
};

#define CORDON_SLOT_MASK    (CORDON_MAX_CELLS - 1)
#define CORDON_SLOT_COUNTED (1U << 31) /* this label is one of the cell's @processes */
#define CORDON_SLOT_DOOMED  (1U << 30) /* in the first: its exec was refused too late to fail */
#define CORDON_SLOT_WRAPS   (1U << 29) /* it runs a wrapper of this cell's transition */

#define CORDON_CELL_ENDING   0x001   /* nothing may fork in it or enter it */
#define CORDON_CELL_OPEN     0x002   /* it was released, and allows everything */
#define CORDON_CELL_BOUND    0x004   /* it is a binding's */
#define CORDON_CELL_DRY_RUN  0x008   /* it records what it would refuse, and allows it */
#define CORDON_CELL_LEARNING 0x010   /* the same, but only for what it would ask */
#define CORDON_CELL_VERBOSE  0x020   /* what it allows is recorded too */
#define CORDON_CELL_STRICT   0x040   /* and refused if it cannot be */
#define CORDON_CELL_MUTED    0x080   /* its share of the trail is used up for what it allows */
#define CORDON_CELL_ENDED    0x100   /* the trail has its last event */
#define CORDON_CELL_NAMES    0x200   /* a rule names a host, so its DNS is never direct */
#define CORDON_CELL_MODELS   0x400   /* a rule allows a model, so it may reach the gateway */
#define CORDON_CELL_MADE_IPC 0x800   /* a System V object was made in it */
#define CORDON_CELL_REVIEWS  0x1000  /* a rule puts files under review */
#define CORDON_CELL_RECORDED 0x2000  /* the edits in its workspace are kept for undo */
#define CORDON_CELL_COMMANDS 0x4000  /* a rule denies a command, or asks for it */
#define CORDON_CELL_INSPECTS 0x8000  /* it has rules on requests */
#define CORDON_CELL_TRANSITS 0x10000 /* it has a transition */
#define CORDON_CELL_FROZEN   0x20000 /* nothing may enter it or fork in it */
#define CORDON_CELL_RETIRED  0x40000 /* no binding leads to it any more, but its rules hold */
#define CORDON_CELL_ON_TRIAL 0x80000 /* a reload made it that has yet to be confirmed */

#define CORDON_CELL_DENIALS_MUTED  0x100000
#define CORDON_CELL_FROZEN_BY_ROOT 0x200000

/* These two matter outside the host's mount namespace. See file/sandbox.bpf.c. */
#define CORDON_CELL_OF_HOST   0x400000 /* its paths are the host's; this is never taken back */
#define CORDON_CELL_GUARDS    0x800000 /* it also has denies on paths of the host */
#define CORDON_CELL_SEES_HOST (CORDON_CELL_OF_HOST | CORDON_CELL_GUARDS)
/* It is a container that a cell has started. Nothing enters it but by its cgroup. */
#define CORDON_CELL_BROKERED	0x1000000
#define CORDON_CELL_USES_DOCKER 0x2000000 /* the engine may have something of it */

#define CORDON_CELL_PROGRAMS   0x4000000 /* it has entries under "programs" */
#define CORDON_CELL_OF_PROGRAM 0x8000000 /* such an entry leads to it */

/* Among a cell's capabilities: it may make user namespaces, and has all capabilities in those. */
#define CORDON_MAY_NEST (1ULL << 63)
/* What the denies of CORDON_CELL_GUARDS begin with. No real path does. */
#define CORDON_HOST_PREFIX "/.."

enum cordon_verdict {
	CORDON_VERDICT_ALLOW,
	CORDON_VERDICT_DENY,
	CORDON_VERDICT_WOULD_DENY,
	CORDON_VERDICTS
};

/* Each has room of its own in the ring and in the trail, so nothing allowed displaces a denial. */
enum cordon_share {
	CORDON_SHARE_ALLOWED,
	CORDON_SHARE_DENIED,
	CORDON_SHARES
};

static inline enum cordon_share cordon_share_of(enum cordon_verdict verdict)
{
	return verdict == CORDON_VERDICT_ALLOW ? CORDON_SHARE_ALLOWED : CORDON_SHARE_DENIED;
}

/* The flag of a cell whose events of this kind are only counted. */
static inline __u32 cordon_muted_flag(enum cordon_share share)
{
	return share == CORDON_SHARE_ALLOWED ? CORDON_CELL_MUTED : CORDON_CELL_DENIALS_MUTED;
}

/* Words of the pool. */
struct cordon_region {
	__u32 base;
	__u32 size;
};

/* There is a copy of all that others saved until then. */
struct cordon_kept {
	__u64 monotonic;
	__u64 real; /* by the clock that files get their times from */
};

struct cordon_cell {
	__u64 id;     /* never reused; 0 in a free slot */
	__u64 ticket; /* the secret that lets a process enter; 0 admits nobody */
	__u64 born;   /* CLOCK_MONOTONIC */
	__u64 capabilities;
	/* Where its automaton starts; in the upper half, the one of its denies in lower case. */
	__u64 entries;
	__u64 generation; /* changes after @entries does, and is never the same in two cells */
	__u32 parent;	  /* a slot, or 0 */
	__u32 flags;
	__u32 max_processes;
	__u8 sandbox_rights;  /* on what a sandbox has made for itself */
	__u8 program_rights;  /* in ${PROGRAM_DIR} */
	__u8 triggers;	      /* those that it has, a bit each */
	__u8 journal_is_full; /* the daemon can store no more of its changes under review */
	/* Only the kernel writes these four. */
	__u32 processes;
	__u32 labels; /* lags behind @processes by a grace period, and guards the slot */
	__u64 lost[CORDON_VERDICTS]; /* events that found no room */
	__u64 last_flow;	     /* CLOCK_MONOTONIC; when it last sent something to the gate */

	/* Bytes of the ring that it takes up. The kernel adds to this and the daemon takes away. */
	__u32 backlog[CORDON_SHARES];
	/* The kernel only keeps these, for whoever comes after a daemon that died. */
	__u64 lost_told[CORDON_VERDICTS]; /* how much of @lost the trail knows of */
	__u64 share_used[CORDON_SHARES];  /* of the trail, in bytes */
	__u64 tool_calls;		  /* made in it, and in the cells within it */
	__u64 spent;	   /* on models, in millionths of a dollar, with what is reserved */
	__u64 spent_since; /* milliseconds of the epoch */
	__u64 deadline;	   /* CLOCK_MONOTONIC, or 0 */
	struct cordon_region table;
	struct cordon_region prefixes;
	__u64 stored_to; /* its events before this place in the ring were stored out of turn */

	__u64 workspace; /* a hash of its path */
	__u32 user;
	__u32 latch;		 /* the number of the one that has its triggers' state, or 0 */
	struct cordon_kept kept; /* if it is recorded */

	/* In an outermost cell: what its whole tree has queued at the resolver in a round. */
	__u64 resolver_round;
	__u64 resolver_bytes;
};

_Static_assert(!(sizeof(struct cordon_cell) & (sizeof(struct cordon_cell) - 1)),
	       "a slot is to be found by a shift");

/*
 * prctl(CORDON_PR_ENTER, slot, ticket) adds a cell and its ancestors to the caller's label, and
 * prctl(CORDON_PR_PROBE, enforcing) asks whether there is one, or one that really denies.
 * prctl(CORDON_PR_END, slot, ticket) has the keeper kill a cell's processes. A hook cannot make
 * prctl() succeed, so yes is spelled EISCONN and no ENOTCONN. Where the hooks do not run, the
 * answer is EINVAL.
 */
#define CORDON_PR_ENTER 0x43444e01
#define CORDON_PR_PROBE 0x43444e02
#define CORDON_PR_END	0x43444e03

#define CORDON_MAX_WRAPPERS 8
#define CORDON_WRAPPER_SIZE 32
/* One less than fits, so that no longer name is cut to match. */
#define CORDON_MAX_WRAPPER_LENGTH (CORDON_WRAPPER_SIZE - 2)

/* In the "transitions" map, under a cell's id: the cell within it that its execs lead to. */
struct cordon_transition {
	__u64 target;
	__u64 slot;
	char wrappers[CORDON_MAX_WRAPPERS][CORDON_WRAPPER_SIZE]; /* the names of their files */
};

/* In the "programs" map, under a cell's id: where each of its entries leads. */
struct cordon_programs {
	struct cordon_program {
		__u64 target;
		__u32 slot;
		__u32 alike; /* the entries that name the same profile, a bit each */
	} entries[CORDON_MAX_PROGRAMS];
};

/*
 * Which triggers have fired. The cells of one agent and its servers share a latch. Its place is its
 * number's low bits, and is taken again as late as possible, since a socket can outlive its cell.
 */
struct cordon_latch {
	__u32 number;
	__u32 fired;
};

#define CORDON_MATCH_USER   0x1
#define CORDON_MATCH_GROUP  0x2
#define CORDON_MATCH_EXE    0x4
#define CORDON_MATCH_CGROUP 0x8
#define CORDON_EACH_CGROUP  0x10 /* its cell is only the template for those of the cgroups */

struct cordon_binding {
	__u32 id;
	__u32 match;
	__u32 uid;
	__u32 gid;
	__u32 entry; /* of an automaton that allows exec on the program and connect on the cgroup */
	struct cordon_region table;
};

/* In place of a slot: the binding leaves this user free, who is an administrator. */
#define CORDON_SPARED 0

/* The key that finds a binding's cell for one user. */
struct cordon_bound_key {
	__u32 binding;
	__u32 uid;
};

#define CORDON_ANY_UID ((__u32) - 1) /* stands for every user without a cell of their own */

enum cordon_sweep_mode {
	CORDON_SWEEP_IDLE,
	CORDON_SWEEP_LIST,    /* name the live processes of @slot */
	CORDON_SWEEP_ATTACH,  /* put @pid and its descendants in @slot, on behalf of @uid */
	CORDON_SWEEP_BIND,    /* apply the bindings to users from @uid up, in @slot or anywhere */
	CORDON_SWEEP_PREVIEW, /* name those that @set would confine, with a binding's id as the
				 outcome */
	CORDON_SWEEP_HOLDERS, /* these two are the passes of net/adopt.bpf.c */
	CORDON_SWEEP_MARKS,
	CORDON_SWEEP_CONTAINERS,  /* give containers' processes the cells that they lack */
	CORDON_SWEEP_LEFT_BEHIND, /* name those of @slot whose run is over, with that as the outcome
				   */
	CORDON_SWEEP_NETWORKS, /* name confined processes, with their network's inode as the outcome
				*/
};

/* What the task iterator is to do when the daemon next reads it. */
struct cordon_sweep {
	__u32 mode;
	__u32 slot;
	__u32 pid;
	__u32 uid;
	__u32 set;
};

enum cordon_sweep_outcome {
	CORDON_SWEPT_MEMBER,
	CORDON_SWEPT_CHANGED, /* or about to: sweep again */
	CORDON_SWEPT_FOREIGN,
	CORDON_SWEPT_FAILED,
};

struct cordon_swept {
	__u32 pid;
	__u32 outcome;
};

/* An IPv4 address is held as a mapped IPv6 one, so that it has only one spelling. */
struct cordon_endpoint {
	__u32 address[4];
	__u16 port; /* in host order */
	__u16 udp;
};

#define CORDON_DNS_PORT		 53
#define CORDON_NAME_MAX		 253
#define CORDON_NAMES_PER_ADDRESS 8
/*
 * An address that stands for a name is IPv4, and can also be written after
 * fd63:6f72:646f:6e00::/96.
 */
#define CORDON_SYNTHETIC_PREFIX 0xfd636f72, 0x646f6e00, 0

/*
 * In the "names" map, under an endpoint whose port counts the names of one address: either the
 * name that a cell was given a synthetic address for, or one from /etc/hosts.
 */
struct cordon_name {
	__u64 cell; /* 0 if it is from /etc/hosts */
	__u32 slot;
	__u32 length;
	char text[CORDON_NAME_MAX + 3];
};

/*
 * In the "container_peers" map, under a port that a cell's container has published, or under its
 * own address with port 0. It counts only while the container's cell has a process.
 */
struct cordon_container_peer {
	struct cordon_label mark;
	__u64 cell;
	__u64 slot;
};

/* Where a socket is. */
struct cordon_source {
	__u64 network; /* the cookie of its namespace */
	struct cordon_endpoint endpoint;
	__u32 zero;
};

/* What a socket was led to the gate for. The "gate_flows" map has it under that socket's source. */
struct cordon_flow {
	struct cordon_label label;
	__u64 published; /* CLOCK_MONOTONIC */
	struct cordon_endpoint to;
	__u16 listener_port;
	__u16 innermost;
	__u32 pid;
	__u32 uid;
	char name[CORDON_NAME_MAX + 3]; /* empty for DNS */
};

/* One of the gate's sockets on loopback. The cookie tells it from whoever takes the port later. */
struct cordon_listener {
	__u64 cookie;
	__u64 port;
};

/* Their places: 2 for UDP, plus 1 for IPv6. */
#define CORDON_LISTENERS 4

#define CORDON_MAX_NETWORKS 4096
#define CORDON_NAME_SERVERS 3

/* What a resolv.conf says. */
struct cordon_resolver {
	struct cordon_endpoint servers[CORDON_NAME_SERVERS]; /* they end at one with no port */
	char domains[1028]; /* to search, each with its NUL; they end at an empty one */
};

/* In the "networks" map, under the cookie of a network namespace that is not the daemon's. */
struct cordon_network {
	struct cordon_listener listeners[CORDON_LISTENERS + 1]; /* the last is the gateway's */
	struct cordon_resolver resolver;			/* the kernel only keeps this */
};

/* What cells know the model gateway by, whichever port its listener has. */
#define CORDON_GATEWAY_HOST    "127.67.68.78"
#define CORDON_GATEWAY_ADDRESS 0x7f43444e
#define CORDON_GATEWAY_PORT    80

/* The one value of the "state" map, which the daemon maps into its memory. */
struct cordon_state {
	/* Labels per hash of a task's address, so that most outsiders skip the real lookup. */
	__u32 filter[1 << CORDON_FILTER_BITS];
	struct cordon_cell cells[CORDON_MAX_CELLS];
	struct cordon_latch latches[CORDON_MAX_CELLS];
	__u32 binding_set;    /* those in force: see struct cordon_binding_key */
	__u32 has_containers; /* since the boot */
	__u32 has_sandboxes;  /* the same, of cells with CORDON_CELL_SEES_HOST */
	__u32 has_brokered;   /* and with CORDON_CELL_BROKERED */
	__u32 has_triggers;   /* and with triggers */
	__u32 last_latch;
	__u32 linux_audit; /* refusals also go to the kernel's audit subsystem */
	__u32 stalled;	   /* the trail cannot be written */
	__u32 keeper;	   /* the pid of the one whose turn it is */
	struct cordon_sweep sweep;
	struct cordon_listener listeners[CORDON_LISTENERS];
	struct cordon_listener gateway_listener;
	__u64 network_namespace; /* the gate's, by inode number */
	/* The gate's UDP sockets, and how often their queues were found empty. */
	__u64 resolvers[2];
	__u64 resolver_round;
	/* The "drivers" map holds only while these two are equal. */
	__u32 modules_unloaded;
	__u32 unloads_known;
	/* Btrfs may be loaded after the programs, so the daemon looks these up. Until then, 0. */
	__s32 btrfs_root_offset; /* from a struct inode to the pointer to its subvolume */
	__u32 btrfs_id_offset;
	/* CLOCK_MONOTONIC; when someone last moved a directory to a watched place. */
	__u64 directory_moved;
	__u64 last_synthetic;
	__u64 last_id; /* of a cell */
	__u64 last_question;
	__u64 last_run;
	__u64 last_serial;		 /* of anything else that the daemon numbers */
	__u8 zeros[4 * CORDON_PATH_MAX]; /* to create map entries too large for the BPF stack */
};

/* The keys of the "drivers" map are the character devices that rules may open. */
#define CORDON_DEVICE_KEY(major, minor) ((major) << 20 | (minor))
#define CORDON_ANY_MINOR		0xfffff

/* In the "foldings" map, under a code point: what stands for it where letter case is ignored. */
struct cordon_folding {
	__u8 length;
	__u8 bytes[15];
};

/* In the "ipc_objects" map, under its address: a System V object that is to end with a cell. */
struct cordon_ipc_object {
	__u64 cell;
	__u32 kind; /* 0 for semaphores, 1 for a message queue, 2 for memory */
	__s32 id;
	__u64 namespace; /* by inode number */
};

/* Its cells, for the module. The verifier lets no array of structures into a kfunc. */
struct cordon_cells {
	__u8 bytes[sizeof(((struct cordon_state *)0)->cells)];
};

/* The one value of the "pool" map: all automata. The slack lets any state take any byte. */
struct cordon_pool {
	__u32 words[CORDON_POOL_WORDS + 258];
};

/*
 * Besides paths, an automaton reads these keys:
 *   @NAME                     an abstract unix socket, with '@' for each NUL
 *   {t,u}{4,6}ADDRESSPORT     TCP or UDP, in 8 or 32 and then 4 lower-case hex digits
 *   nNAME:PORT                TCP to a host, by its name in lower case
 *   kNAME/oOPERAND/-OPTION    one reading of a command: its operands in order, then its options
 *
 * An event or a question has a command as lCALLED/RUN/FILE ARGUMENT..., which gives the program's
 * three base names. A space or a backslash in a word follows a backslash.
 */
#define CORDON_KEY_COMMAND	'k'
#define CORDON_KEY_OPERAND	'o'
#define CORDON_KEY_SLASH	'\1' /* stands for one in a word of a command */
#define CORDON_KEY_COMMAND_LINE 'l'
#define CORDON_KEY_ABSTRACT	'@'
#define CORDON_KEY_NAME		'n'
#define CORDON_KEY_TCP		't'
#define CORDON_KEY_UDP		'u'

/*
 * An automaton has further *parts*, each reached from its start by its number as one byte. A part
 * allows everything but what its rules take away. In those for triggers and for programs, a bit of
 * a verdict stands for an entry instead of a right.
 */
enum cordon_part {
	CORDON_PART_MAIN,
	CORDON_PART_FILE_TRIGGERS,
	CORDON_PART_OTHER_TRIGGERS,
	CORDON_PART_THEN, /* plus a trigger's number: what holds once that has fired */
	CORDON_PART_PROGRAMS = CORDON_PART_THEN + CORDON_MAX_TRIGGERS,
	CORDON_PARTS = CORDON_PART_PROGRAMS + CORDON_MAX_PROGRAMS / CORDON_RIGHTS
};

/* In the verdict on a command or a request, this bit stands for leave to go on. */
#define CORDON_PROCEED CORDON_RIGHT(LIST)
/* In that on a name, in a cell that has rules on requests: one of them names the host. */
#define CORDON_INSPECTED CORDON_RIGHT(LIST)

/* In the "secrets" map, under a cell's id: its credentials. Under 0: the proxy's authority. */
struct cordon_secrets {
	char bytes[16 << 10];
};

#define CORDON_EVENT_QUIET    0x1 /* a rule keeps it out of reports */
#define CORDON_EVENT_ARGV_CUT 0x2

/* What became of a path. */
enum cordon_path_change {
	CORDON_PATH_CREATED,
	CORDON_PATH_RENAMED_TO,
	CORDON_PATH_WRITTEN,
	CORDON_PATH_ATTRIBUTES,
	CORDON_PATH_RENAMED_FROM,
	CORDON_PATH_REMOVED,
	CORDON_PATH_CHANGES
};

struct cordon_event {
	__u64 time;   /* CLOCK_BOOTTIME */
	__u64 thread; /* its start time and its id, as one number */
	struct cordon_label label;
	__u64 cell;   /* the id of the one that refused, or 0 */
	__u64 number; /* an object that is not text: a pid, a capability, an ioctl */
	__u32 pid;
	__u32 uid;
	__u16 exe_length;
	__u16 object_length;
	__u16 argv_length;
	__u16 cwd_length;
	__u16 innermost; /* the slot of the cell whose event it is */
	__u8 op;
	__u8 cause;
	__u8 verdict;
	__u8 flags;
	__u16 change; /* an enum cordon_path_change, in the "edits" ring */
	__u32 size;   /* of the whole record */
	__u32 zero;
};

/* The "events" ring holds as much of one as is used. */
struct cordon_record {
	struct cordon_event event;
	/* The program's path, the object (a path or a key), NUL-terminated arguments, the cwd. */
	char text[3 * CORDON_PATH_MAX];
};

/* A person's yes, in the "answers" map. */
struct cordon_answer_key {
	__u64 cell;
	__u64 thread;		      /* 0 for whichever tries first */
	char object[CORDON_PATH_MAX]; /* padded with zeros */
};

struct cordon_answer {
	__u64 expires; /* CLOCK_MONOTONIC */
	__u64 thread;  /* that has used it, or 0 */
	__u32 rights;
	__u16 spent; /* the ops that it has let begin, a bit each */
	__u16 replays;
};

/* The module's generic netlink family, for calls that wait. */
#define CORDON_GENL_NAME "cordon"

enum cordon_genl_command {
	CORDON_GENL_LISTEN = 1, /* TIMEOUT: send the questions here */
	CORDON_GENL_QUESTION,	/* SLEEPER and RECORD, from the module */
	CORDON_GENL_KILLED,	/* SLEEPER, from the module */
	CORDON_GENL_WAKE,	/* SLEEPER and CAUSE, which is 0 to have the call judged again */
};

enum cordon_genl_attribute {
	CORDON_ATTRIBUTE_TIMEOUT = 1, /* u32, in milliseconds */
	CORDON_ATTRIBUTE_SLEEPER,     /* u32 */
	CORDON_ATTRIBUTE_RECORD,
	CORDON_ATTRIBUTE_CAUSE,	   /* u8 */
	CORDON_ATTRIBUTE_STAND_IN, /* u32: a descriptor of the sender's, in place of the cause */
	CORDON_ATTRIBUTES
};

#endif
