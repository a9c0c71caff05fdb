# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of review.

load helpers

setup() {
	fresh_home
	make_project
}

teardown() {
	tail -n 20 /var/log/cordond.log
	cd / || return
	[[ -S /run/cordon/cordond.sock && -e /proc/$(</run/guest/cordond.pid)/fd/0 ]] || start_daemon
	end_all_cells
	eventually no_cells
	cordon review --discard / &>/dev/null || true
	while busybox umount -l /home/agent/app 2>/dev/null; do :; done
	busybox umount -l /var/lib/cordon/review/1000 2>/dev/null || true
	# A decision is followed by a check, which writes where the next setup deletes.
	settle 2>/dev/null || true
}

# Returns once every change so far has been checked.
settle() {
	agent cordon review >/dev/null
}

# cordon-review waits for this lock.
pause_checks() {
	exec {lock}</var/lib/cordon/review/1000
	flock "$lock"
}

resume_checks() {
	exec {lock}<&-
}

awaiting() {
	agent cordon review --json | sed -nE 's|^."path":"/home/agent/app/([^"]*)","state":"([^"]*)".*|\1 \2|p' | sort
}

holds() {
	[[ $(cat "$1" 2>/dev/null) == "$2" ]]
}

# is_closed FILE [FORMER]: the module gives an outsider the former text, if there was one.
is_closed() {
	if [[ -n ${2-} ]] && has_module; then
		same "$(agent cat "$1")" "$2"
	else
		exits 1 agent cat "$1"
		says "Permission denied"
	fi
}

in_cell() {
	cell -q "${@:2}" -- bash -euc "$1"
}

is_clean() {
	same "$(agent git status --porcelain)" ""
	same "$(in_cell 'git status --porcelain')" ""
}

# What the kernel forgets in a reboot.
lose_kernel_state() {
	kill_daemon
	eventually cordond --unload
	start_daemon
}
