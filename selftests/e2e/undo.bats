# SPDX-License-Identifier: GPL-2.0
# cordon changes and cordon undo, as a person uses them.
# shellcheck disable=SC2016 # the cell's shell expands these
# shellcheck disable=SC2154 # start_job sets $job

load undo

setup() {
	fresh_home
	outside 'mkdir src; echo one >src/a; echo two >src/b; echo notes >notes; ln -s src/a link'
}

@test "contents, modes, links, directories and moves are listed and undone, and the undo too" {
	remember
	exits 0 cell --snapshot --name work -- sh -c 'echo more >>notes; chmod 755 src/a; mv src lib; ln -sfn b link; mkdir new; mkfifo new/pipe'
	says "changed 6 paths; see cordon changes"
	remember end
	exits 0 changes --diff
	says $'  moved    src to lib/\n  changed  lib/a (mode 644 to 755)\n  changed  link (a symlink to b)\n  created  new/\n'
	says $'--- a/notes\n+++ b/notes\n@@ -1 +1,2 @@\n notes\n+more\n'
	same "$(changes work --json | grep -F '"from":"src"')" \
		'{"path":"lib","change":"moved","from":"src","type":"directory","state":"undoable","reason":null}'

	exits 0 undo --dry-run
	says "would restore notes"
	is_as_at end
	exits 0 undo
	says "--to 2"
	is_as_at start
	exits 0 changes
	says "notes: undone"
	exits 0 undo
	says "Nothing of cell"
	exits 0 undo work --to 2
	is_as_at end
}

@test "rm -rf .git, reset --hard and a rewritten branch are undone, though git status has run since" {
	make_project
	outside 'echo edit >>src/a; git branch build/target; git status -s'
	remember
	before=$(state_of_git; cat .git/logs/HEAD)
	for damage in 'rm -rf .git || :' 'git reset -q --hard other; git clean -qfd' \
		'git commit -qa --amend -m new; git branch -qD build/target; git reflog expire --expire=now --all; git gc -q --prune=now'; do
		agent_does "$damage"
		not is_as_at >/dev/null
		agent git status -s &>/dev/null || true
		undo
		is_as_at
		[[ $(state_of_git; cat .git/logs/HEAD) == "$before"* ]]
	done
}

@test "a worktree's repository is kept with it" {
	make_project
	outside 'git worktree add -q ../side other'
	cd ../side
	before=$(agent git rev-parse HEAD)
	agent_does 'git reset -q --hard main'
	undo
	same "$(agent git rev-parse HEAD; agent git status -s)" "$before"
}

@test "the person's commit keeps the cell's objects and files that it rests on" {
	make_project
	agent_does 'echo cell >src/a; git commit -qam cell'
	outside 'git switch -qc mine; git add notes; git commit -qm mine'
	exits 1 undo
	says "conflict src/a: someone else's commit has it"
	agent git fsck
	same "$(agent git status -suno; cat src/a)" cell
	same "$(agent git log --format=%s mine; agent git log --format=%s main)" $'mine\ncell\none\none'
}

@test "what the person changed too is a conflict, during the run or after it, and the rest is theirs" {
	outside 'for name in first later after held theirs; do echo old >$name; done'
	exec 7>>held
	start_job --snapshot 7>&-
	person_does 'echo person >first.tmp; mv first.tmp first; echo person >theirs; echo person >src/b'
	in_job 'for name in first later after held notes; do echo cell >>$name; done; mv src lib; mkdir made'
	echo person >&7
	exec 7>&-
	outside 'echo person >>later; echo person >made/file'
	cordon kill "$job"
	outside 'echo person >>after'

	exits 0 changes
	says "after: someone else changed it too"
	does_not_say theirs
	exits 1 undo
	for name in later after held; do says "conflict $name: someone else changed it too"; done
	same "$(cat first later after held notes theirs src/b src/a made/file | xargs)" \
		"person old cell person old cell person old cell person notes person person one person"
	remember left

	exits 1 undo --force
	says "made/: what stays needs it"
	same "$(cat first later after held theirs src/b made/file | xargs)" "person old old old person person person"
	[[ $output =~ cordon\ (undo.*--to\ [0-9]+) ]]
	# shellcheck disable=SC2086 # these are the words of a command
	agent cordon ${BASH_REMATCH[1]}
	is_as_at left
}

@test "two cells in one workspace each undo their own" {
	start_job --snapshot
	agent_does 'echo second >src/b'
	in_job 'echo first >src/a'
	undo job src
	same "$(cat src/a src/b | xargs)" "one second"
	in_job 'echo again >src/a'
	undo job src
	same "$(<src/a)" one
}

