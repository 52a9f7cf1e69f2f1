# SPDX-License-Identifier: GPL-2.0
# This test is of the command's code, not the library's.

$(O)/tests/unit/text: $(call objects,$(addprefix tools/perf-hwclock/,text.c json.c))
