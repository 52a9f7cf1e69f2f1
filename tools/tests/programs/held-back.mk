# SPDX-License-Identifier: GPL-2.0
$(O)/obj/tools/tests/programs/held-back.o: ALL_CFLAGS += -fno-omit-frame-pointer -fno-optimize-sibling-calls
