# SPDX-License-Identifier: GPL-2.0
# When the host misbehaves, nothing is set free and nobody waits for ever.
# shellcheck disable=SC2016,SC2154 # the cell's shell expands these; start_job sets $job

load helpers

BINDINGS=/etc/cordon/bindings.d
SECRET=/srv/outside

setup() {
	fresh_home
	echo secret >$SECRET
}

teardown() {
	kill -CONT "$(</run/guest/cordond.pid)" || start_daemon
	rm -rf /etc/cordon/{bindings.d,profiles,mcp.d,providers.d}/* /srv/conf
	cordon reload
	end_all_cells
}

# setpriv changes the group after the user, when it is already confined and may not.
as_agent() {
	chroot --userspec=1000:1000 --skip-chdir / "$@"
}

bind() {
	echo "{\"match\": {$2}, \"profile\": \"${3:-account}\"${4:+, $4}}" >"$BINDINGS/$1.json"
}

is_confined() {
	exits 0 as_agent true
	exits 1 as_agent cat $SECRET
	says "Permission denied"
}

# shrink DIRECTORY OPTIONS: moves it to a small filesystem of its own, while the daemon is down.
shrink() {
	mount -t tmpfs -o "$2" none /mnt/disk
	cp -a "$1/." /mnt/disk
	mount --move /mnt/disk "$1"
}

unshrink() {
	rm -rf "$BATS_TEST_TMPDIR/moved"
	cp -a "$1" "$BATS_TEST_TMPDIR/moved"
	umount -l "$1"
	rm -rf "$1"
	mv "$BATS_TEST_TMPDIR/moved" "$1"
}

fill() {
	cat /dev/zero >"$1/filler" 2>/dev/null || true
}

# bats test_tags=slow
@test "after a boot, the last good bindings hold for a broken file and for one past the limit" {
	bind zeta '"user": "agent"'
	cordon reload
	shut_down
	echo '{"match": ' >$BINDINGS/zeta.json
	for uid in {5001..5032}; do bind "other-$uid" "\"user\": $uid" '{}'; done
	start_daemon --no-module
	is_confined
	exits 126 chroot --userspec=5001:5001 / true
	exits 1 cordon doctor
	says "the bindings of the last good reload are in force"
}

# bats test_tags=slow
@test "with no inode free at the first start, bound users are denied until that mends" {
	shut_down
	bind agent '"user": "agent"'
	rm -rf /var/lib/cordon/*
	mount -t tmpfs -o nr_inodes=2 none /var/lib/cordon
	touch /var/lib/cordon/filler
	start_daemon
	exits 126 as_agent true
	exits 1 cordon doctor
	says "denied everything until that mends"
	mount -o remount,nr_inodes=40 /var/lib/cordon
	eventually as_agent true
	is_confined
	exits 0 cordon doctor
	kill_daemon
	unshrink /var/lib/cordon
	start_daemon
}

# The inodes of a cell that has ended come free a moment later.
is_out_of_inodes() {
	mktemp /var/lib/cordon/filler.XXXXXX &>/dev/null && return 1
	exits 1 as nobody cordon run -- mktemp
}

@test "one user who fills the disk does not keep another's cells from starting" {
	kill_daemon
	shrink /var/lib/cordon "nr_inodes=$(($(find /var/lib/cordon | wc -l) + 30))"
	start_daemon
	cell --keep -q -- sh -c 'cd $TMPDIR; touch $(seq 50); sleep 980 >/dev/null 2>&1 &' 3>&- 2>/dev/null
	cd /tmp
	HOME=/nonexistent exits 0 as nobody cordon run -- cordon run -- true
	HOME=/nonexistent eventually is_out_of_inodes
	says "there is no room in /var/lib/cordon"
	end_all_cells
	kill_daemon
	rm -f /var/lib/cordon/filler.*
	unshrink /var/lib/cordon
	start_daemon
}

@test "with /run and the trail's disk both full, revoke fails and every denial is counted" {
	agent touch open closed{1..40}
	kill_daemon
	shrink /run/cordon size=1M
	shrink /var/log/cordon size=1M
	start_daemon
	start_job --deny 'read=closed*'
	fill /run/cordon
	fill /var/log/cordon
	exits 1 cordon revoke job read="$PWD/open"
	says "No space left"
	in_job 'cat open'

	for _ in 1 2 3; do exits 1 in_job 'cat closed*'; done
	cordon audit --cell job >/dev/null
	kill_daemon
	start_daemon
	rm /{run,var/log}/cordon/filler
	eventually cordon doctor >/dev/null
	same "$(total "$job" '"verdict":"deny".*("op":"lost"|/closed)')" 120
	cordon audit verify
	end_all_cells
	kill_daemon
	unshrink /run/cordon
	unshrink /var/log/cordon
	start_daemon
}

@test "a binding whose workspace hangs is denied everything, and holds up nobody" {
	mkdir -p /srv/hung
	exec 7<>/dev/fuse
	busybox mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0,allow_other none /srv/hung
	bind agent '"user": "agent"'
	bind hung '"user": "nobody"' account '"workspace": "/srv/hung"'
	cordon reload >said 2>&1 3>&- 7>&- &
	eventually pgrep -x cordon-loader -u 65528 -r D,S -P "$(</run/guest/cordond.pid)" >/dev/null
	# While it waits: of root's powers, the loader has only that to read every file.
	exits 0 cat "/proc/$(pgrep -ox cordon-loader)/status"
	says $'CapPrm:\t0000000000000004'
	says $'NoNewPrivs:\t1'
	exits 0 timeout 60 cordon ps
	wait $!
	grep -q "hung.json: cannot use the workspace /srv/hung: .* does not answer" said
	exits 126 chroot --userspec=nobody:nogroup / true
	is_confined
	exec 7>&-
	umount /srv/hung
}

@test "a daemon whose loader fails keeps the bindings in force, and starts no cell" {
	local loader=/usr/local/lib/cordon/cordon-loader

	bind agent '"user": "agent"'
	cordon reload
	kill_daemon
	mount --bind /usr/bin/false $loader
	exits 1 timeout 100 cordond
	umount $loader
	says "cordon-loader could not read /etc/cordon"
	is_confined
	start_daemon
}

# bats test_tags=slow
@test "a helper that dies is started again, and doctor names one that is stuck" {
	keeper=$(pgrep -nx cordon-keeper)
	kill -9 "$keeper"
	eventually not test -e "/proc/$keeper"
	exits 0 cordon doctor
	says "all answer: gate, keeper"

	gate=$(pgrep -f 'cordon-service gate')
	kill -STOP "$gate"
	exits 1 cordon doctor
	kill -CONT "$gate"
	says "no answer from: gate"
}

# bats test_tags=slow
@test "with the daemon stopped, a time limit holds, and clients say so and give up" {
	background timeout 100 cordon run --limit timeout=6s -- sh -c 'setsid sleep 981 & exec sleep 982'
	launcher=$!
	cell --keep --limit timeout=6s -- sh -c 'setsid sleep 983 >/dev/null 2>&1 &' 3>&-
	eventually running 'sleep 982'
	kill -STOP "$(</run/guest/cordond.pid)"
	exits 1 timeout 100 cordon doctor
	says "waiting for cordond, which does not answer"
	says "it is stopped or stuck"
	not pgrep -f '^sleep 98[123]' -r S,R
	status=0 && wait $launcher || status=$?
	same $status 124
	grep -q "it is stopped or stuck" "$BATS_TEST_TMPDIR/log"
}

@test "System V objects, and what root gave away in TMP, end with the cell" {
	outside=$(agent ipcmk -Q)
	cell -- sh -ec 'ipcmk -M 4096; ipcmk -Q; ipcmk -S 1'
	same "$(ipcs | grep -c agent)" 1
	ipcrm -q "${outside##* }"

	cordon run --allow capabilities=chown -- sh -ec 'cd $TMPDIR; mkdir -m700 given; touch given/file; chown nobody given/file given .'
	leaves_nothing
}

@test "what the configuration links to or names is as safe as the configuration" {
	mkdir -p /srv/conf/more ~/dotfiles ~/.config/cordon/profiles
	echo '{}' | tee /srv/conf/{config,parent,named,free}.json ~/dotfiles/own.json >/dev/null
	echo '{"extends": ["account", "/srv/conf/parent.json"]}' >/srv/conf/profile.json
	echo '{"match": {"user": 5001}, "profile": "linked"}' >/srv/conf/more/binding.json
	ln -s more/binding.json /srv/conf/binding.json
	ln -sf /srv/conf/config.json /etc/cordon/config.json
	ln -s /srv/conf/binding.json $BINDINGS/linked.json
	ln -s /srv/conf/profile.json /etc/cordon/profiles/linked.json
	ln -s ~/dotfiles/own.json ~/.config/cordon/profiles/own.json
	chown -R agent: ~
	bind named '"user": 5002' /srv/conf/named.json
	cordon reload

	cd /srv/conf
	for file in config profile parent named binding more/binding; do
		exits 2 cordon run --allow write=/ -- sh -c "echo >>$file.json"
		says "Permission denied"
		echo >>$file.json
	done
	exits 1 cordon run --allow write=/ -- rm binding.json
	cordon run --allow write=/ -- sh -c "echo >>free.json"
	exits 2 cell -w ~/dotfiles -- sh -c 'echo >>~/dotfiles/own.json'
	says "Cordon's own files"
	rm /etc/cordon/config.json
}

@test "while a provider's file is bad, root's binding and attach do not leave its key open" {
	install -m600 /dev/stdin /srv/key <<<sk-0123456789
	install -D /usr/bin/cat /opt/tool/cat
	echo '{"extends": ["base"], "allow": {"read": ["/"], "exec": ["/"]}}' >/etc/cordon/profiles/wide.json
	bind tool '"exe": "/opt/tool/cat", "user": "root"' wide
	cordon reload
	exits 0 /opt/tool/cat /srv/key
	echo '{"key_file": "/srv/key", ' >/etc/cordon/providers.d/bad.json
	kill_daemon
	start_daemon
	exits 126 env /opt/tool/cat /srv/key

	sleep 984 3>&- &
	exits 1 cordon attach -p wide $!
	kill $!
	says "could not be kept from this cell"
}

@test "cells started in a loop stay within their tree's share of the trail" {
	configure '{"audit": {"cell_share": "8K"}}'
	cell --name loop -- sh -c 'for i in $(seq 40); do cordon run -- true; done'
	configure '{}'
	(($(cordon audit --cell loop --json | wc -c) < 16384))
	same "$(total loop '"op":"(start|end|exec|exit|connect|lost)"')" $((3 + 1 + 2 + 40 * 7))
}

@test "root in a cell has a quota, and unconfined root has none" {
	kill_daemon
	start_daemon --cells-per-user 1
	exits 125 cordon run -- cordon run -- cordon run -- true
	says "one user may have 1 cells"
	for _ in 1 2; do cordon run --keep -- sh -c 'sleep 985 >/dev/null 2>&1 &' 3>&-; done
	kill_daemon
	start_daemon
}

@test "another user's command does not wait for a flood of denials to be stored" {
	agent touch closed{1..40}
	start_job --deny 'read=closed*' --allow exec="$TOOLS"
	kill -STOP "$(</run/guest/cordond.pid)"
	in_job "$TOOLS/flood 1 8000 closed*"
	(cd /tmp && HOME=/nonexistent as nobody cordon run --name other -- true) 3>&- &
	eventually pgrep -u nobody -x cordon -r S >/dev/null
	kill -CONT "$(</run/guest/cordond.pid)"
	wait $!
	same "$(total "$job" '"verdict":"deny".*("op":"lost"|/closed)')" 8000
	cordon audit verify
	tac /var/log/cordon/audit.jsonl | grep -m1 -E '/closed|"op":"end".*"name":"other"' | grep -q /closed
}

# bats test_tags=slow
@test "a kernel that lacks a hook it should have is refused" {
	kill_daemon
	eventually cordond --unload
	sed 's/bpf_lsm_file_truncate/bpf_lsm_file_shortens/' /sys/kernel/btf/vmlinux >/tmp/vmlinux
	exits 1 timeout 100 unshare -m sh -c 'mount --bind /tmp/vmlinux /sys/kernel/btf/vmlinux && exec cordond --no-module'
	says "should offer BPF the hook file_truncate"
	start_daemon --no-module
}
