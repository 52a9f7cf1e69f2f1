# SPDX-License-Identifier: GPL-2.0
# This test is of a part of the command, which in turn needs the library.

$(O)/tests/unit/connections: $(call objects,$(addprefix tools/perf-hwclock/record/, \
	spans/connections.c spans/open-spans.c spans/pairing.c spans/port.c \
	capture/followed.c host/listeners.c host/procfs.c))
$(O)/tests/unit/connections: TEST_LIBS += $(LIB)
