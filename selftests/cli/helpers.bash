# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the commands that need no daemon. These tests run on the host.

load ../support/assert

setup() {
	TOP=$(realpath "$BATS_TEST_DIRNAME/../..")
	HOME=$(realpath "$BATS_TEST_TMPDIR")/ana
	export TOP HOME PATH=$TOP/build:$PATH
	mkdir -p "$HOME/app"
	cd "$HOME/app" || return
}

allows() {
	exits 0 cordon explain "$@"
}

denies() {
	exits 1 cordon explain "$@"
}

# rejects TEXT MESSAGE
rejects() {
	printf '%b' "$1" >p.json
	exits 1 cordon check p.json
	says "$2"
}
