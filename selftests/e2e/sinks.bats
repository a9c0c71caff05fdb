# The real journald, auditd and promtool.
load helpers

SINKS=$BATS_TEST_DIRNAME/../../build/sinks
ODD=$'a\n"b" \e[2J<i>\xff'

setup() {
	fresh_home
	agent touch "$HOME/.ssh/$ODD"
}

teardown() {
	[[ -z ${server:-} ]] || kill "$server"
	end_all_cells
	configure '{}'
}

in_journal() {
	journalctl -q -o json "$@" | grep -q .
}

in_audit_log() {
	"$SINKS/sbin/ausearch" --input-logs -m AVC "$@" >found 2>&1
}

@test "journald gets each event with its fields, also those from before it started" {
	configure '{"audit": {"journald": true}}'
	exits 1 cell --name early -- cat "$HOME/.ssh/$ODD"
	tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
	/usr/lib/systemd/systemd-journald </dev/null >/dev/null 2>&1 3>&- &
	server=$!
	eventually in_journal CORDON_NAME=early CORDON_OP=end
	shown=$HOME'/.ssh/a\x0a"b" \x1b[2J<i>\xff'
	same "$(journalctl -o json CORDON_VERDICT=deny | jq -r '._UID, .PRIORITY, .CORDON_UID, .CORDON_EXE, .CORDON_REASON, .CORDON_OBJECT')" \
		"$(printf '%s\n' 0 4 1000 /usr/bin/cat 'private keys' "$shown")"
	exits 0 journalctl -t cordon -p warning -o cat
	says "deny read $shown by cat["

	# A restart repeats nothing.
	kill_daemon
	start_daemon
	cell --name late -- true
	eventually in_journal CORDON_NAME=late CORDON_OP=end
	same "$(journalctl -t cordon -o json | jq -r .CORDON_OP | grep -v checkpoint | xargs)" "start exec read exit end start exec exit end"
}

@test "ausearch shows denials while the daemon is dead, and only if that was asked for" {
	mkdir -p /etc/audit/plugins.d /var/log/audit
	install -m600 /dev/stdin /etc/audit/auditd.conf <<<$'log_file = /var/log/audit/audit.log\nflush = none\nspace_left = 2\nadmin_space_left = 1'
	install "$SINKS/sbin/auditd" /tmp/auditd
	/tmp/auditd -n </dev/null >/dev/null 2>&1 3>&- &
	server=$!
	eventually grep -qs DAEMON_START /var/log/audit/audit.log
	start_job --deny commands=sleep
	exits 1 in_job 'echo >~/before'
	configure '{"audit": {"linux_audit": true}}'

	kill_daemon
	exits 1 in_job "sleep --token=hunter2; cat ~/.ssh/id_ed25519 -- hunter2 ~/.ssh/${ODD@Q}; echo >/dev/tcp/192.0.2.1/443"
	eventually grep -q daddr /var/log/audit/audit.log
	start_daemon
	in_audit_log -f "$HOME/.ssh/id_ed25519"
	grep -q 'denied  { read } for  pid=[0-9]* comm="cat" exe="/usr/bin/cat" path="/home/agent/.ssh/id_ed25519" uid=1000' found
	in_audit_log -i
	grep -q 'denied  { command }.*sleep' found
	not grep hunter2 found
	grep -q 'denied  { connect }.* daddr=192.0.2.1 dest=443' found
	grep -q "path=$(printf %s "$HOME/.ssh/$ODD" | od -An -tx1 | tr -d ' \n' | tr a-f A-F) " /var/log/audit/audit.log
	not grep before /var/log/audit/audit.log
}

@test "the metrics pass promtool, and count" {
	configure '{"metrics": {"listen": "127.0.0.1:9464"}}'
	scrape() { curl -sf http://127.0.0.1:9464/metrics; }
	denied() { scrape | sed -n 's/^cordon_events_total{op="read",verdict="deny"} //p'; }
	before=$(denied)
	exits 1 cell -- cat ~/.ssh/id_ed25519 ~/.ssh/id_ed25519
	same $(($(denied) - before)) 2
	scrape | "$SINKS/usr/bin/promtool" check metrics
	same "$(ps -o ruid=,euid= -p "$(pgrep -f '^cordon-service metrics')" | xargs)" "65524 65524"
	configure '{}'
	not scrape
}

@test "a bad configuration changes nothing, and deletes nothing at start-up" {
	configure '{"metrics": {"listen": "127.0.0.1:9464"}}'
	echo '{"audit": {"jornald": true}}' >/etc/cordon/config.json
	exits 1 cordon reload
	says 'config.json:1:12: unknown key "audit.jornald"; did you mean "audit.journald"?'
	curl -sf http://127.0.0.1:9464/metrics >/dev/null
	kill_daemon
	start_daemon
	exits 1 cordon doctor
	says "none of the trail is deleted"
	cell -- true
}
