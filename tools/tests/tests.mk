# SPDX-License-Identifier: GPL-2.0
# Tests are programs that print TAP; Documentation/testing.md has the layout.

in_build = $(patsubst tools/%.c,$(O)/%,$(wildcard $(1)))

UNIT_TESTS := $(call in_build,tools/tests/unit/*.c)
TEST_PROGRAMS := $(call in_build,tools/tests/programs/*.c)
CXX_PROGRAMS := $(patsubst tools/%.cc,$(O)/%,$(wildcard tools/tests/programs/*.cc))
TEST_SUPPORT := $(O)/tests/libsupport.a

HOST_TESTS := $(UNIT_TESTS) $(sort $(wildcard tools/tests/cli/*.sh))
TREE_TESTS := $(sort $(wildcard tools/tests/tree/*.sh))
HARDWARE_TESTS := $(sort $(wildcard tools/tests/hardware/*.sh))
KVM_TESTS := $(sort $(wildcard tools/tests/kvm/*.sh))
MANUAL_TESTS := $(sort $(wildcard tools/tests/manual/*.sh))

RUN_TESTS = BUILD='$(abspath $(O))' CORPUS='$(abspath $(CORPUS))' \
	KVER='$(KVER)' tools/tests/run.sh

$(TEST_SUPPORT): $(call objects,$(wildcard tools/tests/support/*.c))
	@mkdir -p $(@D) && rm -f $@
	$(call say,AR)$(AR) rcs $@ $^

$(UNIT_TESTS): TEST_LIBS := -lcmocka -lipt
$(O)/tests/programs/libipt-flow: TEST_LIBS := -lipt
# It is a benchmark's peer, and must not pay for loading the libraries of our reader.
$(O)/tests/programs/libipt-flow: $(call objects,tools/perf-hwclock/lazy-libraries.c)
$(O)/obj/tools/tests/programs/watched.o $(O)/obj/tools/tests/programs/planted.o $(O)/obj/tools/tests/programs/share-marks.o: ALL_CFLAGS += -fno-omit-frame-pointer -fno-optimize-sibling-calls
$(O)/tests/programs/calls $(O)/tests/programs/control-flow $(O)/tests/programs/new-branches: TEST_LIBS := -no-pie

$(UNIT_TESTS) $(TEST_PROGRAMS): $(O)/%: $(O)/obj/tools/%.o $(TEST_SUPPORT) $(LIB)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TEST_LIBS) $(LIB_LIBS)

$(CXX_PROGRAMS): $(O)/%: tools/%.cc
	@mkdir -p $(@D)
	$(call say,CXX)$(CXX) -O2 -g -Wall -Wextra -fcf-protection=none -pthread -o $@ $<

# The command with the subcommands that only read, as a user could build it. Of the
# library's own code it takes the containers and the parsers of numbers.
READER_SRCS := $(filter-out $(addprefix tools/perf-hwclock/,main% check% convert% record%),$(CMD_SRCS)) \
	$(addprefix tools/lib/base/,id-list.c map.c util.c)

$(O)/tests/readers: tools/perf-hwclock/main.c $(call objects,$(READER_SRCS)) $(O)/gen/perfetto.pb-c.o $(SHARED_LIB)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(LDFLAGS) -DONLY_READERS -o $@ $^ $(CMD_LIBS)

.PHONY: test test-host test-tree test-patches test-hardware test-build test-deps

test-build: tools $(CXX_PROGRAMS) $(O)/tests/readers $(O)/vm-init $(UNIT_TESTS) $(TEST_PROGRAMS)
	@:

test-deps:
	@$(DEPS) build apply kernel vm $(notdir $(wildcard tools/scripts/packages/test*))

test: test-deps ## run every test on one tree [KVER=6.12] [T=pattern]
	@$(MAKE) test-build
	@$(RUN_TESTS) $(call matching,$(KVM_TESTS) $(HARDWARE_TESTS) $(TREE_TESTS) $(MANUAL_TESTS) $(HOST_TESTS))

test-host: test-deps ## run the tests that need no kernel tree [T=pattern]
	@$(MAKE) test-build
	@$(RUN_TESTS) $(call matching,$(HOST_TESTS))

test-tree: test-deps ## run the tests that depend on the tree [KVER=6.12] [T=pattern]
	@$(MAKE) test-build
	@$(RUN_TESTS) $(call matching,$(TREE_TESTS))

test-patches: test-deps ## slow: build after each patch, render the documents, and recalibrate [KVER=6.12]
	@$(DEPS) patch-tests
	@$(MAKE) test-build
	@JOBS=1 $(RUN_TESTS) $(call matching,$(sort $(wildcard tools/tests/patches/*.sh)))

test-hardware: ## run the tests of Intel PT, PEBS and IBS on this machine, with no VM
	@$(DEPS) build test
	@$(MAKE) tools $(TEST_PROGRAMS)
	@MACHINE=host JOBS=1 $(RUN_TESTS) $(call matching,$(HARDWARE_TESTS))

matching = $(foreach t,$(1),$(if $(findstring $(or $(T),/),$(t)),$(t)))
