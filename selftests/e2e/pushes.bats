# SPDX-License-Identifier: GPL-2.0
# Rules on pushes and on GraphQL, and the mix-ins that lead to a pull request. See forge.py for the server.
# shellcheck disable=SC2016,SC2154 # the cell's shell expands these; next_question sets $id
load inspected

SERVER=$NET/acme/app.git

# clone_from URL: the workspace becomes a clone of a new repository, which has the branches main and theirs.
clone_from() {
	rm -rf "$NET"/acme "$NET"/forge.log
	mkdir "$NET"/acme
	cp -r "$NET"/repository.git "$SERVER"
	on_server branch -m main
	on_server branch theirs
	on_server config receive.advertisePushOptions true
	on_server bundle create -q /tmp/bundle --all
	outside "git clone -q /tmp/bundle .; git remote set-url origin $1"
	export GH_TOKEN=$SECRET
}

on_server() {
	git -C "$SERVER" "$@"
}

refs_are() {
	same "$(on_server for-each-ref --format='%(refname:lstrip=2)' | xargs)" "$1"
}

# asks COMMAND OBJECT allow|deny
asks() {
	order "$1"
	next_question
	same "$(jq -r .object <<<"$question")" "$2"
	agent cordon answer "$id" "$3"
	local status=0
	output=$(result) || status=$?
	[[ $3-$status == @(allow-0|deny-[1-9]*) ]]
}

@test "github-pr pushes a cell's own branch and opens a pull request, and asks for the rest" {
	clone_from git@github.com:acme/app.git
	start_job -p workspace -p github-pr
	exits 0 in_job 'set -e; git switch -qc fix; git commit -qm one --allow-empty; git push -q origin fix'
	exits 0 in_job 'git commit -qm two --amend --allow-empty && git push -qf origin fix'
	same "$(on_server rev-parse fix)" "$(agent git rev-parse HEAD)"
	exits 0 in_job 'gh pr create -R acme/app -H fix -B main -t Fix -b Text && gh pr comment -R acme/app 1 -b More'
	same "$(xargs <"$NET"/forge.log)" "createPullRequest addComment"

	asks 'git push origin fix:main' "update github.com/acme/app refs/heads/main" deny
	says "[remote rejected] fix -> main (Cordon denied push update github.com/acme/app refs/heads/main"
	asks 'git push -q origin :fix' "delete github.com/acme/app refs/heads/fix" deny
	asks 'gh pr merge -R acme/app 1 --merge' "mutation api.github.com mergePullRequest" deny
	not grep -q merge "$NET"/forge.log
	asks 'git push -q origin fix:main' "update github.com/acme/app refs/heads/main" allow
	same "$(on_server rev-parse main)" "$(agent git rev-parse HEAD)"
	exits 0 cordon audit --cell "$job"
	says "allow push update-own github.com/acme/app refs/heads/fix"
	says "allow graphql mutation api.github.com createPullRequest"
}

# bats test_tags=slow
@test "each way to say ssh leads to HTTPS, also a rule in the user's own settings" {
	clone_from https://github.com/acme/app.git
	outside 'git config --global url.git@github.com:.insteadOf https://github.com/'
	count=0
	for url in https://github.com/ github.com: ssh://git@github.com:22/ ssh://git@ssh.github.com:443/; do
		outside "git remote set-url origin ${url}acme/app.git"
		cell -p workspace -p github-pr -- git push -q origin "main:new$((count += 1))"
	done
	refs_are "main new1 new2 new3 new4 theirs"
}

# bats test_tags=slow
@test "Claude Code gets as far as a pull request, and the token is in none of its memory" {
	clone_from https://github.com/acme/app.git
	outside 'git lfs install --skip-repo'
	exits 0 /usr/bin/python3 -B "$BATS_TEST_DIRNAME/../agents/pull_request.py"
	same "$output" "update github.com/acme/app refs/heads/main
delete github.com/acme/app refs/heads/fix
mutation api.github.com mergePullRequest"
	refs_are "fix main theirs"
	same "$(grep -c 'createPullRequest\|addComment\|upload' "$NET"/forge.log)" 3
}

