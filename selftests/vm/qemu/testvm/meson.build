# SPDX-License-Identifier: GPL-2.0
i386_softmmu_ss.add(when: 'CONFIG_TCG', if_true: files(
  'core.c',
  'counters.c',
  'cpuid.c',
  'glue.c',
  'ibs.c',
  'kvmclock.c',
  'pebs.c',
  'pt.c',
  'pt-output.c',
  'pt-packets.c',
  'tsx-vmx.c',
))
