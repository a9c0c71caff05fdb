# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of snapshots.

load helpers

STORE=/var/lib/cordon/snapshots/1000

# Runs a script in a cell that has a snapshot. Options for the cell come after it.
agent_does() {
	cell -q --snapshot "${@:2}" -- bash -euc "$1"
}

undo() {
	agent cordon undo "$@"
}

changes() {
	agent cordon changes "$@"
}

# Every name with its type, mode, count of links and bytes.
state_of() {
	find . \( -type d -printf '%p %m\n' \) -o -printf '%p %y %m %n %l\n' | LC_ALL=C sort
	find . -type f -print0 | LC_ALL=C sort -z | xargs -0r cksum
}

is_as_in() {
	diff "$1" <(state_of)
}

remember() {
	state_of >"$BATS_TEST_TMPDIR/${1:-start}"
}

is_as_at() {
	is_as_in "$BATS_TEST_TMPDIR/${1:-start}"
}

teardown() {
	tail -n 5 /var/log/cordond.log
	cd / || return
	[[ -S /run/cordon/cordond.sock && -e /proc/$(</run/guest/cordond.pid)/fd/0 ]] || start_daemon
	end_all_cells
	eventually no_cells
	while busybox umount -l "$STORE" 2>/dev/null || busybox umount -l /home/agent/app 2>/dev/null; do :; done
}
