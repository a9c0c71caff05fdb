# SPDX-License-Identifier: GPL-2.0
# The entries under "after" and "programs", as they are written, shown and compared.
# shellcheck disable=SC2016 # Cordon's variables
load helpers

OPEN='"allow": {"read": ["/data", "/other"], "connect": ["a.test", "b.test"], "tools": ["mail"]}'

after() {
	echo "{$OPEN, \"after\": [$1]}"
}

scripts() {
	echo "{\"extends\": [\"workspace\", \"install-scripts\"], \"allow\": {\"connect\": [\"a.test\"]}, \"programs\": [$1]}"
}

@test "diff follows both profiles through their triggers" {
	closing=$(after '{"read": ["/data"], "deny": {"connect": ["*:*"]}}')
	exits 0 cordon diff "$(after)" "$closing"
	exits 1 cordon diff "$closing" "$(after)"
	says "after read /data"
	exits 1 cordon diff "$closing" "$(after '{"read": ["/data/a"], "deny": {"connect": ["*:*"]}}')"
	exits 1 cordon diff "$closing" "$(after '{"read": ["/data"], "ask": {"connect": ["*:*"]}}')"
	says "asked for by"
	exits 0 cordon diff "$closing" "$(after '{"read": ["/data"], "deny": {"connect": ["a.test"]}}, {"read": ["/"], "deny": {"connect": ["b.test"]}}')"
	# What cannot be read fires nothing.
	exits 0 cordon diff "$closing" '{"allow": {"read": ["/other"], "connect": ["a.test"]}}'
	exits 1 cordon diff "$(after '{"tools": ["mail"], "deny": {"read": ["/other"]}}')" "$(after)"
	says "after tools mail"
}

@test "diff compares what each program gets" {
	exits 0 cordon diff "$(scripts)" "$(scripts)"
	exits 1 cordon diff "$(scripts)" workspace
	says "for a program that starts in"
	exits 1 cordon diff "$(scripts)" "$(scripts '{"workdir": "node_modules/sharp", "profile": "install-script", "allow": {"connect": ["a.test"]}}')"
	[[ $output == "connect  a.test"*node_modules/sharp ]]
	exits 1 cordon diff "$(scripts)" "$(scripts '{"workdir": "node_modules/sharp", "profile": "install-script", "allow": {"read": ["."]}}')"
	same "$(grep -o 'starts in .*' <<<"$output" | sort -u)" "starts in $PWD/node_modules/sharp"
	# The cell around does not allow this.
	exits 0 cordon diff "$(scripts)" "$(scripts '{"workdir": "node_modules/sharp", "profile": "install-script", "allow": {"connect": ["b.test"]}}')"
}

@test "flattening keeps the entries, and inspect offers the one that ends its warning" {
	cordon inspect --flatten -p "$(scripts)" -p "$(after '{"read": ["/data"], "ask": {"pushes": ["*"]}, "reason": "why"}')" >flat.json
	grep -q '"profile": "build-script"' flat.json
	cordon inspect --flatten -p flat.json | cmp - flat.json
	exits 0 cordon inspect -p flat.json --html page.html
	grep -q "Tightens for good after" page.html
	exits 0 cordon inspect -p workspace -p install-scripts
	says "─ workdir"
	says "install-scripts.json:$(grep -n build-script "$BATS_TEST_DIRNAME/../../policies/install-scripts.json" | cut -d: -f1):"
	leaky='{"allow": {"read": ["~/.netrc"], "connect": ["a.test"]}}'
	exits 0 cordon inspect -p "$leaky"
	exits 0 cordon inspect -p "$leaky" -p "{$(grep -o '"after": .*}}]' <<<"$output")}"
	[[ $output == *then-deny* && $output != *warning* ]]
}

@test "a cell cannot change a program's profile, or one that it extends" {
	echo '{"extends": ["workspace"], "programs": [{"command": "make", "profile": "./build.json"}]}' >cell.json
	echo '{"extends": ["./tools.json"]}' >build.json
	echo '{"extends": ["base"]}' >tools.json
	denies -p ./cell.json write build.json
	denies -p ./cell.json write tools.json
	allows -p ./cell.json write other.json
	echo '{"programs": [{"command": "make", "profile": "./build.json"}]}' >build.json
	exits 1 cordon check ./cell.json
	says 'cannot have "programs"'
}

@test "a bad entry says what is wrong" {
	while IFS='|' read -r members message; do
		exits 1 cordon check "{$members}"
		says "$message"
	done <<-'EOF'
		"after": [{"deny": {"connect": ["*:*"]}}]|needs a trigger
		"after": [{"read": ["/a"]}]|needs rules
		"after": [{"write": ["/a"], "deny": {"read": ["/b"]}}]|unknown key "write"
		"after": [{"read": ["/a"], "deny": {"env": ["A"]}}]|settled when the cell starts
		"after": [1]|must be an object
		"programs": [{"profile": "base"}]|needs a "workdir" or a "command"
		"programs": [{"command": "/bin/sh", "profile": "base"}]|with no directory
		"programs": [{"command": "npm install", "profile": "base"}]|or arguments
		"programs": [{"command": "sh", "profile": "base", "deny": {}}]|takes workdir, except, command, profile and allow
		"programs": [{"command": "sh", "profile": "absent"}]|absent
		"programs": [{"command": "sh", "profile": "base", "allow": {"raed": []}}]|did you mean "read"
		"programs": [{"command": "sh", "profile": "install-scripts"}]|cannot have "programs"
		"deny": {"write": ["${PROGRAM_DIR}"]}|must stand alone
	EOF
}
