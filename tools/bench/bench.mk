# SPDX-License-Identifier: GPL-2.0
# Each NAME.sh here prints a table that compares us with a peer in the same run.

BENCH_PROGRAMS := $(patsubst tools/%.c,$(O)/%,$(wildcard tools/bench/*.c))
BENCHMARKS := $(basename $(notdir $(sort $(wildcard tools/bench/*.sh))))

$(O)/bench/libipt-loop: BENCH_LIBS := -lipt
$(O)/bench/hello: BENCH_LIBS := -static
$(O)/bench/hello $(O)/bench/hello-dynamic: LIB_LIBS :=

$(BENCH_PROGRAMS): $(O)/%: $(O)/obj/tools/%.o $(LIB)
$(O)/bench/hello-dynamic: $(O)/obj/tools/bench/hello.o
$(BENCH_PROGRAMS) $(O)/bench/hello-dynamic:
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(BENCH_LIBS) $(LIB_LIBS)

# So that the tests notice when one stops compiling.
test-build: $(BENCH_PROGRAMS) $(O)/bench/hello-dynamic

.PHONY: bench
bench: test-deps ## measure speed and memory beside perf and libipt [B=name]
	@$(MAKE) test-build
	@export BUILD='$(abspath $(O))' CORPUS='$(abspath $(CORPUS))' KVER='$(KVER)'; \
	export PATH="$$BUILD:$$BUILD/bench:$$BUILD/tests/programs:$$PATH"; \
	for name in $(or $(B),$(BENCHMARKS)); do \
		printf '\n== %s\n' $$name; \
		tools/bench/$$name.sh || exit; \
	done
