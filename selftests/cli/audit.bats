# SPDX-License-Identifier: GPL-2.0
# Queries of a copy of the trail.

load helpers

# line TIME CELL WITHIN UID VERDICT OP OBJECT [MEMBERS], as the last release wrote them.
line() {
	printf '{"version":1,"seq":1,"time":"2026-03-%s:00:00.000000Z","boot_id":"00000000-0000-0000-0000-000000000000",' "$1"
	printf '"cell":%s,"within":[%s],"owner":0,"uid":%s,"verdict":"%s"%s,"host":"h","profile":"p","pid":1,"exe":"/bin/a",' \
		"$2" "$3" "$4" "$5" "${LATEST:+,\"latest\":\"2026-03-$LATEST:00:00.000000Z\"}"
	printf '"op":"%s","object":"%s","rule":null%s,"chain":"%064d"}\n' "$6" "$7" "${8:+,$8}" 0
}

# padding TIME MEGABYTES
padding() {
	yes "$(line "$1" 9 '' 0 allow read "/$(printf %01000d 0)")" | head -n $(($2 * 800))
}

objects() {
	cordon audit --directory . --json "$@" | sed 's/.*"object":"\([^"]*\)".*/\1/' | xargs
}

@test "a query keeps a team, a user, some ops and a span of time" {
	export TZ=UTC
	{
		line 01T10 1 '' 0 allow exec /one '"name":"team:ana"'
		line 01T11 2 1 5001 deny read /two '"within_names":["team:ana"]'
		line 01T12 3 '' 5002 allow connect three:80 '"name":"team"'
		line 01T13 4 '' 5001 allow exec /four '"name":"teams"'
		line 01T14 5 4,6 5001 allow exec /five '"within_names":["a\",\"team",null],"argv":["team"]'
	} >audit.jsonl
	same "$(objects --cell team), $(objects --cell 'team:*')" "/one /two three:80, /one /two three:80"
	same "$(objects --cell team:ana), $(objects --user root), $(objects --user 5001 --op exec --op read)" \
		"/one /two, /one, /two /four /five"
	same "$(objects --since 2026-03-01T11:00Z --until 2026-03-01T13:00Z)" "/two three:80"
	exits 0 cordon audit --directory . --cell team:ana
	says "10:00:00 [root, team:ana] cell 1: allow exec /one"
	says "11:00:00 [uid 5001, team:ana] cell 2: deny read /two"
	exits 1 cordon audit --directory . --cell tea --summary
	same "$output" 'cordon: the trail has nothing of a cell "tea" that you may see'
	exits 2 cordon audit --directory . --op exce
	says 'did you mean "exec"'
	exits 1 cordon audit --directory . --user no-such-user
	exits 1 cordon audit --directory . --cell tea --denied --json
	exits 2 cordon audit --directory . --since 1m --until 1h
}

@test "--since and --until skip what cannot hold their times, and nothing that can" {
	{ line 01T10 1 '' 0 allow start /outer '"name":"build"' && echo damaged && padding 01T10 1; } >audit-000001.jsonl
	{ padding 02T10 3 && line 05T10 2 1 0 deny read /early && LATEST=05T10 padding 03T10 5; } >audit-000002.jsonl
	{ line 06T10 2 1 0 deny read /nested && padding 06T10 22 && echo damaged; } >audit-000003.jsonl
	padding 07T10 1 >audit.jsonl
	exits 1 cordon audit --directory . --denied
	says "2 damaged lines"
	exits 0 cordon audit --directory . --cell build --since 2026-03-04 --until 2026-03-05T23:00Z
	says /early
	same "$(objects --cell build --since 2026-03-06 2>/dev/null)" /nested
	exits 0 cordon audit --directory . --cell build --since 2026-03-08
	same "$output" ""
}

@test "a summary counts every event, also beyond the rows that it has room for" {
	local bill='"cost_usd":0.125'

	{
		seq 30000 | awk -v line="$(line 01T10 1 '' 0 allow change /%0100d)" '{ printf line "\n", $1 }'
		line 01T10 1 '' 0 allow change /many '"count":7,"folded":true'
		line 01T10 1 '' 0 would-deny connect a.test:443 '"count":2'
		line 01T11 1 '' 0 allow connect a.test:443 '"count":2'
		line 01T11 1 '' 0 allow connect unix:/socket
		line 01T11 1 '' 0 allow model p/m "$bill"
		line 01T11 1 '' 5001 allow model p/m "$bill"
	} >audit.jsonl
	exits 0 cordon audit --directory . --summary --json
	same "$(jq -c '[(.files | length, .[-1].name, (map(.count) | add)), .hosts, .would_deny[].count, .models, .spent_usd]' <<<"$output")" \
		'[2001,null,30007,[{"name":"a.test:443","count":2}],2,[{"name":"p/m","count":2,"cost_usd":0.25}],0.25]'
}

