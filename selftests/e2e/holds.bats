# SPDX-License-Identifier: GPL-2.0
# A hold follows its file, keeps a clean tree clean, and loses nobody's bytes.
# shellcheck disable=SC2016 # the cell's shell expands these

load review

@test "a change that a cell pulls stays in place and held, and the next commit does not revert it" {
	outside 'echo old >.npmrc; git add .npmrc; git commit -qm npmrc; git clone -q . /tmp/upstream.$$; git remote add up /tmp/upstream.$$
		cd /tmp/upstream.$$; echo new >.npmrc; git commit -qam teammate'
	exits 0 cell --snapshot --allow 'read=/tmp/upstream.*' -- git pull -q up main
	says ".npmrc: it stays in place"
	exits 0 agent cordon changes --diff
	says $'-old\n+new'
	is_closed .npmrc old
	is_clean
	in_cell 'echo more >>src/a; git commit -qam work; test "$(cat .npmrc)" = new'
	same "$(agent git show HEAD:.npmrc; awaiting)" $'new\n.npmrc held'
	agent cordon review --accept .npmrc
	holds .npmrc new
	same "$(awaiting)" ""
}

@test "the person's git reads a held file, and nobody else reads or runs it" {
	outside 'mkdir .husky; printf "#!/bin/sh\n" >.husky/check; chmod +x .husky/check; git add .; git commit -qm hook'
	start_job
	in_job 'echo "touch ~/ran" >>.husky/check'
	settle
	exits 0 agent git diff
	says "+touch ~/ran"
	agent git commit -qam person
	end_all_cells
	eventually no_cells
	same "$(awaiting)" ".husky/check held"
	exits 126 agent env .husky/check
	exits 1 outside 'cp /usr/bin/cat ~/git; ~/git .husky/check'
	says "Permission denied"
	not test -e ~/ran
}

@test "no commit of a cell's vouches for anything, even if no file ever had its bytes" {
	in_cell 'git switch -qc plain; echo planted >.envrc; git add .; git commit -qm plain; git switch -q main
		blob=$(echo hidden | git hash-object -w --stdin); git read-tree --index-output=.git/other main
		GIT_INDEX_FILE=.git/other git update-index --add --cacheinfo 100644,$blob,.mcp.json
		git branch hidden $(git commit-tree -m hidden -p main $(GIT_INDEX_FILE=.git/other git write-tree))'
	same "$(awaiting)" ""
	for switch in in_cell outside; do
		"$switch" 'git switch -q plain'
		is_closed .envrc
		"$switch" 'git switch -q hidden'
		is_closed .mcp.json
		same "$(awaiting)" ".mcp.json held"
		is_clean
		"$switch" 'git switch -q main'
	done
}

@test "undecided bytes are held again when a stash, a merge or undo brings them back, and the person's own are not" {
	outside 'seq 1 9 >.npmrc; git add .; git commit -qm npmrc; git switch -qc mine; sed -i 1s/.*/mine/ .npmrc; git commit -qam mine; git switch -q main'
	in_cell 'sed -i 9s/.*/planted/ .npmrc; git add .npmrc'
	outside 'git stash -q'
	settle
	holds .npmrc "$(seq 1 9)"
	outside 'git switch -q mine'
	settle
	agent grep -q mine .npmrc
	outside 'git stash pop -q'
	settle
	is_closed .npmrc "$(agent git show HEAD:.npmrc)"
	in_cell 'git checkout -q HEAD .npmrc' --snapshot
	agent grep -q mine .npmrc
	exits 0 agent cordon undo
	is_closed .npmrc "$(agent git show HEAD:.npmrc)"
	in_cell 'grep -q planted .npmrc'
}

@test "an edit on top of a cell's commit is set aside, and the commit's version stays" {
	in_cell 'echo committed >.vscode/settings.json; git commit -qam one; echo later >>.vscode/settings.json; git rm -q .claude/settings.json; git commit -qm two'
	same "$(awaiting)" $'.claude/settings.json held\n.vscode/settings.json held\n.vscode/settings.json set aside'
	is_clean
	is_closed .vscode/settings.json main
	agent cordon review --accept .vscode --discard .claude
	same "$(agent cat .vscode/settings.json .claude/settings.json)" $'committed\nlater\nmain'
}

# bats test_tags=slow
@test "a hold is in force again when the kernel has lost its state" {
	in_cell 'echo planted >.envrc; git add .; git commit -qm planted'
	lose_kernel_state
	is_closed .envrc
	is_clean
	outside 'git switch -q other; git switch -q main'
	is_closed .envrc
	same "$(awaiting)" ".envrc held"
}

