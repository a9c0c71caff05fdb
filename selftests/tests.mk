# SPDX-License-Identifier: GPL-2.0
# make test, make lint, make fuzz and make bench.

programs = $(patsubst %.c,build/%,$(wildcard selftests/$1/*.c))
UNIT_TESTS := $(call programs,unit)
KERNEL_TESTS := $(call programs,kernel)
# These two set x86's registers, for suites that run only there.
TEST_TOOLS := $(filter-out $(if $(filter x86,$(BPF_ARCH)),,%/fault %/inspect),$(call programs,tools))
BENCH_TOOLS := $(call programs,bench)
FUZZERS := $(call programs,fuzz)
NODE_SCRIPTS := $(patsubst selftests/agents/%,build/npm/%,$(wildcard selftests/agents/*.mjs))

.PHONY: sdk test test-all test-programs guest-programs lint fuzz bench

test:
	@qemu-test/install-packages test
	@$(MAKE) -sj$(shell nproc) test-programs
	@selftests/run

test-all:
	@qemu-test/install-packages test test-all
	@$(MAKE) -sj$(shell nproc) test-programs build/node/bin/node build/rust/bin/cargo build/selftests/go/get \
		build/npm-agents/complete build/postgresql/complete build/install/complete build/server/complete $(RELEASES:%=build/release/%/complete) deb \
		build/npm-managers/complete build/python-tools/bin/uv build/gnupg/bin/gpg build/browser/complete \
		build/runc/bin/runc build/systemd-257/complete build/kubernetes/complete image \
		build/engines/complete build/docker-clients/bin/docker build/npm-containers/complete build/python-frameworks/bin/python \
		arm64 ARM64_TARGETS=guest-programs
	@qemu-test/in-debian-13 true
	@selftests/run --all

# The releases, whose cells and files the next must take over.
RELEASES := 8cdb9ae 7ae1d41
build/release/%/complete: $(GUEST)/release
	rm -rf $(@D) && mkdir -p $(@D)/source/build
	git archive $* | tar -xC $(@D)/source
	ln -s $(abspath build/kernel) $(@D)/source/build/kernel
	$(MAKE) -C $(@D)/source PREFIX=/opt/release DESTDIR=$(abspath $(@D)) install install-guest-module
	rm -rf $(@D)/source
	touch $@

build/install/complete:
	selftests/install/make-image $(@D) linux-headers-6.12-cloud-amd64 dkms dwarves bpftool

build/server/complete:
	selftests/install/make-image $(@D) openssh-server openssh-client cron sudo dbus libpam-systemd python3 rsyslog \
		busybox-static apparmor docker.io podman catatonit netavark

guest-programs: all $(KERNEL_TESTS) $(TEST_TOOLS)

test-programs: guest-programs sdk $(UNIT_TESTS) $(FUZZERS) build/servers/complete \
	build/sinks/complete build/runtimes/complete build/selftests/musl/lookup $(NODE_SCRIPTS)

build/selftests/musl/%: selftests/musl/%.c
	@mkdir -p $(@D)
	musl-gcc -static -O2 -Wall -Werror $< -o $@

build/npm/complete: selftests/package.json
	install -Dm644 -t $(@D) $<
	cd $(@D) && npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error
	touch $@

# The libraries are built in copies, which keeps what their tools leave out of the checkout.
SDK_SOURCES = $(shell find sdk/$1 -type f)
build/sdk/typescript/installed: sdk/typescript/package.json
	install -Dm644 -t $(@D) $<
	cd $(@D) && npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error
	touch $@

build/sdk/cordon.tgz: $(call SDK_SOURCES,typescript) build/sdk/typescript/installed
	rm -rf $(@D)/typescript/src $(@D)/typescript/dist && cp -r sdk/typescript COPYING $(@D)
	cd $(@D)/typescript && mv ../COPYING . && mv $$(npm pack --silent) ../$(@F)

build/sdk/cordon-$(VERSION)-py3-none-any.whl: $(call SDK_SOURCES,python)
	rm -rf $(@D)/python && mkdir -p $(@D) && cp -r sdk/python $(@D) && cp COPYING $(@D)/python
	/usr/bin/python3 -m pip wheel --quiet --no-build-isolation --no-deps --no-index --wheel-dir $(@D) $(@D)/python

sdk: build/sdk/cordon.tgz build/sdk/cordon-$(VERSION)-py3-none-any.whl

build/python-frameworks/bin/python:
	$(CONDA) $(abspath build/python-frameworks) openai-agents=0.10 python=3.12

# As "npm install -g" leaves them under a version manager. The link is what OpenCode's install script makes.
OTHER_AGENTS := @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
build/npm-agents/complete:
	npm install --global --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel=error $(OTHER_AGENTS)
	cd $(@D)/lib/node_modules/opencode-ai && ln -f node_modules/opencode-linux-x64-baseline/bin/opencode bin/opencode.exe
	cp $$(command -v node) $(@D)/bin
	touch $@

# Bun and pnpm 12 are the binaries that their install scripts would choose.
MANAGERS := bun-1.3@npm:@oven/bun-linux-x64@1.3.14 bun-1.5@npm:@oven/bun-linux-x64@1.5.0 \
	pnpm-10@npm:pnpm@10.34.11 pnpm-11@npm:pnpm@11.29.2 pnpm-12@npm:@pnpm/exe.linux-x64@12.31.0 \
	yarn-1@npm:yarn@1.22.22 yarn-4@npm:@yarnpkg/cli-dist@4.19.0
build/npm-managers/complete:
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel=error $(MANAGERS)
	touch $@

build/npm/%.mjs: selftests/agents/%.mjs build/npm/complete
	cp $< $@

# Debian 12's are too old for the conformance suite, and for cargo's sparse index.
CONDA := micromamba create --quiet --yes --always-copy --channel conda-forge --prefix
build/node/bin/node:
	$(CONDA) $(abspath build/node) nodejs=22

build/rust/bin/cargo:
	$(CONDA) $(abspath build/rust) --no-deps rust=1.90 rust-std-x86_64-unknown-linux-gnu=1.90

build/python-tools/bin/uv:
	$(CONDA) $(abspath build/python-tools) uv=0.12 poetry=2.5 pipx=1.10 python=3.12

# Debian 12's has no keyboxd. The tests put this one in the home.
build/gnupg/bin/gpg:
	$(CONDA) $(abspath build/gnupg) gnupg=2.5
	echo 'rootdir = $$HOME/.local/opt/gnupg' >$(@D)/gpgconf.ctl

# The guest has this machine's /usr, but not its /etc.
build/browser/complete:
	mkdir -p $(@D)/etc && cp -rL /etc/chromium /etc/chromium.d /etc/fonts $(@D)/etc
	touch $@

build/go/bin/go:
	selftests/unpack-packages build/go-packages golang-1.19-go golang-1.19-src
	cp -rL build/go-packages/usr/lib/go-1.19 build/go

build/selftests/go/%: selftests/go/%.go build/go/bin/go
	build/go/bin/go vet $<
	CGO_ENABLED=0 build/go/bin/go build -o $@ $<

build/engines/complete:
	selftests/unpack-packages $(@D) docker.io containerd runc tini apparmor docker-registry podman conmon netavark aardvark-dns \
		golang-github-containers-common libgpgme11 libassuan0 libsubid4 libdevmapper1.02.1 iptables libxtables12 \
		libip4tc2 libip6tc2 libnftnl11 libmnl0 libnetfilter-conntrack3 libnfnetlink0 redis-tools liblzf1 libjemalloc2 libatomic1

build/docker-clients/bin/docker:
	$(CONDA) $(abspath build/docker-clients) docker-cli=29.3 docker-compose=5.1

build/npm-containers/complete:
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel=error testcontainers@12.2.2
	touch $@

build/servers/complete:
	selftests/unpack-packages $(@D) openssh-server cron

build/runtimes/complete:
	selftests/unpack-packages $(@D) runc crun libyajl2

build/runc/bin/runc:
	$(CONDA) $(abspath build/runc) runc=1.4

build/systemd-257/complete:
	rm -rf $(@D) && mkdir -p $(@D)
	qemu-test/bootstrap --quiet --variant=extract --include=systemd trixie $(@D)/root "deb $$(qemu-test/debian-mirror) trixie main"
	touch $@

build/kubernetes/complete:
	rm -rf $(@D)
	$(CONDA) $(abspath $(@D)) kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 kubernetes-helm
	selftests/unpack-packages $(@D) etcd-server containerd containernetworking-plugins

build/postgresql/complete:
	selftests/unpack-packages $(@D) postgresql-15 postgresql-client-15

build/sinks/complete:
	selftests/unpack-packages $(@D) auditd prometheus

build/selftests/%.o build/sanitized/selftests/%.o: USER_FLAGS += -iquote selftests

$(KERNEL_TESTS): %: %.o $(call objects,$(wildcard selftests/support/*.c)) $(ARCHIVES)
	$(CC) $(LDFLAGS) $^ -lcmocka -luring -Wl,--as-needed -lbpf $(JSON_LIBS) $(NAME_LIBS) -o $@

$(TEST_TOOLS) $(BENCH_TOOLS): %: %.o $(ARCHIVES)
	$(CC) $(LDFLAGS) $^ -Wl,--as-needed -lbpf -luring $(JSON_LIBS) $(NAME_LIBS) $(HASH_LIBS) -o $@

# What runs on the host runs under the sanitizers.
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
sanitized = $(patsubst %.c,build/sanitized/%.o,$1)
build/sanitized/pure.a: $(call sanitized,$(call tree,$(LIBRARIES) services/*/parse services/proxy/meter workspace/review/parse mcp/parse oauth/parse containers/parse cli/import daemon/core) build/shipped.c \
	$(addprefix userland-ctl/cli/trail/,filter.c users.c ocsf.c) \
	$(addprefix userland-ctl/daemon/,net/branches.c cell/cell.c cell/latch.c cell/runs.c cell/team.c cell/denial_summary.c control/caller.c bindings/bindings.c bindings/compare.c))