@test "a user is known by the name that was stored, and by today's only where none was" {
	{
		line 01T10 1 '' 0 allow model /bens '"user":"ben","cost_usd":1'
		line 01T11 1 '' 0 allow model /roots '"user":"root","cost_usd":2'
		line 01T12 1 '' 0 allow exec /old
	} >audit.jsonl
	same "$(objects --user ben), $(objects --user root), $(objects --user 0)" "/bens, /roots /old, /bens /roots /old"
	same "$(cordon audit --directory . --summary --json | jq -c '.spenders | map([.name, .cost_usd])')" '[["root",2],["ben",1]]'
}

@test "a tree of any size is printed whole, in little memory" {
	seq 150000 | awk -v run="$(line 01T10 1 '' 0 allow exec /bin/a '"process":"%d-1","parent":"%d-1","argv":["a","%0200d"]')" \
		-v end="$(line 01T10 1 '' 0 allow exit a '"process":"%d-1","parent":"1-1","exit_code":0')" \
		'{ printf run "\n", $1, ($1 > 1), $1; if ($1 > 1) printf end "\n", $1 }' >audit.jsonl
	(ulimit -v 65536 && cordon audit --directory . --tree) >tree
	same "$(grep -c '^.\{19\}   1 /bin/a 0.* exited with 0$' tree)" 149999
	grep -q '^.\{19\} 1 /bin/a 0.*(continued)$' tree
}

@test "OCSF has each event's class and verdict, and no text steers a terminal" {
	{
		line 01T10 1 '' 0 deny read '/a\u009b' '"process":"7-8","parent":"5-6"'
		line 01T10 1 '' 0 would-deny connect '[::1]:443'
		line 01T10 1 '' 0 allow change /b '"kind":"remove"'
		line 01T10 1 '' 0 allow exit a '"process":"7-8","parent":"5-6","signal":9'
		line 01T10 1 '' 0 allow future x
		line 01T10 1 '' 0 allow binding y '"kind":"remove"'
	} >audit.jsonl
	exits 0 cordon audit --directory . --format ocsf
	not env LC_ALL=C grep -P '[^ -~]' <<<"$output"
	same "$(jq -c '[.type_uid, .disposition_id, .dst_endpoint // .exit_code // .actor.process.parent_process.pid]' <<<"$output" | xargs)" \
		'[100102,2,5] [400101,15,{ip:::1,port:443}] [100104,1,null] [100702,1,137] [600399,null,null] [600399,null,null]'
	same "$(jq .time <<<"$output" | uniq)" "$(date -d 2026-03-01T10:00Z +%s)000"
	exits 2 cordon audit --directory . --format xml
	mkdir empty
	exits 1 cordon audit --directory empty
	says "empty has no trail"
}

@test "check names a file that nothing reads, and agrees with reload on the way to log in" {
	mkdir -p etc/bindings.d
	echo '{"match": {"user": "agent"}, "profile": "account"}' | tee etc/bindings.d/{agent.jsonc,old.json~,b.json.bak} >/dev/null
	exits 0 cordon check --config etc
	same "$output" "cordon: etc/bindings.d/agent.jsonc is not read, because its name does not end in .json"
	for match in '"cgroup": "/user.slice"' '"exe": "/usr/sbin/sshd"' '"user": "root", "cgroup": "/system.slice/*"'; do
		echo "{\"match\": {$match}, \"profile\": \"account\", \"dry_run\": true}" >etc/bindings.d/a.json
		exits 1 cordon check --config etc
		says "which root needs to log in"
	done
	echo '{"match": {"user": "agent", "cgroup": "/user.slice"}, "profile": "account"}' >etc/bindings.d/a.json
	exits 0 cordon check --config etc
}

@test "a bad shared limit or client is named with its place" {
	bad() {
		mkdir -p "etc/$1" && echo "$2" >"etc/$1/a.json"
		exits 1 cordon check --config etc
		says "a.json:1:"
		says "$3"
		rm -r etc
	}
	local binding='{"match": {"group": "g"}, "profile": "account", "shared_limits":'
	local endpoint='{"address": "1", "user": "a", "profile": "workspace", "workspace": "/",'

	bad bindings.d "$binding 5}" 'must be an object'
	bad bindings.d "$binding {\"spend_us\": 5}}" 'did you mean "spend_usd"'
	bad bindings.d "$binding {\"processes\": 5}}" 'and not processes'
	bad bindings.d '{"match": {"user": 1}, "profile": "account", "each": "cgroup"}' 'matches by cgroup'
	bad mcp.d "$endpoint \"clients\": {\"a b\": {}}}" "a client's name"
	bad mcp.d "$endpoint \"clients\": {\"a\": {}}}" 'a client needs "token_file"'
	bad mcp.d "$endpoint \"clients\": {\"a\": {\"token_file\": \"/t\", \"limits\": {\"tool_calls\": -1}}}}" 'a whole number'
	bad mcp.d "$endpoint \"clients\": {}, \"tls\": {\"cert_file\": \"/c\"}}" 'needs "key_file"'
}
