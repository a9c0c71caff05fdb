# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of inspected hosts. See hub.py for what they serve.
load network

SECRET=real/Secret+0123456789abcdef
# shellcheck disable=SC2034 # for the tests
STARS=${SECRET//?/*}

# with_token SCRIPT [OPTION]...: in a cell whose $TOKEN goes to api.test.
with_token() {
	TOKEN=$SECRET cell --credential TOKEN=api.test --allow connect=api.test "${@:2}" -- bash -euc "$1"
}

hub_saw() {
	same "$(<"$NET"/hub.log)" "$1"
}

proxy_pid() {
	pgrep -P "$(</run/guest/cordond.pid)" -f 'cordon-proxy proxy'
}
