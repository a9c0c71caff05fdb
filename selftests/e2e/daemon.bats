# SPDX-License-Identifier: GPL-2.0
# The boundary holds when the daemon does not, and one user's doings are not another's trouble.
# shellcheck disable=SC2016 # the cell's shell expands these

load helpers

teardown() {
	end_all_cells
}

# bats test_tags=slow
@test "killing the daemon 100 times lets no access through" {
	loop='while :; do if read -r line <~/.ssh/id_ed25519; then echo >>leaked; fi 2>/dev/null; echo >tried; read -rt 0.02 <>fifo; done'
	agent mkfifo fifo
	background cordon run --name outer -- cordon run --name inner -- bash -c "$loop"
	outer=$!
	mkdir root && mkfifo root/fifo
	env -C root cordon run -- bash -c "$loop" >/dev/null 2>&1 3>&- &
	roots=$!
	eventually test -e tried -a -e root/tried
	before=$(cordon ps --json | jq -c 'del(.age_ms)')

	for _ in {1..100}; do
		kill_daemon
		exits 125 cell -- touch ran
		start_daemon
	done
	rm tried root/tried
	eventually test -e tried -a -e root/tried
	not test -e leaked -o -e root/leaked -o -e ran
	same "$(cordon ps --json | jq -c 'del(.age_ms)')" "$before"

	# The adopted cells can still be joined, and still end with their launcher.
	exits 1 cell --join inner -- cat ~/.ssh/id_ed25519
	says "Permission denied"
	kill -9 $outer $roots
	leaves_nothing

	# The control.
	background bash -c "$loop"
	eventually test -e leaked
	kill $!
}

@test "killing cordon run ends its cell and leaves nothing" {
	background cordon run -- sh -c 'touch $TMPDIR/file; setsid sleep 960 & exec sleep 961'
	eventually running 'sleep 960'
	kill -9 $!
	leaves_nothing
	not pgrep -f 'sleep 96[01]' -r S,R
}

# bats test_tags=slow
@test "a time limit holds with the daemon dead, launcher or not" {
	background cordon run --limit timeout=12s -- sh -c 'setsid sleep 962 & exec sleep 963'
	launcher=$!
	cell --keep --limit timeout=12s -- sh -c 'setsid sleep 964 >/dev/null 2>&1 &' 3>&-
	cordon run --keep --limit timeout=12s -- sh -c 'setsid sleep 961 >/dev/null 2>&1 &' 3>&-
	eventually running 'sleep 963'
	kill_daemon
	exits 125 cordon run -- true
	status=0 && wait $launcher || status=$?
	eventually not pgrep -f 'sleep 96[1234]' -r S,R
	exits 1 cordon doctor
	says "systemctl enable --now cordond"
	start_daemon
	same $status 124
	leaves_nothing
}

@test "one user cannot list, end, join or attach to what is another's" {
	background cordon run --name mine -- sleep 965
	background sleep 966
	free=$!
	eventually has_cell mine
	id=$(cordon ps --json | jq .cell)

	cd /tmp
	export HOME=/nonexistent
	same "$(as nobody cordon ps --json)" ""
	exits 1 as nobody cordon kill "$id"
	exits 1 as nobody cordon env "$id"
	exits 125 as nobody cordon run --join "$id" -- true
	exits 1 as nobody cordon attach $free
	says "another user's"
	exits 1 as nobody cordon reload
	has_cell mine
	exits 0 agent cordon attach $free
}

@test "a cell that may write everywhere cannot reach another's TMP" {
	tmp=$(cell --keep -- sh -c 'touch $TMPDIR/file; echo $TMPDIR; sleep 968 >/dev/null 2>&1 &' 3>&-)
	exits 1 cell --allow write=/ -- cat "$tmp/file"
	says "other cells' temporary files"
	agent cat "$tmp/file"
}

