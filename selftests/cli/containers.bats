# SPDX-License-Identifier: GPL-2.0
# Rules on images, namespaces and the host's paths, as they are written and explained.
load helpers

@test "an image is named as Docker names it" {
	profile='{"allow": {"images": ["postgres:17*", "redis", "ghcr.io/acme/*", "localhost:5000/a@sha256:ab"]}}'
	for image in postgres:17.2 docker.io/library/postgres:17 redis index.docker.io/library/redis:7 ghcr.io/acme/a/b:1 \
		localhost:5000/a:other@sha256:ab; do
		allows -p "$profile" images "$image"
	done
	for image in postgres postgres:17@sha256:ab acme/redis redis-stack evil.test/library/redis ghcr.io/acme2/a localhost:5000/a; do
		denies -p "$profile" images "$image"
	done
}

@test "a wildcard before a tag covers every name beneath it" {
	profile='{"allow": {"images": ["*"]}, "deny": {"images": ["*:latest", "ghcr.io/acme/*:dev"]}}'
	for image in alpine bitnami/redis localhost:5000/a ghcr.io/acme/a/b ghcr.io/acme/a:dev ghcr.io/acme/a/b:dev; do
		denies -p "$profile" images "$image"
	done
	for image in alpine:3 latest:1 ghcr.io/other/a:dev ghcr.io/acme:dev; do allows -p "$profile" images "$image"; done
}

@test "diff sees another image, and namespaces" {
	exits 1 cordon diff '{"allow": {"images": ["redis:7"]}}' '{"allow": {"images": ["redis"]}}'
	says images
	exits 0 cordon diff '{"allow": {"images": ["redis"]}}' '{"allow": {"images": ["redis:7"]}}'
	exits 1 cordon diff workspace '{"extends": ["workspace", "nested"]}'
	says namespaces
}

@test "a bad rule on images, namespaces or the host's paths says what is wrong" {
	while IFS='|' read -r rule message; do
		exits 1 cordon check "{\"allow\": {\"${rule%%=*}\": [\"${rule#*=}\"]}}"
		says "$message"
	done <<-'EOF'
		images=docker://redis|as in postgres:17
		images=Postgres|no capitals
		namespaces=mount|user
		read=host:/srv|host:
	EOF
}