build/sanitized/%.o: %.c build/flags
	@mkdir -p $(@D)
	$(CLANG) $(USER_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

build/selftests/unit/daemon: UNIT_FLAGS := -levent_core -Wl,--wrap=read_file,--wrap=update_file
$(UNIT_TESTS): build/%: build/sanitized/%.o \
		$(call sanitized,selftests/support/testing.c selftests/support/model.c) build/sanitized/pure.a
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) $^ $(UNIT_FLAGS) -lcmocka $(JSON_LIBS) $(NAME_LIBS) $(SIGNATURE_LIBS) $(HASH_LIBS) -lz -o $@

$(FUZZERS): build/%: build/sanitized/%.o build/sanitized/pure.a
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer $^ $(JSON_LIBS) $(NAME_LIBS) $(SIGNATURE_LIBS) $(HASH_LIBS) -lz -o $@

build/apparmor/complete:
	selftests/unpack-packages $(@D) apparmor

build/srt/complete:
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel=error @anthropic-ai/sandbox-runtime@0.0.84
	touch $@

bench:
	@qemu-test/install-packages bench
	@$(MAKE) -sj$(shell nproc) all $(BENCH_TOOLS) $(TEST_TOOLS) $(patsubst %,build/%/complete,apparmor npm-agents runtimes sinks srt) build/node/bin/node sdk
	@selftests/bench/run $(BENCH_FLAGS)

