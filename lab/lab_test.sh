#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# A guest is the machine that docs/model.md says, and can stage each upset in the
# way that docs/lab.md says.

# The functions are called through check.
# shellcheck disable=SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

CPUS=/sys/devices/system/cpu
PMUS=/sys/bus/event_source/devices

# pmus_are 'CPUS:COUNTERS...': what Linux found, with the cycle counter left out.
pmus_are()
{
	found=$(for cpus in "$PMUS"/*/cpus; do
		pmu=$(basename "${cpus%/*}")
		counters=$(dmesg | sed -n "s/.*with $pmu PMU driver, \([0-9]*\) .*/\1/p")
		echo "$(cat "$cpus"):$((counters - 1))"
	done | sort | xargs)
	echo "$found"
	[ "$found" = "$1" ]
}

# probed_has EVENT OTHER: Linux lists the first, and not the second.
probed_has()
{
	ls "$PMUS"/armv8*/events/"$1" && ! ls "$PMUS"/armv8*/events/"$2"
}

parts_are()
{
	[ "$(sed -n 's/^CPU part.*0x//p' /proc/cpuinfo | xargs)" = "$1" ]
}

check_machine()
{
	case $PMUUSER_LAB_MACHINE:$PMUUSER_LAB_OPTIONS in
	small:*counters=1)
		check 'there is one counter' pmus_are 0-3:1
		;;
	small:*)
		check 'there are two counters' pmus_are 0-3:2
		;;
	three:*)
		check 'there are three PMUs' pmus_are '0:6 1:6 2-3:6'
		check 'there are three types of core' parts_are 'd05 d0b d0c d0c'
		;;
	onenode:*probed=little*)
		check "one PMU has the little core's counters" pmus_are 0-3:4
		check "and that core's events" probed_has pc_write_retired stall_slot
		check 'the cores are unlike' parts_are 'd05 d05 d47 d47'
		;;
	onenode:*)
		check "one PMU has the big core's counters" pmus_are 0-3:20
		check "and that core's events" probed_has stall_slot pc_write_retired
		check 'the cores are unlike' parts_are 'd47 d47 d05 d05'
		check 'every CPU may be used' says 0 '^4$' nproc
		;;
	overlap:*)
		check 'two PMUs claim every CPU' pmus_are '0-3:6 0-3:6'
		;;
	server:*)
		check 'the core has five slots' says 0 '^0x0*5$' cat "$PMUS"/arm*/caps/slots
		;;
	acpi:*)
		check 'UEFI booted it, with ACPI' ls /sys/firmware/efi /sys/firmware/acpi/tables/APIC
		check "the PMU has ACPI's name" ls "$PMUS/armv8_pmuv3_0"
		check 'there are six counters' pmus_are 0-3:6
		;;
	vm:*)
		check 'it is a guest of KVM' says 0 'arm-pv: using stolen time' dmesg
		check 'there are six counters' pmus_are 0-3:6
		;;
	esac
}

# set_cluster 0|1: take the last cluster offline or online.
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
	[ "$PMUUSER_LAB_MACHINE" = vm ] || grep -F '[deep]' /sys/power/mem_sleep || return
	echo +2 >/sys/class/rtc/rtc0/wakealarm &&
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

check_machine
check 'a cluster goes offline and comes back' hotplugs
case $PMUUSER_LAB_OPTIONS in
*idle=powerdown*) check 'an idle core powers down' powers_down_when_idle ;;
esac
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
6.12-16k:*)
	check 'pages are of 16K' says 0 '^KernelPageSize: +16 kB' cat /proc/self/smaps
	;;
*)
	check 'a 32-bit program runs' runs_32_bit_programs
	;;
esac
finish
