# SPDX-License-Identifier: GPL-2.0
# The encoder that protobuf-c generates for Perfetto's format.

PROTOC_C ?= protoc-c
PERFETTO_GEN := $(O)/gen/perfetto.pb-c

$(O)/gen/%.pb-c.c $(O)/gen/%.pb-c.h: tools/perf-hwclock/export/%.proto
	@mkdir -p $(@D)
	$(call say,PROTO)$(PROTOC_C) --c_out=$(@D) -I$(<D) $<

$(PERFETTO_GEN).o: $(PERFETTO_GEN).c $(PERFETTO_GEN).h
	$(call say,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $<

generated: $(PERFETTO_GEN).h
$(COMMAND): $(PERFETTO_GEN).o
# It is included as a system header, which -MMD leaves out.
$(call objects,$(wildcard tools/perf-hwclock/export/*.c)): $(PERFETTO_GEN).h
