# SPDX-License-Identifier: GPL-2.0
# Each NAME.c here is a libFuzzer target. It and the library are built with
# clang's sanitizers, in a directory of their own.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# The decoder's inner loops are little but comparisons, and tracing them is most of its time.
FUZZ_COVERAGE = -fsanitize=fuzzer-no-link -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
	$(if $(filter tools/lib/pt/%,$<),-fno-sanitize-coverage=trace-cmp)

FUZZ_NAMES := $(basename $(notdir $(wildcard tools/tests/fuzz/*.c)))
FUZZERS := $(addprefix $(O)/fuzz/,$(FUZZ_NAMES))
FUZZ_LIB := $(O)/fuzz/libperf-hwclock.a
fuzz_objects = $(patsubst %.c,$(O)/obj/fuzz/%.o,$(1))

$(O)/obj/fuzz/%.o: %.c | generated
	@mkdir -p $(@D)
	$(call say,CC)$(LAUNCHER) $(FUZZ_CC) $(ALL_CPPFLAGS) -std=gnu11 -pthread $(FUZZ_FLAGS) \
		$(FUZZ_COVERAGE) -MMD -MP -c -o $@ $<

$(FUZZ_LIB): $(call fuzz_objects,$(LIB_SRCS))
	@mkdir -p $(@D) && rm -f $@
	$(call say,AR)$(AR) rcs $@ $^

$(FUZZERS): $(O)/fuzz/%: $(O)/obj/fuzz/tools/tests/fuzz/%.o $(FUZZ_LIB)
	$(call say,LINK)$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(LIB_LIBS)

test-build: $(FUZZERS)

.PHONY: fuzz
fuzz: test-deps ## run each fuzzer under ASan and UBSan [T=name] [FUZZ_SECONDS=600]
	@$(MAKE) test-build
	@for name in $(or $(T),$(FUZZ_NAMES)); do \
		BUILD='$(abspath $(O))' CORPUS='$(abspath $(CORPUS))' \
		tools/tests/fuzz/run.sh $$name '$(O)/fuzz/'$$name.corpus \
			-max_total_time=$(FUZZ_SECONDS) || exit; \
	done
