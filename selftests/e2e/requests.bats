# SPDX-License-Identifier: GPL-2.0
# Rules on requests, and the proxy that holds cells to them.
# shellcheck disable=SC2016,SC2154 # the cell's shell expands these; next_question sets $id
load inspected

PUBLIC=(--allow 'requests={GET,HEAD} api.test/public/**')

# raw TEXT [OPTION]...: the status line of the reply to these bytes.
raw() {
	cell -q "${PUBLIC[@]}" "${@:2}" -- bash -c 'exec 3<>/dev/tcp/api.test/80; printf "$1" >&3; head -n1 <&3' - "$1" | tr -d '\r'
}

@test "an allow lets the cell connect, and only what it covers passes" {
	same "$(agent curl -sS -X DELETE https://api.test/public/a)" "DELETE /public/a"
	: >"$NET"/hub.log
	exits 1 cell --name some "${PUBLIC[@]}" -- bash -c 'curl -sS "https://api.test/public/a?q=query" -H "X-A: header" http://api.test/public/
		curl -sS -w "%{http_code}\n" -X DELETE -d body https://api.test/public/a; curl -fsS https://api.test/user; false'
	says $'GET /public/a?q=query\nGET /public/\n'
	says $'Cordon denied request DELETE api.test/public/a: no rule allows it; from outside, run cordon grant'
	says $'\n403\n'
	says "add --allow 'requests=GET api.test/user'"
	hub_saw $'GET api.test/public/a?q=query -\nGET api.test/public/ -'
	same "$(events some 'select(.op == "request") | "\(.verdict) \(.object) \(.rule)"')" "allow GET api.test/public/a the command line
allow GET api.test:80/public the command line
deny DELETE api.test/public/a otherwise
deny GET api.test/user otherwise"
}

@test "a deny alone leaves the rest open, in any letter case, and no other host is inspected" {
	exits 0 cell --allow 'connect=*' --deny 'requests=* api.test/public/{admin,a/b}/**' -- bash -c '
		curl -sS https://api.test/public/{x,admin,ADMIN/,%61dmin/x,/admin,a%2fb,a%2fc}
		for host in api elsewhere; do curl -sv https://$host.test/public 2>&1 | grep issuer; done'
	says "denied request GET api.test/public/ADMIN: denied by the command line: * api.test/public/{admin,a/b}/**"
	same "$(grep -o 'issuer.*' <<<"$output")" $'issuer: CN=Cordon\'s proxy\nissuer: CN=authority'
	hub_saw $'GET api.test/public/x -\nGET api.test/public/a%2fc -\nGET api.test/public -\nGET elsewhere.test/public -'
}

@test "a request that could be read in two ways is refused, or sent as it was judged" {
	host='HTTP/1.1\r\nHost: api.test\r\n'
	for request in "GET /public/"{..,%%2e%%2E,.%%2e%%2f,..%%5c,'\\..','..;',%%252e%%252e,%%2561,%%00,%%zz,'a;b','a#'}"/user $host" \
		"GET /public?"{_method,x=1\&%%5fmethod}"=DELETE $host" "get /public $host" "GET http://api.test/public $host" \
		"CONNECT api.test:443 $host" "GET /public HTTP/1.1\r\n" "GET /public HTTP/1.1\r\nHost: api.test:81\r\n" \
		"GET /public $host"{X-HTTP-Method-Override,x_http_method,X-Original-URL,X-Forwarded-Host,Host}': a\r\n' \
		"GET /public ${host}Content-Length: 1\r\n"{'Content-Length: 2','Transfer-Encoding: chunked'}'\r\n' \
		"GET /public ${host}Transfer-Encoding"{': gzip',' : chunked'}'\r\n' "GET /public ${host}A: b\r\n c\r\n"; do
		same "$request: $(raw "$request\r\n")" "$request: HTTP/1.1 400 Bad Request"
	done
	exits 0 cell --name fronted "${PUBLIC[@]}" --allow connect=elsewhere.test -- curl -sS -H 'Host: elsewhere.test' https://api.test/public
	says "its Host is elsewhere.test, on a connection to api.test"
	has_event fronted '.op == "request" and .verdict == "deny" and .object == "api.test"'
	same "$(raw "GET /public%%2fx $host\r\n")" "HTTP/1.1 403 Forbidden"
	hub_saw ""
	same "$(raw "GET //%%70ublic//a%%20b $host\r\n")" "HTTP/1.1 200 OK"
	hub_saw "GET api.test/public/a%20b -"
}

