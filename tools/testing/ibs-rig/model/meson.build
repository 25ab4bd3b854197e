# SPDX-License-Identifier: GPL-2.0
i386_system_ss.add(files(
  'branch.c',
  'cpu.c',
  'guest.c',
  'insn.c',
  'irq.c',
  'memory.c',
  'truth.c',
))

i386_system_ss.add(files(
  'amd.c',
  'amd-counters.c',
  'amd-lvt.c',
  'ibs.c',
  'ibs-access.c',
  'ibs-fetch.c',
  'ibs-msr.c',
  'ibs-op.c',
))

i386_system_ss.add(files(
  'intel.c',
  'intel-pebs.c',
))
