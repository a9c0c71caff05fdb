# SPDX-License-Identifier: GPL-2.0
# Budgets, and how a cell ends.
# shellcheck disable=SC2016 # the cell's shell expands these

load helpers

teardown() {
	end_all_cells
}

@test "a server started with setsid ends with its command, or lives on confined with --keep" {
	cell -- sh -c 'setsid sleep 950 & until pgrep -xf "sleep 950" >/dev/null; do :; done'
	not running 'sleep 950'

	agent mkfifo go
	cell --keep -- sh -c 'setsid sh -c "read x <go; cat ~/.ssh/id_ed25519" >result 2>&1 &' 3>&-
	not no_cells
	echo >go
	eventually no_cells
	grep -q "Permission denied" result
}

@test "a fork bomb never has more than 32 processes, and none after its time limit" {
	install "$TOOLS/bomb" .
	exits 124 cell --limit processes=32 --limit timeout=8s -- sh -c 'exec ./bomb >count'
	says "the limit on processes is reached"
	same "$(wc -c <count)" 32
	not pgrep -x bomb
	no_cells
}

@test "one process at a time counts as one, and threads as none" {
	cell --limit processes=2 -- sh -ec 'for i in $(seq 30); do /bin/true; done'
	cell --limit processes=1 -- /usr/bin/python3 -Sc 'import _thread; _thread.start_new_thread(int, ())'
}

@test "a limit of 0 means zero" {
	exits 125 cell --limit processes=0 -- touch ran
	exits 124 cell --limit timeout=0 -- touch ran
	exits 125 cell --limit cpus=0 -- touch ran
	not test -e ran
}

@test "a child that asks for more than its parent has left gets what is left" {
	install "$TOOLS/bomb" .
	exits 124 cell --limit processes=10 --limit timeout=8s -- \
		cordon run --limit processes=99 --limit timeout=1h -- sh -c 'cordon ps --json >budget; exec ./bomb >count'
	# The inner "cordon run" is the tenth.
	same "$(wc -c <count)" 9
	jq -e '.limits.processes == 9 and .limits.timeout_ms <= 8000' budget
}

@test "a time limit ends a kept cell" {
	cell --keep --limit timeout=6s -- sh -c 'setsid sleep 951 >/dev/null 2>&1 &' 3>&-
	eventually no_cells
	not running 'sleep 951'
}

allocate() {
	echo "dd if=/dev/zero of=/dev/null bs=$1 count=1"
}

@test "memory is limited, also from around, and only then is there a cgroup" {
	exits 137 cell --limit memory=32M -- sh -c "exec $(allocate 64M)"
	exits 0 cell --limit memory=128M -- sh -c "exec $(allocate 64M)"
	exits 137 cell --limit memory=32M -- cordon run --limit memory=1G -- sh -c "exec $(allocate 64M)"
	same "$(cell -- cat /proc/self/cgroup)" "$(</proc/self/cgroup)"
	same "$(find /sys/fs/cgroup -name 'cordon*')" ""
}

@test "a cell's cgroup lies beneath its caller's, which is put back afterwards" {
	unit=/sys/fs/cgroup/unit.service
	echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $unit
	echo 48M >$unit/memory.max
	in_unit=(sh -c "echo 0 >$unit/cgroup.procs"' && exec "$@"' -)

	exits 0 "${in_unit[@]}" cordon run -w /tmp --limit cpus=0.5 -- sh -c 'cat /proc/self/cgroup /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/cpu.max'
	says "0::/unit.service/cordon-cell-"
	says "50000 100000"
	exits 137 "${in_unit[@]}" cordon run -w /tmp --limit memory=1G -- sh -c "exec $(allocate 64M)"

	background cordon run --name elsewhere --limit memory=1G -- sleep 952
	eventually running 'sleep 952'
	exits 125 "${in_unit[@]}" cordon run --join elsewhere -- true
	says "would have to leave the cgroup"
	exits 0 cell --join elsewhere -- grep -q cordon-cell /proc/self/cgroup

	same "$(<$unit/cgroup.subtree_control)" ""
	rmdir $unit
}