@test "another name or an address is no way past the proxy" {
	open=(--allow connect=elsewhere.test --allow connect=10.9.0.4 "${PUBLIC[@]}")
	exits 0 cell "${open[@]}" -- curl -sS --connect-to ::elsewhere.test: https://api.test/user http://api.test/user
	same "$(grep -c 'Cordon denied request GET api.test' <<<"$output")" 2
	exits 0 cell "${open[@]}" -- curl -sS http://elsewhere.test/public -: -H 'Host: api.test' http://elsewhere.test/user
	says "it needs a connection of its own"
	says "Cordon denied request GET api.test:80/user"
	echo '10.9.0.4 elsewhere.test api.test' >>/etc/hosts
	exits 0 cell "${open[@]}" -- curl -sS https://api.test/{user,public} https://elsewhere.test/user
	says $'no rule allows it'
	says $'GET /public\nwho are you?'
	not grep api.test/user "$NET"/hub.log
}

@test "bodies stream both ways, a connection is kept, and a reply that is cut short looks so" {
	head -c 3M /dev/urandom >data
	sum="3145728 $(sha256sum <data | cut -c-64)"
	exits 0 cell --allow 'requests=* api.test/**' -- bash -c 'url=https://api.test
		curl -sS --data-binary @data $url/sum -: -T - $url/sum -: -X POST $url/sum <data
		curl -sS --http2 $url/port/{a,last,b} | uniq | wc -l; curl -sSI $url/zeros/1 | grep -i length; curl -sS0 $url/zeros/2 | wc -c'
	same "${output//$'\r'/}" "$sum"$'\n'"$sum"$'\n'"0 $(sha256sum </dev/null | cut -c-64)"$'\n2\nContent-Length: 1048576\n2097152'
	exits 56 cell --allow 'requests=GET api.test/**' -- curl -sS https://api.test/cut

	rm -f "$NET"/go-on
	TOKEN=$SECRET start_job --credential TOKEN=api.test --allow connect=api.test
	order 'curl -sSN https://api.test/events'
	eventually grep -q first output
	touch "$NET"/go-on
	same "$(result)" $'first\nsecond'
}

@test "a request waits for its answer: once, no, always, and withdrawn" {
	start_job "${PUBLIC[@]}" --ask 'requests=POST api.test/public/*'
	for answer in allow deny 'allow --always'; do
		order 'curl -fsS -d x https://api.test/public/a'
		next_question
		same "$(jq -c '[.op, .object, .exe, .waiting]' <<<"$question")" '["requests","POST api.test/public/a","/usr/bin/curl",true]'
		# shellcheck disable=SC2086 # these are words
		agent cordon answer "$id" $answer
		result >>said || true
	done
	same "$(<said)" $'POST /public/a\ncurl: (22) The requested URL returned error: 403\nPOST /public/a'
	same "$(in_job 'curl -fsS -d x https://api.test/public/a')" "POST /public/a"
	order 'curl -fsS -d x https://api.test/public/b'
	next_question
	pkill -x curl
	eventually not fetch_question
	not grep public/b "$NET"/hub.log
}

