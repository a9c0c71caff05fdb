# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the guests of the benchmark share.

top=$PWD
workspace=/home/agent/app
# A file in the workspace's own directory is 4 deep, so the shallowest case has a workspace of its own.
declare -A files=([3]=/srv/app/main.c [7]=$workspace/src/server/routes/index.js
	[12]=$workspace/node_modules/express/node_modules/debug/src/lib/util/format/index.js)
# shellcheck disable=SC2034 # for those that source this
bubblewrap=(bwrap --ro-bind / / --bind "$workspace" "$workspace" --dev /dev --proc /proc --tmpfs /tmp --unshare-all)

give_up() {
	echo "bench: $1" >&2
	exit 1
}

as_agent() {
	setpriv --reuid=1000 --regid=1000 --clear-groups "$@"
}

# record MEASURE SUBJECT COMMAND...
record() {
	local value

	value=$(as_agent "${@:3}")
	echo "$1 $2 $value"
}

make_files() {
	for depth in "${!files[@]}"; do install -D /dev/null "${files[$depth]}"; done
	echo text >/srv/forbidden
}

# install_node PREFIX: one that is new enough for srt, with the libraries that came with it.
install_node() {
	install -Dt "$1/bin" "$top/build/node/bin/node"
	ldd "$top/build/node/bin/node" | grep -o "${top}[^ ]*" | xargs install -Dt "$1/lib"
}

# start_download_server COMMAND...: one veth away, known by its address and as files.test.
start_download_server() {
	ip netns add far
	ip link add wire type veth peer name wire netns far
	ip address add 10.9.0.1/24 dev wire
	ip link set wire up
	ip -n far address add 10.9.0.2/24 dev wire
	ip -n far link set wire up
	echo '10.9.0.2 files.test' >>/etc/hosts
	ip netns exec far "$@" >/dev/null 2>&1 &
}

# Opening a file on virtiofs waits for the host, and waiting counts. So /usr moves to a tmpfs,
# with any further PROGRAMs.
# shellcheck disable=SC2120 # most guests need no more
move_usr_to_memory() {
	local name programs=()

	cat >$workspace/main.c <<-'EOF'
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		int main(int argc, char **argv) { return printf("%ld", atol(*argv) + strlen(*argv)) < argc; }
	EOF
	for name in bash sh env true sleep cp rm time grep git setpriv bwrap gcc as ld "$(gcc -print-prog-name=cc1)" \
		"$(gcc -print-prog-name=collect2)" cordon cordond socat rg which curl /usr/local/lib/cordon/cordon-* "$@"; do
		programs+=("$(type -P "$name")")
	done
	mkdir -p /fast/usr/local/bin
	cp "$top"/build/selftests/bench/{measure,landlock,cells,make-tree} "$top/build/selftests/tools/flood" \
		"$top/build/apparmor/usr/bin/aa-exec" \
		"$top"/build/sinks/sbin/audit{d,ctl} /fast/usr/local/bin
	{
		printf '%s\n' "${programs[@]}" "$(gcc -print-file-name=liblto_plugin.so)" /lib/modules/*/extra/*
		ldd "$top/build/node/bin/node" | grep -v "$top"
		ldd "${programs[@]}" /fast/usr/local/bin/* 2>/dev/null || true
		gcc -O2 -M $workspace/main.c
		gcc -Wl,--trace $workspace/main.c -o /tmp/main
	} | grep -oE '/(usr|lib[0-9]*)/[^ :()]*' | grep -vE '^/usr/local/bin/([mlaf]|cells)' | sed 's|^/lib|/usr/lib|' | xargs realpath -s | sort -u |
		tar -chT - 2>/dev/null | tar -C /fast -x
	mount --bind /fast/usr /usr
}

# record_opens MEASURE SUBJECT WRAPPER..., where WORKSPACE stands for the workspace.
record_opens() {
	local wrapper=("${@:3}") expected=2 status=0

	echo "bench: $2" >&2
	[[ $3 != env ]] || expected=0
	as_agent "${wrapper[@]/WORKSPACE/$workspace}" grep -qs . /srv/forbidden 2>/dev/null || status=$?
	((status == expected)) || give_up "under $2, reading a forbidden file exits $status"

	record "$1-3" "$2" "${wrapper[@]/WORKSPACE//srv/app}" measure open 500 "${files[3]}"
	record "$1-7" "$2" "${wrapper[@]/WORKSPACE/$workspace}" measure open 500 "${files[7]}"
	record "$1-12" "$2" "${wrapper[@]/WORKSPACE/$workspace}" measure open 500 "${files[12]}"
}

# start_daemon with|without [OPTION]
start_daemon() {
	: >/tmp/cordond.log
	cordond "${@:2}" 2>/tmp/cordond.log &
	until grep -q ready /tmp/cordond.log; do
		kill -0 $! || give_up "$(</tmp/cordond.log)"
		sleep 1
	done
	grep -q "ready, $1 the module" /tmp/cordond.log || give_up "$(</tmp/cordond.log)"
	sleep 5
}
