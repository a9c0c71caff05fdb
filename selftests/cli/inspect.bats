# inspect, and what the commands that need no daemon say of "ask" and of config.json.
# shellcheck disable=SC2016,SC2088 # Cordon expands these
load helpers

warnings() {
	cordon inspect --json "$@" | jq -r '[.warnings[].kind] | unique | join(" ")'
}

@test "the tree has every rule with its place, and the default has no warning" {
	git init -q
	exits 0 cordon inspect --ask 'read=~/docs' --limit timeout=90s
	says '├─ ask'
	says '**/.env.* except **/.env.{example,sample,template}*'
	says "private keys"
	says "timeout       90s"
	same "$(grep -c 'json:[0-9]\|the command line\|Cordon' <<<"$output")" \
		"$(cordon inspect --json --ask 'read=~/docs' | jq '.rules | length')"
	does_not_say warning
}

@test "warnings are for secrets with a network, places that run later, and sockets" {
	open=(-p base --allow 'read=~')
	same "$(warnings "${open[@]}")" ""
	same "$(warnings "${open[@]}" --allow connect=localhost:5432)" ""
	same "$(warnings "${open[@]}" --allow connect=10.0.0.0/8 --deny 'connect=*:*')" ""
	same "$(warnings "${open[@]}" --allow connect=10.0.0.0/8)" secret
	same "$(warnings "${open[@]}" --allow 'connect=udp:*:53')" secret
	same "$(warnings --allow 'read=~' --allow 'connect=*')" ""
	same "$(warnings --allow 'env=*' --allow 'connect=*')" secret
	same "$(warnings -p base --allow 'write=~')" runs-later
	same "$(warnings --allow 'connect=unix:/run/*.sock')" socket
	exits 0 cordon inspect --allow connect=unix:/var/run/docker.sock
	says "warning: a container engine can be reached"
}

@test "a flat profile needs no other, means the same and has the same hash" {
	echo '{"extends": ["workspace"], "lift": {"read": [".env"]}, "env": {"A": "1"}, "otherwise": "ask"}' >one.json
	echo '{"extends": ["./one.json"], "deny": {"read": [".env/x"]}, "env": {"A": "\"2"}, "limits": {"cpus": 0.5}, "audit": "all"}' >two.json
	cordon inspect -p ./two.json --lift 'write=.vscode' --flatten >flat.json
	hash=$(cordon inspect -p ./two.json --lift 'write=.vscode' --json | jq -r .hash)
	same "$(sha256sum <flat.json)" "$hash  -"
	same "$(cordon inspect -p ./flat.json --json | jq -r .hash)" "$hash"
	same "$(jq '[.. | .extends? // empty | .[] | strings] | length' flat.json)" 0
	echo '{"extends": ["./two.json"], "lift": {"write": [".vscode"]}}' >three.json
	cordon diff ./three.json ./flat.json
	cordon diff ./flat.json ./three.json
	not test "$(cordon inspect -p ./two.json --json | jq -r .hash)" = "$hash"
	/usr/bin/python3 -m jsonschema -i flat.json "$TOP/policies/profile.schema.json"
}

@test "the page is one file in which a user's text stays text" {
	odd=$'</title></svg><script>alert("x")</script>\ec\xff&amp;\''
	mkdir -p "w/${odd//\//}"
	cordon inspect -w w/* --allow "read=/$odd" --allow "connect=unix:@$odd" --html page.html
	/usr/bin/python3 - <<-'EOF'
		import html.parser
		class Page(html.parser.HTMLParser):
		    tags, attributes, text = set(), set(), ""
		    def handle_starttag(self, tag, attributes):
		        self.tags.add(tag)
		        self.attributes.update(name for name, _ in attributes)
		    def handle_data(self, data):
		        self.text += data
		page = Page()
		page.feed(open("page.html", encoding="utf-8").read())
		assert "svg" in page.tags and "script" not in page.tags, page.tags
		assert not {"src", "href"} & page.attributes, page.attributes
		assert r"""/</title></svg><script>alert("x")</script>\x1bc\xff&amp;'""" in page.text
	EOF
	not grep -q $'\e' < <(cordon inspect -w w/* --allow "read=/$odd")
	exits 1 cordon inspect --allow "read=/$odd" --flatten
	says "is not UTF-8"
	exits 1 cordon inspect --html missing/page.html
	says "No such file"
}

@test "deny beats ask beats allow, and diff ranks them" {
	exits 3 cordon explain --ask read=src write src/a
	says "asked for by the command line"
	denies --ask 'read=~' read ~/.ssh/id_rsa
	denies --ask 'read=~/docs' write ~/docs/a
	exits 3 cordon explain -p '{"extends": ["base"], "otherwise": "ask"}' connect 10.0.0.1:22
	denies -p '{"extends": ["base"], "otherwise": "ask"}' connect unix:/run/nscd/socket
	denies -p '{"extends": [{"otherwise": "ask"}], "otherwise": "deny"}' read /srv
	exits 1 cordon diff '{}' '{"ask": {"read": ["/srv"]}}'
	says "asked for by"
	exits 0 cordon diff '{"allow": {"read": ["/srv"]}}' '{"ask": {"read": ["/srv"]}}'
	exits 1 cordon diff '{"ask": {"read": ["/srv"]}}' '{"allow": {"read": ["/srv"]}}'
	rejects '{"ask": {"env": ["A"]}}' "nobody can be asked"
	rejects '{"otherwise": "allow"}' 'must be "deny" or "ask"'
	rejects '{"audit": "some"}' "denials, all or strict"
}

@test "check --config reads config.json" {
	mkdir etc
	printf '\xef\xbb\xbf{"audit": {"max_size": "1G", /* c */ "journald": true,},\r\n"metrics": {"listen": "[::1]:9464"}}' >etc/config.json
	exits 0 cordon check --config etc
	while IFS='|' read -r text message; do
		echo "$text" >etc/config.json
		exits 1 cordon check --config etc
		says "$message"
	done <<-'EOF'
		{"journald": true}|must be an object
		{"audit": {"journald": "yes"}}|must be true or false
		{"audit": {"max_size": "1GB"}}|max_size cannot be "1GB"
		{"audit": {"max_size": "1M", "file_size": "1M"}}|from 2 to 512 times
		{"audti": {}}|did you mean "audit"
		{"metrics": {"listen": "127.0.0.1:0"}}|an address and a port
		{"metrics": {"listen": "9464"}}|an address and a port
		{"ask": {"timeout": "2d"}}|up to a day
	EOF
}