@test "paths choose what is undone, and a slip is an error" {
	agent_does 'rm -r src; echo x >notes'
	undo src/a
	same "$(cat src/* notes | xargs)" "one x"
	(cd src && undo b ../notes)
	same "$(cat src/* notes | xargs)" "one two notes"
	exits 2 undo scr
	says '"scr" is neither a cell with a snapshot, nor a path'
	exits 2 undo 99999
	says 'no snapshot of a cell "99999"'
	exits 2 undo --to 9
	says "has the checkpoints 0 to 3"
	exits 2 undo /etc/passwd
	says "outside the workspace"
	exits 2 undo -w /tmp
	says "no snapshot of /tmp"
}

@test "what is not kept is named, and secrets are not copied" {
	outside 'mkdir -p node_modules build data src/build ../shared ../other; echo hunter2 >.env; echo x | tee {node_modules,build,data,src/build,../shared}/f
		head -c 3000 /dev/zero | tee large grows-not >/dev/null; echo small >grows'
	agent_does 'for d in node_modules build data src/build ../shared ../other; do echo y >$d/f; done; mv large moved; cat grows-not >>grows' \
		-p workspace -p '{"snapshot": {"skip": ["./data"], "keep": ["./build"], "directories": ["~/shared"], "max_file_size": "2K"}}' \
		--allow write=~/shared --allow write=~/other
	not grep -r hunter2 "$STORE"
	grep -rq notes "$STORE"/objects
	for command in "0 changes" "1 undo"; do
		# shellcheck disable=SC2086 # a status and a command
		exits $command
		says "node_modules/: "
		says "data/: "
		says "snapshots skip it"
		says $'outside the workspace, and not kept:\n  /home/agent/other/f'
	done
	same "$(cat {node_modules,build,data,src/build,../shared}/f grows | xargs)" "y x y x x small"
	test -s large -a ! -e moved
	undo --to 2
	same "$(wc -c <grows)" 3006
}

@test "undo exits 0 only if all is back, but for dependencies, builds and temporary files" {
	outside 'mkdir node_modules ../other; echo x >node_modules/f'
	agent_does 'rm -r node_modules; mkdir -p new/__pycache__; touch new/__pycache__/f /tmp/scratch /dev/shm/scratch; echo x >notes'
	exits 0 undo
	says "not kept node_modules/: snapshots skip it"
	does_not_say scratch
	agent_does 'touch ../other/f' --allow write=~/other
	exits 1 undo
	says "not all is back"
	outside 'echo only | tee ../other/{renamed,copied} >/dev/null; touch -d yesterday ../other/*'
	agent_does 'mv ../other/renamed .' --allow write=~/other --allow exec=~/other
	exits 1 undo
	says "renamed: it is not known where it came from"
	agent_does 'mv ../other/copied .' --allow write=~/other
	exits 1 undo
	says "copied: it may be all that is left"
	same "$(cat renamed copied | xargs)" "only only"
	rm /tmp/scratch /dev/shm/scratch
	mkdir mounted
	mount -t tmpfs -o uid=1000 none mounted
	agent_does 'touch mounted/f'
	exits 1 undo
	umount mounted
	says /home/agent/app/mounted/f
}

@test "a workspace that has moved, or a copy that is damaged, is an error that changes nothing" {
	outside 'ln notes second'
	agent_does 'echo cell >notes' --name moved
	mv ../app ../renamed
	exits 2 undo moved
	says "has been moved or removed"
	mv ../renamed ../app
	find "$STORE"/objects -size 6c -exec truncate -s 2 {} +
	exits 2 undo
	says "its copy is damaged"
	same "$(<second)" cell
}

@test "the runs that can be undone here are listed" {
	exits 0 changes --cells
	says "Nothing can be undone"
	agent_does 'touch one' --name earlier
	agent_does 'touch two' --name later
	outside 'mkdir ../elsewhere; cd ../elsewhere; cordon run -q --snapshot --name elsewhere -- true'
	same "$(cd src && changes --cells --json | grep -o '"name":"[a-z]*"' | xargs)" "name:later name:earlier"
	undo "$(changes --cells | awk '$NF == "earlier" { print $1 }')"
	test ! -e one -a -e two
}

# bats test_tags=slow
@test "a long turn gets checkpoints by time" {
	has_timed_checkpoint() { changes | grep -q timer; }
	start_job --snapshot
	in_job 'echo early >notes'
	eventually has_timed_checkpoint
	in_job 'echo late >notes'
	undo --to 1 notes
	same "$(<notes)" early
}

@test "no cell can undo, or touch the store" {
	agent_does 'echo x >notes'
	agent ls "$STORE"/cells
	for command in "ls $STORE/cells" "touch $STORE/new" "rm -r $STORE/cells"; do
		exits 1 cell --allow write=/ --lift write=/ -- sh -c "$command || exit 1"
		says "Permission denied"
	done
	exits 2 cell -- cordon undo
	says "no cell can reach the snapshots"
	same "$(<notes)" x
}

