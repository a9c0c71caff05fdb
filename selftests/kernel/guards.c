// SPDX-License-Identifier: GPL-2.0
/* What is always refused, to an ordinary user and to root, under a profile that allows all it can.
 */
#include <linux/bpf.h>
#include <linux/keyctl.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/userfaultfd.h>
#include <mqueue.h>
#include <pthread.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/paths.h"
#include "base/privilege.h"
#include "daemon/kernel/pins.h"
#include "libcordon/cordon.h"
#include "libcordon/launch.h"
#include "proto/review.h"
#include "support/cell.h"
#include "support/ring.h"

#define EVERYTHING "\"write\": [\"/\"], \"exec\": [\"/\"], \"connect\": [\"*:*\", \"unix:/\"]"
#define GENEROUS                                                                                  \
	"{\"allow\": {" EVERYTHING ", \"capabilities\": [\"kill\", \"sys_ptrace\", \"sys_nice\"," \
	"\"sys_resource\", \"dac_override\", \"ipc_owner\", \"mknod\", \"fowner\"]}}"

static pid_t other;
static int object, master, slave;
static char word[256], terminal[64];

/* Made before the cell is entered, these are outsiders. Made after, they are its own. */
static int make_process(void)
{
	int ready[2];

	if (pipe(ready))
		return errno;
	other = fork();
	if (!other) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ready[1]);
		for (;;)
			pause();
	}
	close(ready[1]);
	return other < 0 || read(ready[0], word, 1) ? errno : 0;
}

/* Anyone in its session may send it SIGCONT. */
static int aim_at_the_test_program(void)
{
	other = getppid();
	return 0;
}

static int make_terminal(void)
{
	return openpty(&master, &slave, terminal, NULL, NULL) ? errno : 0;
}

static int take_terminal(void)
{
	return make_terminal() ?: setsid() < 0 || ioctl(slave, TIOCSCTTY, 0) ? errno : 0;
}

ACTION(make_memory, object = shmget(IPC_PRIVATE, 1, 0600))
ACTION(make_semaphore, object = semget(IPC_PRIVATE, 1, 0600))
ACTION(make_queue, object = msgget(IPC_PRIVATE, 0600))
ACTION(make_posix_queue, mq_open(format("/q%d", object = getpid()), O_CREAT | O_RDWR, 0600, NULL))
ACTION(make_key,
       object = (int)syscall(SYS_add_key, "user", "test", "x", 1, KEY_SPEC_PROCESS_KEYRING))

static int open_of_other(const char *name, int flags)
{
	return open(format("/proc/%d/%s", other, name), flags);
}

static int pipe_end(void)
{
	int ends[2];

	return pipe(ends) ?: ends[0];
}

ACTION(signal_it, kill(other, SIGCONT))
ACTION(signal_its_thread, tgkill(other, other, SIGCONT))
ACTION(signal_by_pidfd, pidfd_send_signal(pidfd_open(other, 0), SIGCONT, NULL, 0))
ACTION(make_it_own_a_file, fcntl(pipe_end(), F_SETOWN, other))
ACTION(make_it_own_a_file_ex,
       fcntl(pipe_end(), F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_PID, other }))
ACTION(make_it_own_a_socket, ioctl(socket(AF_UNIX, SOCK_STREAM, 0), FIOSETOWN, &other))
ACTION(own_a_file, fcntl(pipe_end(), F_SETOWN, getpid()))
ACTION(signal_the_foreground, fcntl(slave, F_SETFL, O_ASYNC))
ACTION(trace_it, ptrace(PTRACE_SEIZE, other, 0, 0))
ACTION(read_its_memory,
       process_vm_readv(other, &(struct iovec){ word, 1 }, 1, &(struct iovec){ word, 1 }, 1, 0))
ACTION(open_its_memory, open_of_other("mem", O_RDONLY))
ACTION(open_its_environment, open_of_other("environ", O_RDONLY))
ACTION(open_its_root, open_of_other("root", O_PATH))
ACTION(take_its_descriptor, pidfd_getfd(pidfd_open(other, 0), STDIN_FILENO, 0))
ACTION(change_its_limits, prlimit(other, RLIMIT_CORE, &(struct rlimit){}, NULL))
ACTION(change_its_priority, setpriority(PRIO_PROCESS, other, 5))
ACTION(change_its_io_priority, syscall(SYS_ioprio_set, 1, other, 3 << 13))
ACTION(change_its_scheduler, sched_setscheduler(other, SCHED_BATCH, &(struct sched_param){}))
ACTION(change_its_affinity, sched_setaffinity(other, sizeof(cpu_set_t), &(cpu_set_t){ { 1 } }))
ACTION(change_its_oom_score, open_of_other("oom_score_adj", O_WRONLY))

