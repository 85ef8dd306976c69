#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser profile: waits, calls, other targets, awkward files and names, and its errors.
# shellcheck disable=SC2016,SC2086,SC2317

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

EVERY='-e instructions -c 51407'

syscalls()
{
	profile --syscalls -o "$out.data" -- ./profiled waits &&
		row '"nanosleep"' 5 300 && row '"ppoll"' 10 100 &&
		within "$(figure '"getppid"' samples)" 300 300 &&
		within "$(figure '"getppid"' errors)" 0 0 && within "$(figure '"fchdir"' errors)" 7 7 &&
		within "$(share ';main;long_waits;syscall;nanosleep ')" 70 76 &&
		within "$(perf script -i "$out.data" | grep -c 'sys_enter: NR 173 ')" 300 300
}

off_cpu()
{
	profile --off-cpu "$@" ./profiled waits && cat "$out.json" &&
		row '"syscall", "long_waits", "main"' 5 300 &&
		row '"syscall", "short_waits", "main"' 10 100 &&
		grep -q ';long_waits;syscall;.*;do_nanosleep;.*schedule' "$out.folded"
}

# In each of two tasks: one call alone, and three nested.
calls()
{
	profile --calls nap -- ./profiled calls && row '"name": "nap"' 8 140 &&
		! grep pmuuser /sys/kernel/tracing/uprobe_events
}

each_return()
{
	profile --calls two_returns -- ./profiled returns && row '"name": "two_returns"' 2 20 &&
		! grep pmuuser /sys/kernel/tracing/uprobe_events
}

tail_call()
{
	profile --calls tail_call -- ./profiled tail && row '"name": "tail_call"' 2 10
}

replaced_return()
{
	says 125 'exception fatal.*--replace-return' profile --calls jump_to ./profiled blind &&
		profile --calls jump_to --replace-return ./profiled blind && row '"name": "jump_to"' 1 10
}

escaped_call()
{
	profile --calls tail_call ./profiled escape && within "$(figure '"samples"' samples)" 0 0
}

probe_cost()
{
	profile --calls via_light ./profiled split 1 || return
	within "$(figure probe_ns probe_ns)" 100 100000 &&
		says 0 'includes at least [0-9.]+ us' ./pmuuser-profile --calls nap ./profiled calls
}

exec_by_a_thread()
{
	profile --syscalls "$@" ./profiled exec && within "$(figure '"execve"' samples)" 1 2 &&
		within "$(weight ';start_again;.*execve ')" 1 $((1000 * MS))
}

tracepoint()
{
	profile -e ' Signal : signal-generate ' -- sh -c 'trap "" USR1; kill -USR1 $$; kill -USR1 $$' &&
		within "$(weight '^sh;')" 2 2 &&
		profile -e raw_syscalls:sys_enter:k, -c 10 -t $$ -- true && grep -q raw_syscalls "$out.json"
}

# moves_in OPTION...: the program starts outside what is sampled.
moves_in()
{
	profile $EVERY "$@" taskset 1 ./profiled moves 10 &&
		within "$(weight '^profiled;.*;neighbour ')" 9800000 10200000
}

cgroup()
{
	mkdir "$work/groups" && mount -t cgroup2 none "$work/groups" && mkdir "$work/groups/job" || return
	sed 's/ .*//; s/^/+/' "$work/groups/cgroup.controllers" >"$work/groups/cgroup.subtree_control"
	profile $EVERY -G job -- sh -c "./profiled other 10 &
		echo \$\$ >$work/groups/job/cgroup.procs; ./profiled tour 20; wait" &&
		within "$(weight ';main;split;via_light;light ')" 4700000 5300000 &&
		within "$(weight ';main;split;via_heavy;heavy ')" 14700000 15300000 &&
		within "$(weight neighbour)" 0 0 &&
		moves_in -G job env JOIN="$work/groups/job/cgroup.procs"
	status=$?
	rmdir "$work/groups/job"
	umount "$work/groups"
	return $status
}

cpus()
{
	profile $EVERY -C ' 1, 2' -- sh -c 'for mask in 1 2 4 8; do taskset $mask ./profiled other 5; done' &&
		within "$(weight ';main;neighbour ')" 9800000 10200000
}

starved()
{
	perf stat -C 0 -e "$(yes armv8_cortex_a55/event=8/ | head -n 14 | xargs | tr ' ' ,)" -o /dev/null -- \
		./pmuuser-profile $EVERY -C 0 -- taskset 1 ./profiled other 30
}