@test "if no snapshot can be taken, the command does not run" {
	exits 125 cell -p workspace -p '{"snapshot": {"enabled": true, "max_store_size": "5K"}}' -- touch ran
	says "so the command was not run: the files come to more than 5K"
	exits 125 cell -- cordon run --snapshot -- touch ran
	says "this is in one"
	mount -t tmpfs -o size=4k,uid=1000 none "$STORE"
	exits 125 cell --snapshot -- touch ran
	says "No space left on device"
	test ! -e ran
	same "$(find "$STORE" -type f)" ""
	cell -p workspace -p '{"snapshot": true}' --no-snapshot -- touch ran
	exits 1 agent cordon attach -p workspace -p '{"snapshot": true}' 1
	says "which takes cordon run, agent, claude or mcp"
}

@test "the store drops the oldest first, and what is left can be undone" {
	for round in 1 2 3 4 5 6; do
		outside "head -c 300K /dev/urandom >data"
		remember
		agent_does 'rm data src/a' --name "round$round" -p workspace -p '{"snapshot": {"max_store_size": "1M"}}' 2>>"$BATS_TEST_TMPDIR/told"
		undo
		is_as_at
	done
	(($(du -sk "$STORE"/objects | cut -f1) <= 1100))
	grep -q "dropped the snapshots of cells [0-9]*, [0-9]* to make room" "$BATS_TEST_TMPDIR/told"
	exits 2 changes round1 --diff
	says "no snapshot"
	changes round5 --diff
}

@test "the record outlasts the daemon, and so does undo" {
	start_job --snapshot --keep
	kill_daemon
	in_job 'echo cell >notes'
	outside 'echo person >src/a'
	start_daemon
	in_job 'echo cell >src/b'
	cordon kill "$job"
	changes
	kill_daemon
	undo
	same "$(cat notes src/a src/b | xargs)" "notes person two"
}

# bats test_tags=slow
@test "with a gap in the record, undo says so and does not guess" {
	start_job --snapshot
	pid=$(</run/guest/cordond.pid)
	kill -STOP "$pid"
	in_job 'long=$(printf %0250d 0); perl -e "mkdir q($long); chdir q($long); open F, q(>$long); rename q($long), q($long) for 1..9000"; for i in 1 2 3 4 5; do mv link l; mv l link; done; echo cell >notes'
	outside 'echo person >src/a'
	kill -CONT "$pid"
	cordon kill "$job"
	exits 1 undo
	says "has a gap"
	says "notes: it is not known who did this"
	same "$(cat notes src/a | xargs)" "cell person"
	undo --force notes
	same "$(cat notes src/a | xargs)" "notes person"
}

@test "a file that the cell inherits as its output is its own" {
	cell -q --snapshot -- echo cell >>notes
	undo
	same "$(<notes)" notes
}

@test "names and contents stay text" {
	agent_does 'printf "</pre><script>\e[2J\tx\n" >$(printf "<img>\e]0;\xff")'
	for output in "$(changes --diff)" "$(changes --json --diff)" "$(changes --html -)" "$(undo 2>&1)"; do
		does_not_say $'\e'
		does_not_say $'\xff'
		says xff
	done
	output=$(changes --html -)
	says "&#60;script&#62;"
	does_not_say "<script"
	does_not_say "<img"
}

@test "the trail names each changed path, and folds a bulk without hiding what comes beside it" {
	exits 1 cell --name edits -- bash -c 'for i in 1 2 3; do echo $i >>notes; echo $i >$TMPDIR/x; done; mv src/a src/c; rm link; chmod 600 src/b
		mkdir -p node_modules/p{1..40}; touch node_modules/p{1..40}/f{1..30}; echo x >late; cat ~/.ssh/id_ed25519'
	cordon audit --cell edits --json >"$BATS_TEST_TMPDIR/trail"
	same "$(jq -r 'select(.op == "change") | .object[16:] | select(startswith("node_") | not)' "$BATS_TEST_TMPDIR/trail" | uniq | xargs)" \
		"notes src/a src/c link src/b late"
	# A change that straddles two moments counts twice.
	count=$(total edits '"op":"change".*node_modules')
	((count >= 1241 && count < 1300))
	(($(grep -c node_modules/ "$BATS_TEST_TMPDIR/trail") < 120))
	grep -q '"verdict":"deny".*id_ed25519' "$BATS_TEST_TMPDIR/trail"
	exits 0 changes
	says "has no snapshot"
	says /home/agent/app/late
}

@test "a word that is both a cell and a path undoes nothing" {
	outside 'mkdir docs'
	agent_does 'touch made docs/made' --name docs
	exits 2 undo docs
	says '"docs" is both a cell and a path'
	undo ./docs
	test -e made -a ! -e docs/made
}
