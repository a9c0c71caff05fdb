# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of snapshots.
# shellcheck disable=SC2154 # start_job sets $job and $job_directory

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

# Every name with its type, mode, count of links and bytes. Undo removes no object, and adds to reflogs.
state_of() {
	local skipped=(\( -path './.git/objects/*' -o -path './.git/logs/*' -o -path ./.git/index \) -prune -o)

	find . "${skipped[@]}" \( -type d -printf '%p %m\n' \) -o -printf '%p %y %m %n %l\n' | LC_ALL=C sort
	find . "${skipped[@]}" -type f -print0 | LC_ALL=C sort -z | xargs -0r cksum
}

# The refs, the stash and the index, however git stores them.
state_of_git() {
	agent git for-each-ref
	agent git stash list --format=%H
	agent git ls-files --stage
	agent git symbolic-ref HEAD
	agent git fsck --no-dangling
}

# What the person does while the cell "job" runs. Without the module, no call waits for the copy.
person_does() {
	outside "$1"
	has_module || sleep 1
}

end_job() {
	cordon kill "$job"
	rm "$job_directory"/{orders,results,output}
}

# move_to FILESYSTEM [SIZE]: the workspace and the store, on a filesystem of their own.
move_to() {
	truncate -s "${2:-320M}" "$BATS_TEST_TMPDIR/image"
	"mkfs.$1" -q "$BATS_TEST_TMPDIR/image" >/dev/null
	mount "$BATS_TEST_TMPDIR/image" /home/agent/app
	cd /home/agent/app || return
	install -do agent work store "$STORE"
	chown agent .
	mount --bind store "$STORE"
	cd work || return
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
	rm -f "$BATS_TEST_TMPDIR/image"
	[[ -S /run/cordon/cordond.sock && -e /proc/$(</run/guest/cordond.pid)/fd/0 ]] || start_daemon
	end_all_cells
	eventually no_cells
	while busybox umount -l "$STORE" 2>/dev/null || busybox umount -l /home/agent/app 2>/dev/null; do :; done
}