# bats test_tags=slow
@test "a branch is a cell's only if the server made it for one, and nobody else has moved it since" {
	clone_from https://github.com/acme/app
	cp -r "$SERVER" "$NET"/acme/other.git
	cell -p workspace -p github-pr -- git push -q origin main:fix
	start_job -p workspace -p github-pr
	exits 0 in_job 'git commit -qm one --allow-empty && git push -q origin main:fix'
	on_server branch -f fix theirs
	asks 'git push -q origin main:fix' "update github.com/acme/app refs/heads/fix" deny

	# The server refuses to create what is there.
	{
		printf '0075%040d %s refs/heads/theirs\0report-status0000' 0 "$(on_server rev-parse theirs)"
		on_server pack-objects -q --stdout </dev/null
	} >claim
	exits 0 in_job 'curl -sSu "x:$GH_TOKEN" -H "Content-Type: application/x-git-receive-pack-request" --data-binary @claim https://github.com/acme/app.git/git-receive-pack'
	says "ng refs/heads/theirs failed"
	asks 'git push -q origin main:theirs' "update github.com/acme/app refs/heads/theirs" deny
	asks 'git push -q https://github.com/acme/other main:fix' "create github.com/acme/other refs/heads/fix" deny
	asks 'git tag v1; git push -q origin v1' "create github.com/acme/app refs/tags/v1" deny
}

@test "every update and option of a push is judged, however it is sent" {
	clone_from https://api.test/acme/app.git
	rules=(--allow 'pushes=create api.test/acme/app refs/heads/agent/**' --allow 'pushes=option api.test/acme/app ci.skip')
	exits 1 with_token 'git push origin main:agent/a main:other' "${rules[@]}"
	says "main -> agent/a (Cordon denied push create api.test/acme/app refs/heads/other"
	exits 1 with_token 'git push -o ci.skip -o merge_request.auto_merge origin main:agent/a' "${rules[@]}"
	says "denied push option api.test/acme/app merge_request.auto_merge"
	refs_are "main theirs"
	# Past git's buffer, it sends a probe and then chunks.
	with_token 'head -c 2M /dev/urandom >big; git add big; git commit -qm big; git push -q -o ci.skip origin main:agent/{a,b/c}' "${rules[@]}"
	refs_are "agent/a agent/b/c main theirs"

	printf '0067%s %040d refs/heads/theirs0000' "$(on_server rev-parse theirs)" 0 | gzip >packed
	delete='curl -sSu "x:$TOKEN" -H "Content-Type: application/x-git-receive-pack-request" -H "Content-Encoding: gzip" --data-binary @packed'
	exits 0 with_token "$delete https://api.test/{acme/app.git,ACME/app,acme%2Fapp/.git}/git-receive-pack" --deny 'pushes=delete api.test/acme/app *'
	same "$(grep -c 'Cordon denied push delete' <<<"$output")" 3
	refs_are "agent/a agent/b/c main theirs"
	with_token "$delete https://api.test/acme/app.git/git-receive-pack" --deny 'pushes=delete api.test/acme/app refs/heads/main'
	refs_are "agent/a agent/b/c main"
}

# bats test_tags=slow
@test "a signed push is judged by its certificate" {
	clone_from https://api.test/acme/app.git
	on_server config receive.certNonceSeed seed
	outside 'ssh-keygen -qt ed25519 -N "" -f signer; git config gpg.format ssh; git config user.signingKey "$PWD/signer"'
	exits 1 with_token 'git push --signed origin main:agent/a main:other' --allow 'pushes=create api.test/acme/* refs/heads/agent/*'
	says "denied push create api.test/acme/app refs/heads/other"
	with_token 'git push -q --signed origin main:agent/a' --allow 'pushes=create api.test/acme/* refs/heads/agent/*'
	refs_are "agent/a main theirs"
}

# bats test_tags=slow
@test "large files go up as part of a push, and come down with a clone" {
	clone_from https://github.com/acme/app.git
	outside 'git lfs install --skip-repo; git lfs track "*.bin"; echo large >a.bin; git add .; git commit -qm large; git lfs install' >/dev/null
	exits 2 cell -p workspace -p github-read -- git lfs push origin main
	says "Cordon denied"
	not test -e "$NET"/forge.log
	cell -p workspace -p github-pr -- git push -q origin main:fix
	same "$(<"$NET"/forge.log)" upload
	cell -p workspace -p github-read -- git clone -q -b fix https://github.com/acme/app.git again
	same "$(<again/a.bin)" large
}

