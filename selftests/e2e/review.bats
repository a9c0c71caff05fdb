# SPDX-License-Identifier: GPL-2.0
# Files that run later: git can change them, and nothing that a cell planted is read outside it.
# shellcheck disable=SC2016 # the cell's shell expands these

load review

@test "git switches and merges across changed settings, and nobody is asked" {
	works_quietly 'git switch -q other'
	same "$(cat .vscode/*.json; ls -A .claude 2>/dev/null; agent git status --porcelain)" $'other\nother'
	works_quietly 'git switch -q main'
	same "$(cat .vscode/*.json .claude/settings.json)" $'main\nmain'
	works_quietly 'git merge -q other; test -z "$(git status --porcelain)"'
	same "$(cat .vscode/*.json; awaiting)" $'other\nother'
}

@test "git tracks a branch, and adds a remote, a worktree and a submodule" {
	outside 'git clone -q --bare . remote.git; git clone -q . lib.src'
	works_quietly '
		git remote add up "$PWD/remote.git" && git push -qu up main && git switch -qc x up/main
		git config user.name Someone && git worktree add -q tree
		git -c protocol.file.allow=always submodule -q add "$PWD/lib.src" lib'
	same "$(outside 'git config branch.x.remote; git config user.name; git -C tree branch --show-current
		git -C lib log --format=%s; git config submodule.lib.active'; awaiting)" $'up\nSomeone\ntree\none\ntrue'
}

@test "a planted task is the cell's alone, is set aside at its end, and can be accepted" {
	start_job
	in_job 'echo planted >new && mv new .vscode/settings.json && echo planted >.vscode/tasks.json && cat .vscode/*'
	same "$(awaiting)" $'.vscode/settings.json held\n.vscode/tasks.json held'
	exits 1 cat .vscode/tasks.json
	says "Permission denied"
	exits 1 cell -- cat .vscode/tasks.json
	says 'another cell has changed it; see "cordon review"'
	exits 1 in_job 'cordon review --accept .vscode'
	says "from outside every cell"

	exits 0 agent cordon review job
	says $'  -main\n  +planted'
	exits 0 agent cordon review --accept .vscode/tasks.json
	holds .vscode/tasks.json planted

	cordon kill job
	same "$(awaiting)" ".vscode/settings.json set aside"
	holds .vscode/settings.json main
	exits 0 agent cordon review --accept .vscode
	holds .vscode/settings.json planted
	exits 1 agent cordon review --accept .vscode
	says "no change to"
}

@test "the person is told, also when the command exits 0, and -q silences it" {
	exits 0 cell -- sh -c 'rm .claude/settings.json; mkdir .codex; echo x >.codex/config.toml; echo x >src/.mcp.json'
	says "3 changes await your review"
	says "src/.mcp.json: it was set aside"
	holds .claude/settings.json main
	not test -e .codex/config.toml -o -e src/.mcp.json
	exits 0 agent cordon review --discard .
	same "$(awaiting)" ""
	exits 0 cell -q -- sh -c 'echo x >.envrc'
	same "$output$(awaiting)" ".envrc set aside"
}

@test "git's configuration is put back at once, unless only harmless keys changed" {
	cp .git/config /tmp/config
	start_job
	for change in 'core.fsmonitor x' 'alias.st !x' 'include.path ../x' 'remote.origin.url https://example.net/' \
		'remote.new.url ext::x' 'core.hooksPath src'; do
		in_job "git config $change"
		settle
		cmp .git/config /tmp/config
	done
	same "$(awaiting)" ".git/config set aside"
}

@test "accepting a change to git's configuration keeps the other changes to it" {
	cell -q -- git config alias.one status
	cell -q -- sh -c 'git config user.name Someone; sleep 1; git config gc.auto 7'
	outside 'git remote add up https://example.org/x'
	same "$(awaiting)" ".git/config set aside"
	exits 0 agent cordon review --accept .git/config
	same "$(outside 'for key in alias.one gc.auto user.name remote.up.url; do git config $key; done')" \
		$'status\n7\nSomeone\nhttps://example.org/x'
}

