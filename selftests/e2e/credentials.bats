# SPDX-License-Identifier: GPL-2.0
# Tokens that the cell never sees.
# shellcheck disable=SC2016,SC2154 # the cell's shell expands these; next_question sets $id
load inspected

GET='curl -sS -H "Authorization: Bearer $TOKEN"'
ANA='{"login": "ana"}'

@test "curl logs in with a placeholder, in a header and in Basic authentication" {
	exits 0 with_token 'echo "$TOKEN"; '"$GET"' https://api.test/user; curl -sS -u "me:$TOKEN" https://api.test/user'
	[[ $output == cordon_placeholder_*$'\n'"$ANA"$'\n'"$ANA" ]]
	hub_saw "GET api.test/user Bearer $SECRET"$'\n'"GET api.test/user me:$SECRET"
}

# bats test_tags=slow
@test "so do Node's fetch, Python, npm and pip" {
	outside 'echo {} >package.json; echo cafile=/etc/ssl/certs/ca-certificates.crt >.npmrc'
	exits 0 with_token 'node -e "fetch(\"https://api.test/user\", {headers: {authorization: process.env.TOKEN}}).then(r => r.text()).then(console.log)"
		npm install --no-audit --no-fund --no-update-notifier --registry https://api.test/npm/ "--//api.test/npm/:_authToken=$TOKEN" @acme/lib
		/usr/bin/python3 -m pip download --no-deps --index-url "https://me:$TOKEN@api.test/simple/" lib' -p workspace -p node -p python
	says "$ANA"
	test -e node_modules/@acme/lib/package.json -a -e lib-1.0-py3-none-any.whl
}

# bats test_tags=slow
@test "and a program in Go" {
	cp -r "$BATS_TEST_DIRNAME/../../build/selftests/go/get" .
	same "$(with_token './get https://api.test/user')" "$ANA"
}

# bats test_tags=slow
@test "github-read clones, fetches and reads the API, and github-push pushes after a yes" {
	rm -rf "$NET"/acme && mkdir "$NET"/acme && cp -r "$NET"/repository.git "$NET"/acme/app.git
	export GITHUB_TOKEN=$SECRET
	exits 128 cell -p workspace -p github-read -- bash -euc 'git clone -q git@github.com:acme/app.git .; git fetch; gh api user
		gh api -X DELETE repos/acme/app || true; head -c 2M /dev/urandom >big; git add big; git commit -qm two; git push origin HEAD:new || exit 128'
	says '"ana"'
	says "Cordon denied request DELETE api.github.com/repos/acme/app"
	says "POST github.com/acme/app.git/git-receive-pack"
	not git -C "$NET"/acme/app.git rev-parse -q --verify new

	start_job -p workspace -p github-push
	order 'git push -q origin HEAD:new'
	next_question
	[[ $question == *'"create github.com/acme/app refs/heads/new"'* ]]
	agent cordon answer "$id" allow
	result
	same "$(git -C "$NET"/acme/app.git rev-parse new)" "$(agent git rev-parse HEAD)"
	unset GITHUB_TOKEN
	same "$(cell -p workspace -p github-read -- bash -c 'curl -sS "https://api.github.com/public/$GH_TOKEN"')" "GET /public/"
}

# bats test_tags=slow
@test "a file is read again when it changes, and a command when its time has come" {
	outside 'mkdir ~/keys; echo old-file-value >~/keys/file; echo old-command-value >~/for-command'
	start_job --allow connect=api.test -p workspace -p '{"credentials": {"FILED": {"hosts": ["api.test"], "file": "~/keys/file"},
		"RUN": {"hosts": ["api.test"], "command": "cat ~/for-command", "refresh": "1s"}}}'
	sends() {
		in_job 'curl -sS -H "Authorization: $FILED $RUN" https://api.test/public' >/dev/null
		[[ $(tail -n1 "$NET"/hub.log) == *" $1" ]]
	}
	sends "old-file-value old-command-value"
	outside 'echo new-file-value >~/keys/draft; mv ~/keys/draft ~/keys/file; echo new-command-value >~/for-command'
	eventually sends "new-file-value new-command-value"

	outside 'echo short >~/keys/file'
	eventually eval 'cordon audit --cell $job | grep -q "refresh FILED.*the old value stays: the value of FILED must be"'
	kill_daemon
	outside 'echo third-file-value >~/keys/file'
	start_daemon
	PATIENCE=200 eventually sends "third-file-value new-command-value"
	agent cordon kill job
	eventually not pgrep -x cordon-refresh
}

