#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# A little of "make fuzz-guest", with a fixed seed.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

name="an unprivileged user's random requests break nothing"
if [ -n "$PMUUSER_LAB_MACHINE" ]; then
	paranoid=$(cat /proc/sys/kernel/perf_event_paranoid)
	check "$name" says 0 '^sets-opened [1-9]' ./ioctl_fuzz_prog 1 "${PMUUSER_TEST_FULL:+2}1000"
	echo "$paranoid" >/proc/sys/kernel/perf_event_paranoid
else
	skip "$name" 'changes the system, so runs in the lab only'
fi
finish
