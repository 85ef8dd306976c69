#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# A virtual machine with no PMU, and then the same one dressed as other machines.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab
tree=/sys/firmware/devicetree/base
midr=/sys/devices/system/cpu/cpu3/regs/identification/midr_el1
pmus=/sys/bus/event_source/devices
board="$(hidden $tree); mkdir $tree/cpus"

check 'load' says 1 '^pmuuser: no PMU: .*CPU [0-3].*doctor' pmuuser load
check 'info' says 0 '^PMU: +none' pmuuser info
check 'list' tells 0 '^No PMU[^|]*\|\|Software events:\|  task-clock' pmuuser list

check 'a virtual machine' tells 1 "FAIL  pmu: no PMU in this virtual machine${CURE}pmu=on.*skip  count" pmuuser doctor
check 'a device tree with no node' tells 1 "FAIL  pmu: no PMU for CPUs 0-3: the device tree has no pmu node${CURE}armv8-pmuv3" \
	after "$board" pmuuser doctor
check 'a node with no driver' tells 1 "FAIL  pmu: [^|]*driver is missing${CURE}CONFIG_HW_PERF_EVENTS" \
	after "$board; mkdir $tree/pmu; echo arm,cortex-a72-pmu >$tree/pmu/compatible" pmuuser doctor
check 'a node with no interrupt' tells 1 "FAIL  pmu: [^|]*no interrupt${CURE}'interrupts'" \
	after "$board; mkdir $tree/pmu; echo arm,armv8-pmuv3 >$tree/pmu/compatible" pmuuser doctor
check 'firmware with no device tree' tells 1 "FAIL  pmu: [^|]*driver is missing${CURE}dmesg.*firmware may" \
	after "$(hidden /sys/firmware)" pmuuser doctor
check 'a cluster with no node' tells 1 "FAIL  pmu: no PMU for CPUs 2-3: the device tree" \
	after "$board; $(hidden $pmus); mkdir $pmus/armv8_pmuv3; echo 99 >$pmus/armv8_pmuv3/type;
		echo 0-1 >$pmus/armv8_pmuv3/cpus" pmuuser doctor
check 'an M3' tells 1 "FAIL  pmu: Linux has no PMU driver [^|]*Apple M3, part 0x043${CURE}none yet" \
	after "$(shown $midr 0x00000000611f0430)" pmuuser doctor
check 'an M2 on an old kernel' tells 1 "Apple M2, part 0x033${CURE}Linux 6.4" \
	after "$(shown $midr 0x00000000611f0330)" pmuuser doctor
finish
