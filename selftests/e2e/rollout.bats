# SPDX-License-Identifier: GPL-2.0
# Changing the bindings of a host that is in use: drift, lockouts, trials, and freezing.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # other shells expand these; teardown shares the test's shell; start_job sets $job

load helpers

BINDINGS=/etc/cordon/bindings.d

setup_file() {
	cp /etc/passwd /etc/group /tmp
	install -D "$TOOLS"/prober /opt/bot/1/bot
	install -D "$TOOLS"/prober /opt/bot/2/bot
	echo secret >/srv/secret
}

setup() {
	fresh_home
	probers=()
	printf '%s\n' ana:x:2001:2001::/tmp:/bin/sh admin:x:2002:2002::/tmp:/bin/sh ben:x:2003:2003::/tmp:/bin/sh |
		cat /tmp/passwd - >/etc/passwd
	set_members ''
}

teardown() {
	cordon ps >/dev/null || start_daemon
	kill -KILL "${probers[@]}" 2>/dev/null
	rm -f $BINDINGS/*
	cordon reload --confirm 2>/dev/null
	cordon reload
	end_all_cells
	cp /tmp/passwd /tmp/group /etc
}

set_members() {
	printf '%s\n' sudo:x:27:admin "team:x:3000:$1" | cat /tmp/group - >/etc/group
}

write() {
	echo "{\"match\": {$2}, \"profile\": ${3:-\"account\"}}" >"$BINDINGS/$1.json"
}

login() {
	chroot --userspec="$1" / "${@:2}"
}

# start_prober USER [PROGRAM]: leaves its pid in $pid.
start_prober() {
	chroot --userspec="$1" / "${2:-$TOOLS/prober}" /srv/secret 3>&- &
	pid=$! probers+=("$pid")
	disown
	eventually has_probed "$pid"
}

has_probed() {
	[[ $(<"/proc/$1/comm") == @(free|confined)-* && $(<"/proc/$1/comm") != "${2-}" ]]
}

# is PID free|confined
is() {
	local before

	before=$(<"/proc/$1/comm")
	kill -USR1 "$1"
	eventually has_probed "$1" "$before"
	[[ $(<"/proc/$1/comm") == "$2"-* ]]
}

has_drift_event() {
	cordon audit --op drift --json | grep -qF -- "$1"
}

ANYWHERE='"{\"extends\": [\"account\"], \"allow\": {\"exec\": [\"/opt\"]}}"'

@test "a preview says who would be confined, and changes nothing" {
	start_prober ana
	write ana '"user": "ana"'
	exits 0 cordon reload --dry-run
	says "ana was added"
	says "[$pid] of uid 2001, which ana matches"
	is "$pid" free
	same "$(cordon bindings --json | jq -c '[.name, .state, .unconfined[].pid]')" "[\"ana\",\"not loaded\",$pid]"
	exits 1 cordon doctor
	says "ana was added"

	cordon reload
	is "$pid" confined
	same "$(cordon bindings --json | jq -c '[.name, .state, .processes, (.hash | length), .drift, .unconfined]')" '["ana","enforcing",1,64,[],[]]'
	exits 0 cordon doctor
	cp $BINDINGS/ana.json $BINDINGS/other.jsonc
	exits 1 cordon doctor
	says "other.jsonc is not read"
	exits 1 as nobody cordon bindings
	says "only root"
}

@test "a link that is repointed and an account that is made anew are drift, until a reload" {
	ln -sfn 1 /opt/bot/current
	write bot '"exe": "/opt/bot/current/bot"' "$ANYWHERE"
	write ana '"user": "ana"' "$ANYWHERE"
	cordon reload
	ln -sfn 2 /opt/bot/current
	sed -i s/ana:x:2001/ana:x:2005/ /etc/passwd
	start_prober nobody /opt/bot/current/bot
	start_prober ana
	# With no help from doctor.
	eventually has_drift_event "its user has the uid 2005, and had 2001"
	has_drift_event "another program"
	exits 1 cordon doctor
	says "[${probers[0]}] of uid 65534, which bot matches"
	says "[${probers[1]}] of uid 2005, which ana matches"
	exits 1 as nobody cordon doctor
	says "differ from their files"
	cordon reload
	is "${probers[0]}" confined
	is "${probers[1]}" confined
	exits 0 cordon doctor
}

@test "a binding on the cgroups of the other driver is named" {
	write boxes '"cgroup": "/system.slice/docker-*.scope"' '"container"'
	exits 0 cordon reload
	says "matches nothing so far"
	mkdir /sys/fs/cgroup/docker
	exits 1 cordon doctor
	rmdir /sys/fs/cgroup/docker
	says "the other cgroup driver; write /docker/*"
}

@test "a user who joins a bound group is confined in what runs already, and kill ends that" {
	start_prober ana
	write team '"group": "team"'
	cordon reload
	is "$pid" free
	set_members ana
	eventually is "$pid" confined
	exits 1 chroot --userspec=2001:2001 --groups= / cat /srv/secret
	says "Permission denied"
	cordon kill team
	eventually not test -e "/proc/$pid/exe"

	set_members ''
	eventually login ana cat /srv/secret
}

@test "what a newcomer's bound program has started stays confined when the newcomer gets a cell" {
	install /bin/bash /opt/bot/bash
	write team '"group": "team", "exe": "/opt/bot/bash"' "$ANYWHERE"
	cordon reload
	stop_daemon
	set_members ana
	login ana /opt/bot/bash -c 'exec /opt/bot/1/bot /srv/secret' 3>&- &
	eventually pgrep confined- >/dev/null
	probers=("$(pgrep confined-)")
	start_daemon
	cordon reload
	is "${probers[0]}" confined
}

@test "a renamed binding keeps its cells, its processes and what was revoked" {
	write ana '"user": "ana"' "$ANYWHERE"
	cordon reload
	start_prober ana
	cordon revoke ana read=/etc/login.defs
	id=$(cordon ps --json | jq .cell)
	mv $BINDINGS/{ana,bot}.json
	exits 0 cordon reload
	says "bot was renamed: it was called ana"
	kill_daemon
	start_daemon
	same "$(cordon ps --json | jq -c '[.cell, .name, .team, .processes]')" "[$id,\"bot\",\"bot\",1]"
	exits 1 login ana cat /etc/login.defs
}

@test "a reload that would lock an administrator out is refused, and so is the same at a start" {
	start_prober admin
	set_members ana,admin
	for match in '"user": "admin"' '"exe": "/usr/sbin/sshd"' '"cgroup": "/user.slice"' '"group": "team"'; do
		echo "{\"match\": {$match}, \"profile\": \"account\", \"dry_run\": true}" >$BINDINGS/wide.json
		exits 1 cordon reload
		says "Nothing was changed; if that is meant, use cordon reload --revert-after"
	done
	exits 1 cordon reload --dry-run
	says "would confine admin, who is an administrator"

	write wide '"group": "team"'
	write admin '"user": "admin"'
	kill_daemon
	start_daemon
	is "$pid" free
	login admin cat /srv/secret
	exits 1 login ana cat /srv/secret
	exits 1 cordon doctor
	says 'the new binding "admin" confines nobody'
}

@test "an administrator who later joins a bound group stays free, and doctor says so" {
	write team '"group": "team"'
	cordon reload
	set_members admin
	login admin cat /srv/secret
	eventually has_drift_event "would confine admin"
	login admin cat /srv/secret
	exits 1 cordon doctor
	says "would confine admin, who is an administrator"
}

@test "a reload that would confine what started it is refused" {
	install -D /bin/bash /opt/runner/bash
	write runner '"exe": "/opt/runner/bash"'
	exits 1 /opt/runner/bash -c 'cordon reload; exit'
	says "from which this reload was started"
	exits 0 cordon reload
}

@test "a trial that is not confirmed frees whom it confined, and takes back rules and settings" {
	start_prober ana
	start_prober admin
	write one '"user": "ana"' "$ANYWHERE"
	cordon reload
	cordon revoke one read=/etc/login.defs

	write one '"user": "admin"'
	echo '{"metrics": {"listen": "127.0.0.1:9464"}}' >/etc/cordon/config.json
	exits 0 cordon reload --revert-after 8s
	says 'run "cordon reload --confirm"'
	is "$pid" confined
	: </dev/tcp/127.0.0.1/9464
	eventually is "$pid" free
	is "${probers[0]}" confined
	exits 1 login ana cat /etc/login.defs
	not bash -c ': </dev/tcp/127.0.0.1/9464'
	exits 1 cordon reload --confirm
	says "taken back"
	echo '{}' >/etc/cordon/config.json

	# Nor do the files come into force by themselves.
	kill_daemon
	start_daemon
	is "$pid" free
	exits 1 cordon doctor
	says "the last reload was not confirmed"
}

@test "a trial ends with its daemon, and one that is confirmed stays" {
	start_prober admin
	write admin '"user": "admin"'
	cordon reload --revert-after 1h
	kill_daemon
	is "$pid" confined
	start_daemon
	is "$pid" free

	cordon reload --revert-after 1h
	exits 1 cordon reload
	says "is on trial"
	cordon reload --confirm
	kill_daemon
	start_daemon
	cordon reload
	is "$pid" confined
	exits 0 cordon doctor
}

# bats test_tags=slow
@test "a word on the kernel's command line keeps every binding out of force" {
	write ana '"user": "ana"'
	cordon reload
	shut_down
	echo "quiet cordon.bindings=off" >cmdline
	mount --bind cmdline /proc/cmdline
	start_daemon
	umount /proc/cmdline
	login ana cat /srv/secret
	exits 1 cordon doctor
	says "cordon.bindings=off"
	cordon reload
	exits 1 login ana cat /srv/secret
}

is_frozen() {
	grep -q 'frozen 1' "/sys/fs/cgroup$(sed -n 's/^0:://p' "/proc/$1/cgroup")/cgroup.events"
}

@test "a frozen team does nothing, admits nobody, and goes on when it is thawed" {
	set_members ana
	write team '"group": "team"' "$ANYWHERE"
	cordon reload
	start_prober ana
	cgroup=$(<"/proc/$pid/cgroup") before=$(<"/proc/$pid/comm")
	cordon freeze team
	eventually is_frozen "$pid"
	kill -CONT "$pid"
	kill -USR1 "$pid"
	exits 125 login ana true
	set_members ana,ben
	eventually sh -c 'cordon ps --all | grep team:ben'
	exits 125 login ben true
	kill_daemon
	start_daemon
	cordon reload
	same "$(cordon ps --json | jq -r .state) $(<"/proc/$pid/comm")" "frozen $before"

	cordon thaw team
	eventually has_probed "$pid" "$before"
	same "$(<"/proc/$pid/cgroup")" "$cgroup"
	login ben true
	same "$(find /sys/fs/cgroup -name cordon-frozen)" ""
}

@test "a freeze outlasts a change of the match, a new name and the end of a trial" {
	set_members ana
	start_prober ana
	write one '"user": "ana"' "$ANYWHERE"
	cordon reload --revert-after 3s
	cordon freeze one
	eventually sh -c 'cordon bindings | grep "removed, frozen"'
	is_frozen "$pid"
	cordon thaw one
	is "$pid" confined

	cordon reload
	cordon freeze one
	write one '"user": "ana", "group": "team"' "$ANYWHERE"
	cordon reload --revert-after 1h
	exits 125 login ana true
	cordon reload --confirm
	rm $BINDINGS/one.json
	write two '"user": "ana"' "$ANYWHERE"
	cordon reload
	exits 125 login ana true
	cordon thaw two
	login ana true
}

@test "a first binding that was never loaded is an event, and a number is a name like any other" {
	write 70000 '"user": "ana"' "$ANYWHERE"
	eventually has_drift_event 70000
	cordon reload
	start_prober ana
	cordon kill 70000
	same "$(cordon audit --op kill --json | tail -n1 | jq -c '[.name, .user]')" '["70000","root"]'

	start_job
	mv $BINDINGS/{70000,"$job"}.json
	cordon reload
	exits 1 cordon freeze "$job"
	says "both a binding's name and another cell's id"
	denials=$(cordon audit --denied --json | wc -l)
	exits 0 cordon doctor
	same "$(cordon audit --denied --json | wc -l)" "$denials"
}

@test "an owner freezes a cell but cannot thaw what root froze, and kill ends it" {
	start_job --limit memory=200M
	exits 1 in_job 'cordon freeze job'
	says "only from outside"
	agent cordon freeze job
	exits 125 cell --join job -- true
	says "is frozen"
	agent cordon thaw job
	in_job true
	cordon freeze job
	exits 1 agent cordon thaw job
	says "only root"
	agent cordon kill job
	same "$(events "$job" 'select(.op == "freeze" or .op == "thaw") | .user' | xargs)" "agent agent root"
	same "$(find /sys/fs/cgroup -name 'cordon-*')" ""
}
