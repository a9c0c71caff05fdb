# SPDX-License-Identifier: GPL-2.0
# Cells within cells, libcordon and attach: a process can only ever get less.
# shellcheck disable=SC2016 # the cell's shell expands these

load helpers

teardown() {
	end_all_cells
}

@test "a workspace cell in a read-only cell in a workspace cell cannot write" {
	exits 1 cell -- cordon run -p read-only -- cordon run -- touch file
	says "Permission denied"
	says 'denied by the enclosing cell'
	not test -e file
	cell -- cordon run -- cordon run -- touch file
}

@test "a lift or an allow does not reach the cell around" {
	agent touch id_rsa
	exits 1 cell -- cordon run --lift read=id_rsa --allow read=/ -- cat id_rsa
	says "Permission denied"
	cell --lift read=id_rsa -- cordon run --lift read=id_rsa -- cat id_rsa
}

@test "what a cell denies quietly stays denied within it, and is reported if the inner cell denies it too" {
	local outer='{"extends": ["workspace"], "deny": {"read": ["./login"]}, "quiet": {"read": ["./login"]}}'

	agent touch login
	agent cat login
	exits 1 cell -p "$outer" -- cordon run -- cat login
	says "Permission denied"
	does_not_say "was denied"
	exits 1 cell -p "$outer" -- cordon run --deny read=./login -- cat login
	says "1 access was denied"
}

@test "a child has its parent's workspace, and a TMP beneath its parent's" {
	agent mkdir sub
	cell -- sh -ec 'cd sub; cordon run -- sh -ec "touch ../made \$TMPDIR/own; case \$TMPDIR in $TMPDIR/*) ;; *) false; esac"'
	exits 1 cell -- sh -c 'touch $TMPDIR/parents; cordon run -- cat $TMPDIR/parents'
}

@test "cells nest 16 deep, and the 17th does not run" {
	command=(touch file)
	for _ in {1..16}; do command=(cordon run -q -- "${command[@]}"); done
	exits 125 cell -- "${command[@]}"
	says "nest only 16 deep"
	not test -e file
	agent "${command[@]}"
}

@test "a parent may signal its child cell, and not the other way round" {
	cell -- sh -ec 'cordon run --keep -- sh -c "sleep 940 & echo \$! >pid"; kill $(cat pid)'
	exits 1 cell -- sh -c 'cordon run -- kill $$'
	says "it reaches outside the cell"
}

@test "--join enters a live cell, only from around it" {
	background cordon run -p read-only --name shared -- sleep 941
	eventually has_cell shared
	exits 1 cell --join shared -- touch file
	says "no rule allows it"
	exits 125 cell -- cordon run --join shared -- true
	says 'there is no cell "shared"'
	exits 0 cell --join shared -- pkill -xf 'sleep 941' --signal 0
	cell -- sh -ec 'cordon run --keep --name inner -- sh -c "sleep 942 &"; cordon run --join inner -- true'
}

@test "a cell cannot end or attach to itself, its ancestors or a stranger" {
	background cordon run --name stranger -- sleep 943
	eventually has_cell stranger
	exits 1 cell -- sh -c 'cordon kill $CORDON_CELL'
	says "only from outside"
	exits 1 cell --name outer -- cordon run -- cordon kill outer
	exits 1 cell -- cordon kill stranger
	exits 1 cell -- sh -c 'cordon attach -p base $$'
	says "from inside a cell"
	exits 1 cordon run -w /tmp -- cordon reload
	same "$(cell --name self -- cordon ps --json | jq -r .name)" self
	running 'sleep 943'
	cell -- sh -ec 'cordon run --keep --name inner -- sh -c "sleep 944 &"; cordon kill inner'
}

@test "libcordon, from C: every thread is narrowed, and stays so" {
	cat >narrow.c <<-'EOF'
		#include <cordon.h>
		#include <errno.h>
		#include <fcntl.h>
		#include <pthread.h>
		#include <stdio.h>

		static pthread_barrier_t entered;

		static void *try_after_entering(void *unused)
		{
			pthread_barrier_wait(&entered);
			return (void *)(long)(open("narrow.c", O_RDONLY) < 0 ? errno : 0);
		}

		int main(void)
		{
			pthread_t thread;
			void *result;
			char *error;

			pthread_barrier_init(&entered, NULL, 2);
			pthread_create(&thread, NULL, try_after_entering, NULL);
			printf("%d ", open("narrow.c", O_RDONLY) >= 0);
			printf("%d ", cordon_enter("{\"oops\": 1}", NULL, &error) == -EINVAL);
			printf("%d ", cordon_enter("base", NULL, NULL) > 0);
			printf("%d ", cordon_enter("{\"allow\": {\"write\": [\"/\"]}}", NULL, NULL) > 0);
			pthread_barrier_wait(&entered);
			pthread_join(thread, &result);
			printf("%d %s\n", (long)result == EACCES, error);
		}
	EOF
	read -ra flags < <(pkg-config --cflags --libs cordon)
	cc narrow.c "${flags[@]}" -Wl,-rpath,/usr/local/lib -o narrow
	exits 0 agent ./narrow
	says '1 1 1 1 1 the inline profile:1:2: unknown key "oops"'
}

@test "libcordon, from Python: the example in its manual page" {
	sed -n '/^import ctypes/,/^```/p' "$BATS_TEST_DIRNAME/../../docs/man/cordon_enter.3.scd" | sed '$d' >example.py
	exits 1 agent env LD_LIBRARY_PATH=/usr/local/lib /usr/bin/python3 example.py
	says "wrote /var/lib/cordon/tmp/"
	says "PermissionError: [Errno 13]"
}

@test "attach misses no thread and no child of a process that keeps forking" {
	background "$TOOLS/forker" ~/.ssh/id_ed25519 ready verdict
	target=$!
	eventually test -e ready
	exits 0 agent cordon attach --name target $target
	kill -USR1 $target
	eventually test -s verdict
	same "$(<verdict)" confined
}

@test "the forking process can tell when it was not attached" {
	background "$TOOLS/forker" ~/.ssh/id_ed25519 ready verdict
	eventually test -e ready
	kill -USR1 $!
	eventually test -s verdict
	same "$(<verdict)" free
}
