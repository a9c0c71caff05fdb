# SPDX-License-Identifier: GPL-2.0
# Confinement with no wrapper: by user, group, program and cgroup.
# shellcheck disable=SC2016 # the bound shell expands these

load helpers

SERVERS=$BATS_TEST_DIRNAME/../../build/servers
BINDINGS=/etc/cordon/bindings.d
SECRET=/srv/outside

setup() {
	fresh_home
	echo secret >$SECRET
}

teardown() {
	cordon ps >/dev/null || start_daemon
	rm -f $BINDINGS/* /etc/cordon/profiles/*
	cordon reload
	end_all_cells
	[[ -z ${server:-} ]] || kill "$server"
}

# setpriv changes the group after the user, when it is already confined and may not.
agent() {
	chroot --userspec=1000:1000 --skip-chdir / "$@"
}

bind() {
	echo "{\"match\": {$2}, \"profile\": \"${3:-account}\"}" >"$BINDINGS/$1.json"
	cordon reload
}

is_denied() {
	exits 1 "$@" cat $SECRET
	says "Permission denied"
}

is_free() {
	exits 0 "$@" cat $SECRET
}

@test "a bound user is confined through su, also with the daemon dead, and others are not" {
	is_free su agent -c 'exec "$@"' -- -
	bind agent '"user": "agent"'
	is_denied su agent -c 'exec "$@"' -- -
	su - agent -c 'touch app/made'
	is_free as nobody

	kill_daemon
	is_denied agent
	is_denied agent env -i setsid -w
	start_daemon
	is_denied agent
	same "$(cordon ps --json | jq -c '[.name, .binding, .uid]')" '["agent",true,0]'
}

@test "the label goes on when all three uids change, and not for a borrowed one" {
	bind agent '"user": "agent"'
	exits 0 /usr/bin/python3 -Sc "import os; os.seteuid(1000); open('$SECRET'); os.seteuid(0); open('$SECRET')"
	exits 1 /usr/bin/python3 -Sc "import os; os.setuid(1000); open('$SECRET')"
	says PermissionError
}

@test "a program with threads can become a bound user, and no other after that" {
	bind agent '"user": "agent"'
	exits 0 node -e "process.setuid(1000); try { fs.readFileSync('$SECRET') } catch (error) { console.log(error.code) }"
	same "$output" EACCES
	# One thread alone changes its user, and another is still root.
	exits 0 /usr/bin/python3 -Sc "import ctypes, os, threading
call = ctypes.CDLL(None, use_errno=True).syscall; setuid = {'x86_64': 105, 'aarch64': 146}[os.uname().machine]
first = threading.Thread(target=call, args=(setuid, 1000)); first.start(); first.join()
print(call(setuid, 65534), ctypes.get_errno(), call(setuid, 1000))"
	same "$output" "-1 1 0"
}

@test "a bound user can narrow further, and cannot end or leave the binding's cell" {
	bind agent '"user": "agent"'
	exits 1 cell -p read-only -- touch file
	cell -- touch file
	is_denied cell --allow read=/ --
	exits 1 agent cordon kill agent
	exits 126 agent sh -c "cp /usr/bin/true ~/ok && ~/ok && /usr/bin/su -c true root"
	cell --keep --name agent -- sh -c 'sleep 970 >/dev/null 2>&1 &' 3>&-
	cordon env agent | grep -qx 'TMPDIR="/var/lib/cordon/tmp/[0-9-]*"'
	cordon kill agent
	not running 'sleep 970'
}

@test "reload sweeps in what runs, swaps its rules, and a bad file changes nothing" {
	agent mkfifo ask answer
	background bash -c "while read -r _ <ask; do { read -r x <$SECRET && echo free || echo denied; } >answer; done"
	server=$!
	verdict() { echo >ask && cat answer; }
	same "$(verdict)" free

	echo '{"extends": ["account"]}' >/etc/cordon/profiles/own.json
	bind agent '"user": "agent"' own
	same "$(verdict)" denied
	id=$(cordon ps --json | jq .cell)

	echo '{"extends": ["account"], "allow": {"read": ["/srv"]}}' >/etc/cordon/profiles/own.json
	echo '{"match": {"user": "no-such-user"}, "profile": "base"}' >$BINDINGS/bad.json
	exits 1 cordon reload
	says 'bad.json: there is no user "no-such-user"'
	same "$(verdict)" denied

	rm $BINDINGS/bad.json
	cordon reload
	same "$(verdict)" free
	same "$(cordon ps --json | jq .cell)" "$id"

	bind agent '"user": "agent"'
	same "$(verdict)" denied
	rm $BINDINGS/agent.json
	exits 0 cordon reload
	says '1 process keeps the rules of agent until "cordon release agent"'
	same "$(verdict)" denied
	is_free agent
	same "$(cordon ps --json | jq -c '[.cell, .state]')" "[$id,\"removed\"]"
	exits 1 agent cordon release agent
	cordon release agent
	same "$(verdict)" free
	same "$(cordon audit --op binding --op release --json | tail -n2 | jq -r '.kind // .op' | xargs)" "remove release"
}

@test "a user's own files cannot hold up a reload, and root cannot be locked out" {
	agent mkdir -p ~/.git/worktrees/{1..1024}
	exits 0 bind agent '"user": "agent"'
	says "too many worktrees"
	exits 126 agent true

	exits 1 bind root '"group": "root"'
	says "would confine all of root"
	is_free env
}

@test "a binding whose profile is broken at start-up denies everything" {
	kill_daemon
	echo '{"match": {"user": "agent"}, "profile": "missing"}' >$BINDINGS/agent.json
	start_daemon
	exits 126 agent true
	exits 1 cordon doctor
	says 'no profile is named "missing"'
}

@test "a server that is confined while it runs can be reached from its own cell, and an outsider's cannot" {
	serve() { exec /usr/bin/python3 -Sc "import socket, time; s = socket.create_server(('127.0.0.1', $1)); time.sleep(900)"; }
	export -f serve
	background bash -c 'serve 8001'
	serve 8002 3>&- &
	server=$!
	eventually bash -c ': </dev/tcp/127.0.0.1/8001 && : </dev/tcp/127.0.0.1/8002' 2>/dev/null
	bind agent '"user": "agent"'
	agent bash -c ': </dev/tcp/127.0.0.1/8001'
	exits 1 agent bash -c ': </dev/tcp/127.0.0.1/8002'
	says "Permission denied"
}

@test "among many bindings, each process finds its own" {
	local n

	for n in {1..12}; do
		install -D /usr/bin/env "/opt/tools-$n/bin/env"
		echo "{\"match\": {\"user\": 50$n}, \"profile\": \"temp-only\"}" >"$BINDINGS/user-$n.json"
		echo "{\"match\": {\"user\": 0, \"exe\": \"/opt/none-$n\"}, \"profile\": \"{}\"}" >"$BINDINGS/root-$n.json"
		echo "{\"match\": {\"user\": 60$n, \"group\": 7}, \"profile\": \"{}\"}" >"$BINDINGS/both-$n.json"
	done
	echo '{"extends": ["temp-only"], "allow": {"exec": ["/opt"]}}' >/etc/cordon/profiles/tool.json
	echo '{"match": {"exe": "/opt/tools-{3,4}/bin/env"}, "profile": "tool"}' >$BINDINGS/named.json
	exits 0 bind pattern '"exe": "/opt/*-1?/bin"' tool
	says "38 bindings"
	is_denied setpriv --reuid=5012
	is_free setpriv --reuid=6012
	for n in 3 4 11; do is_denied "/opt/tools-$n/bin/env"; done
	is_free /opt/tools-5/bin/env
}

@test "by group, by program, and only when all that is given holds" {
	bind group '"group": "4242"'
	is_denied setpriv --reuid=1000 --regid=1000 --groups=7,4242
	is_denied setpriv --reuid=5000 --regid=4242 --clear-groups
	is_free agent

	install -D /usr/bin/env /opt/tool/env
	ln -sfn tool /opt/current
	echo '{"extends": ["temp-only"], "allow": {"exec": ["${COMMAND}"]}}' >/etc/cordon/profiles/tool.json
	bind tool '"exe": "/opt/current/env", "user": "nobody"' tool
	is_denied as nobody /opt/tool/env
	is_free as nobody env
	is_free agent /opt/tool/env
	# An upgrade replaces the file, and the binding follows the name.
	install /usr/bin/env /opt/tool/env
	is_denied as nobody /opt/current/env
}

@test "by cgroup, which may come later, and with paths as the container sees them" {
	echo '{"extends": ["temp-only"], "allow": {"read": ["/media/inside"]}}' >/etc/cordon/profiles/container.json
	bind container '"cgroup": "/machine.slice/box-*.scope"' container
	mkdir -p /sys/fs/cgroup/machine.slice/{box-1,other}.scope /media/inside
	within() {
		unshare -m sh -c "mount --bind /srv /media/inside && echo 0 >/sys/fs/cgroup/machine.slice/$1.scope/cgroup.procs"' && exec "$@"' - "${@:2}"
	}
	is_denied within box-1
	exits 0 within box-1 cat /media/inside/outside
	is_free within other
}

@test "through cron" {
	bind agent '"user": "agent"'
	mkdir -p /var/spool/cron/crontabs
	cp "$SERVERS/etc/pam.d/cron" /etc/pam.d/
	echo "@reboot agent cat $SECRET >app/result 2>&1" >/etc/crontab
	"$SERVERS/usr/sbin/cron" -f 3>&- &
	server=$!
	eventually test -s result
	same "$(<result)" "cat: $SECRET: Permission denied"
}

start_sshd() {
	mkdir -p /run/sshd /etc/ssh
	grep -q ^sshd: /etc/passwd || echo 'sshd:x:99:65534::/run/sshd:/usr/sbin/nologin' >>/etc/passwd
	[[ -e /etc/ssh/key ]] || ssh-keygen -qt ed25519 -N '' -f /etc/ssh/key
	cp "$SERVERS/etc/pam.d/sshd" /etc/pam.d/
	cat >/etc/ssh/sshd_config <<-EOF
		ListenAddress 127.0.0.1
		HostKey /etc/ssh/key
		AuthorizedKeysFile /etc/ssh/key.pub
		KexAlgorithms curve25519-sha256
		UsePAM yes
		Subsystem sftp internal-sftp
	EOF
	printf '%s\n' 'IdentityFile /etc/ssh/key' 'StrictHostKeyChecking no' 'UserKnownHostsFile /dev/null' \
		'LogLevel ERROR' 'BatchMode yes' >/etc/ssh/ssh_config
	"$SERVERS/usr/sbin/sshd" -De 2>>"$BATS_TEST_TMPDIR/log" 3>&- &
	server=$!
	eventually bash -c ': </dev/tcp/127.0.0.1/22' 2>/dev/null
}

@test "through sshd: a shell, a terminal, scp and forwarding, while it serves others" {
	start_sshd
	bind agent '"user": "agent"'
	is_denied ssh -n agent@127.0.0.1
	exits 0 ssh -tt agent@127.0.0.1 'echo works >$(tty)' </dev/null
	says works

	scp $SECRET agent@127.0.0.1:app/copy
	exits 1 scp agent@127.0.0.1:$SECRET /tmp/copy
	says "Permission denied"

	exits 255 ssh -n -W 127.0.0.1:22 agent@127.0.0.1
	does_not_say SSH-2.0

	is_free ssh -n root@127.0.0.1
	exits 0 ssh -n -W 127.0.0.1:22 root@127.0.0.1
	says SSH-2.0

	# The control: it was the binding that refused.
	rm $BINDINGS/agent.json
	cordon reload
	exits 0 ssh -n -W 127.0.0.1:22 agent@127.0.0.1
	says SSH-2.0
}