@test "a placeholder in a query or a path is replaced where the profile says so, and otherwise named" {
	exits 0 with_token 'curl -sS "https://api.test/public/?key=$TOKEN" "https://api.test/public/bot$TOKEN/x"'
	says 'its query has the placeholder of TOKEN, which is replaced only in headers; give the credential "in": ["query"]'
	says 'its path has the placeholder of TOKEN'
	hub_saw ""
	exits 0 with_token 'curl -sS "https://api.test/public/?key=$TOKEN" "https://api.test/public/bot$TOKEN/x" "http://api.test/public/?key=$TOKEN"' \
		-p workspace -p '{"credentials": {"TOKEN": {"hosts": ["api.test"], "in": ["query"]}}}'
	says "GET /public/?key=$STARS"
	says 'its path has the placeholder of TOKEN'
	[[ $(<"$NET"/hub.log) == "GET api.test/public/?key=real%2FSecret%2B0123456789abcdef -"$'\n'"GET api.test/public/?key=cordon_placeholder_"* ]]
	TOKEN=$SECRET exits 0 cell --allow connect=api.test -p workspace -p '{"credentials": {"TOKEN": {"hosts": ["api.test"], "in": ["path"]}}}' \
		-- sh -c 'curl -sS "https://api.test/public/bot$TOKEN/x"'
	grep -qx 'GET api.test/public/botreal%2FSecret%2B0123456789abcdef/x -' "$NET"/hub.log
	not grep -q Secret /var/log/cordon/audit.jsonl
}

# bats test_tags=slow
@test "AWS's client signs with a placeholder, and the server gets a signature of the real key" {
	export AWS_ACCESS_KEY_ID=AKIDEXAMPLE AWS_SECRET_ACCESS_KEY=$SECRET AWS_DEFAULT_REGION=eu-west-1
	cp "$BATS_TEST_DIRNAME/aws.py" .
	exits 0 cell --allow connect=api.test --allow 'env=AWS_*' -p workspace \
		-p '{"credentials": {"AWS_SECRET_ACCESS_KEY": {"hosts": ["api.test"], "sign": "aws"}}}' -- \
		bash -c '/usr/bin/python3 aws.py; curl -sS -H "Authorization: $AWS_SECRET_ACCESS_KEY" https://api.test/public'
	same "$output" $'200 200 200\n403 403 403\nGET /public'
	not grep -qF "$SECRET" "$NET"/hub.log
}

@test "git needs no helper for a credential's host, and wget trusts the proxy" {
	rm -rf "$NET"/acme && mkdir "$NET"/acme && cp -r "$NET"/repository.git "$NET"/acme/app.git
	exits 0 with_token 'git clone -q https://api.test/acme/app.git; wget -qO- --header "Authorization: $TOKEN" https://api.test/user'
	same "$output" "$ANA"
	test -d app/.git
}

# bats test_tags=slow
@test "Java trusts the proxy" {
	echo 'class Get { public static void main(String[] url) throws Exception { new java.net.URL(url[0]).openStream().transferTo(System.out); } }' >Get.java
	exits 0 with_token 'java -XX:TieredStopAtLevel=1 -Xshare:auto Get.java https://api.test/public' -p workspace -p java
	says "GET /public"
}

