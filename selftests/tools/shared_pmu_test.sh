#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The command on the lab's "onenode", where Linux believes in 20 counters and an A55 has 4.
# shellcheck disable=SC2317 # functions are called through check

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

FIVE=r8,r8,r8,r8,r8
REFUSAL='could crash Linux.*pmuuser load'

# A check may fail, as it does without the module. The lab sees any oops.
examines()
{
	pmuuser doctor
	[ $? -le 1 ]
}

check 'doctor uses no counter that a core lacks' examines
if [ -d /sys/module/pmuuser ]; then
	check 'nor does -d' says 0 "Left out: 'L1-dcache-load" taskset 8 pmuuser stat -d true
	check 'nor -a' says 125 'some cores lack' pmuuser stat -a -e $FIVE true
	check 'passes divide the list' says 0 'in 2 passes' taskset 8 pmuuser stat -a --passes -e $FIVE true
	check 'the default events count' says 0 '[1-9][0-9,]* +instructions' taskset 8 pmuuser stat true
	check 'and say when they gave way' says 0 "Left out: 'instructions' gave" \
		taskset 8 pmuuser stat pmuuser stat -o /dev/null -e r8,r8,r8,r8 ./rounds_prog 99999
else
	check 'two default lists leave their hardware events out' says 0 "Left out: .*$REFUSAL" \
		taskset 8 pmuuser stat pmuuser stat true
	for command in stat 'stat -a' 'stat -a --scale' 'stat --passes' profile 'profile -a'; do
		# shellcheck disable=SC2086
		check "$command refuses even cycles" says 125 "$REFUSAL" pmuuser $command -e cycles true
	done
	check 'software events count' says 0 '[1-9][0-9,]* +page-faults' pmuuser stat -e page-faults true
	check 'info does not guess' says 0 '^armv8_pmuv3.d05 +2-3 +\? +\?' pmuuser info
fi
finish
