#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# pmuuser run serves a program with a bare mrs, or says why this machine cannot.
# shellcheck disable=SC2016,SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

other_users=$(cat /sys/module/pmuuser/refcnt 2>/dev/null)

set -- /sys/bus/event_source/devices/apple_*
if [ -e "$1" ]; then
	apple=1
fi
if [ ! -d /sys/module/pmuuser ]; then
	check "refuses without the module" says 125 'not loaded' pmuuser run true
	finish
fi

check "a static program's plain event is whole" says 0 '^100 %' pmuuser run ./plain_prog
if [ -n "${apple-}" ]; then
	# The log is rate limited, and an earlier test may have used up these five seconds.
	sleep 6
	check "Apple cores have no pmccntr_el0" says 132 '' sh -c 'ulimit -c 0; pmuuser run ./bare_mrs_prog'
	check "and the kernel's log says so" says 0 "SIGILL for reading pmccntr_el0: .* not Arm's" dmesg
	finish
fi

nothing_is_borrowed()
{
	for _ in $(seq 50); do
		pmuuser info | grep -q '^Borrowed: *nothing' && return 0
		sleep 0.1
	done
	return 1
}

kernel_cycles_add()
{
	[ "$(pmuuser run -k ./bare_mrs_prog syscalls)" -gt \
		$((2 * $(pmuuser run ./bare_mrs_prog syscalls))) ]
}

check "a bare mrs dies alone" says 132 '' sh -c 'ulimit -c 0; ./bare_mrs_prog'
check "and works in threads and children" says 0 'all counted' pmuuser run -- ./bare_mrs_prog
check "and in a daemon that outlives it" says 0 'all counted' pmuuser run ./bare_mrs_prog daemon
check "and through exec, and under another run" says 0 '^[1-9]' pmuuser run sh -c \
	'./bare_mrs_prog syscalls && pmuuser run ./bare_mrs_prog syscalls'
check "and when it sets the PMU up, behind a launcher" says 0 '^[1-9]' pmuuser run taskset -c 0 \
	sh -c './bare_mrs_prog enable'
check "and as a container's first process" says 0 'all counted' unshare -p -f pmuuser run ./bare_mrs_prog
check "and under stat" says 0 '[1-9][0-9,]* +cycles' pmuuser stat -e cycles,instructions \
	pmuuser run ./bare_mrs_prog enable
check "and around it" says 0 '[1-9][0-9,]* +cycles' pmuuser run pmuuser stat -e cycles,instructions \
	./bare_mrs_prog enable
check "--kernel counts system calls" kernel_cycles_add

if [ -n "${PMUUSER_LAB_MACHINE-}" ] || [ "$other_users" = 0 ]; then
	check "the counters come back" nothing_is_borrowed
else
	skip "the counters come back" "the module has other users"
fi

finish