FUZZ_SECONDS ?= 300
fuzz: $(FUZZERS)
	for fuzzer in $^; do selftests/fuzz/run $$fuzzer -max_total_time=$(FUZZ_SECONDS) || exit; done

C_FILES := $(shell find examples module lsm-bpf userland-ctl selftests qemu-test -name '*.[ch]')
USER_C := $(filter-out module/% lsm-bpf/%,$(filter %.c,$(C_FILES)))
SCRIPTS := .ci/run $(shell grep -rlE '^(\#!/bin/|\# shellcheck)' completions debian kubernetes qemu-test selftests wrappers) $(wildcard selftests/*/*.bats)
TIDY := clang-tidy-19 --quiet --warnings-as-errors='*'

lint:
	@qemu-test/install-packages lint
	@$(MAKE) -sk -j$(shell nproc) lint-format lint-includes lint-shell lint-python lint-js lint-module lint-bpf $(addprefix tidy/,$(USER_C))

.PHONY: lint-format lint-includes lint-shell lint-python lint-js lint-module lint-bpf
lint-format:
	clang-format-19 --dry-run --Werror $(C_FILES)

lint-includes:
	selftests/check-includes

lint-shell:
	shellcheck $(sort $(SCRIPTS))

lint-python:
	/usr/bin/python3 -m flake8 --max-line-length 120 sdk selftests
	mypy --strict --no-error-summary --cache-dir build/mypy sdk/python/src

lint-js: $(NODE_SCRIPTS) build/sdk/cordon.tgz
	cd build/sdk/typescript && npm run --silent lint
	cp selftests/eslint.config.mjs agents/*/*.mjs selftests/bench/*.mjs selftests/e2e/*.mjs build/npm
	cd build/npm && node_modules/.bin/eslint *.mjs

tidy/%: $(SKELETONS)
	$(TIDY) $* -- $(USER_FLAGS) -iquote selftests -Iuserland-ctl/libcordon 2>/dev/null

lint-bpf:
	$(TIDY) lsm-bpf/cordon.c -- $(BPF_FLAGS) -DWITH_MODULE=1 2>/dev/null

# Sparse, and then clang-tidy with the include paths and macros that Kbuild recorded. The kernel's
# per-CPU macros cast through void.
lint-module: $(GUEST)/release
	$(call kbuild,$(GUEST)/build,build/lint-module,W=1 KCFLAGS=-Werror C=1 CF=-Wsparse-error)
	cd $(GUEST)/build && $(TIDY) --checks=-bugprone-casting-through-void \
		$(abspath $(wildcard module/*.c)) -- -nostdinc -std=gnu11 -w \
		$$(head -n1 $(abspath build/lint-module/module/.walk.o.cmd) | \
		   grep -oE ' -(I|D__|DMODULE|DCC_|include )[^ ]*') \
		-DKBUILD_MODNAME='"cordon"' -D__KBUILD_MODNAME=kmod_cordon -fshort-wchar 2>/dev/null