@test "only what was shown can be accepted, with its mode, and only for its own cell" {
	start_job
	in_job 'cp .vscode/settings.json new; chmod 666 new; mv new .vscode/settings.json; echo x >.envrc'
	exits 1 agent cordon review --accept .
	says "you have not been shown"
	exits 1 agent cordon review 99999 --accept .envrc
	exits 1 cat .envrc
	says "Permission denied"
	exits 0 agent cordon review
	says "mode 644 -> 666"
	exits 0 agent cordon review --accept .envrc
	holds .envrc x
}

@test "a check that fails is told, and tried again" {
	settle
	store=/var/lib/cordon/review/1000
	mount -t tmpfs -o nr_inodes=1 none $store
	exits 0 cell -- sh -c 'echo x >.envrc'
	says "it could not be checked"
	exits 1 agent cordon review
	says ".envrc: No space left on device"
	# Each further try has the store open for a moment.
	eventually umount $store
	same "$(awaiting)" ".envrc set aside"

	mount --bind /bin/false /usr/local/lib/cordon/cordon-review
	kill_daemon
	start_daemon
	exits 0 cordon doctor
	umount /usr/local/lib/cordon/cordon-review
	kill_daemon
	start_daemon
	says "cordon-review fails"
}

@test "a second name is denied, and the hint works" {
	exits 1 cell -- busybox ln src/a .envrc
	says "cross-device link"
	outside 'ln .vscode/settings.json second'
	exits 1 cell -- truncate -s0 .vscode/settings.json
	says "Permission denied"
	says "add --lift write=/home/agent/app/.vscode/settings.json"
	# Without the module it has been saved ahead of time, and then no name of it can be written.
	has_module || { exits 1 cell -- truncate -s0 second && says "Text file busy" && rm second; }
	exits 0 cell --lift write=/home/agent/app/.vscode/settings.json -- truncate -s0 .vscode/settings.json
	holds .vscode/settings.json ""
	exits 1 cell -- busybox ln .claude/settings.json alias
	says "cross-device link"
}

@test "a directory of planted files cannot be moved into place" {
	exits 0 cell -- sh -c 'mkdir made; echo planted >made/tasks.json; mv .vscode old; mv made .idea'
	same "$(cat .vscode/settings.json; ls .idea)" main
	exits 1 cell -- ln -s src .cargo
	says "Permission denied"
}

@test "a clone of the repository and node_modules need no decision" {
	outside 'mkdir -p node_modules/old/.vscode; touch node_modules/old/{.env,.vscode/launch.json}'
	works_quietly 'git clone -qb other . copy
		rm -r node_modules/old; mkdir node_modules/.idea; echo x >node_modules/.idea/a; echo x >node_modules/.env'
	same "$(cat copy/.vscode/tasks.json; awaiting)" other
}

@test "a clone into the workspace itself is clean in the cell, and its settings await review" {
	busybox rm -rf .[a-z]* src
	exits 0 cell --allow read=/tmp/project -- sh -ec 'git clone -q file:///tmp/project .; test -z "$(git status --porcelain)"'
	does_not_say denied
	same "$(awaiting)" $'.claude/settings.json held\n.vscode/settings.json held'
	agent cordon review --accept .
	same "$(agent git status --porcelain)" ""
}

@test "a hook in core.hooksPath never runs outside" {
	outside 'mkdir -p tools/hooks; git config core.hooksPath tools/hooks'
	start_job
	in_job 'printf "#!/bin/sh\ntouch $HOME/ran\n" >tools/hooks/pre-commit; chmod +x tools/hooks/pre-commit'
	agent git commit -q --allow-empty -m during || true
	cordon kill job
	agent git commit -q --allow-empty -m 'while it is set aside' || true
	settle
	agent git commit -q --allow-empty -m after
	not test -e ~/ran
	agent cordon review --accept tools/hooks
	agent git commit -q --allow-empty -m control
	test -e ~/ran
}

