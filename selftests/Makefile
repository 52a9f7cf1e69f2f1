# SPDX-License-Identifier: GPL-2.0
CFLAGS += -O2 -Wall $(KHDR_INCLUDES)

TEST_GEN_PROGS := attr_test pmu_test time_test
LOCAL_HDRS += common.h ring.h

include ../lib.mk
