#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser profile: lists of functions and syscalls, the kernel's functions, and elapsed time.
# shellcheck disable=SC2016,SC2086,SC2317

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

PROBES=/sys/kernel/tracing/dynamic_events

# rows NAME...: the report has those, in any order, and no others.
rows()
{
	got=$(sed -n 's/^ *{"name": "\([^"]*\)".*/\1/p' "$out.json" | sort | xargs)
	echo "rows: $got"
	[ "$got" = "$*" ]
}

no_probes()
{
	! grep pmuuser $PROBES
}

some_syscalls()
{
	profile "$@" ./profiled waits && rows fchdir getppid nanosleep && row '"nanosleep"' 5 300 &&
		within "$(figure '"getppid"' samples)" 300 300
}

# The others never reach the ring, and a child has the same filter.
filtered_in_kernel()
{
	profile --syscalls=nanosleep -o "$out.data" -- sh -c './profiled waits; true' &&
		within "$(perf script -i "$out.data" | grep -c 'sys_e')" 10 10
}

signal_return()
{
	profile --syscalls=rt_sigreturn -- sh -c 'trap : USR1; kill -USR1 $$; true' &&
		within "$(figure '"rt_sigreturn"' samples)" 1 1 && within "$(figure unfinished unfinished)" 0 0
}

several()
{
	profile "$@" ./profiled waits && rows long_waits short_waits &&
		row '"name": "long_waits"' 1 300 && row '"name": "short_waits"' 1 100 && no_probes
}

# They have the same stack pointer, and end at the same instruction.
tail_calls()
{
	profile --calls tail_call,two_returns ./profiled tail &&
		row '"name": "tail_call"' 2 10 && row '"name": "two_returns"' 1 10
}

both_kinds_of_return()
{
	profile --calls jump_to,two_returns --replace-return ./profiled blind &&
		row '"name": "jump_to"' 1 10 && row '"name": "two_returns"' 1 10
}

left_out()
{
	says 0 "left out: timing 'jump_to'" profile --calls '*_t[o],two_*' ./profiled blind &&
		rows two_returns && grep "left_out.*'jump_to'" "$out.json"
}

kernel_function()
{
	profile --calls do_nanosleep --in kernel ./profiled waits && cat "$out.folded" &&
		row '"name": "do_nanosleep".*"object": "\[kernel\]"' 5 300 && no_probes &&
		within "$(share ';main;long_waits;syscall;.*_sys_nanosleep;hrtimer_nanosleep;do_nanosleep ')" 100 100
}

# One call of each lies within one of the next.
nested_rows()
{
	rows __arm64_sys_nanosleep long_waits syscall && row '"name": "long_waits"' 1 300 &&
		row '"name": "__arm64_sys_nanosleep"' 5 300 && within "$(figure '"name": "syscall"' samples)" 322 322
}

across_objects()
{
	profile --calls 'long_waits, syscall@libc, *64_sys_nanosleep @ Kernel' --replace-return \
		-o "$work/calls" ./profiled waits && nested_rows && profile -i "$work/calls" && nested_rows &&
		perf script -i "$work/calls" | grep -m1 kernel_enter
}

piped()
{
	./pmuuser-profile --calls '*_waits,do_nanosleep@kernel' -o - ./profiled waits | profile -i - &&
		rows do_nanosleep long_waits short_waits && row '"name": "do_nanosleep"' 5 300
}

# Nothing but the idle threads runs when the sleep ends.
in_an_interrupt()
{
	profile -a --calls hrtimer_wakeup@kernel ./profiled waits &&
		within "$(grep -c '^swapper;.*;hrtimer_wakeup ' "$out.folded")" 1 9 &&
		within "$(figure '"name": "hrtimer_wakeup"' samples)" 15 30
}

# start_probing: of a program that is stuck, in a process group of its own.
start_probing()
{
	rm -f "$work/ready"
	setsid ./pmuuser-profile --calls 'nap@./profiled,do_nanosleep@kernel' -- \
		sh -c ': >$0; exec ./profiled stuck' "$work/ready" >/dev/null 2>&1 &
	until [ -e "$work/ready" ] || ! kill -0 $!; do sleep 0.1; done
	within "$(grep -c pmuuser $PROBES)" 4 9
}

heirs()
{
	grep -lx remove-probes /proc/[0-9]*/comm 2>/dev/null | cut -d/ -f3
}

killed()
{
	start_probing && kill -KILL -$! && sleep 8 && no_probes && [ -z "$(heirs)" ]
}

killed_with_heir()
{
	start_probing && sleep 1 && kill -KILL "$(heirs)" -$! && sleep 1 && ! no_probes &&
		profile --calls nap ./profiled calls && no_probes && [ -z "$(heirs)" ]
}

