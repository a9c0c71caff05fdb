# The trail: what it holds, who may read it, and that it adds up whatever goes wrong.
# shellcheck disable=SC2016,SC2088,SC2154 # the cell's shell, or Cordon, expands these; start_job sets $job
load helpers

TRAIL=/var/log/cordon

setup() {
	fresh_home
	agent mkdir closed
	agent touch closed/{1..40}
}

teardown() {
	kill -CONT "$(</run/guest/cordond.pid)"
	end_all_cells
}

stored() {
	total "$1" "\"verdict\":\"$2\".*\"op\":\"read\",\"object\":\"$HOME/app/closed/"
}

lost() {
	total "$1" '"verdict":"deny".*"op":"lost"'
}

@test "a denial that the program ignores is in the trail, with process, path and rule" {
	pid=$(cell --name ignores -- bash -c 'read -r line <~/.ssh/id_ed25519; echo $$' 2>/dev/null)
	same "$(events ignores 'select(.verdict == "deny") | [.version, .op, .object, .exe, .pid, .uid, .profile, .reason, .host, .boot_id]')" \
		"[1,\"read\",\"$HOME/.ssh/id_ed25519\",\"/usr/bin/bash\",$pid,1000,\"workspace\",\"private keys\",\"guest\",\"$(</proc/sys/kernel/random/boot_id)\"]"
	rule=$(agent cordon explain --json read ~/.ssh/id_ed25519 | jq -r .rule || true)
	same "$(events ignores 'select(.verdict == "deny") | .rule')" "$rule"
	same "$(events ignores .op | xargs)" "start exec read exit end"
	same "$(events ignores 'select(.op == "start") | .hash')" "$(agent cordon inspect --flatten | sha256sum | cut -c-64)"
	date -d "$(events ignores .time | head -n1)"
}

@test "execs carry their arguments, connections are there, and no value from the environment is" {
	install /usr/bin/true /tmp/tool
	SECRET=hunter2 exits 1 cell --name net --allow env=SECRET --allow connect=127.0.0.1:9 \
		-p workspace -p '{"env": {"SET": "hunter3"}}' -- bash -c '/tmp/tool "a b" c; echo >/dev/tcp/127.0.0.1/9; echo >/dev/tcp/192.0.2.1/9'
	same "$(events net 'select(.object == "/tmp/tool") | [.verdict, .op, .rule, .argv]' | uniq)" \
		'["deny","exec","otherwise",["/tmp/tool","a b","c"]]'$'\n''["deny","read","otherwise",null]'
	same "$(events net 'select(.op == "connect") | [.verdict, .object, .rule]')" \
		'["allow","127.0.0.1:9","the command line"]'$'\n''["deny","192.0.2.1:9","otherwise"]'
	cell --name long -- true "$(printf 'x%.0s' {1..5000})"
	same "$(events long 'select(.op == "exec") | [.argv_cut, (.argv[1] | length)]')" '[true,4089]'
	not grep -r hunter $TRAIL
}

@test "\"all\" records what is allowed, and an inner cell cannot turn it off" {
	cell --name default -- cat closed/1
	cell --name all --audit all -- cordon run --audit denials -- cat closed/1
	same "$(stored default allow) $(stored all allow)" "0 1"
}

@test "odd names and arguments stay text" {
	name=$'a\n"b"\\ \e[2J\xc2\x9b<i>\xff'
	agent touch "closed/$name"
	exits 1 cell --name odd --deny read=closed -- cat "closed/$name"
	same "$(events odd 'select(.verdict == "deny") | .object')" "$HOME/app/closed/${name%$'\xff'}\\xff"
	same "$(events odd 'select(.verdict == "deny") | .object_hex')" "$(printf %s "$HOME/app/closed/$name" | od -An -tx1 | tr -d ' \n')"
	same "$(events odd 'select(.op == "exec") | .argv[1]')" "closed/${name%$'\xff'}\\xff"
	cordon audit --cell odd >text
	same "$(wc -l <text)" 5
	not env LC_ALL=C grep -P '[^ -~]' text $TRAIL/audit.jsonl
}

