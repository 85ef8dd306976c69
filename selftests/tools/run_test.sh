#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# pmuuser run serves a program with a bare mrs, or says why this machine cannot.
# shellcheck disable=SC2016,SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

set -- /sys/bus/event_source/devices/apple_*
if [ -e "$1" ]; then
	check "refuses on Apple cores" says 125 'Apple.*pmuuser_raw_cycles' pmuuser run true
	finish
elif [ ! -d /sys/module/pmuuser ]; then
	check "refuses without the module" says 125 'not loaded' pmuuser run true
	finish
fi

# Zombies have ended, and it is not ours to reap them.
holders_end()
{
	for _ in $(seq 50); do
		cat /proc/[0-9]*/stat 2>/dev/null | grep -q '(pmuuser-holder) [^Z]' || return 0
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
check "and after the holder is signalled" says 0 '^[1-9]' pmuuser run sh -c \
	'trap "" TERM INT HUP; [ -z "$PMUUSER_LAB_MACHINE" ] || kill $(pidof pmuuser-holder) ||
	exit; sleep 0.1; ./bare_mrs_prog syscalls'
check "--kernel counts system calls" kernel_cycles_add

if [ -n "${PMUUSER_LAB_MACHINE-}" ]; then
	check "every holder ends" holders_end
else
	skip "every holder ends" "others may be running outside the lab"
fi

finish