# The kernel answers EINTR for as long as that lasts.
taken_by_ftrace()
{
	: >"$work/empty"
	echo "p:other/taken $work/empty:0" >>/sys/kernel/tracing/uprobe_events &&
		echo 1 >/sys/kernel/tracing/events/other/taken/enable || return
	says 125 ftrace timeout -s KILL 2 ./pmuuser-profile -e other:taken true &&
		says 125 ftrace timeout -s KILL 2 pmuuser stat -e other:taken true
	status=$?
	echo 0 >/sys/kernel/tracing/events/other/taken/enable
	echo -:other/taken >>$PROBES
	return $status
}

failed_open()
{
	says 125 'exception fatal' profile --calls nap,do_nanosleep@kernel,jump_to ./profiled && no_probes
}

# 100 ms of running, and 400 of sleep.
is_elapsed_time()
{
	within "$(weight ';main;neighbour[; ]')" $((95 * MS)) $((110 * MS)) &&
		within "$(weight ';long_waits;.*;off-cpu ')" $((298 * MS)) $((302 * MS)) &&
		within "$(figure '"name": "syscall"' off_cpu)" $((398 * MS)) $((402 * MS)) &&
		within "$(figure '"name": "neighbour"' off_cpu)" 0 $((5 * MS))
}

wall()
{
	profile --wall -o "$work/wall" -- sh -c './profiled waits; ./profiled other 100' &&
		is_elapsed_time && profile -i "$work/wall" && is_elapsed_time
}

# The shell is there before the profile, and its children run on each CPU in turn.
process_on_cpus()
{
	sh -c 'until [ -e $0 ]; do sleep 0.1; done
		for mask in 1 2 4 8; do taskset $mask ./profiled other 5; done' "$work/go" &
	profile -e instructions -c 51407 -C 1,2 -p $! -- sh -c \
		": >$work/go; taskset 2 ./profiled split 5; sleep 1" &&
		within "$(weight ';main;neighbour ')" 9800000 10200000 && within "$(weight heavy)" 0 0 &&
		within "$(figure missed_ns missed_ns)" 0 0
}

by_cgroup()
{
	groups=$work/groups
	mkdir "$groups" && mount -t cgroup2 none "$groups" && mkdir "$groups/a" "$groups/b" || return
	echo +cpu >"$groups/cgroup.subtree_control"
	profile -e instructions -c 51407 -G a,b --by cgroup -- sh -c \
		"JOIN=$groups/a/cgroup.procs ./profiled moves 5; JOIN=$groups/b/cgroup.procs ./profiled moves 10" &&
		rows a b && within "$(figure '"a"' weight)" 4800000 5200000 &&
		within "$(figure '"b"' weight)" 9800000 10200000
	status=$?
	rmdir "$groups/a" "$groups/b"
	umount "$groups"
	return $status
}

check 'a list of syscalls' some_syscalls --syscalls=nanosleep,getppid,fchdir
check 'as people type it' some_syscalls --syscalls ' NanoSleep, getpp*,' --syscalls fchdir --syscalls=50 --
check 'the kernel leaves out the others' filtered_in_kernel
check 'the syscall that forgets its number' signal_return
check 'a program with the name of a syscall' says 0 ' sync$' ./pmuuser-profile --syscalls sync
check 'a syscall that arm64 lacks' says 125 "no syscall 'open'.*'openat'" profile --syscalls open -- true
check 'several functions' several --calls long_waits --calls ' short_waits, long_waits'
check 'a wildcard' several --calls '*_waits'
check 'a function, and one that it jumps to' tail_calls
check 'one return address is replaced, and another is not' both_kinds_of_return
check 'a wildcard leaves out what cannot be timed, and says so' left_out
check 'one that leaves nothing' says 125 'no function that matches' profile --calls 'jump_t?' ./profiled
check 'one that matches nothing' says 125 "no function 'nip\*'" profile --calls 'nap,nip*' ./profiled
check 'one that matches too much' says 125 'more than 256' profile --calls '*' --in libc ./profiled
check "a function of the kernel's" kernel_function
check 'functions of a program, a library and the kernel, and their file' across_objects
check 'the same from a pipe' piped
check "an idle CPU's calls" in_an_interrupt
check 'a function that the kernel protects' says 125 'lets no probe' profile --calls kprobe_fault_handler@kernel true
check 'a failure leaves no probes' failed_open
check 'nor does SIGKILL' killed
check 'the next profile removes any that are left' killed_with_heir
check 'a uprobe that ftrace is using' taken_by_ftrace
check 'the elapsed time, running or not' wall
check 'a process, on some CPUs' process_on_cpus
check 'a row for each cgroup' by_cgroup
finish
