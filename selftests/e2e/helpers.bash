# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests in the guest. They run as root, in ~/app of a fresh home of the user "agent".

load ../support/assert

TOOLS=/opt/tools

fresh_home() {
	export HOME=/home/agent
	cd / || return
	busybox rm -rf "$HOME" /var/lib/cordon/{review,snapshots}/1000
	busybox mkdir -p "$HOME"/{app,.ssh}
	echo secret >"$HOME/.ssh/id_ed25519"
	printf '[user]\nname = agent\nemail = agent@localhost\n[init]\ndefaultBranch = main\n' >"$HOME/.gitconfig"
	busybox chown -R 1000:1000 "$HOME"
	cd "$HOME/app" || return
}

setup() {
	fresh_home
}

# These two run all the time, and jq takes ten times as long to start as other programs.
end_all_cells() {
	local line

	while read -r line; do
		[[ ! $line =~ ^.\"cell\":([0-9]+),\"parent\":null.*\"(binding\":false|state\":\"removed) ]] || cordon kill "${BASH_REMATCH[1]}" || true
	done <<<"$(cordon ps --json)"
}

# Leaves its id in BASH_REMATCH[1].
has_cell() {
	local line

	while read -r line; do
		[[ ! $line =~ ^.\"cell\":([0-9]+),[^,]*,\"name\":\""$1"\".*\"processes\":[1-9][0-9]*,\"age ]] || return 0
	done <<<"$(cordon ps --json)"
	return 1
}

as() {
	setpriv --reuid="$1" --regid="$(id -g "$1")" --init-groups "${@:2}"
}

agent() {
	setpriv --reuid=1000 --regid=1000 --clear-groups "$@"
}

cell() {
	agent cordon run "$@"
}

# Starts a command that outlives the line, and leaves its pid in $!.
background() {
	setpriv --reuid=1000 --regid=1000 --clear-groups "$@" </dev/null >>"$BATS_TEST_TMPDIR/log" 2>&1 3>&- &
}

# The whole cell, with a report forced by a last failure. It must be empty.
works_quietly() {
	exits 42 cell -- bash -euc "$1"$'\nexit 42'
	does_not_say "cordon:"
}

has_module() {
	[[ -e /sys/module/cordon ]]
}

no_cells() {
	[[ -z $(cordon ps --json) ]]
}

running() {
	pgrep -xf "$1" >/dev/null
}

daemon_figure() {
	"$TOOLS/churn" status | sed -n "s/^$1 //p"
}

# The guest's init and start_daemon both leave the pid here.
kill_daemon() {
	local pid

	pid=$(</run/guest/cordond.pid)
	kill -9 "$pid"
	eventually not test -e "/proc/$pid/fd/0"
}

stop_daemon() {
	local pid

	pid=$(</run/guest/cordond.pid)
	kill "$pid"
	eventually not test -e "/proc/$pid/fd/0"
}

# shellcheck disable=SC2120 # the suites pass options
start_daemon() {
	rm -f /run/cordon/cordond.sock
	cordond "$@" </dev/null >>/var/log/cordond.log 2>&1 3>&- &
	echo $! >/run/guest/cordond.pid
	disown
	# A new module has the kernel verify the programs twice.
	PATIENCE=900 eventually test -S /run/cordon/cordond.sock
}

# Leaves the kernel and /run as a boot would.
shut_down() {
	kill_daemon
	eventually cordond --unload
	rm -rf /run/cordon
}

# A fresh trail, on a disk of this size.
new_trail() {
	kill_daemon
	umount -ql /var/log/cordon || true
	mount -t tmpfs -o "size=$1,mode=750" tmpfs /var/log/cordon
	rm -f /var/lib/cordon/trail.ends
	start_daemon
}

no_slots_used() {
	[[ $(daemon_figure slots) == 0 ]]
}

leaves_nothing() {
	eventually no_slots_used
	same "$(ls -A /var/lib/cordon/tmp; ls -A /run/cordon/cells)" ""
}

# Replaces the daemon's settings.
configure() {
	echo "$1" >/etc/cordon/config.json
	cordon reload >/dev/null
}

# events CELL FILTER: what the jq FILTER makes of each of the cell's events.
events() {
	cordon audit --cell "$1" --json | jq -rc "$2"
}

has_event() {
	[[ -n $(events "$1" "select($2)") ]]
}

# Waits for one, and leaves it in $question and its number in $id.
next_question() {
	eventually fetch_question
	id=${question#*'"id":'}
	id=${id%%,*}
}

fetch_question() {
	question=$(agent cordon questions --json | head -n1)
	[[ -n $question ]]
}

# Starts a cell called "job", with these options, whose shell runs what in_job gives it.
# shellcheck disable=SC2016 # the cell's shell expands these
start_job() {
	job_directory=$PWD
	agent mkfifo orders results
	background cordon run -q --name job "$@" -- bash -c \
		'while read -r order <orders; do (eval "$order") >output 2>&1; echo $? >results; done'
	eventually has_cell job
	# shellcheck disable=SC2034 # for the test: the trail also has earlier cells of this name
	job=${BASH_REMATCH[1]}
}

order() {
	echo "$1" >"$job_directory/orders"
}

# Returns what the last order did.
result() {
	local status
	status=$(<"$job_directory/results")
	cat "$job_directory/output"
	return "$status"
}

in_job() {
	order "$1"
	result
}

# total CELL PATTERN: how many accesses the matching events stand for. jq would take minutes here.
total() {
	cordon audit --cell "$1" --json | grep -E "$2" |
		awk '{ sum += match($0, /"count":[0-9]+/) ? substr($0, RSTART + 8, RLENGTH - 8) : 1 } END { print sum + 0 }'
}

# Runs a script as the person would, outside every cell.
outside() {
	agent bash -euc "$1"
}

# A repository that tracks settings and a .env.test. The branch "other" changes, adds and drops some.
make_project() {
	# shellcheck disable=SC2016 # the other shell expands these
	[[ -d /tmp/project ]] || outside '
		mkdir /tmp/project && cd /tmp/project && git init -q --template= && mkdir .vscode .claude src .git/hooks
		echo main | tee .vscode/settings.json .claude/settings.json src/a >/dev/null
		echo A=1 | tee .env.test .env.local.example .env.example >/dev/null && echo .env >.gitignore
		git add . && git commit -qm one && git switch -qc other
		echo other | tee .vscode/settings.json .vscode/tasks.json >/dev/null
		git rm -q .claude/settings.json && git add . && git commit -qm two && git switch -q main
		git remote add origin https://example.org/app.git'
	cp -a /tmp/project/. .
}