@test "users see their own cells, and a cell its own denials" {
	(cd /tmp && HOME=/nonexistent as nobody cordon run --name theirs -- true)
	exits 1 cell --name mine -- cat ~/.ssh/id_ed25519
	same "$(agent cordon audit --cell theirs || as nobody cordon audit --cell mine)" ""
	exits 1 agent cordon audit --cell theirs --denied --json
	says "has nothing of a cell"
	same "$(cordon audit --cell theirs | wc -l) $(agent cordon audit --cell mine --denied --since 1h | wc -l)" "4 1"
	same "$(agent cordon audit --cell mine --since "$(date -d '1 hour' +%FT%T%:z)")" ""
	exits 1 agent cordon audit verify
	says "only root"

	same "$(cell -- sh -c 'cat ~/.ssh/id_ed25519 2>&-; cordon audit --json' | jq -c '[.verdict, .reason]')" '["deny","private keys"]'
}

@test "audit -f goes on across a restart of the daemon" {
	background cordon audit -f --cell late --denied
	follower=$!
	for round in 1 2; do
		exits 1 cell --name late --deny read=closed -- cat closed/$round
		eventually grep -q "deny read $HOME/app/closed/$round by cat" "$BATS_TEST_TMPDIR/log"
		kill_daemon
		start_daemon
	done
	kill $follower
	same "$(grep -c 'deny read' "$BATS_TEST_TMPDIR/log")" 2
}

# bats test_tags=slow
@test "100,000 denied opens are stored or counted, each once, while the daemon is killed in mid-write" {
	new_trail 200M
	start_job --allow exec="$TOOLS" --deny read=closed
	for _ in {1..5}; do
		order "$TOOLS/flood 4 20000 closed/{1..40}"
		for _ in 1 2; do
			sleep 0.$((RANDOM % 9 + 1))
			kill_daemon
			cordond </dev/null >>/var/log/cordond.log 2>&1 3>&- &
			echo $! >/run/guest/cordond.pid
			disown
			sleep 0.5
		done
		same "$(result)" "0 20000"
	done
	kill_daemon
	start_daemon
	stored=$(stored "$job" deny) lost=$(lost "$job")
	echo "# $stored stored, $lost lost" >&3
	same $((stored + lost)) 100000
	cordon audit verify
}

@test "repeats are folded" {
	new_trail 200M
	same "$(cell --name same --allow exec="$TOOLS" --deny read=closed -- "$TOOLS/flood" 4 20000 closed/1)" "0 20000"
	same $(($(stored same deny) + $(lost same))) 20000
	(($(cordon audit --cell same | wc -l) < 20000))
}

@test "with the daemon dead, a noisy cell loses its own events and nobody else's" {
	start_job --deny read=closed
	agent mkfifo go
	background cordon run -q --name noisy --allow exec="$TOOLS" --deny read=closed -- bash -c \
		'read -r _ <go; "$0" 4 16000 closed/{1..40} >done' "$TOOLS/flood"
	eventually has_cell noisy
	kill_daemon
	echo >go
	wait $!
	exits 1 in_job 'cat closed/{1..40}'
	not grep -q '"name":"job".*closed' $TRAIL/audit.jsonl
	start_daemon
	same "$(stored "$job" deny) $(lost "$job")" "40 0"
	lost=$(lost noisy)
	same $(($(stored noisy deny) + lost)) 16000
	((lost > 0))
}

@test "under strict, what is performed is stored, and the rest does not happen" {
	start_job --audit strict --allow exec="$TOOLS"
	kill -STOP "$(</run/guest/cordond.pid)"
	read -r opened denied < <(echo "exec $TOOLS/flood 4 20000 closed/1" >orders; until [[ -s output ]]; do sleep 0.2; done; cat output)
	kill -CONT "$(</run/guest/cordond.pid)"
	echo "# $opened performed, $denied refused" >&3
	((opened > 0 && denied > 0 && opened + denied == 20000))
	same "$(stored "$job" allow)" "$opened"
	(($(lost "$job") >= denied))
}

@test "a cell that has used its share is only counted, and others go on" {
	configure '{"audit": {"cell_share": "16K"}}'
	start_job --deny read=closed --allow exec="$TOOLS"
	in_job "$TOOLS/flood 1 80 closed/{1..40}"
	same "$(stored "$job" deny)" 80
	in_job "$TOOLS/flood 1 80 closed/{1..40}"
	same "$(stored "$job" deny) $(lost "$job")" "80 80"
	kill_daemon
	start_daemon
	in_job "$TOOLS/flood 1 80 closed/{1..40}"
	same "$(stored "$job" deny) $(lost "$job")" "80 160"
	has_event "$job" '.op == "lost" and (.reason | test("share"))'
	exits 1 cell --name other --deny read=closed -- cat closed/1
	same "$(stored other deny)" 1
	configure '{}'
}