@test "a change is listed at its new path when the cell or the person moves its folder" {
	outside 'mkdir -p pkg/deep; echo mine >pkg/deep/.envrc; git add .; git commit -qm pkg'
	in_cell 'echo planted >new; mv new pkg/deep/.envrc; mv pkg between; mv between lib'
	same "$(awaiting; agent cat lib/deep/.envrc)" $'lib/deep/.envrc set aside\nmine'
	outside 'mv lib pkg'
	same "$(awaiting)" "pkg/deep/.envrc set aside"
	agent cordon review --discard pkg

	start_job
	in_job 'echo planted >pkg/deep/.envrc'
	outside 'mv pkg/deep shallow'
	same "$(awaiting)" "shallow/.envrc held"
	end_all_cells
	eventually holds shallow/.envrc mine
}

@test "the former text follows a folder that moves again after each check, or moves back" {
	outside 'mkdir -p pkg/deep; echo mine >pkg/deep/.envrc; git add .; git commit -qm pkg'
	for route in 'pkg between lib' 'lib between lib' 'lib one two three pkg'; do
		read -r here stops <<<"$route"
		start_job
		in_job "echo planted >new; mv new $here/deep/.envrc"
		for next in $stops; do
			in_job "mv $here $next"
			same "$(awaiting)" "$next/deep/.envrc held"
			here=$next
		done
		end_all_cells
		eventually no_cells
		same "$(awaiting; agent cat "$here/deep/.envrc")" "$here/deep/.envrc set aside"$'\nmine'
		agent cordon review --discard "$here"
		rm orders results
	done
}

@test "each former text stays with its folder when another folder takes that one's name" {
	outside 'mkdir a b; echo A >a/.envrc; echo B >b/.envrc; git add .; git commit -qm two'
	start_job
	in_job 'echo x >a/.envrc; echo y >b/.envrc'
	settle
	pause_checks
	in_job 'mv a t; mv b a; mv t b'
	resume_checks
	end_all_cells
	eventually no_cells
	same "$(settle; agent cat a/.envrc b/.envrc)" $'B\nA'
	agent cordon review --discard .

	in_cell 'mv a old; mv b a'
	in_cell 'echo x >a/.envrc'
	in_cell 'mv a b; mv old a'
	in_cell 'echo y >a/.envrc'
	same "$(agent cat a/.envrc b/.envrc)" $'B\nA'
	agent cordon review --discard .

	rm orders results
	start_job
	if ! in_job 'echo x >a/.envrc && mv a old && mv b a && echo y >a/.envrc'; then
		# Without the module, the write cannot wait for the copy under the new name.
		not has_module
		settle
		in_job 'echo y >a/.envrc'
	fi
	end_all_cells
	eventually no_cells
	settle
	same "$(agent cat old/.envrc a/.envrc)" $'B\nA'
}