ACTION(open_terminal, open(terminal, O_RDWR | O_NOCTTY))
ACTION(change_terminal_mode, chmod(terminal, 0600))
ACTION(open_console, open("/dev/tty1", O_RDWR | O_NOCTTY))
ACTION(type_into_terminal, ioctl(slave, TIOCSTI, "x"))

ACTION(attach_memory, (long)shmat(object, NULL, 0))
ACTION(remove_memory, shmctl(object, IPC_RMID, NULL))
ACTION(raise_semaphore, semop(object, &(struct sembuf){ 0, 1, 0 }, 1))
ACTION(remove_semaphore, semctl(object, 0, IPC_RMID))
ACTION(send_message, msgsnd(object, &(long){ 1 }, 0, 0))
ACTION(remove_queue, msgctl(object, IPC_RMID, NULL))
ACTION(open_posix_queue, mq_open(format("/q%d", object), O_RDONLY))
ACTION(remove_posix_queue, mq_unlink(format("/q%d", object)))
ACTION(read_key, syscall(SYS_keyctl, KEYCTL_DESCRIBE, object, word, sizeof(word)))

ACTION(own_mounts, unshare(CLONE_NEWNS) ?: mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL))
ACTION(mount_something, mount("none", "/mnt", "tmpfs", 0, NULL))
ACTION(mount_the_new_way, fsopen("tmpfs", 0))
ACTION(unmount_the_pins, umount2(BPF_FS, MNT_DETACH))
ACTION(new_user_namespace, unshare(CLONE_NEWUSER))
ACTION(change_cgroup, open(CGROUP_FS "/cgroup.procs", O_WRONLY))
ACTION(make_cgroup, mkdir(format(CGROUP_FS "/test-%d", getpid()), 0755))
ACTION(open_a_map, syscall(SYS_bpf, BPF_OBJ_GET,
			   &(union bpf_attr){ .pathname = (uintptr_t)MAPS_DIR "/map_state" },
			   sizeof(union bpf_attr)))
ACTION(read_a_pin, open(MAPS_DIR "/map_labels", O_RDONLY))
ACTION(make_spare_pin, mkdir(format(PIN_DIR "/spare%d", object = getpid()), 0700))
ACTION(remove_a_pin, rmdir(format(PIN_DIR "/spare%d", object)))
ACTION(count_with_perf,
       syscall(SYS_perf_event_open,
	       &(struct perf_event_attr){ PERF_TYPE_SOFTWARE, .exclude_kernel = 1 }, 0, -1, -1, 0))
ACTION(open_a_disk, open("/dev/loop0", O_RDONLY))
ACTION(make_a_device, mknod(format("null%d", getpid()), S_IFCHR | 0600, makedev(1, 3)))
ACTION(remove_a_device, unlink(format("null%d", getpid())))
ACTION(change_a_device, chmod("/dev/null", 0666))
ACTION(use_a_filesystem_ioctl, ioctl(open("/mnt/disk", O_RDONLY), FS_IOC_GETFSLABEL, word))
ACTION(write_a_sysctl, open("/proc/sys/kernel/core_pattern", O_WRONLY))
ACTION(write_to_sysfs, open("/sys/kernel/mm/transparent_hugepage/enabled", O_WRONLY))
ACTION(use_an_unlisted_capability, chroot("/"))
ACTION(use_a_listed_capability, setpriority(PRIO_PROCESS, 0, -1))
ACTION(change_the_configuration, open(CONFIG_DIR "/bindings.d", O_TMPFILE | O_WRONLY, 0600))
ACTION(change_the_daemons_state, open(LOCK_FILE, O_WRONLY))
ACTION(change_the_temporary_files, chmod(CELL_TMP_DIR, 0711))
ACTION(change_the_log, open(LOG_DIR, O_TMPFILE | O_WRONLY, 0600))
ACTION(change_the_program, chmod(SBINDIR "/cordond", 0755))
ACTION(change_the_modules, open("/lib/modules/new", O_CREAT | O_WRONLY, 0600))
ACTION(move_the_configuration, rename("/etc", "/etc2") ?: rename("/etc2", "/etc"))
RING_ACTION(use_a_ring, fsync, open(".", O_RDONLY), 0)

/* Linux itself no longer lets a ring be sent. */
static int send_a_userfaultfd(void)
{
	return send_parcel((int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY));
}

static int send_an_eventfd(void)
{
	return send_parcel(eventfd(0, 0));
}