@test "what is allowed displaces no denial, in the trail or in the kernel" {
	configure '{"audit": {"cell_share": "16K"}}'
	start_job --deny read=closed --allow exec="$TOOLS" --audit all
	in_job "$TOOLS/flood 1 80 /usr/bin/{a..z}*"
	eventually has_event "$job" '.op == "lost" and .verdict == "allow"'
	exits 1 in_job 'cat closed/1'
	same "$(stored "$job" deny) $(lost "$job")" "1 0"
	end_all_cells
	rm orders results

	configure '{}'
	start_job --deny read=closed --allow exec="$TOOLS" --audit all
	kill -STOP "$(</run/guest/cordond.pid)"
	in_job "$TOOLS/flood 1 12000 /usr/bin/true"
	exits 1 in_job 'cat closed/{1..40}'
	kill -CONT "$(</run/guest/cordond.pid)"
	same "$(stored "$job" deny) $(lost "$job")" "40 0"
	has_event "$job" '.op == "lost" and .verdict == "allow"'
}

@test "a change is in the span of time in which it was made, with its kind" {
	start_job
	in_job 'echo one >report.txt; echo one >kept'
	sleep 0.2
	today=$(date +%FT%T.%N%:z)
	in_job 'echo two >report.txt; rm report.txt; mv kept moved; for i in 1 2 3 4 5 6; do sleep 0.1; echo >>log; done'
	exits 0 cordon audit --cell "$job" --since "$today" --summary
	says "2  $PWD/report.txt (write, remove)"
	says "$PWD/kept (rename_from)"
	says "$PWD/moved (rename_to)"
	says "6  $PWD/log (create, write)"
	exits 0 cordon audit --cell "$job" --until "$today" --summary
	says "1  $PWD/report.txt (create)"
}

@test "a new file is recorded once, whatever the length of its name" {
	longest=abcdefghijklmnopqrstuvwxyz0123456789ABCD names=()
	for length in {1..40}; do names+=("${longest:0:length}"); done
	# A name that was looked for first reaches two hooks.
	cell --name lengths -- sh -c 'for name; do [ -e "$name" ] || : >"$name"; done' sh "${names[@]}"
	same "$(cordon audit --cell lengths --json | jq -r --arg in "$PWD/" 'select(.op == "change") | .object | ltrimstr($in)' | xargs)" "${names[*]}"
}

@test "events say who, where and from what, and the tree how each process ended" {
	bash -c 'echo 1000 >/proc/self/loginuid; exec setpriv --reuid=1000 --regid=1000 --clear-groups "$@"' - \
		cordon run -q --name family -- sh -c 'cd closed; (cat ~/.ssh/id_ed25519; :); sh -c "kill -TERM \$\$"; exit 3' || true
	same "$(events family 'select(.verdict == "deny") | [.user, .login_uid, .cwd]')" "[\"agent\",1000,\"$PWD/closed\"]"
	same "$(cordon audit --cell family --tree | cut -c21- | sed -E "/ - /!s/[0-9]+ //; s|$HOME|~|g; s/ -c .*  \[/  [/")" \
		"/usr/bin/dash  [agent in ~/app] exited with 3
  /usr/bin/dash (a fork)  [agent] exited with 0
    /usr/bin/cat ~/.ssh/id_ed25519  [agent in ~/app/closed] exited with 1
      - deny read ~/.ssh/id_ed25519
  /usr/bin/dash  [agent in ~/app/closed] was killed by SIGTERM"
	exits 0 cordon audit --cell family --denied --summary
	says "1  read $HOME/.ssh/id_ed25519"
}

@test "an empty argument hides none after it, and trips no rule on commands" {
	cell --name empty --deny 'commands=echo no' -- /bin/echo '' after ''
	same "$(events empty 'select(.op == "exec") | [.argv, .argv_cut]')" '[["/bin/echo","","after",""],null]'
	exits 126 cell --deny 'commands=echo no' -- /bin/echo no ''
}