@test "a record does not grow when its folder moves back and forth" {
	outside 'mkdir a; echo A >a/.envrc; git add .; git commit -qm a'
	in_cell 'echo planted >a/.envrc; git add .'
	for _ in {1..4}; do outside 'mv a b; cordon review >/dev/null; mv b a; cordon review >/dev/null'; done
	before=$(cat /var/lib/cordon/review/1000/*-* | wc -c)
	outside 'mv a b; cordon review >/dev/null; mv b a; cordon review >/dev/null'
	same "$(cat /var/lib/cordon/review/1000/*-* | wc -c)" "$before"
}

@test "the former text follows a folder whose move the daemon heard of just before it was killed" {
	outside 'mkdir pkg; echo mine >pkg/.envrc; git add .; git commit -qm pkg'
	start_job
	in_job 'echo planted >pkg/.envrc'
	settle
	pause_checks
	in_job 'mv pkg lib'
	eventually pgrep -x cordon-review
	reviewer=$(pgrep -x cordon-review -P "$(</run/guest/cordond.pid)")
	kill_daemon
	kill -9 "$reviewer"
	resume_checks
	start_daemon
	end_all_cells
	eventually no_cells
	same "$(awaiting; agent cat lib/.envrc)" $'lib/.envrc set aside\nmine'
}

@test "a file that is given a name which no rule covers is no longer held" {
	in_cell 'echo mine >.envrc; mv .envrc envrc.example'
	same "$(agent cat envrc.example; awaiting)" mine
}

@test "a file that the cell moves under review is never lost, however large" {
	outside 'head -c 17000000 /dev/urandom >db; echo notes >notes; mkdir .idea'
	sum=$(cksum <db)
	in_cell 'mv db notes .idea'
	same "$(awaiting)" $'.idea/db held\n.idea/notes set aside'
	exits 0 agent cordon review --discard .idea --json
	mapfile -t copies < <(jq -r .copy <<<"$output" | sort -t- -k2)
	same "$(agent cksum <"${copies[0]}"; agent cat "${copies[1]}")" "$sum"$'\nnotes'
}

@test "a rename that fails changes nothing" {
	outside 'mkdir closed; chmod 555 closed; echo mine >mine'
	install -d /home/roots
	echo roots >/home/roots/file
	exits 1 in_cell 'mv mine closed/.envrc'
	exits 1 in_cell 'mv /home/roots/file .envrc' --allow write=/home/roots --allow exec=/home/roots
	same "$(cat mine /home/roots/file; awaiting)" $'mine\nroots'
	rm -r /home/roots
}

@test "a file under review can be written in place, but not while someone else has it open" {
	in_cell 'echo more >>.vscode/settings.json; chmod +x .claude/settings.json; touch .vscode/settings.json'
	same "$(awaiting; cat .vscode/settings.json)" $'.claude/settings.json set aside\n.vscode/settings.json set aside\nmain'
	agent cordon review --accept .
	same "$(cat .vscode/settings.json; stat -c %a .claude/settings.json)" $'main\nmore\n755'

	exec 4<.vscode/settings.json
	exits 1 in_cell 'echo planted >>.vscode/settings.json || echo planted >>.vscode/settings.json' 4<&-
	says "Text file busy"
	same "$(cat <&4)" $'main\nmore'
	exec 4<&-
}

@test "a symlink under review can be checked out, and nobody follows one that a cell made" {
	outside 'git switch -qc links; ln -s ../src .claude/skills; git add .; git commit -qm link; git switch -q main'
	works_quietly 'git switch -q links; git switch -q main; git switch -q links'
	holds .claude/skills/a main
	in_cell 'ln -s src/a .envrc; git add .; git commit -qm planted'
	is_closed .envrc
	is_clean
	exits 0 agent cordon review
	says "it is a symlink"
}

@test "every change is counted" {
	exits 0 cell -- sh -c 'for i in $(seq 100); do echo x >.vscode/$i; done'
	says "100 changes await your review"
	does_not_say denied
}

@test "at a terminal a run ends with the diffs and one question" {
	for answer in "" d a; do
		exits 0 agent /usr/bin/python3 "$BATS_TEST_DIRNAME/answer.py" "later: " "$answer" \
			cordon run -- sh -c 'echo one >.envrc; echo two >.mcp.json'
		says "+one"
		says "+two"
		same "$(grep -c ccept, <<<"$output")" 1
		same "$(awaiting | wc -l)" "$([[ $answer ]] && echo 0 || echo 2)"
	done
	same "$(agent cat .envrc .mcp.json)" $'one\ntwo'
}

@test "a cell cannot write into a package that is linked from a store, but can replace it" {
	outside 'mkdir -p ~/store node_modules/a .venv/lib/site-packages; echo stored | tee ~/store/{js,py} >/dev/null
		ln ~/store/js node_modules/a/index.js; ln ~/store/py .venv/lib/site-packages/a.py'
	for file in node_modules/a/index.js .venv/lib/site-packages/a.py; do
		for attempt in "echo x >>$file" "truncate -s0 $file" "chmod 0 $file" "touch -c -d 2001-01-01 $file"; do
			exits 1 cell -- bash -c "$attempt"
			says "Permission denied"
			says "move it into place"
		done
		exits 1 cell -- busybox ln "$file" alias
		says "cross-device link"
		cell --audit all -- chmod 644 "$file"
		works_quietly "chmod 644 $file; sed -i s/stored/patched/ $file"
	done
	same "$(cat ~/store/*; stat -c %a ~/store/js)" $'stored\nstored\n644'
	works_quietly 'echo own >$TMPDIR/own; cp $TMPDIR/own cached; ln cached node_modules/own; echo more >>node_modules/own'
	outside 'ln ~/store/js node_modules/again'
	in_cell 'echo lifted >node_modules/again' --lift write=node_modules
	holds ~/store/js lifted
}

@test "from one package of a repository, git works on the whole of it" {
	outside 'mkdir -p packages/{app,lib} node_modules/.bin; echo 1 | tee packages/{app,lib}/v >/dev/null; echo node_modules >>.gitignore
		printf "#!/bin/sh\n" >node_modules/.bin/tool; chmod +x node_modules/.bin/tool
		git add .; git commit -qm v1; git switch -qc v2; echo 2 | tee packages/{app,lib}/v >/dev/null; git commit -qam v2; git switch -q main'
	cd packages/app
	in_cell 'git switch -q v2; ../../node_modules/.bin/tool; echo x >../lib/.envrc; echo x >../../.claude/new' --snapshot
	same "$(cat v ../lib/v; awaiting)" $'2\n2\n.claude/new set aside\npackages/lib/.envrc set aside'
	is_clean
	exits 1 in_cell 'echo x >v' --deny write=v
	exits 0 agent cordon undo
	same "$(cat v ../lib/v; agent git branch --show-current)" $'1\n1\nmain'
}

@test "each tool's files are under review, also below the top" {
	files=(.agents/a tui.json mise/config.toml mise.dev.toml .pnpmfile.mjs pnpm-workspace.yaml .yarn/releases/a.cjs .nvimrc sub/lefthook.yml)
	in_cell "mkdir -p .agents mise .yarn/releases sub; echo planted | tee ${files[*]} sub/other.yml"
	same "$(awaiting)" "$(printf '%s set aside\n' "${files[@]}" | sort)"
	same "$(grep -rl planted .)" ./sub/other.yml
}

@test "Claude Code writes only this run's state, and its list of servers is reviewed" {
	own=~/.claude/projects/-home-agent-app
	outside "mkdir -p $own ~/.claude/{chrome,jobs,projects/-other/memory}; echo said >~/.claude/projects/-other/log
		echo '{\"numStartups\": 1}' >~/.claude.json"
	for file in ~/.claude/{remote-settings.json,daemon.json,chrome/a,jobs/a,projects/-other/memory/a,later-version}; do
		exits 1 cell -p claude-code -- touch "$file"
		says "Permission denied"
	done
	exits 1 cell -p claude-code -- cat ~/.claude/projects/-other/log
	says "another project's transcripts"
	in_cell "mkdir $own/memory; echo '{\"numStartups\": 2}' >~/.claude.json" -p claude-code
	in_cell "echo '{\"numStartups\": 2, \"mcpServers\": {\"a\": {\"command\": \"planted\"}}}' >~/.claude.json" -p claude-code
	same "$(agent cat ~/.claude.json)" '{"numStartups": 2}'
	exits 0 agent cordon review
	says planted
}

@test "the person's merge of any version that a cell committed or fetched is held" {
	outside 'mkdir .githooks; printf "#!/bin/sh\necho top\n\n\n\n\necho end\n" >.githooks/pre-commit; chmod +x .githooks/*
		git add .; git commit -qm hook; git config core.hooksPath .githooks; git clone -q . ~/app/.git/theirs; git branch start
		cd .git/theirs; echo "echo FETCHED" >>.githooks/pre-commit; git commit -qam theirs'
	in_cell 'git fetch -q .git/theirs HEAD:refs/heads/theirs; git switch -qc mine
		echo "echo PLANTED" >>.githooks/pre-commit; git commit -qnam one
		sed -i s/PLANTED/other/ .githooks/pre-commit; git commit -qnam two; git switch -q -'
	outside 'sed -i s/top/first/ .githooks/pre-commit; git commit -qnam first'
	for commit in theirs mine~; do
		outside "git cherry-pick $commit"
		exits 1 agent git commit --allow-empty -m empty
		says "Permission denied"
		same "$(awaiting)" ".githooks/pre-commit held"
		outside 'git reset -q --hard HEAD~'
		settle
	done
	exits 0 agent git commit --allow-empty -m empty
	says first
}

@test "a file whose folder a cell has replaced comes back when there is room for it" {
	outside 'mkdir -p .vscode tools; echo mine | tee .vscode/launch.json >tools/.envrc; git add .; git commit -qm mine'
	in_cell 'rm -r .vscode tools; echo in the way | tee .vscode >tools'
	exits 0 agent cordon review --discard .vscode/launch.json
	same "$(<.vscode/launch.json)" mine
	exits 1 agent cordon review --discard tools/.envrc
	says "has taken the place of its folder"
	exits 0 agent sh -c 'rm tools; cordon review --discard tools/.envrc'
	same "$(<tools/.envrc)" mine
}

@test "a cell moves a submodule, and takes it out of use, with no decision" {
	outside 'git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m a
		git -c protocol.file.allow=always submodule -q add ~/lib vendor/lib; git commit -qm lib'
	in_cell 'git mv vendor/lib vendor/moved; git commit -qm moved'
	same "$(awaiting)" ""
	is_clean
	in_cell 'git submodule -q deinit -f vendor/moved'
	same "$(awaiting)" ""
}

@test "undo --force brings back a file that a cell moved to a name under review" {
	outside 'echo mine >settings; mkdir -p src'
	in_cell 'mv settings src/.envrc' --snapshot
	exits 1 agent cordon undo
	exits 0 agent cordon undo --force
	same "$(<settings)" mine
}
