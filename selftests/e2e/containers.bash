# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A small image, and the runtimes that start it.
load inspected

RUNTIMES=$(realpath "$BATS_TEST_DIRNAME/../../build/runtimes")
BUNDLES=/srv/bundles
IMAGE=/srv/image
export PATH=/opt/runtimes:$PATH LD_LIBRARY_PATH=/opt/runtimes

make_image() {
	# From memory, as on a host. Over virtiofs, runc cannot make the copy of itself that it runs.
	install -Dt /opt/runtimes "$RUNTIMES"/usr/{sbin/runc,bin/crun,lib/*/libyajl.so.2}
	mkdir -p $IMAGE/{bin,etc,usr,tmp,run,var,work,data}
	cp /bin/busybox $IMAGE/bin
	chroot $IMAGE /bin/busybox --install -s /bin
	ln -s usr/lib usr/lib64 $IMAGE
	ln -s /run $IMAGE/var/run
	chmod 1777 $IMAGE/{tmp,work}
	echo secret >$IMAGE/data/secret
	echo 'nameserver 10.9.0.2' >$IMAGE/etc/resolv.conf
	cp /etc/passwd /etc/group $IMAGE/etc
}

# A network that only the containers have: a cable of their own to the small internet.
make_container_network() {
	ip netns add box
	ip link add box netns box type veth peer name box netns net
	ip -n box address add 10.8.0.1/24 dev box
	ip -n net address add 10.8.0.2/24 dev box
	ip -n box link set box up
	ip -n box link set lo up
	ip -n net link set box up
	ip -n box route add default via 10.8.0.2
}

setup_file() {
	[[ -e $NET ]] || start_internet </dev/null >/tmp/internet.log 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
	make_image
	make_container_network
	echo '{"extends": ["container"], "deny": {"read": ["/data"]}}' >/etc/cordon/profiles/closed.json
}

teardown() {
	local cgroup

	cordon ps >/dev/null || start_daemon
	for cgroup in /sys/fs/cgroup/boxes/*/; do
		[[ -d $cgroup ]] || continue
		echo 1 >"$cgroup/cgroup.kill"
		eventually grep -q 'populated 0' "$cgroup/cgroup.events"
		find "$cgroup" -depth -type d -delete
	done
	rm -rf /run/{runc,crun} $BUNDLES /etc/cordon/{bindings,providers}.d/*
	ip route flush type blackhole
	cordon reload >/dev/null
	eventually no_cells
}

# bundle ID SCRIPT: PROFILE, MOUNTS, HOOKS, NETWORK, VARIABLES, CAPABILITIES and ID change it, as JSON where they can.
bundle() {
	local script=${2//\\/\\\\} capabilities=${CAPABILITIES-'"CAP_CHOWN", "CAP_SETUID", "CAP_SETGID"'}

	script=${script//\"/\\\"} script=${script//$'\n'/\\n} script=${script//$'\t'/ }
	mkdir -p "$BUNDLES/$1"
	cat >"$BUNDLES/$1/config.json" <<-EOF
		{"ociVersion": "1.0.2", "root": {"path": "${ROOT:-../../image}"}, "annotations": {${PROFILE:+\"cordon.profile\": \"$PROFILE\"}},
		 "process": {"args": ["/bin/sh", "-ec", "$script"], "cwd": "${CWD:-/work}", "user": {"uid": ${ID:-0}, "gid": ${ID:-0}},
		   "env": ["PATH=/bin:/usr/bin:/usr/local/bin" ${VARIABLES:+, $VARIABLES}],
		   "capabilities": {"bounding": [$capabilities], "permitted": [$capabilities], "effective": [$capabilities]}},
		 "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
		   {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
		   {"destination": "/dev/pts", "type": "devpts", "source": "devpts", "options": ["newinstance", "ptmxmode=0666"]},
		   {"destination": "/usr", "source": "${USR:-/usr}", "options": ["rbind", "ro"]} ${MOUNTS:+, $MOUNTS}],
		 "linux": {"cgroupsPath": "/boxes/$1", "namespaces": [{"type": "pid"}, {"type": "mount"}, {"type": "ipc"},
		   {"type": "uts"}, {"type": "cgroup"}, {"type": "network" ${NETWORK:+, \"path\": \"/run/netns/$NETWORK\"}}]}}
	EOF
}

# box ID SCRIPT: runs it to its end, with the runtime in $runtime.
# shellcheck disable=SC2086,SC2154 # the test sets it, to a command of several words
box() {
	bundle "$@"
	$runtime run --bundle "$BUNDLES/$1" "$1" </dev/null
}

# shellcheck disable=SC2086
start_box() {
	bundle "$1" "${2:-exec sleep 900}"
	$runtime create --bundle "$BUNDLES/$1" "$1" </dev/null >>"$BATS_TEST_TMPDIR/log" 2>&1 3>&-
	$runtime start "$1"
}

# shellcheck disable=SC2086
in_box() {
	$runtime exec "$@" </dev/null
}

# shellcheck disable=SC2086
remove_box() {
	$runtime delete --force "$1"
}

# bind_boxes PROFILE [MEMBERS]
bind_boxes() {
	echo "{\"match\": {\"cgroup\": \"/boxes/*\"}, \"profile\": \"$1\" ${2:+, $2}}" >/etc/cordon/bindings.d/boxes.json
	cordon reload >/dev/null
}

# profile NAME MEMBERS: a system profile that builds on "container".
profile() {
	echo "{\"extends\": [\"container\"], $2}" >"/etc/cordon/profiles/$1.json"
}

cgroups_with_cells() {
	cordon ps --json | sed -n 's/\\//g; s/.*"cgroup":"\([^"]*\)".*/\1/p' | sort | xargs
}

have_cells() {
	[[ $(cgroups_with_cells) == "$*" ]]
}
