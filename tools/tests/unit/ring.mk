# SPDX-License-Identifier: GPL-2.0
# This test is of a part of the command, which in turn needs the library.

$(O)/tests/unit/ring: $(O)/obj/tools/perf-hwclock/record/capture/ring.o
$(O)/tests/unit/ring: TEST_LIBS += $(LIB)
