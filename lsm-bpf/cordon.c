// SPDX-License-Identifier: GPL-2.0
/* All programs as one unit: Debian 12's BPF linker cannot join objects that call the same kfunc. */

/* NOLINTBEGIN(bugprone-suspicious-include) */

/* A folder may include only from abi/ and from the folders before it here. */

/* Labels, the text of a path, events and refusals. */
#include "core/event.bpf.c"
#include "core/label.bpf.c"
#include "core/mounts.bpf.c"
#include "core/report.bpf.c"
#include "core/walk.bpf.c"

/* What is remembered about single files, and the conditions that depend on it. */
#include "tags/condition.bpf.c"
#include "tags/hard_links.bpf.c"
#include "tags/hold.bpf.c"
#include "tags/identity.bpf.c"
#include "tags/mask.bpf.c"
#include "tags/review.bpf.c"
#include "tags/reviewer.bpf.c"
#include "tags/tag.bpf.c"
#include "tags/tagging.bpf.c"

/* Running the cells' automata, and putting questions. */
#include "judge/ask.bpf.c"
#include "judge/defer.bpf.c"
#include "judge/judge.bpf.c"
#include "judge/match.bpf.c"
#include "judge/trigger.bpf.c"

/* Sockets. */
#include "net/adopt.bpf.c"
#include "net/cut.bpf.c"
#include "net/datagram.bpf.c"
#include "net/gate.bpf.c"
#include "net/inet.bpf.c"
#include "net/options.bpf.c"
#include "net/socket.bpf.c"
#include "net/unix.bpf.c"

/* Files and terminals. */
#include "file/attributes.bpf.c"
#include "file/device.bpf.c"
#include "file/dirent.bpf.c"
#include "file/edit_trail.bpf.c"
#include "file/edit_wait.bpf.c"
#include "file/edit_watch.bpf.c"
#include "file/fast_path.bpf.c"
#include "file/file.bpf.c"
#include "file/ioctl.bpf.c"
#include "file/job_control.bpf.c"
#include "file/sandbox.bpf.c"
#include "file/terminal.bpf.c"

/* Processes, and what they execute. */
#include "process/arguments.bpf.c"
#include "process/binding.bpf.c"
#include "process/cgroup.bpf.c"
#include "process/command.bpf.c"
#include "process/exec.bpf.c"
#include "process/forbidden.bpf.c"
#include "process/ipc.bpf.c"
#include "process/namespace.bpf.c"
#include "process/program.bpf.c"
#include "process/runtime.bpf.c"
#include "process/sweep.bpf.c"
#include "process/task.bpf.c"
#include "process/transition.bpf.c"

/* NOLINTEND(bugprone-suspicious-include) */

char LICENSE[] SEC("license") = "GPL";