unplugged()
{
	online=/sys/devices/system/cpu/cpu3/online
	says 125 'a CPU has been offline' profile -a -- sh -c "echo 0 >$online; echo 1 >$online" &&
		[ -s "$out.json" ]
}

# The first run's file has gone when its samples are read, so nothing tells of a leaf's caller.
comes_back()
{
	profile $EVERY -- sh -c 'kill -STOP $PPID; cp profiled $0; $0 other 1; rm $0; kill -CONT $PPID
		sleep 1; cp profiled $0; $0 other 10' "$work/again" &&
		within "$(weight ';neighbour ')" 10800000 11200000 &&
		within "$(weight ';main;neighbour ')" 9800000 10200000
}

piped()
{
	./pmuuser-profile $EVERY -o - -- sh -c 'echo hello; ./profiled other 2' 2>"$out.txt" |
		perf script -i - -F ip,sym | grep neighbour && grep -x hello "$out.txt"
}

# Its file has gone before the profile begins.
running()
{
	cp profiled "$work/gone"
	"$work/gone" tour 300 &
	until [ "$(cat /proc/$!/comm)" = gone ]; do :; done
	rm "$work/gone"
	profile -e instructions -c 104729 -p $! && is_split
}

interrupted()
{
	./pmuuser-profile -e task-clock -a --report "$out.txt" &
	./profiled other 300
	kill -INT $! && wait $! && grep neighbour "$out.txt"
}

kernel()
{
	profile -e task-clock:uk -c 100003 -o "$out.data" -- dd if=/dev/urandom of=/dev/null bs=64k count=30 &&
		within "$(share ';el0_svc;.*;vfs_read;')" 50 100 &&
		perf script -i "$out.data" -F ip,sym | grep -qw vfs_read
}

# changed PROGRAM SCRIPT: the profiler is stopped while a copy, $0, runs and is then changed.
changed()
{
	cp "$1" "$work/copy"
	profile $EVERY -- sh -c "kill -STOP \$PPID; \$0 other 20; $2; kill -CONT \$PPID" "$work/copy" &&
		cat "$out.folded" && within "$(share ';copy\+0x[0-9a-f]+ ')" 80 100 &&
		! grep -E 'neighbour|light|heavy|;main' "$out.folded" | grep ^copy
}

unchanged()
{
	profile $EVERY -- "$1" other 10 && within "$(share ';main;neighbour ')" 95 100
}

split_debug()
{
	cp profiled-stripped profiled.debug "$work" &&
		profile $EVERY --lines -- "$work/profiled-stripped" other 10 &&
		grep '"name": "neighbour".*"file": ".*support.h", "line": [1-9]' "$out.json"
}

awkward_name()
{
	profile $EVERY --flamegraph "$out.svg" -- ./profiled jit 5 &&
		grep -F '"a<b>&\"c\";\u0001d\ufffd'"$(printf '\303\251')"'"' "$out.json" &&
		grep -F ';a<b>&"c":?d' "$out.folded" &&
		grep -F '<title>a&#60;b&#62;&#38;&#34;c&#34;;?d?' "$out.svg" &&
		cp profiled "$work/a;b
<c" && profile $EVERY --flamegraph "$out.svg" -- "$work/a;b
<c" other 2 && grep '^a:b?<c;.*;neighbour ' "$out.folded" && grep -F '>a;b?&#60;c' "$out.svg"
}

deep()
{
	says 0 'stacks lack their outer frames' profile $EVERY --call-graph dwarf -- ./profiled-bare deep 2 &&
		profile $EVERY --call-graph ' DWARF' --stack-bytes 50000 -- ./profiled-bare deep 1 &&
		within "$(share '_start;.*;main(;deep){10};neighbour ')" 80 100
}

keeps_files()
{
	echo old >"$work/kept"
	! ./pmuuser-profile -e nonsense -o "$work/kept" --folded "$work/kept" -- true &&
		! ./pmuuser-profile -o "$work/kept" -- ./missing && [ "$(cat "$work/kept")" = old ]
}

# denied LEVEL PATTERN OPTION...
denied()
{
	sysctl -qw kernel.perf_event_paranoid="$1"
	pattern=$2
	shift 2
	says 125 "$pattern" su other -c "./pmuuser-profile $* -- true"
}

example()
{
	./example-profile-self >"$out.folded" && within "$(share '_start;.*;main;collatz ')" 90 100
}