@test "the person's own save is never put back, and an accept does not overwrite it unseen" {
	start_job
	in_job 'echo planted >new; mv new .vscode/settings.json; echo planted >new; mv new .claude/settings.json'
	outside 'echo mine >new; mv new .vscode/settings.json'
	cordon kill job
	holds .vscode/settings.json mine
	settle
	outside 'echo mine >.claude/settings.json'
	exits 1 agent cordon review --accept .claude
	says "has been saved since"
	holds .claude/settings.json mine
	exits 0 agent cordon review
	says "accepting undoes that too"
}

@test "a user's deny and --lift mean what they did, and --review adds to the list" {
	exits 1 cell --deny write=.vscode -- sh -c 'echo x >new; mv new .vscode/settings.json'
	says "denied by the command line"
	exits 0 cell --lift 'write=${GIT_DIR}/config' -- git config core.editor x
	same "$output$(agent git config core.editor)" x
	exits 0 cell --review write=src/a -- sed -i s/main/x/ src/a
	same "$(cat src/a; awaiting)" $'main\nsrc/a set aside'
	exits 3 agent cordon explain write .vscode/tasks.json
	says "review write"
	exits 1 agent cordon explain -p workspace -p locked write .vscode/tasks.json
}

@test "a hold outlasts the daemon and the launcher, and nothing new is held without a daemon" {
	start_job
	launcher=$!
	in_job 'echo planted >new; mv new .vscode/settings.json'
	kill_daemon
	exits 1 cat .vscode/settings.json
	says "Permission denied"
	exits 1 in_job 'echo planted >.envrc'
	says "Permission denied"
	kill -9 "$launcher"
	start_daemon
	end_all_cells
	eventually holds .vscode/settings.json main
	same "$(awaiting)" ".vscode/settings.json set aside"
}

@test "in a race, an outsider never sees planted bytes and never loses a save" {
	outside 'mkdir .husky; echo main >.husky/pre-commit; git config core.hooksPath .husky'
	cp "$BATS_TEST_DIRNAME/planting.py" /tmp
	background /usr/bin/python3 /tmp/planting.py watch
	watcher=$!
	cell -q -- /usr/bin/python3 - plant 3 </tmp/planting.py

	background cordon run -q -- /usr/bin/python3 -c "$(</tmp/planting.py)" plant 1000
	launcher=$!
	eventually test -e planted-1000
	kill_daemon
	start_daemon
	rm planted-1000
	eventually test -e planted-1000
	kill -9 "$launcher"
	end_all_cells
	settle

	agent touch stop
	wait "$watcher" || { cat "$BATS_TEST_TMPDIR/log" && false; }
	exits 1 grep -rl PLANTED .git/config .git/hooks .husky .vscode
	not test -e ~/ran

	# The control: with the reviews lifted, the same watcher catches it.
	rm stop
	cell -q --lift write=. -- /usr/bin/python3 - plant 1 </tmp/planting.py
	exits 1 agent /usr/bin/python3 /tmp/planting.py watch
	says "saw planted bytes"
}

@test "what 7ae1d41 set aside or held can be shown and accepted" {
	kill_daemon
	busybox rm -rf .[a-z]* src
	tar -xC / -f "$BATS_TEST_DIRNAME/../stored/reviews-7ae1d41.tar.xz"
	# tar could not read the held file itself.
	agent sh -c 'echo held >.vscode/settings.json'
	start_daemon
	same "$(awaiting | xargs)" ".envrc set aside .git/config set aside .npmrc set aside .vscode/settings.json set aside"
	same "$(cat .npmrc .vscode/settings.json | xargs)" "mine mine"
	exits 0 agent cordon review --accept .
	same "$(cat .envrc .vscode/settings.json | xargs; agent git config alias.st; ls .npmrc 2>/dev/null)" $'new held\nstatus'
}
