# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_PERF_TEST_VM) += pv_clock.o