# bats test_tags=slow
@test "github-read lists pull requests, and GH_HOST leads github-pr to a company's own server" {
	clone_from git@git.corp.test:acme/app.git
	exits 0 cell -p workspace -p github-read -- gh pr list -R acme/app
	says "Fix"
	exits 1 cell -p workspace -p github-read -- gh pr comment -R acme/app 1 -b More
	says "Cordon denied graphql mutation api.github.com addComment"
	GH_TOKEN=for-github-alone GH_HOST=git.corp.test GH_ENTERPRISE_TOKEN=$SECRET cell -p workspace -p github-pr -- \
		sh -ec 'git push -q origin main:fix; gh pr comment 1 -b More'
	refs_are "fix main theirs"
	same "$(<"$NET"/forge.log)" addComment
	not grep -q for-github-alone "$NET"/hub.log
}

# bats test_tags=slow
@test "gitlab-mr opens a merge request and comments, and asks for a merge in each of its forms" {
	clone_from git@gitlab.com:acme/app.git
	GITLAB_TOKEN=$SECRET start_job -p workspace -p gitlab-mr
	api='curl -fsS -H "Private-Token: $GITLAB_TOKEN" https://gitlab.com/api/v4/projects/acme%2Fapp/merge_requests'
	exits 0 in_job "git push -q -o merge_request.create origin main:fix && $api --json '{}' && $api/1/notes --json '{\"body\": \"see\\n/etc/passwd\"}'"
	asks "$api/1/merge -X PUT" "PUT gitlab.com/api/v4/projects/acme%2Fapp/merge_requests/1/merge" deny
	asks "$api/1/notes --json '{\"body\": \"fine\\r\\n/merge\"}'" "action gitlab.com/api/v4/projects/acme%2Fapp/merge_requests/1/notes merge" deny
	asks 'git push -q -o merge_request.auto_merge origin main:more' "option gitlab.com/acme/app merge_request.auto_merge" deny
	exits 22 in_job "$api/1/notes -d body=/merge"
	same "$(wc -l <"$NET"/forge.log)" 2
}

@test "GraphQL is judged by the fields that will run, and refused if they cannot be told" {
	cat >queries <<-'EOF'
		{"query": "{ viewer { login } }"}
		{"query": "query A { a } mutation B { addComment: mergePullRequest(x: 1) { y } }", "operationName": "B"}
		[{"query": "{ a }"}, {"query": "mutation { ...F } fragment F on Mutation { mergePullRequest(x: 1) }"}]
		{"extensions": {"persistedQuery": {"sha256Hash": "00"}}}
	EOF
	exits 0 with_token 'while read -r body; do curl -sS -H "Authorization: $TOKEN" --json "$body" https://api.test/graphql; done <queries
		curl -sS "https://api.test/graphql.json?query=mutation%7BmergePullRequest%7D"' --deny 'graphql=mutation api.test merge*'
	says '"ana"'
	same "$(grep -c 'denied graphql mutation api.test mergePullRequest' <<<"$output")" 2
	says 'it has \"persistedQuery\"'
	says "it must be a POST"
	hub_saw "POST api.test/graphql $SECRET"
}

# bats test_tags=slow
@test "a push of 1 GiB streams" {
	exits 0 with_token '{ printf "0062%040d %040d refs/heads/a0000" 0 1; head -c 1G /dev/zero; } |
		curl -sS -X POST -T - https://api.test/acme/sink.git/git-receive-pack' --allow 'pushes=create api.test/acme/* refs/heads/a'
	same "$output" $((102 + 2 ** 30))
	peak=$(grep -oP 'VmHWM:\s*\K\d+' "/proc/$(proxy_pid)/status")
	echo "# the proxy's peak was $peak KiB" >&3
	((peak < 32 * 1024))
}

# bats test_tags=slow
@test "a gRPC client is inspected: its calls are judged, get the token, and stream both ways" {
	remote setsid -f /usr/bin/python3 -B "$BATS_TEST_DIRNAME/rpc.py" serve "$NET" </dev/null >/tmp/rpc.log 2>&1 3>&-
	PATIENCE=300 eventually test -e "$NET"/rpc.ready
	cp "$BATS_TEST_DIRNAME/rpc.py" .
	TOKEN=$SECRET exits 0 cell --credential TOKEN=api.test:8444 --allow 'requests=POST api.test:8444/test.Echo/{Once,Packed,Both,First,Refused,Missing}' \
		-- /usr/bin/python3 rpc.py call
	says "once: 300000 ana $STARS
packed: 300000 $STARS
both: one two  four
first: only
refused: no such thing
at once: 20
missing: NOT_FOUND no such thing
forbidden: PERMISSION_DENIED Cordon denied request POST api.test:8444/test.Echo/Forbidden"
}
