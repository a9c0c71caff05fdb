# SPDX-License-Identifier: GPL-2.0
# The manual's examples, as they stand there.

load helpers

# blocks LANGUAGE: the lines of all such blocks, with a form feed after each block.
blocks() {
	awk -v opening="^\`\`\`$1\$" '$0 ~ opening { on = 1; next } on && /^```/ { on = 0; printf "\f" } on' \
		"$BATS_TEST_DIRNAME"/../../{docs/*.md,README.md}
}

set_the_scene() {
	agent bash -ec 'mkdir -p ~/.config/cordon/profiles ~/Documents .claude && git init -q
		printf "test:\n\ttrue\n" >Makefile
		printf "#!/bin/sh\n" >agent && chmod +x agent
		echo password >notes
		echo "{\"extends\": [\"workspace\"]}" >agent.json
		echo "{\"mcpServers\": {}}" >.mcp.json
		echo "{\"filesystem\": {\"allowWrite\": [\".\"]}}" >~/.srt-settings.json
		echo "{\"permissions\": {\"deny\": [\"Read(.env)\"]}}" >.claude/settings.json'
	mkdir -p /srv/{data,app}
	background cordon run --name build -- sleep 900
	eventually has_cell build
	background sleep 901
	sleeper=$!
}

copy_the_trail() {
	eventually grep -q cordon-checkpoint /var/log/cordon/audit.jsonl
	cordon audit --format ocsf >received.log
	install -Dm644 -t copy /var/log/cordon/*
	cp /var/lib/cordon/trail.pub .
}

@test "the manual's commands run" {
	local line count=0

	set_the_scene
	export NPM_TOKEN=npm_0123456789
	# These need a terminal, an agent, a browser, an engine, a registry or a team, and have suites of their own. reload is root's.
	while IFS= read -r line; do
		case $line in
		*"explain write .git/config"*) exits 3 agent bash -c "$line"; says review ;;
		*"explain --cell build"*) exits 1 agent bash -c "$line"; says deny ;;
		"cordon changes"*) cell --snapshot -- touch made; exits 0 agent bash -c "$line"; says made ;;
		*--checkpoint*) copy_the_trail; exits 0 agent bash -c "$line"; says "a signature covers" ;;
		"cordon init"*) rm -f /home/agent/.config/cordon/profiles/app.json; exits 0 agent bash -c "$line" ;;
		*) exits 0 agent bash -c "${line/4242/$sleeper}" </dev/null ;;
		esac
		count=$((count + 1))
	done < <(blocks sh | tr -d '\f' | grep '^cordon ' | grep -vE '^cordon (agent|claude|watch|reload|mcp log)| agents\b|--user ana|-p docker|-p install-scripts')
	((count > 20))
	end_all_cells
}

@test "the manual's files are valid" {
	local block file count=0

	echo '{"mcpServers": {}}' >/etc/cordon/servers.json
	while IFS= read -rd $'\f' block; do
		rm -rf etc && mkdir -p etc/{agents,profiles,bindings.d,mcp.d,providers.d}
		echo '{}' | tee etc/profiles/build.json >etc/profiles/team.json
		case $block in
		'{ "match"'*) file=bindings.d/agent.json ;;
		'{ "address"'*) file=mcp.d/tools.json ;;
		'{ "audit"'* | '{ "gate"'* | '{ "docker"'* | '{ "ask": { "notify"'*) file=config.json ;;
		'{ "runtimes"'*) continue ;; # Docker's, which server/engines.py uses
		'{ "claude-'*) continue ;; # prices, which agents/logins.py uses
		'{ "api"'*) file=providers.d/anthropic.json ;;
		'{ "tools"'*) file=servers.json ;;
		'{ "title"'*) file=agents/scribe.json ;;
		*) file=profiles/example.json ;;
		esac
		echo "$block" >"etc/$file"
		[[ $block != *shared_limits* ]] ||
			echo '{"api": "openai", "url": "https://a.test", "key_file": "/k", "groups": ["agents"]}' >etc/providers.d/a.json
		exits 0 cordon check --config etc
		[[ $file != servers.json ]] || exits 0 agent cordon mcp --servers "etc/$file" </dev/null
		count=$((count + 1))
	done < <(blocks 'jsonc?')
	rm /etc/cordon/servers.json
	((count > 7))
}