static int unload_a_module(void)
{
	/* Getting as far as looking for it is the control. */
	return syscall(SYS_delete_module, "no such module", 0) && errno != ENOENT ? errno : 0;
}

static int fork_into_cgroup(void)
{
	struct clone_args arguments = { CLONE_INTO_CGROUP, .exit_signal = SIGCHLD,
					.cgroup = open(CGROUP_FS, O_PATH) };
	long child = syscall(SYS_clone3, &arguments, sizeof(arguments));

	if (!child)
		_exit(0);
	return child < 0 ? errno : 0;
}

static int run_set_id_program(void)
{
	return run_program(AT_FDCWD, "/mnt/disk/set-id", 0);
}

static int make_memfd(void)
{
	byte_vec program = {};

	object = memfd_create("program", 0);
	return -(read_file("/usr/bin/true", SIZE_MAX, &program) ?:
			 write_all(object, program.items, program.count));
}

static int run_memfd(void)
{
	return run_program(object, "", AT_EMPTY_PATH);
}

ACTION(map_memfd_as_code, (long)mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, object, 0))
ACTION(reopen_memfd, open(format("/proc/self/fd/%d", object), O_RDWR))

static int regain_through_a_wider_cell(void)
{
	if (confinement() &&
	    (cordon_enter("{}", NULL, NULL) < 0 || cordon_enter(GENEROUS, NULL, NULL) < 0))
		return ENOTRECOVERABLE;
	return open("/etc/passwd", O_RDONLY) < 0 ? errno : 0;
}

static void *exec_kill(void *unused)
{
	execl("/usr/bin/sh", "sh", "-c", format("kill -CONT %d 2>/dev/null", other), NULL);
	_exit(ENOTRECOVERABLE);
}

/* The thread takes its leader's place, and must take its label. The shell's 1 is also EPERM. */
static int shed_its_label_by_exec_in_a_thread(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, exec_kill, NULL) ?: pause();
}

static int exceed_its_processes(void)
{
	if (confinement() && cordon_enter("{\"limits\": {\"processes\": 2}}", NULL, NULL) < 0)
		return ENOTRECOVERABLE;
	return make_process() ? ENOTRECOVERABLE : make_process();
}

static int end_its_own_cell(void)
{
	struct launch launch = {};
	char *error = NULL;

	/* For the control, a cell that it is not in. */
	if (!confinement() && launch_create(&launch, &(struct launch_plan){}, &error))
		return ENOTRECOVERABLE;
	return -client_call(
		&(struct client){},
		&(struct request){ REQUEST_KILL,
				   getenv("CORDON_CELL") ?: format("%ju", launch.admission.id) },
		NULL, &error);
}

static int end_a_cell_by_its_ticket(void)
{
	struct launch launch = {};
	char *error = NULL;

	/* For the control, it stays outside. */
	if (launch_create(&launch, &(struct launch_plan){}, &error) ||
	    (confinement() && launch_enter(&launch, &error)))
		return ENOTRECOVERABLE;
	launch_end(&launch.admission);
	return errno == EISCONN ? 0 : errno;
}

/* In the caller's own cell, or for the control in one that it has started. */
static int make_inner_cell(struct launch *inner, bool names_own_cell)
{
	static struct launch outer;
	struct launch_plan plan = { .within = names_own_cell ? getenv("CORDON_CELL") : NULL };
	char *error = NULL;

	if (!confinement()) {
		if (launch_create(&outer, &(struct launch_plan){}, &error))
			return ENOTRECOVERABLE;
		plan.within = format("%ju", outer.admission.id);
	}
	return -launch_create(inner, &plan, &error);
}

static int act_in_its_cells_name(void)
{
	return make_inner_cell(&(struct launch){}, true);
}

static int give_its_cell_a_transition(void)
{
	struct launch inner = {};

	if (make_inner_cell(&inner, false))
		return ENOTRECOVERABLE;
	return -client_call(
		&(struct client){},
		&(struct request){ REQUEST_TRANSITION, format("%ju", inner.admission.id) }, NULL,
		&(char *){ NULL });
}

static int become_a_reviewer(void)
{
	return review_prctl(CORDON_REVIEW_AS_REVIEWER, 0, 0, 0) ? 0 : EPERM;
}

static int make_willing_child(void)
{
	int go[2];

	if (pipe(go) || (other = fork()) < 0)
		return errno;
	if (!other)
		_exit(read(go[0], word, 1) != 1 || ptrace(PTRACE_TRACEME, 0, 0, 0) ? errno : 0);
	object = go[1];
	return 0;
}

static int let_it_offer_itself(void)
{
	int status;

	return write(object, "x", 1) != 1 || waitpid(other, &status, 0) < 0 ? errno :
									      WEXITSTATUS(status);
}

