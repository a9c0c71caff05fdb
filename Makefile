# SPDX-License-Identifier: GPL-2.0
# No target loads anything into the machine that runs it. Kernel tests run in a QEMU guest.

VERSION := 0.2.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system

# The kernel that "make module" builds for, and the one that the guest boots.
KERNEL_RELEASE ?= $(shell uname -r)
KERNEL_BUILD ?= /lib/modules/$(KERNEL_RELEASE)/build
# Where the kernel's BTF is, if the headers lack it.
KERNEL_IMAGE ?= $(if $(filter $(shell uname -r),$(KERNEL_RELEASE)),/sys/kernel/btf/vmlinux,/boot/vmlinuz-$(KERNEL_RELEASE))
GUEST_KERNEL ?= 6.12

# What the build itself runs is compiled with this. It differs from CC in a cross build.
HOSTCC ?= cc
# The one that is tested, or else the distribution's own.
CLANG ?= $(if $(shell command -v clang-19),clang-19,clang)
BPFTOOL ?= $(firstword $(wildcard /usr/sbin/bpftool) bpftool)
PKG_CONFIG ?= pkg-config
PACKAGES := json-c libbpf libcurl libevent libgit2 libidn2 libkmod libnghttp2 libnl-genl-3.0 libseccomp libssl libsystemd nettle hogweed zlib
libs = $(shell $(PKG_CONFIG) --libs $1)
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong

# Only in a checkout, so that a newer compiler does not stop the build of a release.
WERROR ?= $(if $(wildcard .git),-Werror)
WARNINGS := -Wall -Wextra $(WERROR) -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wundef -Wvla \
	-Wno-unused-parameter -Wno-missing-field-initializers
DEFINES := -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -DBINDIR='"$(BINDIR)"' -DSBINDIR='"$(SBINDIR)"' \
	-DLIBDIR='"$(LIBDIR)"' -DDATADIR='"$(DATADIR)"'
OWN_FLAGS := -std=gnu11 $(WARNINGS) $(DEFINES) -iquote userland-ctl -iquote lsm-bpf -isystem build/include
USER_FLAGS := $(OWN_FLAGS) $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(PACKAGES)))
# The programs read this processor's registers and numbers, from the headers that CC has.
TARGET := $(shell $(CC) -dumpmachine)
BPF_ARCH := $(if $(filter aarch64%,$(TARGET)),arm64,$(if $(filter x86_64%,$(TARGET)),x86,unknown))
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -std=gnu11 -Wall $(WERROR) -D__TARGET_ARCH_$(BPF_ARCH) -iquote lsm-bpf \
	$(addprefix -idirafter ,$(shell $(CC) $(CPPFLAGS) -v -E - </dev/null 2>&1 | sed -n '/<...>/,/^End/s/^ //p'))

