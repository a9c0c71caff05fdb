# SPDX-License-Identifier: GPL-2.0
# Snapshots that a release has stored. selftests/stored/make-snapshots says what happened in each.

load undo

setup() {
	fresh_home
	xz -d <"$BATS_TEST_DIRNAME/../stored/snapshots-7ae1d41.img.xz" >"$BATS_TEST_TMPDIR/image"
	mount "$BATS_TEST_TMPDIR/image" /home/agent/app
	install -do agent "$STORE"
	mount --bind /home/agent/app/store "$STORE"
}

@test "a run of 7ae1d41 is listed and undone, and the undo too" {
	cd /home/agent/app/alone
	remember end
	exits 0 changes --diff
	says "main: 1 new commit"
	says "moved    src to lib/"
	says $'-one\n+cell'
	exits 0 undo
	same "$(cat link src/b notes | xargs; agent git log --format=%s; echo *)" $'one two notes\none\ndist link notes src'
	exits 0 undo --to 2
	is_as_at end
}

@test "nothing is removed that its record cannot prove to be the cell's" {
	cd /home/agent/app/shared
	before=$(state_of_git)
	exits 1 undo
	same "$(state_of_git)" "$before"
	same "$(cat assets/1.jpg final notes.md notes | xargs)" "picture person only notes"
}

@test "an undo of 7ae1d41 counts as done, and can be taken back" {
	cd /home/agent/app/undone
	exits 0 changes
	says "notes: undone"
	exits 0 undo --to 2
	same "$(cat notes new src/* | xargs)" "cell cell one"
}

@test "a new run shares the store, and keeps what the old one lacked" {
	cd /home/agent/app/undone
	agent /usr/bin/python3 -c 'import os; os.setxattr("src/a", "user.tag", b"red")'
	agent_does 'rm -r src'
	exits 0 undo
	same "$(/usr/bin/python3 -c 'import os; print(os.listxattr("src/a"))')" "['user.tag']"
	changes undone --diff
}
