# SPDX-License-Identifier: GPL-2.0
# Each of its functions must keep its own frame and its own name.

$(O)/obj/tools/tests/programs/hand-offs.o: ALL_CFLAGS += -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls
