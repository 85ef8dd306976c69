#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Counting CPUs, cgroups and tracepoints, on the lab's biglittle.
# shellcheck disable=SC2016,SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab

CALLS=syscalls:sys_enter_getppid
MANY=r8,r8,r8,r8,r8,r8,r8,r8,r8
groups=$(mktemp -d)
last=$(($(nproc) - 1))

count()
{
	pmuuser stat --csv -o - "$@"
}

# between LOW HIGH COLUMN OPTION...: of the first event.
between()
{
	low=$1 high=$2 column=$3
	shift 3
	count "$@" | awk -F, -v low="$low" -v high="$high" -v column="$column" '{ print }
		NR == 2 { right = $column >= low && $column <= high } END { exit !right }'
}

# The workload's 100 threads and children spin for 2 instructions a round, on every core type.
instructions()
{
	between 20000000 23000000 3 "$@" -e instructions ./workload_prog tree 200000
}

# A shell calls getppid() as it starts, which is before it joins the cgroup.
cgroup()
{
	between 700 700 3 -G job -e "$CALLS" sh -c "./counted_prog 5000 &
		echo \$\$ >$groups/job/cgroup.procs; taskset -c 0 ./counted_prog 300
		taskset -c $last ./counted_prog 400; wait"
}

cgroup_instructions()
{
	between 10000000 13000000 3 -G "$groups/job" -e instructions sh -c "./workload_prog tree 100000 &
		echo \$\$ >$groups/job/cgroup.procs; ./workload_prog tree 100000; wait"
}

# denied PATTERN OPTION...
denied()
{
	pattern=$1
	shift
	sysctl -qw kernel.perf_event_paranoid=2
	says 125 "$pattern" su user -c "pmuuser stat $* true"
}

check 'all CPUs' instructions -a
check 'by core type' says 0 ',instructions,([1-9][0-9]+),,0,\1$' \
	count -C $last -e instructions taskset -c $last ./counted_prog 1
check 'the default events' says 0 'insn per cycle' pmuuser stat -a true
check 'with no command' says 0 "Counts for CPUs 0-$last" pmuuser stat -a -I 10 --interval-count 2
check 'the clock of two CPUs' between 2000000000 2100000000 3 -C '0, 1' -e task-clock sleep 1
check 'a tracepoint of a command' between 1000 1000 3 -e $CALLS,cycles ./counted_prog 1000
check 'as people type it' between 9 9 3 -e ' Syscalls:SYS-enter-getppid ' ./counted_prog 9
check 'switches' between 1 9 3 -e sched:sched_switch sleep 0.1
check 'of one CPU' between 1000 1000 3 -C 1 -e $CALLS taskset -c 1 ./counted_prog 1000
check 'and not another' between 0 0 3 -C 0 -e $CALLS taskset -c 1 ./counted_prog 1000
check 'each core' says 0 "$CALLS,1000,.*,1\$" count -a --per-core -e $CALLS taskset -c 1 ./counted_prog 1000
check 'from a program' says 0 '^50/1/1 50/1/1 0/1/1 $' taskset -c 1 ./counted_prog 50 attach
check 'too many events' says 125 'does not fit.*--scale' count -a -e $MANY true
check 'estimates' says 0 'estimated from [5-8]' pmuuser stat -a --scale -e $MANY sleep 0.2
check 'are near' between 150000000 300000000 3 -a --scale -e $MANY ./workload_prog tree 2000000
check 'estimates beside a set' says 0 'estimated from [3-8]' \
	pmuuser stat -a --scale -e r8,r8,r8,r8,r8 ./holder_prog r8,r8,r8 sleep 0.2
check 'a rival for the counters' says 125 multiplex \
	pmuuser stat -a --scale -e $MANY pmuuser stat -a -e r8 sleep 0.2
online=/sys/devices/system/cpu/cpu$last/online
check 'a CPU that goes and returns' says 125 'has been offline' \
	count -a -e instructions sh -c "echo 0 >$online; echo 1 >$online"
check 'with estimates too' says 125 'has been offline' \
	count -a --scale -e instructions sh -c "echo 0 >$online; echo 1 >$online"
check 'and with software events alone' says 125 'has been offline' \
	count -a -e "$CALLS,task-clock" sh -c "echo 0 >$online; echo 1 >$online"
check 'one that goes keeps each of its counts' says 0 "$CALLS,700," \
	count -C $last -e "cycles,$CALLS,task-clock" taskset -c 0 sh -c \
	"taskset -c $last ./counted_prog 700; echo 0 >$online"
echo 1 >$online
check 'one that stays away' says 0 instructions count -a -e instructions sh -c "echo 0 >$online"
echo 1 >$online
check 'a CPU that is not there' says 125 "online, which are 0-$last" count -C 99 true
check 'a core type that is not there' says 125 'none of those' count -C 0 -e armv8_cortex_a76/r8/ true
check 'an unknown tracepoint' says 125 'no tracepoint' count -e sched:nothing true
check 'no right to count CPUs' denied 'set it to 0' -a
check 'no right to see tracefs' denied 'mount -o remount' -e sched:sched_switch

mount -t cgroup2 none "$groups" && mkdir "$groups/job"
[ "$PMUUSER_LAB_KERNEL" != 6.12 ] ||
	check 'a cgroup with no controller' says 125 subtree_control count -G job true
sed 's/ .*//; s/^/+/' "$groups/cgroup.controllers" >"$groups/cgroup.subtree_control"
check 'a cgroup, and nothing beside it' cgroup
check 'its instructions' cgroup_instructions
check 'a cgroup that is made again' says 125 'removed and made again' \
	count -G job -e instructions sh -c "rmdir $groups/job; mkdir $groups/job"
check 'one that stays removed' says 0 instructions count -G job -e instructions rmdir "$groups/job"
mkdir "$groups/job"
check 'an unknown cgroup' says 125 'cannot open the cgroup' count -G nothing true
rmdir "$groups/job" && umount "$groups" && rmdir "$groups"
finish
