# SPDX-License-Identifier: GPL-2.0
# Rules on commands and on requests, and credentials, as they are written and explained.
load helpers

asks() {
	exits 3 cordon explain "$@"
}

@test "careful asks before what cannot be taken back, and not before its look-alikes" {
	for line in 'git push -f' 'git -C a push origin main --force-with-lease' 'git push origin +main' 'git push origin :old' \
		'git push -uf origin x' 'npm publish' 'yarn npm publish' 'terraform -chdir=a destroy' 'kubectl -n a delete pod b' \
		'aws ec2 terminate-instances' 'docker buildx build --push .' 'gcloud compute instances delete a'; do
		asks -p workspace -p careful commands "$line"
	done
	for line in 'git push -u origin main' 'git push --follow-tags' 'git push -f --dry-run' 'git push origin a:b' 'git branch -f a' \
		'npm publish --dry-run' 'npm run publish' 'terraform plan' 'kubectl get pods' 'aws s3 ls'; do
		allows -p workspace -p careful commands "$line"
	done
}

@test "github-read reads, and github-push asks only before a push" {
	for request in 'GET api.github.com/user' 'POST github.com/a/b.git/git-upload-pack' 'GET raw.githubusercontent.com/a/b/c'; do
		allows -p workspace -p github-read requests "$request"
	done
	for request in 'POST api.github.com/graphql' 'DELETE api.github.com/repos/a/b' 'GET github.com:80/' 'POST github.com/a/b/git-receive-pack'; do
		denies -p workspace -p github-read requests "$request"
	done
	asks -p workspace -p github-push pushes 'create github.com/a/b refs/heads/c'
	denies -p workspace -p github-push requests 'PUT api.github.com/repos/a/b/contents/c'
	allows -p workspace -p github-read connect github.com:443
	denies -p workspace -p github-read connect github.com:22
}

@test "github-pr and gitlab-mr follow the workspace's remotes, however those are written" {
	git init -q .
	git remote add a git@github.com:acme/app.git
	git remote add b https://me@GitHub.com/me/fork/
	git remote add c ssh://git@gitlab.com:22/group/sub/app
	for push in 'create github.com/acme/app refs/heads/a/b' 'update-own github.com/me/fork refs/heads/a' 'upload github.com/acme/app refs/heads/main'; do
		allows -p workspace -p github-pr pushes "$push"
	done
	for push in 'update github.com/acme/app refs/heads/a' 'delete github.com/acme/app refs/heads/a' 'create github.com/acme/app refs/tags/a' \
		'create github.com/group/app refs/heads/a' 'upload github.com/a/b refs/heads/a'; do
		asks -p workspace -p github-pr pushes "$push"
	done
	allows -p workspace -p github-pr graphql 'mutation api.github.com createPullRequest'
	asks -p workspace -p github-pr graphql 'mutation api.github.com mergePullRequest'
	denies -p workspace -p github-pr graphql 'mutation api.github.com updateRef'
	denies -p workspace -p github-pr connect gitlab.com:443
	allows -p workspace -p gitlab-mr pushes 'create gitlab.com/group/sub/app refs/heads/a'
	allows -p workspace -p gitlab-mr requests 'POST gitlab.com/api/v4/projects/group%2Fsub%2Fapp/merge_requests'
	denies -p workspace -p gitlab-mr requests 'POST gitlab.com/api/v4/projects/1/repository/files/merge_requests'
	asks -p workspace -p gitlab-mr pushes 'action gitlab.com/group/sub/app merge'
	GITLAB_HOST=https://git.example.com/ denies -p workspace -p gitlab-mr connect gitlab.com:443
}

@test "a bad rule on pushes or GraphQL says what is wrong" {
	while IFS='|' read -r rule message; do
		exits 1 cordon check "{\"allow\": {\"${rule%%=*}\": [\"${rule#*=}\"]}}"
		says "$message"
	done <<-'EOF'
		pushes=create a.test/b|write three words
		pushes=creat a.test/b refs/c|did you mean "create"
		pushes=update a.test/b main|as in refs/heads/main
		pushes=update a.test refs/c|give a repository
		pushes=update https://a.test/b refs/c|leave out the scheme
		pushes=update a.test/${HOME} refs/c|the only variables here
		graphql=mutate a.test b|did you mean "mutation"
	EOF
}

@test "diff sees a wider push and a field that is no longer denied" {
	exits 1 cordon diff '{"allow": {"pushes": ["create a.test/b refs/heads/x/*"]}}' '{"allow": {"pushes": ["create a.test/b refs/heads/**"]}}'
	says "pushes"
	exits 0 cordon diff '{"allow": {"pushes": ["* a.test/b *"]}}' '{"allow": {"pushes": ["create a.test/b refs/heads/x"]}}'
	exits 1 cordon diff '{"allow": {"connect": ["a.test"]}, "deny": {"graphql": ["mutation a.test merge"]}}' '{"allow": {"connect": ["a.test"]}}'
	[[ $output == "graphql  mutation a.test"*" merge "* ]]
}

@test "diff sees a command that is no longer denied, a wider request and a new credential" {
	exits 1 cordon diff '{"extends": ["workspace"], "deny": {"commands": ["git push"]}}' workspace
	says "git push"
	exits 1 cordon diff '{"allow": {"requests": ["GET a.test/**"]}}' '{"allow": {"requests": ["* a.test/**"]}}'
	exits 0 cordon diff '{"allow": {"requests": ["* a.test/**"]}}' '{"allow": {"requests": ["GET a.test/x"]}}'
	exits 1 cordon diff '{"allow": {"requests": ["GET a.test/**"]}}' '{"allow": {"connect": ["a.test"]}}'
	exits 1 cordon diff '{}' '{"credentials": {"A": {"hosts": ["a.test"]}}}'
}

@test "a rule that could not hold is refused, and says why" {
	rejects '{"allow": {"commands": ["git"]}}' "a command runs unless it is denied"
	rejects '{"deny": {"commands": ["/usr/bin/git push"]}}' "directory"
	rejects '{"deny": {"commands": ["a -b -c -d -e -f"]}}' "4 options"
	rejects '{"allow": {"requests": ["a.test/x"]}}' "begin with a method"
	rejects '{"allow": {"requests": ["GET https://a.test/x"]}}' "leave out the scheme"
	rejects '{"deny": {"requests": ["GET a.test/x?y=z"]}}' "query"
	rejects '{"credentials": {"A": "secret"}}' "never holds the value"
	rejects '{"credentials": {"A": {"hosts": ["*"]}}}' "every host"
	rejects '{"credentials": {"A": {"host": ["a.test"]}}}' 'did you mean "hosts"'
}

@test "a profile in the workspace gets a credential only if the caller passes it" {
	echo '{"extends": ["workspace", "github-read"]}' >wants.json
	exits 2 cordon explain -p ./wants.json read a
	says "asks for your GH_TOKEN; to agree, add --credential GH_TOKEN"
	allows -p ./wants.json --credential GH_TOKEN read a
	mv wants.json ..
	allows -p ../wants.json read a
}