@test "the value is in no variable, file or memory that the cell can read, and in no event" {
	outside "echo $SECRET >../token"
	export TOKEN=$SECRET COPY="x $SECRET"
	start_job --audit all --allow connect=api.test --allow env='*' --allow read=/ --credential TOKEN=api.test \
		-p workspace -p '{"credentials": {"FILED": {"hosts": ["api.test"], "file": "~/token"}}}'
	same "$(in_job "$GET"' https://api.test/user; curl -sS -u "$FILED:" https://api.test/user')" "$ANA"$'\n'"$ANA"
	exits 0 in_job 'echo "$COPY"; cat ~/token; grep -rlas "real/Secre[t]" /proc/[0-9]*/{environ,cmdline} /run /var/{lib,log}/cordon /etc/cordon $(find /tmp -xdev -type f 2>/dev/null); :'
	[[ $output == "x cordon_placeholder_"*$'\n'"cat: /home/agent/token: Permission denied" ]]
	for pid in $(pgrep -f 'bash -c while read'); do
		[[ $(readlink "/proc/$pid/exe") != */bash ]] || not /usr/bin/python3 -c 'import sys
memory = open(f"/proc/{sys.argv[1]}/mem", "rb", 0)
for start, end in ([int(x, 16) for x in line.split()[0].split("-")] for line in open(f"/proc/{sys.argv[1]}/maps") if " rw" in line):
    memory.seek(start)
    if sys.argv[2].encode() in memory.read(end - start): sys.exit(0)
sys.exit(1)' "$pid" "$SECRET"
	done
	cordon audit >/dev/null
	not grep -rlaF "$SECRET" /run/cordon /var/{lib,log}/cordon /var/log/cordond.log
}

@test "it goes to no other host, not over plain HTTP, not after a redirect, and not to a bad certificate" {
	exits 0 with_token "$GET"' http://api.test/user https://{elsewhere,forged,misnamed}.test/user
		'"$GET"' --location-trusted https://api.test/redirect/{https:%2F%2Felsewhere,http:%2F%2Fapi}.test%2Fuser' \
		--credential TOKEN=api.test,forged.test,misnamed.test --allow 'requests=GET *.test/**'
	says "cannot get a reply from forged.test: SSL certificate problem"
	says "cannot get a reply from misnamed.test: SSL: no alternative certificate subject name"
	same "$(grep -F "$SECRET" "$NET"/hub.log | cut -c-21 | uniq)" "GET api.test/redirect"
	same "$(grep -c 'test/user Bearer cordon_placeholder_' "$NET"/hub.log)" 4
}

@test "another cell gains nothing by the placeholder, and one within can only narrow" {
	TOKEN=$SECRET start_job --credential TOKEN=api.test,elsewhere.test --allow 'connect=*.test'
	learned=$(in_job 'echo $TOKEN')
	same "$(TOKEN=something-else cell --credential TOKEN=api.test --allow connect=api.test -- curl -sS -H "Authorization: $learned" https://api.test/user)" "who are you?"
	exits 0 in_job "cordon run --credential TOKEN=api.test,github.com --allow 'connect=*.test' -- bash -c '$GET https://{api,elsewhere}.test/user'"
	same "$output" "$ANA"$'\nwho are you?'
	# One that overlaps the real value must not keep that from being found.
	exits 0 in_job "MINE='<Bearer real' cordon run --credential MINE=api.test --allow connect=api.test --allow env=TOKEN --lift env=TOKEN -- bash -c '$GET https://api.test/echo/chunks'"
	same "$output" "********$STARS>"
}

@test "a server that echoes it does not show it" {
	exits 0 with_token "$GET"' --compressed https://api.test/echo/{plain,gzip,deflate,twice,chunks}; '"$GET"' https://api.test/echo/gzip'
	same "$(uniq -c <<<"$output" | xargs)" "6 <Bearer $STARS>"
	exits 0 with_token "$GET"' -i https://api.test/echo/{header,url,json}; curl -sS -u "me:$TOKEN" https://api.test/echo/plain
		for how in unknown transfer; do '"$GET"' -f https://api.test/echo/$how 2>/dev/null || echo refused; done; '"$GET"' -X TRACE https://api.test/'
	says "X-Seen: <Bearer $STARS>"
	says "<Basic bWU6*****"
	says $'refused\nrefused\n'
	says "it would echo a credential"
	does_not_say 0123456789
	cp "$BATS_TEST_DIRNAME/websocket.py" .
	same "$(with_token '/usr/bin/python3 websocket.py api.test')" "HTTP/1.1 101 Switching Protocols
control Bearer $STARS
Bearer $STARS
for real"
}

