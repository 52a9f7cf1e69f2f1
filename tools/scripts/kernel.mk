# SPDX-License-Identifier: GPL-2.0
# The patch series and the VM.

# The tests run in directories of their own, and must know the tree's version.
ifneq ($(KSRC),)
override KSRC := $(abspath $(KSRC))
override KVER := $(shell KSRC='$(KSRC)' bash -c \
	'. tools/scripts/common.sh && echo $$KVER' 2>/dev/null)
endif

# The scripts take these from the environment, where CMD's "$" is safe.
export KVER KSRC BASE CLOCK KERNEL CPU ACCEL APPEND TIMEOUT
unexport CMD
export BUILD := $(abspath $(O))
vm: export VM_COMMAND := $(value CMD)

.PHONY: apply refresh vm vm-deps kselftests demo demo-host kernel-deb

apply: ## patch a kernel tree, whole or not at all: KSRC=DIR
	@$(DEPS) apply
	@tools/scripts/apply.sh

refresh: ## regenerate patches/ [KSRC=DIR BASE=REV takes a git tree's commits]
	@$(DEPS) apply kernel
	@tools/scripts/refresh.sh

$(O)/vm-init: $(O)/obj/selftests/vm/init.o
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -static -o $@ $^

vm-deps:
	@$(DEPS) build apply kernel vm
	@$(MAKE) -s tools $(O)/vm-init $(O)/tests/programs/calls >&2

vm: vm-deps ## boot the patched kernel [CMD='...'] [KVER=] [KERNEL=] [CPU=] [CLOCK=]
	@selftests/vm/run.sh "$$VM_COMMAND"

kselftests: vm-deps ## run the series' kselftests in the VM [KVER=] [CPU=] [CLOCK=]
	@selftests/vm/kselftests.sh

demo: vm-deps ## trace a guest with patched and unpatched perf, then export a timeline
	@tools/scripts/demo.sh

demo-host: vm-deps ## find the neighbour on a KVM host that made a guest's request slow
	@$(MAKE) -s $(O)/tests/programs/hosted
	@tools/scripts/demo-host.sh

kernel-deb: ## package the patched kernel and perf [KVER=] [CONFIG=debian|vm|FILE]
	@$(DEPS) apply kernel kernel-deb
	@CONFIG='$(CONFIG)' tools/scripts/kernel-deb.sh
