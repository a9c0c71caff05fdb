# SPDX-License-Identifier: GPL-2.0
# What undo promises, whatever the cell did and whatever goes wrong meanwhile.
# shellcheck disable=SC2016 # the cell's shell expands these
# shellcheck disable=SC2154 # start_job sets $job

load undo

# The outsider's changes are made twice: beside the cell's, and on a copy that the cell never sees.
holds_for_seed() {
	local copy=$PWD.copy

	rm -rf ./d? "$copy"
	outside "mkdir d0 d1 d2 d3; $TOOLS/mutate $1 300 c; $TOOLS/mutate $1 300 o; cp -a . $copy"
	(cd "$copy" && agent "$TOOLS/mutate" $(($1 + 1)) 200 o && remember expected)
	start_job --snapshot --allow exec="$TOOLS"
	order "$TOOLS/mutate $(($1 + 2)) 200 c locking"
	agent "$TOOLS/mutate" $(($1 + 1)) 200 o
	result
	end_job
	remember end
	not is_as_at expected >/dev/null
	exits 0 undo
	is_as_at expected
	exits 0 undo --to 2
	is_as_at end
}

@test "on ext4, the cell's random changes go and an outsider's stay" {
	move_to ext4
	for seed in ${SEEDS:-10 20 30}; do holds_for_seed "$seed"; done
}

# bats test_tags=slow
@test "the same on xfs, where copies share their blocks" {
	move_to xfs
	for seed in ${SEEDS:-40}; do holds_for_seed "$seed"; done
	outside 'fallocate -l 8M large && yes | dd of=large bs=1M count=8 iflag=fullblock conv=notrunc status=none'
	agent_does :
	filefrag -v "$(find "$STORE/objects" -size 8M)" | grep -q shared
}

# bats test_tags=slow
@test "the same on btrfs and tmpfs, with more seeds" {
	for seed in 50 60 70 80; do holds_for_seed "$seed"; done
	rm -rf "$STORE"
	move_to btrfs
	for seed in 90 100 110 120; do holds_for_seed "$seed"; done
}

@test "a write through a mapping is seen, though it leaves no time" {
	outside 'echo 12345678 >data; sleep 0.1'
	before=$(stat -c %z data)
	agent_does '/usr/bin/python3 -c "import mmap; f = open(\"data\", \"r+b\"); m = mmap.mmap(f.fileno(), 0); m[0] += 1"'
	same "$(stat -c %z data; cat data)" "$before"$'\n22345678'
	undo
	same "$(<data)" 12345678
}

@test "symlinks that the cell plants lead undo nowhere" {
	outside 'mkdir -p src/deep ../victim/deep; echo old | tee src/deep/a file >/dev/null; echo victim >../victim/deep/a; echo victim >../victim/file'
	remember
	(cd ../victim && remember victim)
	start_job --snapshot
	in_job 'rm -r src file; ln -s ../victim src; ln -s ../victim/file file'
	undo job src/deep/a file
	test ! -L src
	# And while undo is at work.
	order 'until [[ -e stop ]]; do rm -rf src; ln -s ../victim src; rm -f src; mkdir -p src/deep; done 2>/dev/null; :'
	for _ in 1 2 3 4 5 6; do undo job src &>/dev/null || true; done
	agent touch stop
	result
	cordon kill "$job"
	rm orders results output stop
	undo --force
	is_as_at
	(cd ../victim && is_as_at victim)
}

# survives MODE STRIDE: with each Nth change that undo makes to a file.
survives() {
	outside 'mkdir -p src/deep locked; echo 1 >src/deep/a; echo 2 >kind; echo 3 >locked/b; ln locked/b second; ln -s kind link; chmod 555 locked'
	remember
	agent_does 'mv src lib; rm kind link; mkdir kind; echo 4 >kind/c; echo 5 >locked/b; chmod 0 lib'
	outside 'echo person >theirs'
	remember end
	for ((count = 1; ; count += $2)); do
		outcome=$("$TOOLS/fault" - "$1" $count setpriv --reuid=1000 --regid=1000 --clear-groups cordon undo 2>/dev/null)
		exits 0 undo
		same "$(diff "$BATS_TEST_TMPDIR/start" <(state_of) | grep '^[<>]' | grep -v theirs; cat theirs)" person
		exits 0 undo --to 1
		is_as_at end
		[[ $outcome == *reached ]] || break
	done
	((count > 40))
}

@test "an undo that is killed loses nothing, and the next one finishes" {
	survives die-after 7
}

@test "nor does a full disk" {
	survives fail 9
}

# bats test_tags=slow
@test "the same at every step" {
	survives die-before 1
	fresh_home
	survives fail 1
}

@test "a workspace that is really full is restored once there is room" {
	mount -t tmpfs -o size=1m,uid=1000 none /home/agent/app
	cd /home/agent/app
	outside 'head -c 600K /dev/urandom >data; echo old >notes'
	remember
	agent_does 'rm data; echo new >notes'
	outside 'head -c 600K /dev/zero >theirs'
	exits 2 undo
	says "failed   data: No space left on device"
	same "$(ls -A)" $'notes\ntheirs'
	rm theirs
	undo
	is_as_at
}
