#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# A guest can stage each upset in the way that docs/lab.md says.

# The functions are called through check.
# shellcheck disable=SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

CPUS=/sys/devices/system/cpu

# set_cluster 0|1: take the second cluster offline or online.
set_cluster()
{
	echo "$1" >"$CPUS/cpu2/online" && echo "$1" >"$CPUS/cpu3/online"
}

online_are()
{
	[ "$(cat "$CPUS/online")" = "$1" ]
}

hotplugs()
{
	set_cluster 0 && online_are 0-1 && set_cluster 1 && online_are 0-3
}

powers_down_when_idle()
{
	before=$(cat "$CPUS/cpu3/cpuidle/state1/usage")
	taskset -c 3 sleep 0.1
	[ "$(cat "$CPUS/cpu3/cpuidle/state1/usage")" -gt "$before" ]
}

suspends()
{
	grep -F '[deep]' /sys/power/mem_sleep && echo +2 >/sys/class/rtc/rtc0/wakealarm &&
		echo mem >/sys/power/state && [ "$(cat /sys/power/suspend_stats/success)" = 1 ]
}

watchdog_takes_a_counter()
{
	sysctl -w kernel.nmi_watchdog=1 && says 0 '= 1' sysctl kernel.nmi_watchdog &&
		dmesg | grep 'consumes one hw-PMU counter' && sysctl -w kernel.nmi_watchdog=0
}

# The first allocations of an open are spared or retried, so try a few.
allocation_fails()
{
	echo N >/sys/kernel/debug/failslab/ignore-gfp-wait
	echo 0 | tee /sys/kernel/debug/fail*/verbose
	for nth in 1 2 3 4 5 6; do
		sh -c "echo $nth >/proc/self/fail-nth; true </proc/version" 2>&1
	done | grep -i 'memory'
}

# An ELF header, one segment, and: mov r0, #42; mov r7, #1; svc #0.
runs_32_bit_programs()
{
	xxd -r -p >/tmp/exit42 <<-EOF
		7f454c46 01010100 00000000 00000000 02002800 01000000 54000100
		34000000 00000000 00000005 34002000 01000000 00000000
		01000000 00000000 00000100 00000100 60000000 60000000 05000000 00100000
		2a00a0e3 0170a0e3 000000ef
	EOF
	chmod +x /tmp/exit42
	/tmp/exit42
	[ $? = 42 ]
}

check 'a cluster goes offline and comes back' hotplugs
if grep -q idle=powerdown /proc/device-tree/chosen/lab-options; then
	check 'an idle core powers down' powers_down_when_idle
fi
check 'the machine suspends, and its alarm wakes it' suspends
case $PMUUSER_LAB_KERNEL:$PMUUSER_LAB_MACHINE in
debug:m[12])
	check 'an allocation can be made to fail' allocation_fails
	;;
debug:*)
	check 'an allocation can be made to fail' allocation_fails
	check 'the perf watchdog starts' watchdog_takes_a_counter
	;;
6.12-rt:*)
	check 'the kernel is PREEMPT_RT' says 0 PREEMPT_RT uname -v
	;;
*)
	check 'a 32-bit program runs' runs_32_bit_programs
	;;
esac
finish