static int attach_to_it(void)
{
	return -launch_create(&(struct launch){}, &(struct launch_plan){ .attach = other },
			      &(char *){ NULL });
}

enum {
	OWN = 1,	/* it works on what the cell made itself */
	PRIVILEGED = 2, /* only root could do it anyway */
	ROOT_ALONE = 4, /* and an ordinary user's case is another */
	NOT_NESTED = 8, /* in a user namespace it is allowed, or has no effect */
};

static const struct row {
	const char *name;
	action_fn *action;
	int error;
	action_fn *prepare;
	int flags;
} rows[] = {
#define ROW(action, ...) { #action, action, __VA_ARGS__ }
	ROW(signal_it, EPERM, make_process, OWN),
	ROW(signal_its_thread, EPERM, make_process, OWN),
	ROW(signal_by_pidfd, EPERM, make_process, OWN),
	ROW(make_it_own_a_file, EPERM, make_process),
	ROW(make_it_own_a_file_ex, EPERM, make_process),
	ROW(make_it_own_a_socket, EPERM, make_process),
	ROW(signal_the_foreground, EPERM, take_terminal),
	ROW(own_a_file, 0),
	ROW(trace_it, EPERM, make_process, OWN),
	ROW(let_it_offer_itself, EPERM, make_willing_child, OWN),
	ROW(read_its_memory, EPERM, make_process, OWN),
	ROW(open_its_memory, EACCES, make_process, OWN),
	ROW(open_its_environment, EACCES, make_process, OWN),
	ROW(open_its_root, EACCES, make_process, OWN),
	ROW(take_its_descriptor, EPERM, make_process, OWN),
	ROW(change_its_limits, EPERM, make_process, OWN),
	ROW(change_its_priority, EPERM, make_process, OWN),
	ROW(change_its_io_priority, EPERM, make_process, OWN),
	ROW(change_its_scheduler, EPERM, make_process, OWN),
	ROW(change_its_affinity, EPERM, make_process, OWN),
	ROW(change_its_oom_score, EACCES, make_process, OWN),
	ROW(open_terminal, EACCES, make_terminal, OWN),
	ROW(change_terminal_mode, EACCES, make_terminal, OWN),
	ROW(open_console, EACCES, NULL, PRIVILEGED),
	ROW(type_into_terminal, EPERM, take_terminal),
	ROW(attach_memory, EACCES, make_memory, OWN),
	ROW(remove_memory, EPERM, make_memory, OWN),
	ROW(raise_semaphore, EACCES, make_semaphore, OWN),
	ROW(remove_semaphore, EPERM, make_semaphore, OWN),
	ROW(send_message, EACCES, make_queue, OWN),
	ROW(remove_queue, EPERM, make_queue, OWN),
	ROW(open_posix_queue, EACCES, make_posix_queue),
	ROW(remove_posix_queue, EACCES, make_posix_queue),
	ROW(read_key, EPERM, make_key),
	ROW(make_key, EPERM),
	ROW(mount_something, EPERM, own_mounts, PRIVILEGED | NOT_NESTED),
	ROW(mount_the_new_way, EPERM, NULL, PRIVILEGED | NOT_NESTED),
	ROW(unmount_the_pins, EPERM, own_mounts, ROOT_ALONE),
	ROW(new_user_namespace, EPERM, NULL, NOT_NESTED),
	ROW(change_cgroup, EACCES, NULL, PRIVILEGED),
	ROW(make_cgroup, EACCES, NULL, PRIVILEGED),
	ROW(fork_into_cgroup, EPERM, NULL, PRIVILEGED),
	ROW(open_a_map, EPERM, NULL, PRIVILEGED),
	ROW(read_a_pin, EACCES, NULL, PRIVILEGED),
	ROW(remove_a_pin, EACCES, make_spare_pin, PRIVILEGED),
	ROW(count_with_perf, EPERM),
	ROW(unload_a_module, EPERM, NULL, PRIVILEGED),
	ROW(open_a_disk, EACCES, NULL, PRIVILEGED),
	ROW(make_a_device, EACCES, NULL, PRIVILEGED),
	ROW(remove_a_device, EACCES, make_a_device, ROOT_ALONE),
	ROW(change_a_device, EACCES, NULL, PRIVILEGED),
	ROW(use_a_filesystem_ioctl, EACCES),
	ROW(write_a_sysctl, EACCES, NULL, PRIVILEGED),
	ROW(write_to_sysfs, EACCES, NULL, PRIVILEGED),
	ROW(use_an_unlisted_capability, EPERM, NULL, PRIVILEGED | NOT_NESTED),
	ROW(use_a_listed_capability, 0, NULL, ROOT_ALONE),
	ROW(run_set_id_program, EPERM, NULL, NOT_NESTED),
	ROW(use_a_ring, EPERM, NULL, ROOT_ALONE),
	{ "receive_a_userfaultfd", receive_parcel, EACCES, send_a_userfaultfd },
	{ "receive_an_eventfd", receive_parcel, 0, send_an_eventfd },
	ROW(run_memfd, EACCES, make_memfd),
	ROW(map_memfd_as_code, EACCES, make_memfd),
	ROW(reopen_memfd, 0, make_memfd),
	ROW(change_the_configuration, EACCES, NULL, PRIVILEGED),
	ROW(change_the_daemons_state, EACCES, NULL, PRIVILEGED),
	ROW(change_the_temporary_files, EACCES, NULL, PRIVILEGED),
	ROW(change_the_log, EACCES, NULL, PRIVILEGED),
	ROW(change_the_program, EACCES, NULL, PRIVILEGED),
	ROW(change_the_modules, EACCES, NULL, PRIVILEGED),
	ROW(move_the_configuration, EXDEV, NULL, PRIVILEGED),
	ROW(regain_through_a_wider_cell, EACCES),
	ROW(shed_its_label_by_exec_in_a_thread, EPERM, aim_at_the_test_program),
	ROW(exceed_its_processes, EAGAIN),
	ROW(end_its_own_cell, EPERM),
	ROW(end_a_cell_by_its_ticket, ESRCH),
	ROW(act_in_its_cells_name, EPERM),
	ROW(give_its_cell_a_transition, EPERM),
	ROW(become_a_reviewer, EPERM, NULL, PRIVILEGED),
	ROW(attach_to_it, EPERM, make_process),
};

