# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests in the guest. They run as root, in ~/app of a fresh home of the user "agent".

load ../support/assert

TOOLS=/opt/tools

fresh_home() {
	export HOME=/home/agent
	cd / || return
	rm -rf "$HOME"
	mkdir -p "$HOME"/{app,.ssh}
	echo secret >"$HOME/.ssh/id_ed25519"
	printf '[user]\nname = agent\nemail = agent@localhost\n[init]\ndefaultBranch = main\n' >"$HOME/.gitconfig"
	chown -R agent: "$HOME"
	cd "$HOME/app" || return
}

setup() {
	fresh_home
}

end_all_cells() {
	local id

	for id in $(cordon ps --json | jq 'select(.parent == null and (.binding | not)) | .cell'); do
		cordon kill "$id" || true
	done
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

no_cells() {
	[[ -z $(cordon ps --json) ]]
}

has_cell() {
	cordon ps --json | jq -es --arg name "$1" 'any(.name == $name and .processes > 0)' >/dev/null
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

start_daemon() {
	rm -f /run/cordon/cordond.sock
	cordond "$@" </dev/null >>/var/log/cordond.log 2>&1 3>&- &
	echo $! >/run/guest/cordond.pid
	disown
	eventually test -S /run/cordon/cordond.sock
}

no_slots_used() {
	[[ $(daemon_figure slots) == 0 ]]
}

leaves_nothing() {
	eventually no_slots_used
	same "$(ls -A /var/lib/cordon/tmp; ls -A /run/cordon/cells)" ""
}
