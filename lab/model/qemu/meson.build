# SPDX-License-Identifier: GPL-2.0-only
arm_system_ss.add(files(
  'apple.c',
  'cores.c',
  'counting.c',
  'events.c',
  'flaws.c',
  'meters.c',
  'order.c',
  'pmuv3.c',
  'power.c',
  'schedule.c',
))
