# SPDX-License-Identifier: GPL-2.0
# The example of marks, which links with nothing of ours.

test-build: $(O)/examples/requests

$(O)/obj/tools/examples/requests.o: ALL_CFLAGS += -fno-omit-frame-pointer -fno-optimize-sibling-calls

$(O)/examples/requests: $(O)/obj/tools/examples/requests.o
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread

.PHONY: demo-marks
demo-marks: all ## record a program with marks, and explain its slow requests (no VM needed)
	@BUILD='$(abspath $(O))' tools/scripts/demo-marks.sh
