# SPDX-License-Identifier: GPL-2.0
# What the guest runner needs, and the two ways to try Cordon.

GUEST := build/kernel/$(GUEST_KERNEL)
GUEST_MODULE := build/guest-module/$(GUEST_KERNEL)/cordon.ko

.PHONY: packages
packages:
	@qemu-test/install-packages

guest: $(GUEST)/release build/qemu-test/stdin-relay

.PRECIOUS: build/kernel/%/release
build/kernel/%/release:
	qemu-test/fetch-kernel $* $(@D)

build/qemu-test/stdin-relay: build/qemu-test/stdin-relay.o
	$(CC) $(LDFLAGS) $< -o $@

$(GUEST_MODULE): $(MODULE_SOURCES) $(GUEST)/release
	$(call kbuild,$(GUEST)/build,$(@D),KCFLAGS=-Werror)

install-guest-module: $(GUEST_MODULE)
	install -Dm644 -t $(DESTDIR)/usr/lib/modules/$$(cat $(GUEST)/release)/extra $<

demo: packages
	@qemu-test/run $(GUEST_FLAGS) -- qemu-test/demo

shell: packages
	@qemu-test/run --tty --timeout 0 $(GUEST_FLAGS) -- qemu-test/demo --shell
