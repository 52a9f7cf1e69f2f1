# SPDX-License-Identifier: GPL-2.0
# The examples of marks, which link with nothing of ours.

MARK_EXAMPLES := $(O)/examples/requests $(O)/examples/pool

test-build: $(MARK_EXAMPLES)

$(O)/obj/tools/examples/requests.o $(O)/obj/tools/examples/pool.o: ALL_CFLAGS += -fno-omit-frame-pointer -fno-optimize-sibling-calls

$(MARK_EXAMPLES): $(O)/%: $(O)/obj/tools/%.o
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread

.PHONY: examples demo-marks
examples: all ## build the examples that make marks, in build/examples
	@$(MAKE) $(MARK_EXAMPLES)

demo-marks: all ## record a program with marks, and explain its slow requests (no VM needed)
	@BUILD='$(abspath $(O))' tools/scripts/demo-marks.sh