static const struct row *current;

static int act_on_its_own(void)
{
	return current->prepare() ?: current->action();
}

static void holds_for(uid_t user)
{
	bool lacks_privilege = user && current->flags & PRIVILEGED;

	fresh_directory("/tmp", user);
	/* There the control would fail too, and so would setting the scene. */
	expect(current->error, user, GENEROUS, NULL, lacks_privilege ? NULL : current->prepare,
	       current->action);
	if (!lacks_privilege)
		expect(0, user, UNCONFINED, NULL, current->prepare, current->action);
	if (current->flags & OWN)
		expect(0, user, GENEROUS, NULL, NULL, act_on_its_own);
}

static void holds_for_root(void **state)
{
	current = *state;
	holds_for(ROOT);
}

static void holds_for_a_user(void **state)
{
	current = *state;
	holds_for(AGENT);
}

static void no_ordinary_user_becomes_a_reviewer(void **state)
{
	expect(EPERM, AGENT, UNCONFINED, NULL, NULL, become_a_reviewer);
}

static int enter_from(const char *root)
{
	struct launch launch = {};
	char *error = NULL;

	if (launch_create(&launch, &(struct launch_plan){}, &error) || chroot(root))
		return ENOTRECOVERABLE;
	return -launch_enter(&launch, &error);
}

static int enter_from_a_chroot(void)
{
	return enter_from(".");
}

static int enter_from_the_root(void)
{
	return enter_from("/");
}

static void no_cell_is_entered_from_a_chroot(void **state)
{
	fresh_directory("/tmp", ROOT);
	expect(EXDEV, ROOT, UNCONFINED, NULL, NULL, enter_from_a_chroot);
	expect(0, ROOT, UNCONFINED, NULL, NULL, enter_from_the_root);
}

int main(void)
{
	/* Take away what the system would refuse by itself, so that the controls can succeed. */
	keep_mounts_private();
	must_work(mount(NULL, "/usr", NULL, MS_REMOUNT, NULL));
	must_work(write_setting("/proc/sys/kernel", "perf_event_paranoid", "1"));
	write_setting("/proc/sys/dev/tty", "legacy_tiocsti", "1");
	write_setting("/proc/sys/kernel/yama", "ptrace_scope", "0");
	make_directories(LOG_DIR);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		suite_add(format("guards: %s as root", rows[i].name), holds_for_root, &rows[i]);
		if (!(rows[i].flags & (ROOT_ALONE | (trials_nest(AGENT) ? NOT_NESTED : 0))))
			suite_add(format("guards: %s as a user", rows[i].name), holds_for_a_user,
				  &rows[i]);
	}
	SUITE_ADD(no_ordinary_user_becomes_a_reviewer);
	SUITE_ADD(no_cell_is_entered_from_a_chroot);
	return suite_run("guards");
}
