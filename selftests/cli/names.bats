# Rules by name, for the commands that need no daemon.
load helpers

@test "a name means that host, on those ports" {
	rule=(--allow connect=API.Example.com. --allow 'connect=*.wild.test:8000-8099' --allow connect=Bücher.example:22)
	for host in api.example.com{,:80} a.wild.test:8000 a.b.wild.test:8099 xn--bcher-kva.example:22 BÜCHER.example:22; do
		allows "${rule[@]}" connect "$host"
	done
	for host in api.example.com:22 example.com x.api.example.com xapi.example.com api.example.com.evil.test \
		wild.test:8000 awild.test:8000 a.wild.test:8100 93.184.216.34:443; do
		denies "${rule[@]}" connect $host
	done
	says "add --allow connect=93.184.216.34:443"
}

@test "* is every name too, and deny and ask take names" {
	rule=(--allow 'connect=*' --deny 'connect=*.evil.test' --ask connect=maybe.test)
	allows "${rule[@]}" connect example.com
	denies "${rule[@]}" connect a.evil.test
	says "denied by the command line: *.evil.test"
	exits 3 cordon explain "${rule[@]}" connect maybe.test
	denies --allow connect=0.0.0.0/0 connect example.com
}

@test "diff gives a name as its example" {
	profile() { echo "{\"allow\": {\"connect\": [\"$1\"]}}"; }
	exits 0 cordon diff "$(profile '*.example.com')" "$(profile api.example.com:443)"
	exits 0 cordon diff "$(profile '*')" "$(profile '*.example.com')"
	exits 1 cordon diff "$(profile api.example.com)" "$(profile '*.example.com:443')"
	says "connect  x.example.com:443"
	exits 1 cordon diff "$(profile '*.example.com')" "$(profile example.com:80)"
	says "connect  example.com:80"
}

@test "a name opens the network, as far as inspect is concerned" {
	exits 0 cordon inspect -p base --allow "read=$HOME" --allow 'connect=*.example.com'
	says "while the network is open to *.example.com"
}

@test "what is not a name is refused, with the reason" {
	while IFS='|' read -r right rule message; do
		rejects "{\"allow\": {\"$right\": [\"$rule\"]}}" "$message"
	done <<-EOF
		connect|api.*.com|can only begin a name
		connect|*example.com|can only begin a name
		connect|a..b|in labels of 1 to 63
		connect|a b.com|in labels of 1 to 63
		connect|$(printf 'a%.0s' {1..64}).com|in labels of 1 to 63
		connect|a$(printf '\xe2\x80\x8d').com|this is not a host's name
		connect|https://example.com|not a URL
		connect|example.com/path|cannot name a path
		connect|udp:example.com:53|are for TCP
		connect|1.2.3|not an IPv4 address
		listen|example.com|and no name
	EOF
}

@test "the gate's settings are checked, and a proxy's password is not shown" {
	mkdir etc
	echo '{"gate": {"proxy": "http://a:b%2f@[::1]:3128/", "direct": ["*.Corp.test"], "range": "100.64.0.0/16"}}' >etc/config.json
	exits 0 cordon check --config etc
	for setting in '"proxy": "https://a:hunter2@h:1"' '"proxy": "http://a:hunter2@h"' '"proxy": "http://hunter2%@h:1"' \
		'"range": "127.0.0.0/8"' '"range": "10.0.0.0/30"' '"direct": "a"' '"direct": ["a*"]'; do
		echo "{\"gate\": {$setting}}" >etc/config.json
		exits 1 cordon check --config etc
		does_not_say hunter2
	done
}
