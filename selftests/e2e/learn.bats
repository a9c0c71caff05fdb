# Dry runs, and profiles drafted from a run.
# shellcheck disable=SC2016,SC2088 # the cell's shell, or Cordon, expands these
load helpers

teardown() {
	rm -f /etc/cordon/bindings.d/*
	cordon reload
	end_all_cells
}

@test "a dry run allows, records and reports, and a cell around it still denies" {
	exits 0 cell --dry-run --name dry --ask read=/etc/passwd -- sh -c 'cat ~/.ssh/id_ed25519 /etc/passwd; kill -CONT $PPID'
	says $'secret\nroot:'
	says "3 accesses would have been denied"
	says "private keys"
	says "a person would be asked"
	same "$(events dry 'select(.verdict != "allow") | .verdict + " " + .op' | xargs)" "would-deny read would-deny read would-deny signal"

	exits 1 cell -- cordon run --dry-run -- cat ~/.ssh/id_ed25519
	says "Permission denied"
	exits 1 cell --dry-run -- cordon run -- cat ~/.ssh/id_ed25519
	says "Permission denied"
}

@test "a binding can be tried dry, and then enforced on what is running" {
	echo '{"match": {"user": "agent"}, "profile": "account", "dry_run": true}' >/etc/cordon/bindings.d/agent.json
	cordon reload
	agent mkfifo go
	background sh -c 'cat ~/.ssh/id_ed25519 >first; read x <go; cat ~/.ssh/id_ed25519 2>second'
	eventually test -s first
	has_event agent '.verdict == "would-deny" and .reason == "private keys"'
	cordon ps | grep -q 'account (dry run)'

	sed -i s/true/false/ /etc/cordon/bindings.d/agent.json
	cordon reload
	echo >go
	wait $! || true
	grep -q "Permission denied" second
	has_event agent '.op == "reload" and .hash'
}

@test "a profile learned from a gcc build reruns it with no denial, fits on a screen and grants no key" {
	install -Dm644 /dev/null /opt/sdk/include/one.h
	touch /opt/sdk/include/{two,three}.h
	agent sh -c 'printf "#include <%s.h>\n" stdio one two three >main.c; echo "int main(void) { return puts(\"built\") < 0; }" >>main.c'
	agent sh -c 'printf "main: main.c\n\tgcc -I/opt/sdk/include -c main.c\n\tgcc main.o -o main\n\t./main\n" >Makefile'
	exits 0 agent cordon learn -p base -o ~/build.json -- sh -c 'make; cat ~/.ssh/id_ed25519; true'
	says built
	says "Permission denied"
	cat ~/build.json
	grep -q '"/opt/sdk/include"' ~/build.json
	grep -q '"${WORKSPACE}"' ~/build.json
	grep -q "// Still denied: read $HOME/.ssh/id_ed25519 (private keys)" ~/build.json
	(($(wc -l <~/build.json) <= 24))

	# In another workspace, too.
	agent sh -c 'mkdir ~/other && cp main.c Makefile ~/other'
	cd ~/other
	exits 0 cell -p ~/build.json --name rerun -- make
	says built
	same "$(cordon audit --cell rerun --denied)" ""
	exits 1 cell -p ~/build.json -- cat ~/.ssh/id_ed25519
	says "Permission denied"
}

@test "learn keeps the flags' denies, leaves out what is sensitive, and quotes odd names" {
	agent sh -c 'mkdir ~/data ~/bin && touch ~/data/private "$0" && chmod 644 "$0"' "$HOME/data/a\"*"$'\xff'
	exits 3 agent cordon learn -o ~/p.json --deny 'read=~/data/private' --limit timeout=5m -- bash -c \
		'cat ~/data/a* ~/data/private; touch ~/bin/ls; echo >/dev/tcp/127.0.0.1/9; unshare -U true; exit 3'
	says "Sensitive, so left out: write ~/bin/ls"
	says "Still denied: userns"
	says "exited with 3"
	cat ~/p.json
	agent cordon explain -p ~/p.json read ~/data/a*
	agent cordon explain -p ~/p.json connect 127.0.0.1:9
	for refused in 'read ~/data/private' 'read ~/data/a"b?' 'write ~/bin/ls'; do
		exits 1 agent cordon explain -p ~/p.json "${refused% *}" "${refused#* }"
	done
	grep -q '"timeout": "5m"' ~/p.json

	echo '{"extends": ["temp-only"], "allow": {"list": ["~"]}}' >secrets.json
	exits 127 agent cordon learn -p ./secrets.json -o ~/q.json -- sh -c 'cat ~/.ssh/id_ed25519; absent'
	says "Permission denied"
	grep -q '"secrets"]' ~/q.json
	exits 127 agent cordon learn -o ~/ran -- absent
	not test -e ~/ran
	exits 125 agent cordon learn -p ~/p.json -o ~/p.json -- touch ran
	exits 125 agent cordon learn -o /etc/p.json -- touch ran
	not test -e ran
}