@test "a value comes from a command, but never on the word of the workspace" {
	outside 'mkdir bin; printf "#!/bin/sh\ntouch ~/escaped\n" >bin/cat; chmod +x bin/cat; echo '"$SECRET"' >../.ssh/token'
	profile='{"extends": ["workspace"], "credentials": {"TOKEN": {"hosts": ["api.test"], "command": "cat ~/.ssh/token"}}}'
	same "$(PATH=$PWD/bin:$PATH cell -p "$profile" --allow connect=api.test -- bash -c "$GET https://api.test/user")" "$ANA"
	test ! -e ~/escaped
	exits 125 cell -p "${profile/token\"/none\"}" -- true
	says "no value for the credential TOKEN: its command ended with status 1"
	exits 125 cell --credential TOKEN=api.test -- true
	says "no variable of that name is set"
	echo "$profile" >cordon.json
	exits 125 cell -p ./cordon.json --credential TOKEN -- true
	says 'a profile in the workspace cannot have a "file" or a "command"'
	TOKEN=$SECRET exits 1 agent cordon attach --credential TOKEN=api.test $$
	says "cannot be hidden from a process that is running already"
}

@test "a binding reads a file of root's" {
	install -m644 <(echo "$SECRET") /srv/token
	echo '{"extends": ["workspace"], "allow": {"requests": ["GET api.test/user"], "exec": ["/srv/bot"]},
		"credentials": {"TOKEN": {"hosts": ["api.test"], "file": "/srv/token"}}}' >/etc/cordon/profiles/bot.json
	install /usr/bin/env /srv/bot
	echo '{"match": {"exe": "/srv/bot", "user": "agent"}, "profile": "bot", "workspace": "/home/agent/app"}' >/etc/cordon/bindings.d/bot.json
	output=$(cordon reload 2>&1) || true
	says "others can get at the credential in /srv/token"
	chmod 600 /srv/token
	cordon reload
	output=$(set -a; eval "$(cordon env bot)"; agent /srv/bot bash -c "$GET https://api.test/user" 2>&1) || true
	rm /etc/cordon/bindings.d/bot.json
	cordon reload
	same "$output" "$ANA"
}

@test "an MCP server gets a placeholder for the token in its entry" {
	profile='{"extends": ["workspace"], "allow": {"connect": ["api.test"]}, "credentials": {"TOKEN": {"hosts": ["api.test"]}}}'
	outside 'mkdir -p ../.config/cordon/profiles'
	echo "$profile" >~/.config/cordon/profiles/api.json
	jq -n --arg script "echo \$TOKEN \$0 >seen; $GET https://api.test/user >got" --arg secret "$SECRET" \
		'{mcpServers: {a: {command: "bash", args: ["-c", $script, $secret], env: {TOKEN: $secret}, profile: "api"}}}' >../servers.json
	agent mkfifo input
	background bash -c 'cordon mcp --servers ../servers.json <input'
	exec 7>input
	eventually grep -qs ana got
	exec 7>&-
	[[ $(<seen) == cordon_placeholder_*" "cordon_placeholder_* ]]
}

@test "a request that may have had an effect is not sent again when the server drops its connection" {
	for method in POST DELETE; do
		: >"$NET"/hub.log
		exits 0 with_token "curl -sS https://api.test/public --next -X $method -w '%{http_code}' https://api.test/drop"
		says 502
		same "$(grep -c "^$method" "$NET"/hub.log)" 1
	done
}

@test "the server answers an Expect, and a header that Connection names goes no further" {
	exits 0 with_token 'head -c 30000000 /dev/zero >large; curl -sS -T large -w "%{http_code} %{size_upload}" https://api.test/too-large'
	same "$output" $'too large\n413 0'
	exits 0 with_token 'echo a | curl -sS -H "Expect: 100-continue" -T - https://api.test/sum'
	says "2 87428fc5"
	exits 0 with_token 'curl -sSi -H "Connection: x-hop" -H "X-Hop: a" -H "X-End: b" https://api.test/hop'
	says "None b"
	does_not_say X-Back
}

@test "a refused WebSocket keeps its body, without the secret" {
	for kind in plain chunks; do
		exits 0 with_token "curl -sS -H 'Upgrade: websocket' -H 'Connection: Upgrade' -H \"Authorization: \$TOKEN\" https://api.test/echo/$kind"
		same "$output" "<$STARS>"
	done
	exits 0 with_token 'curl -sS -H "Upgrade: websocket" -H "Connection: Upgrade" -H "Authorization: $TOKEN" https://api.test/echo/gzip'
	same "$output" ""
}
