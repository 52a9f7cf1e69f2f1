# SPDX-License-Identifier: GPL-2.0
# This test is of a part of the command, which in turn needs the library.

$(O)/tests/unit/open-spans: $(O)/obj/tools/perf-hwclock/record/spans/open-spans.o
$(O)/tests/unit/open-spans: TEST_LIBS += $(LIB)
