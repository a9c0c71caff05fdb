# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016,SC2088 # ${...} and ~ in quotes are for Cordon to expand

load helpers

@test "explain names the rule, and the flags that it suggests work" {
	allows write src/main.c
	says "allowed by workspace.json:"
	denies read ~/.ssh/"id [1]"
	says "private keys"
	eval "allows ${output#*add } read ~/.ssh/'id [1]'"
	denies -p '{}' read /etc/passwd
	says "no rule allows it"
	denies --allow write=/ write /sys/kernel/x
	says "kernel's filesystems"
	denies read ../.git/HEAD
	git init -q ..
	mkdir -p ../project/sub && git init -q ../project
	allows -w ../project/sub read ../project/.git/HEAD
	denies read ../.git/HEAD
}

@test "a lift reaches only the profiles that its own extends" {
	echo '{"extends": ["workspace"], "lift": {"read": [".env"]}}' >lifts.json
	echo '{"deny": {"read": [".env"]}}' >sibling.json
	touch .env
	allows -p lifts.json read .env
	denies -p lifts.json write .env
	denies -p lifts.json read sub/.env
	denies -p lifts.json -p sibling.json read .env
	denies --deny read=a --lift read=a read a
	denies -p lifts.json --lift write=lifts.json write lifts.json
	says "a profile that the cell was started from"
}

@test "an except takes a name or a subtree out of its own rule" {
	profile='{"extends": ["workspace"], "deny": {"read": [
		{"match": "**/*.db", "except": ["**/test-*.db", "fixtures", "**/samples/**"]},
		{"match": "data", "except": ["data/public"]}]}}'
	denies -p "$profile" read a.db
	allows -p "$profile" read test-a.db
	denies -p "$profile" read test-a.db/real.db
	allows -p "$profile" read fixtures/real.db
	allows -p "$profile" read a/samples/b/real.db
	allows -p "$profile" read data/public/a
	denies -p "$profile" read data/public/a.db
	denies -p "$profile" read data/publicity
}

@test "a variable is literal text, and one with no value matches nothing" {
	mkdir '../a*' ../ab
	allows -w '../a*' write '../a*/x'
	denies -w '../a*' write ../ab/x
	SSH_AUTH_SOCK='' denies --allow 'read=${SSH_AUTH_SOCK}' read /srv
	allows --allow 'read=/srv/${UID}' read "/srv/$UID"
	allows --allow read=../shared read ~/shared/x
	allows -p base --allow 'exec=${COMMAND}' exec /bin/sh
}

@test "an allow follows a symlink only if the cell could not have planted it" {
	mkdir ~/real ~/secret
	ln -s real ~/link
	ln -s ../secret vendor
	allows --allow 'read=~/link' read ~/real/x
	denies --allow read=vendor read vendor/x
	allows -p read-only --allow read=vendor read vendor/x
	denies --allow 'read=~/link' --allow 'write=~/lin*' read ~/real/x
}

@test "a deny follows every link of a chain, also to nowhere" {
	ln -s middle .envrc
	ln -s missing middle
	denies --deny write=.envrc delete .envrc
	denies --deny write=.envrc delete middle
	denies --deny write=.envrc write missing
}

@test "a review follows a link at the top of the workspace" {
	mkdir -p shared/editor
	ln -s shared/editor .vscode
	ln -s missing .envrc
	for path in missing shared/editor/tasks.json; do
		exits 3 cordon explain write $path
		says "review write"
	done
	allows write shared/other
}

@test "profiles are found by name, never in the workspace, and one may extend its own name" {
	echo '{"allow": {"read": ["/"]}}' >workspace.json
	denies read /srv
	mkdir -p ~/.config/cordon/profiles
	echo '{"extends": ["workspace"], "allow": {"read": ["/srv"]}}' >~/.config/cordon/profiles/workspace.json
	echo '{"allow": {"read": ["/opt"]}}' >~/.config/cordon/profiles/base.json
	allows read /srv
	allows write x
	denies read /opt
}

@test "explain knows addresses, sockets, variables and capabilities" {
	allows --allow 'connect=[fd00::/8]:22' connect '[fd12::1]:22'
	denies --allow 'connect=[fd00::/8]:22' connect 'udp:[fd12::1]:22'
	allows listen localhost:3000
	denies listen '*:3000'
	denies connect unix:/run/docker.sock
	allows --allow 'env=CARGO_*' env CARGO_HOME
	denies env AWS_SECRET_ACCESS_KEY
	allows --allow capabilities=CAP_CHOWN capabilities chown
	exits 2 cordon explain connect 10.0.0.0/8:22
}

@test "diff: read-only is not within temp-only, since it reads the workspace" {
	exits 1 cordon diff temp-only read-only
	says "read     $PWD "
	exits 0 cordon diff workspace read-only
}

@test "diff finds an excess in every kind of right, and in limits" {
	exits 1 cordon diff --json \
		'{"allow": {"read": ["*.c"], "connect": ["10.0.0.0/8:1-99"], "env": ["A*"]}, "limits": {"memory": "1G"}}' \
		'{"allow": {"read": ["*.[ch]"], "connect": ["10.0.0.0/8:1-100"], "env": ["AB", "B"],
		  "capabilities": ["kill"], "exec": ["${COMMAND}"]}, "limits": {"memory": "1025M"}}'
	same "$(jq -r '.op + " " + .example' <<<"$output" | sort)" "$(sort <<-EOF
		read $PWD/.h
		connect 10.0.0.0:100
		env B
		capabilities kill
		exec \${COMMAND}
		limit memory=1025M
	EOF
	)"
}

@test "diff sees through different spellings, and sees a missing deny" {
	exits 0 cordon diff '{"allow": {"connect": ["10.0.0.0/9:*", "10.128.0.0/9:*"]}}' '{"allow": {"connect": ["10.0.0.0/8"]}}'
	exits 0 cordon diff '{"allow": {"read": ["a/{.*,[!.]*}"]}}' '{"allow": {"read": ["a/*"]}}'
	exits 1 cordon diff workspace '{"extends": ["workspace"], "lift": {"read": ["**/.env"]}}'
	says "/.env "
}

@test "a project's own profile holds in its folders too, however its path is written" {
	local profiles=~/.config/cordon/profiles key

	mkdir -p $profiles sub/deeper ~/apple
	git init -q
	cd sub
	allows read ../customers/a
	# shellcheck disable=SC2088 # Cordon expands it
	for key in ~/app ~/app/ '~/app'; do
		echo '{"workspace": "'"$key"'", "extends": ["workspace"], "deny": {"read": ["customers"]}}' >$profiles/app.json
		denies read ../customers/a
		denies -p app read ../customers/a
		denies -w .. read ../customers/a
		allows read customers/a
		allows -w ~/apple read ~/apple/customers/a
	done

	echo '{"workspace": "~/app/sub", "extends": ["workspace"]}' >$profiles/sub.json
	allows -w deeper read ../customers/a
	says 'using your profile "sub"'
	cp $profiles/{sub,twin}.json
	exits 2 cordon explain read a
	says "are for this workspace; choose with -p"

	rm $profiles/twin.json
	ln -s twin.json $profiles/twin.json
	exits 2 cordon explain read a
	says "cannot read $profiles/twin.json: Too many levels"
	ln -sfn absent $profiles/twin.json
	denies read ../../.ssh/id_rsa
	rm $profiles/twin.json

	ln -s app ~/link
	echo '{"workspace": "~/link"}' >$profiles/twin.json
	exits 2 cordon explain read a
	says "which leads to $HOME/app"
	exits 1 cordon check '{"workspace": "app"}'
	says "must be a path from / or ~/"
}