@test "a trail that was emptied is found out" {
	new_trail 1M
	cell -- true
	stop_daemon
	rm $TRAIL/*
	start_daemon
	exits 1 cordon audit verify
	says "events 1 to"
}

# bats test_tags=slow
@test "a loss of power is recorded once, and the trail verifies" {
	new_trail 1M
	cell -- true
	eventually grep -q '"op":"checkpoint"' $TRAIL/audit.jsonl
	cp /var/lib/cordon/trail.ends anchor
	sed -n 2p anchor | cut -c-20 | xargs -I{} head -n {} $TRAIL/audit.jsonl >synced
	cell -- true
	shut_down
	cp synced $TRAIL/audit.jsonl
	cp anchor /var/lib/cordon/trail.ends
	start_daemon
	kill_daemon
	start_daemon
	cordon audit verify
	same "$(cordon audit --op lost --json | jq -c '[.count > 3, .reason]')" '[true,"the host went down before cordond had stopped"]'
}

@test "a full disk stops strict cells, and leaves a trail that verifies and catches up" {
	new_trail 64K
	start_job --deny read=closed
	agent mkfifo go
	background cordon run -q --name strict --audit strict -- bash -c 'exec 3<>go 4>said; read -r _ <&3; echo >made; echo $? >&4'
	strict=$!
	eventually test -e said
	cat /dev/zero >$TRAIL/filler 2>/dev/null || true
	exits 1 in_job 'cat closed/{1..40}'
	eventually grep -q 'cannot write the trail.*No space' /var/log/cordond.log

	echo >go
	wait $strict
	same "$(<said)" 1
	not test -e made
	exits 125 cell --audit strict -- true
	says "No space left"
	exits 0 cordon doctor
	says "make room"
	exits 0 cordon audit verify
	says "not finished yet"

	kill_daemon
	start_daemon
	rm $TRAIL/filler
	same "$(stored "$job" deny) $(lost "$job") $(lost strict)" "40 0 1"
	exits 0 cordon audit verify
	does_not_say "not finished"
	cell --audit strict -- touch made
}

@test "half a line from before a reboot is cut off, and counted" {
	new_trail 1M
	cell -- true
	kill_daemon
	printf '{"version":1,"seq":4,"ti' >>$TRAIL/audit.jsonl
	start_daemon
	cell -- true
	cordon audit verify
	same "$(jq -r .op $TRAIL/audit.jsonl | grep -v checkpoint | xargs)" "start exec exit end lost start exec exit end"
}

@test "verify names a line that was edited, removed or moved" {
	new_trail 1M
	cell -- true
	stop_daemon
	cp $TRAIL/audit.jsonl sound
	last=$(wc -l <sound)
	while IFS='|' read -r edit message; do
		sed "$edit" sound >$TRAIL/audit.jsonl
		exits 1 cordon audit verify
		says "$message"
	done <<-EOF
		2s/guest/guesx/|audit.jsonl:2: event 2 was changed
		3d|audit.jsonl:3: event 3 is missing
		1d|audit.jsonl:1: event 1 is missing
		\$d|event $last is missing at the end
		2{h;d};3G|audit.jsonl:3: event 2 is out of order
		5s/.*/junk/|audit.jsonl:5: this is not an event
	EOF
	# Nor does a restart cover it up.
	sed '$d' sound >$TRAIL/audit.jsonl
	start_daemon
	cell -- true
	exits 1 cordon audit verify
	says "event $last is missing"
	same "$(cordon audit --op lost --json | jq -c '[.count, .reason]')" '[1,"they were missing from the trail when cordond started"]'
}

@test "rotation keeps the cap, the chain and a collector that tails" {
	new_trail 10M
	configure '{"audit": {"max_size": "64K", "file_size": "16K", "cell_share": "1M"}}'
	tail -F -n +1 $TRAIL/audit.jsonl >collected 2>/dev/null 3>&- &
	collector=$!
	start_job --deny read=closed
	for _ in {1..10}; do
		exits 1 in_job 'cat closed/{1..25}'
		last=$(cordon audit --json | tail -n1)
		eventually grep -qF "$last" collected
	done
	kill $collector
	same "$(jq .seq collected | xargs)" "$(seq "$(wc -l <collected)" | xargs)"
	end_all_cells
	# So that the last checkpoint itself starts a file, and has the oldest deleted.
	for _ in {1..80}; do
		cordon audit >/dev/null
		(($(stat -c%s $TRAIL/audit.jsonl) < 16384 - 500)) || break
		cell -q -- true
	done
	stop_daemon
	cordon audit verify --key /var/lib/cordon/trail.pub
	(($(cat $TRAIL/*.jsonl | wc -c) <= 65536))
	not test -e $TRAIL/audit-000001.jsonl
	cordon audit verify
	same "$(cordon audit --json)" "$(cat $TRAIL/audit-*.jsonl $TRAIL/audit.jsonl)"

	rm "$(find $TRAIL -name 'audit-*' | sort | head -n1)"
	exits 1 cordon audit verify
	says "are missing"
	start_daemon
	configure '{}'
	new_trail 100M
}