# The sources in these folders of userland-ctl, and with "tree" also in those beneath them.
sources = $(wildcard $(patsubst %,userland-ctl/%/*.c,$1))
tree = $(call sources,$1 $(addsuffix /*,$1) $(addsuffix /*/*,$1))
objects = $(patsubst %.c,build/%.o,$1)
# Each uses only those after it. A program takes from them just the files that it needs.
LIBRARIES := workspace/undo workspace/snapshot audit libcordon proto config policy base
ARCHIVES := $(patsubst %,build/lib/%.a,$(LIBRARIES) shipped)
# Fedora has no static libraries. There a start costs more, and the daemon is larger.
HAS_STATIC ?= $(filter /%,$(shell $(CC) -print-file-name=libjson-c.a))
NAME_LIBS := $(call libs,libidn2) -lunistring -lresolv
JSON_LIBS := $(call libs,json-c)
HASH_LIBS := $(call libs,nettle)
SIGNATURE_LIBS := $(call libs,hogweed) -lgmp
PROFILES := $(filter-out %.schema.json,$(wildcard policies/*.json))
AGENTS := $(wildcard agents/*.json)
MANUALS := $(patsubst docs/man/%.scd,build/man/%,$(wildcard docs/man/*.scd))

.DELETE_ON_ERROR:
.PHONY: all module guest install install-module install-dkms install-guest-module uninstall deb image demo shell clean FORCE

HELPERS := $(addprefix build/cordon-,service compiler review commits keeper insmod loader notify unbound proxy broker router mcp files fetch oauth)

all: build/cordon build/cordond build/cordon-runtime build/cordon-node $(HELPERS) build/libcordon.so.1 build/cordon.pc $(MANUALS) \
	$(addprefix build/,$(wildcard completions/*)) build/cordond.service build/user.conf build/rsyslog.conf

# Changes when the flags do, as with another PREFIX.
build/flags: FORCE
	@mkdir -p build
	@echo $(CC) $(CFLAGS) $(USER_FLAGS) $(INCLUDEDIR) $(PROFILES) $(AGENTS) | cmp -s - $@ || \
		echo $(CC) $(CFLAGS) $(USER_FLAGS) $(INCLUDEDIR) $(PROFILES) $(AGENTS) >$@

build/%.o: %.c build/flags
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fno-semantic-interposition -MMD -MP -c $< -o $@

$(foreach library,$(LIBRARIES),$(eval build/lib/$(library).a: $(call objects,$(call tree,$(library)))))
build/lib/shipped.a: $(call objects,build/shipped.c)
build/%.a:
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

DYNAMIC = $(CC) $(LDFLAGS) -Wl,-z,relro,-z,now,--as-needed $^ -o $@
STATIC = $(if $(HAS_STATIC),$(CC) $(LDFLAGS) -static-pie $^ -o $@,$(DYNAMIC))

# Static, because it starts once for every command that an agent runs.
build/cordon: $(call objects,$(call tree,cli)) $(ARCHIVES)
	$(STATIC) $(JSON_LIBS) $(NAME_LIBS) $(SIGNATURE_LIBS) $(HASH_LIBS)

# It has no JSON library, so that no parser of profiles can come to be linked into it.
build/cordond: $(call objects,$(call tree,daemon)) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libbpf libevent_core libnl-genl-3.0 libsystemd) $(NAME_LIBS) $(SIGNATURE_LIBS) $(HASH_LIBS)

build/cordon-service: $(call objects,$(call sources,services) $(call tree,$(addprefix services/,gate journal metrics))) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libevent_core libevent_extra libseccomp libsystemd) -lresolv $(JSON_LIBS) $(NAME_LIBS) $(HASH_LIBS)

build/cordon-keeper: $(call objects,$(call tree,services/keeper) userland-ctl/daemon/kernel/members.c) $(ARCHIVES)
	$(STATIC)

build/cordon-compiler: $(call objects,$(call tree,services/compiler)) $(ARCHIVES)
	$(STATIC) $(call libs,libseccomp) -lunistring

build/cordon-review: $(call objects,$(call tree,workspace/review)) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libseccomp) $(JSON_LIBS) $(NAME_LIBS) $(HASH_LIBS)

build/cordon-commits: $(call objects,$(call tree,workspace/commits)) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libgit2 libseccomp)

build/cordon-insmod: $(call objects,$(call tree,services/insmod))
	$(DYNAMIC) $(call libs,libkmod)

build/cordon-loader: $(call objects,$(call tree,services/loader)) $(ARCHIVES)
	$(DYNAMIC) $(JSON_LIBS) $(NAME_LIBS) $(HASH_LIBS)

build/cordon-notify: $(call objects,$(call tree,services/notify)) $(ARCHIVES)
	$(DYNAMIC) $(JSON_LIBS) $(NAME_LIBS)

build/cordon-unbound: $(call objects,$(call tree,services/unbound))
	$(DYNAMIC)

build/cordon-proxy: $(call objects,$(call tree,services/proxy services/gate/parse) \
		$(addprefix userland-ctl/services/gate/,stream.c listeners.c upstream.c lookup.c)) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libcurl libssl libcrypto libnghttp2 libseccomp zlib) $(JSON_LIBS) $(NAME_LIBS) $(HASH_LIBS)

build/cordon-broker: $(call objects,$(call tree,services/broker services/gate/parse) userland-ctl/services/proxy/parse/reply.c) $(ARCHIVES)
	$(STATIC) $(call libs,libseccomp) $(JSON_LIBS) $(NAME_LIBS)

build/cordon-router: $(call objects,$(call tree,services/router)) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libevent_core libevent_openssl libssl libcrypto libseccomp) $(JSON_LIBS) $(NAME_LIBS) $(HASH_LIBS)

build/cordon-mcp: $(call objects,$(call tree,mcp/server mcp/bridge mcp/core mcp/parse)) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libevent_core libevent_extra) $(JSON_LIBS) $(NAME_LIBS) $(HASH_LIBS)

build/cordon-files: build/userland-ctl/mcp/tools/files.o $(ARCHIVES)
	$(STATIC)

build/cordon-fetch: $(call objects,$(filter-out %/files.c,$(call tree,mcp/tools mcp/parse oauth/parse))) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libcurl) $(JSON_LIBS) $(HASH_LIBS) -lresolv

build/cordon-oauth: $(call objects,$(call tree,oauth)) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libcurl) $(JSON_LIBS) $(NAME_LIBS) $(HASH_LIBS)

CONTAINERS := $(call objects,$(call sources,containers containers/cell containers/parse))

# Static, because the chart copies it to nodes of any distribution.
build/cordon-runtime: $(call objects,$(call sources,containers/runtime)) $(CONTAINERS) $(ARCHIVES)
	$(STATIC) $(JSON_LIBS) $(NAME_LIBS)

build/cordon-node: $(call objects,$(call sources,containers/node)) $(CONTAINERS) $(ARCHIVES)
	$(DYNAMIC) $(call libs,libcurl) $(JSON_LIBS) $(NAME_LIBS) $(HASH_LIBS)

build/libcordon.so.1: $(addprefix build/userland-ctl/libcordon/,enter.o tool.o) $(ARCHIVES) userland-ctl/libcordon/libcordon.map
	$(CC) $(LDFLAGS) -shared -Wl,-z,defs,-soname,$(@F),--version-script=$(lastword $^) $(filter-out %.map,$^) \
		$(JSON_LIBS) $(NAME_LIBS) -o $@

build/cordon.pc: userland-ctl/libcordon/cordon.pc.in build/flags
	sed 's|@VERSION@|$(VERSION)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@LIBDIR@|$(LIBDIR)|' $< >$@

build/completions/%: completions/% build/flags
	@mkdir -p $(@D)
	sed 's|@DATADIR@|$(DATADIR)|' $< >$@

build/cordond.service build/user.conf build/rsyslog.conf: build/%: system/% build/flags
	sed 's|@BINDIR@|$(BINDIR)|; s|@SBINDIR@|$(SBINDIR)|; s|@LIBDIR@|$(LIBDIR)|' $< >$@

build/man/%: docs/man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

ifeq ($(HOSTCC),$(CC))
host_objects = $(call objects,$1)
else
host_objects = $(patsubst %.c,build/host/%.o,$1)
endif
build/host/%.o: %.c build/flags
	@mkdir -p $(@D)
	$(HOSTCC) $(OWN_FLAGS) -O1 -MMD -MP -c $< -o $@

build/host/profile.a: $(call host_objects,$(call tree,policy) \
	$(patsubst %,userland-ctl/base/%.c,base64 files memory privilege text wire))
build/host/shipped: $(call host_objects,userland-ctl/generate/shipped.c) build/host/profile.a
	$(HOSTCC) $^ -ljson-c -lidn2 -lunistring -lresolv -o $@

build/shipped.c: build/host/shipped $(PROFILES) $(AGENTS) build/flags
	$< $(PROFILES) -- $(AGENTS) >$@

.PRECIOUS: build/%.bpf.o
build/%.bpf.o: $(wildcard lsm-bpf/*.[ch] lsm-bpf/*/*.[ch])
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -DWITH_MODULE=$(if $(filter with_module,$*),1,0) -c lsm-bpf/cordon.c -o $@.full
	$(BPFTOOL) gen object $@ $@.full

build/include/%.skel.h: build/%.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name $* >$@

SKELETONS := build/include/with_module.skel.h build/include/without_module.skel.h
build/userland-ctl/daemon/kernel/programs.o: $(SKELETONS)

# Kbuild writes beside the sources, so it gets a copy of them. $1: headers, $2: where, $3: flags.
MODULE_SOURCES := Kbuild module/add-btf $(wildcard module/*.[ch]) $(addprefix lsm-bpf/abi/,core.h automaton.h filesystems.h)
define kbuild
	rm -rf $2 && mkdir -p $2 && cp --parents $(MODULE_SOURCES) $2
	+$(KBUILD_WRAPPER) env -u CC -u CFLAGS -u CPPFLAGS -u LDFLAGS MAKEFLAGS= $(MAKE) -s -C $1 M=$(abspath $2) $3 modules
endef

module: build/module/$(KERNEL_RELEASE)/cordon.ko
build/module/$(KERNEL_RELEASE)/cordon.ko: $(MODULE_SOURCES)
	$(call kbuild,$(KERNEL_BUILD),$(@D))
	module/add-btf $@ $(KERNEL_IMAGE)

install: all
	install -Dm755 -t $(DESTDIR)$(BINDIR) build/cordon build/cordon-runtime
	install -Dm755 -t $(DESTDIR)$(SBINDIR) build/cordond build/cordon-node
	install -Dm755 -t $(DESTDIR)$(LIBDIR)/cordon $(HELPERS)
	for link in claude-shell claude-hook agent-hook rsyslog-ocsf; do ln -sfr $(DESTDIR)$(BINDIR)/cordon $(DESTDIR)$(LIBDIR)/cordon/$$link; done
	install -Dm755 -t $(DESTDIR)$(LIBDIR) build/libcordon.so.1
	ln -sf libcordon.so.1 $(DESTDIR)$(LIBDIR)/libcordon.so
	install -Dm644 -t $(DESTDIR)$(LIBDIR)/pkgconfig build/cordon.pc
	install -Dm644 -t $(DESTDIR)$(INCLUDEDIR) userland-ctl/libcordon/cordon.h
	install -Dm644 -t $(DESTDIR)$(DATADIR)/cordon policies/*.json build/rsyslog.conf
	install -Dm644 -t $(DESTDIR)$(DATADIR)/cordon/providers providers/*.json
	for file in $(wildcard agents/*.json agents/*/*); do install -Dm644 $$file $(DESTDIR)$(DATADIR)/cordon/$$file; done
	for name in $(notdir $(wildcard wrappers/*)); do install -D wrappers/$$name $(DESTDIR)$(DATADIR)/cordon/wrappers/$$name/$$name; done
	install -Dm644 build/completions/cordon.bash $(DESTDIR)$(DATADIR)/bash-completion/completions/cordon
	install -Dm644 build/completions/cordon.zsh $(DESTDIR)$(DATADIR)/zsh/site-functions/_cordon
	for page in $(MANUALS); do install -Dm644 -t $(DESTDIR)$(DATADIR)/man/man$${page##*.} $$page; done
	install -Dm644 -t $(DESTDIR)$(UNITDIR) build/cordond.service
	install -Dm644 build/user.conf $(DESTDIR)$(UNITDIR)/user@.service.d/cordon.conf
	install -dm755 $(addprefix $(DESTDIR)/etc/cordon/,profiles bindings.d mcp.d providers.d)
	test -e $(DESTDIR)/etc/cordon/config.json || install -m644 system/config.json $(DESTDIR)/etc/cordon
	$(if $(DESTDIR),,ldconfig)

install-module: module
	install -Dm644 -t $(DESTDIR)/lib/modules/$(KERNEL_RELEASE)/extra build/module/$(KERNEL_RELEASE)/cordon.ko

install-dkms:
	mkdir -p $(DESTDIR)/usr/src/cordon-$(VERSION)
	cp --parents $(MODULE_SOURCES) $(DESTDIR)/usr/src/cordon-$(VERSION)
	sed 's|@VERSION@|$(VERSION)|' module/dkms.conf >$(DESTDIR)/usr/src/cordon-$(VERSION)/dkms.conf

# In a copy, since it builds with another PREFIX.
deb:
	@qemu-test/install-packages deb
	rm -rf build/deb && mkdir -p build/deb/cordon
	tar -c --exclude=./build --exclude=./.git . | tar -xC build/deb/cordon
	sed -i '1s/(.*)/($(VERSION))/' build/deb/cordon/debian/changelog
	cd build/deb/cordon && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign $(DEB_FLAGS)
	rm -rf build/deb/cordon

image: all
	@qemu-test/install-packages image
	rm -rf build/image && $(MAKE) DESTDIR=build/image install
	kubernetes/make-image build/image cordon:$(VERSION) build/cordon-image.tar

# /etc/cordon and the trail are the administrator's, and stay.
uninstall:
	rm -f $(DESTDIR)$(BINDIR)/cordon $(DESTDIR)$(BINDIR)/cordon-runtime $(DESTDIR)$(SBINDIR)/cordond \
		$(DESTDIR)$(SBINDIR)/cordon-node $(DESTDIR)$(LIBDIR)/libcordon.so* \
		$(DESTDIR)$(LIBDIR)/pkgconfig/cordon.pc $(DESTDIR)$(INCLUDEDIR)/cordon.h \
		$(DESTDIR)$(DATADIR)/bash-completion/completions/cordon $(DESTDIR)$(DATADIR)/zsh/site-functions/_cordon \
		$(DESTDIR)$(UNITDIR)/cordond.service $(DESTDIR)$(UNITDIR)/user@.service.d/cordon.conf \
		$(DESTDIR)/lib/modules/*/extra/cordon.ko
	rm -f $(foreach page,$(notdir $(MANUALS)),$(DESTDIR)$(DATADIR)/man/man*/$(page))
	rm -rf $(DESTDIR)$(DATADIR)/cordon $(DESTDIR)$(LIBDIR)/cordon

clean:
	rm -rf $(filter-out build/kernel,$(wildcard build/*))

include qemu-test/guest.mk
-include selftests/tests.mk
-include $(shell find build/userland-ctl build/host build/selftests build/sanitized -name '*.d' 2>/dev/null)