@test "grant, revoke, explain, a dry run and learn" {
	start_job "${PUBLIC[@]}"
	exits 1 agent cordon explain --cell job requests 'PUT api.test/public/a'
	agent cordon grant job 'requests=PUT {api,elsewhere}.test/public/*'
	agent cordon revoke job 'requests=GET api.test/public/b'
	exits 0 in_job 'curl -sS -X PUT https://{api,elsewhere}.test/public/a; curl -sS https://api.test/public/b https://elsewhere.test/public'
	says $'PUT /public/a\nPUT /public/a\nCordon denied request GET api.test/public/b: denied by cordon revoke'
	says "denied request GET elsewhere.test/public: no rule allows it"
	exits 0 cell --dry-run "${PUBLIC[@]}" -- curl -sS -X PUT https://api.test/public/a
	says $'PUT /public/a\ncordon: 1 access would have been denied'
	agent cordon learn "${PUBLIC[@]}" -o learned.json -- curl -sS -X PUT https://api.test/public/a
	same "$(cell -p ./learned.json -- curl -sS -X PUT https://api.test/public/a)" "PUT /public/a"
}

@test "a nested cell only narrows" {
	exits 0 cell "${PUBLIC[@]}" -- bash -c 'get() { cordon run -q "${@:2}" -- curl -sS "https://api.test/$1"; }
		get user --allow "requests=* api.test/**"; get public/a --allow connect=api.test; get public/b --allow "requests=GET api.test/public/c"'
	says "denied request GET api.test/user: no rule allows it, in the enclosing cell"
	says "denied request GET api.test/public/b"
	hub_saw "GET api.test/public/a -"
}

@test "the upstream proxy applies, and a caller's own certificates stay" {
	configure '{"gate": {"proxy": "http://ana:p%40ss@10.9.0.3:3128"}}'
	same "$(cell "${PUBLIC[@]}" -- curl -sS https://api.test/public)" "GET /public"
	configure '{}'
	same "$(seen proxy)" api.test:443
	openssl x509 -in "$NET"/forged.pem -out /srv/mine.pem
	CURL_CA_BUNDLE=/srv/mine.pem exits 0 cell "${PUBLIC[@]}" --allow connect=forged.test -- curl -sS https://{api,forged}.test/public
	same "$output" $'GET /public\nGET /public'
	exits 60 cell --name wary "${PUBLIC[@]}" -- curl -sS --cacert /etc/ssl/certs/ca-certificates.crt https://api.test/public
	eventually has_event wary '.op == "relay" and (.reason | test("unknown ca.*SSL_CERT_FILE"))'
}

@test "with the proxy or the daemon dead nothing passes, and afterwards the cell goes on" {
	TOKEN=$SECRET start_job --credential TOKEN=api.test --allow 'requests=GET api.test/user'
	get='curl -sS -m 2 -H "Authorization: Bearer $TOKEN" https://api.test/user'
	eventually proxy_pid
	proxy=$(proxy_pid)
	same "$(ps -o uid= -p "$proxy" | xargs) $(grep -c 'Seccomp:.2' "/proc/$proxy/status")" "65525 1"
	kill -STOP "$proxy"
	exits 28 in_job "$get"
	kill -9 "$proxy"
	kill_daemon
	exits 6 in_job "$get"
	hub_saw ""
	start_daemon
	same "$(in_job "${get/-m 2/}")" '{"login": "ana"}'
	not grep -rq 'PRIVATE KEY' /run/cordon /var/lib/cordon
}

# bats test_tags=slow
@test "a client with only gRPC's HTTP/2 reaches servers with and without it, and no encoded reply escapes the search" {
	remote setsid -f node "$BATS_TEST_DIRNAME/http2.mjs" serve "$NET" </dev/null >/tmp/http2.log 2>&1 3>&-
	PATIENCE=300 eventually test -e "$NET"/http2.ready
	cp "$BATS_TEST_DIRNAME/http2.mjs" .
	TOKEN=$SECRET exits 0 cell --credential TOKEN=api.test:8445 --allow 'requests=* api.test/**' --allow 'requests=* api.test:8445/**' \
		-- node http2.mjs call
	says "plain: 200 3 $(printf abc | sha256sum | cut -c-64)
echo: 200 same
login: 200 $STARS
new connections: 0
gzip: 502
cut: reset
leave: 200 bye
after: 200 $STARS"
}
