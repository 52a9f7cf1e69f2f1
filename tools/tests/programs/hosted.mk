# SPDX-License-Identifier: GPL-2.0
$(O)/obj/tools/tests/programs/hosted.o: ALL_CFLAGS += -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-cp
