# SPDX-License-Identifier: GPL-2.0
# The example that needs no kernel tree. The tests build the one on libperf.

test-build: $(O)/examples/fault-time

$(O)/examples/fault-time: $(O)/obj/tools/examples/fault-time.o $(LIB)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIB_LIBS)

LINT_CPPFLAGS += -isystem "$$(tools/scripts/source.sh)/tools/lib/perf/include"
