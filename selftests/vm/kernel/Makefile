# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_PERF_TEST_VM) += testvm.o
testvm-y := clock.o pt_packets.o pt_pmu.o pt_step.o pt_sysfs.o
