# SPDX-License-Identifier: GPL-2.0
# Rules on models, budgets and providers' files, without a daemon.

load helpers

# provider [JQ]: writes etc/providers.d/acme.json, changed by that program.
provider() {
	mkdir -p etc/{providers.d,profiles}
	jq "${1:-.}" >etc/providers.d/acme.json <<-'EOF'
		{"api": "openai", "url": "https://api.acme.test/v1", "key_file": "/etc/key", "users": ["ana"],
		 "prices": {"m": {"input": 3, "output": 0.15}}}
	EOF
}

@test "a model is PROVIDER/MODEL, and a deny wins" {
	rules=(--allow 'models=acme/*' --deny 'models=*/large*')
	allows "${rules[@]}" models acme/small
	allows "${rules[@]}" models acme/team/small
	denies "${rules[@]}" models acme/large-2
	denies "${rules[@]}" models other/small
	denies models acme/small
	rejects '{"allow": {"models": ["small"]}}' PROVIDER/MODEL
	rejects '{"ask": {"models": ["*"]}}' 'nobody can be asked'
	rejects '{"limits": {"spend_usd": "5 dollars"}}' 'as in 5 or 0.50'
	rejects '{"limits": {"spend_period": 0}}' 'every 1s'
}

@test "diff knows more models, more money and a shorter period" {
	echo '{"allow": {"models": ["acme/small"]}, "limits": {"spend_usd": 0.5, "spend_period": "7d"}}' >a.json
	echo '{"allow": {"models": ["acme/*"]}, "limits": {"spend_usd": 0.505, "spend_period": "1d"}}' >b.json
	exits 0 cordon diff b.json a.json
	exits 1 cordon diff a.json b.json
	says acme/x
	says spend_usd=0.505
	says 'a has 0.50'
	says spend_period=1d
}

@test "a budget that would not bind is an error" {
	mkdir -p etc/profiles
	echo '{"limits": {"spend_usd": 0.00005}}' >etc/profiles/a.json
	# Its user may have a key of their own.
	exits 0 cordon check --config etc
	provider
	exits 0 cordon check --config etc
	echo '{"limits": {"spend_usd": 1}, "allow": {"connect": ["*.acme.test"]}}' >etc/profiles/a.json
	exits 1 cordon check --config etc
	says 'a.json:1 allows connecting to the provider "acme" directly'
}

@test "a mistake in a provider's file is named" {
	while IFS='|' read -r change message; do
		provider "$change"
		exits 1 cordon check --config etc
		says acme.json:
		says "$message"
	done <<-'EOF'
		.url = "http://api.acme.test"|only for loopback
		.url = "https://key@api.acme.test"|write the URL as in
		.api = "other"|"anthropic", "openai" or "gemini"
		del(.users)|needs "users"
		.users = [true]|a name, in quotes
		.key_file = "key"|a path from /
		.prices.m.input = -1|dollars for a million tokens
		.prices.m.input = "3"|dollars for a million tokens
		.prices.m.cached = 1|did you mean
		.prices.m = 3|a price is as in
	EOF
	provider '.url = "http://localhost:8000"'
	exits 0 cordon check --config etc
}