@test "root attaches a user's process with that user's home, and never the daemon" {
	agent sh -c 'mkfifo go && touch ~/.pgpass'
	background sh -c 'read x <go; cat ~/.pgpass 2>result'
	eventually pgrep -u agent -x sh
	HOME=/root cordon attach -w /home/agent $!
	echo >go
	wait $! || true
	grep -q "Permission denied" result

	kill_daemon
	rm /run/cordon/cordond.sock
	sh -c 'cordond & echo $! >/run/guest/cordond.pid; exec sleep 969' </dev/null >/dev/null 2>&1 3>&- &
	eventually test -S /run/cordon/cordond.sock
	cordon attach -p base $!
	cell -- true
}

# bats test_tags=slow
@test "after a boot, the rules that were used lately are compiled before they are needed" {
	rm -f /var/lib/cordon/recent/*
	for name in oldest one two three; do cell --allow "read=/srv/$name" -- true; done
	recent=(/var/lib/cordon/recent/*)
	same ${#recent[@]} 3
	echo damaged >/var/lib/cordon/recent/1000-damaged
	shut_down
	start_daemon
	PATIENCE=300 eventually eval '(($(daemon_figure compilations) == 3))'
	not test -e /var/lib/cordon/recent/1000-damaged
	mkdir -p /srv/three
	cell --allow read=/srv/three -- ls /srv/three
	exits 2 cell --allow read=/srv/two -- ls /srv/three
	same "$(daemon_figure compilations)" 3
	cell --allow read=/srv/oldest -- true
	same "$(daemon_figure compilations)" 4
}

@test "the daemon reads no file for a caller" {
	(umask 077 && echo '{"extends": ["workspace"], "secret": 1}' >/tmp/private.json)
	exits 125 cell -p /tmp/private.json -- true
	says "Permission denied"
	does_not_say secret
}

@test "silent, slow and malformed clients delay nobody" {
	cat >rogue.py <<-'EOF'
		import socket, struct, subprocess

		def client(data):
		    sock = socket.socket(socket.AF_UNIX)
		    sock.connect("/run/cordon/cordond.sock")
		    sock.send(data)
		    return sock

		def framed(body):
		    return struct.pack("I", len(body)) + body

		waiting = [client(data) for data in (b"", b"\1", struct.pack("I", 999) + b"part") * 20]
		terms = b"\0" * 34
		for data, answer in (
		    (b"\xff" * 8, b"too large"),
		    (framed(b"\x63"), b"different versions"),
		    (framed(b"\7\x63"), b"malformed"),
		    (framed(b"\7\1\0\3bad\x22" + terms + b"\0" * 5), b"rule list is malformed"),
		):
		    assert answer in client(data).recv(999), answer

		hoard = [client(struct.pack("I", 15 << 20)) for _ in range(5)]
		assert b"one user may have" in hoard[-1].recv(999)
		subprocess.run(["cordon", "run", "--", "true"], check=True)
	EOF
	agent /usr/bin/python3 rogue.py
}

# bats test_tags=slow
@test "a user's cells and automata are capped, and others go on" {
	kill_daemon
	start_daemon --cells-per-user 2
	exits 125 cell -- cordon run -- cordon run -- true
	says "one user may have 2 cells"
	cell -- cordon run -- true
	kill_daemon
	start_daemon

	# Each of these takes a third of the pool.
	for round in 1 2; do
		background cordon run -p temp-only --name big$round --allow "read=/$round/*a$(printf '[ab]%.0s' {1..18})" -- sleep 967
		eventually settled big$round $!
	done
	grep -q "words of automata" "$BATS_TEST_TMPDIR/log"
	(cd /tmp && HOME=/nonexistent as nobody cordon run -- true)
}

settled() {
	has_cell "$1" || ! kill -0 "$2" 2>/dev/null
}

# Last, since it replaces what is loaded.
# bats test_tags=slow
@test "when the map of labels is full, a fork is refused" {
	leaves_nothing
	kill_daemon
	rm -r /sys/fs/bpf/cordon
	start_daemon --max-processes 8
	install "$TOOLS/bomb" .
	exits 124 cell --limit timeout=6s -- sh -c 'exec ./bomb >count 2>errors'
	says "the kernel has no room"
	(($(wc -c <count) <= 8))
	test -s errors
	leaves_nothing
	exits 124 cordon run -w /tmp --limit timeout=6s --allow exec="$PWD" -- sh -c 'exec ./bomb >/tmp/count 2>/dev/null'
	says "the kernel has no room"
}