if [ -e /sys/kernel/tracing/events/raw_syscalls ]; then
	check 'syscalls are counted and timed' syscalls
	check 'an exec by a thread that is not the leader' exec_by_a_thread
	check 'a tracepoint is sampled' tracepoint
else
	check 'a kernel with no syscall tracepoints' says 125 CONFIG_FTRACE_SYSCALLS profile --syscalls true
fi
if [ -e /sys/kernel/tracing/uprobe_events ]; then
	check 'calls are counted and timed' calls
	check 'each return is seen, and the return address is left alone' each_return
	check 'a tail call is part of the call' tail_call
	check 'a call that never returns takes no other end' escaped_call
	check 'a return address is replaced only on demand' replaced_return
	check "the probes' cost is told" probe_cost
	check 'a jump to another file is refused' says 125 'would make an exception fatal' \
		profile --calls _ZdlPv --in /usr/lib/aarch64-linux-gnu/libstdc++.so.6 true
	check 'a function that is not there' says 125 "no function 'nip'" profile --calls nip ./profiled
else
	check 'a kernel with no uprobes' says 125 CONFIG_UPROBE_EVENTS profile --calls nap ./profiled
fi
check 'time off the CPU, by stack' off_cpu
check 'the same, from a profile of everything' off_cpu -a
check 'a cgroup, and nothing beside it' cgroup
check 'some CPUs, and no others' cpus
check 'a program that starts on another CPU has its names' moves_in -C 3
check 'CPUs that lack the event' says 125 'none of those CPUs' profile -C 0 -e armv8_cortex_a76/r8/ true
check 'time with no counter is reported' says 0 '^pmuuser: [1-9][0-9.]+ ms went unsampled' starved
check 'a CPU that was offline is reported' unplugged
check 'a running process whose file is deleted' running
check 'SIGINT ends a profile of everything' interrupted
check "the kernel's functions" kernel
check 'a stripped file gives addresses' changed profiled-stripped :
check 'a replaced file gives addresses' changed profiled 'cp profiled-bare $0'
check 'a truncated file gives addresses' changed profiled 'truncate -s 9000 $0'
check 'a file that comes back gives names' comes_back
check 'a file with no build-id gives names' unchanged ./profiled-no-id
check 'but not once it is written over' changed profiled-no-id 'cat profiled-bare >$0'
check 'names and lines come from a separate file' split_debug
check 'an awkward name stays text' awkward_name
check 'a stack that is cut short is reported' deep
check 'lost samples are reported' says 0 '^pmuuser: [1-9][0-9]+ samples .* were lost' \
	profile -c 30011 --ring 1 -- sh -c 'kill -STOP $PPID; ./profiled other 10; kill -CONT $PPID'
check "the command's status is passed on" says 3 '' profile -- sh -c 'exit 3'
check 'a missing command' says 127 'cannot run' profile -- ./missing
check 'a failure leaves the files alone' keeps_files
check "the command's output stays out of a piped perf.data" piped
check 'one file for two outputs' says 125 'two outputs' profile --flamegraph "$out.folded" true
check 'the same with a perf.data' says 125 'two outputs' profile -o "$out.json" true
check 'two lists of CPUs' says 125 'give -C once' profile -C 0 -C 1 true
check 'a tracepoint and another event' says 125 'one event' profile -e sched:sched_switch,cycles true
check 'a full disk' says 125 'No space' profile --flamegraph /dev/full -- true
check 'one event twice' says 125 'in the list twice' profile -e cycles -e cycles -- true
check 'an unknown tracepoint' says 125 "no tracepoint 'sched:nap'" profile -e sched:nap -- true
check 'an unknown CPU' says 125 'online, which are 0-3' profile -C 9 -- true
check 'an unknown process' says 125 'no process 99999' profile -p 99999
check 'no SPE' says 125 'modprobe arm_spe_pmu' profile -e arm_spe// -- true
check 'no branch records' says 125 BRBE profile -b -- true
check 'no right to see switches' denied 2 'paranoid is 2; set it to 1' --off-cpu
check 'no right to see CPUs' denied 1 'paranoid is 1; set it to 0' -a
check 'no right to see tracefs' denied 1 'mount -o remount' -e sched:sched_switch
check 'no right to probe' denied 1 'only root' --calls main
check 'the example profiles itself' example
check 'another example finds its lines' says 0 ' main\+0x.*profile-lines\.c:29$' ./example-profile-lines
finish
