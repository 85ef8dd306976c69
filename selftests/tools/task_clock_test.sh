#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Counting a program that switches often slows it no more than perf stat does.
# shellcheck disable=SC2317 # functions are called through check

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab

ROUNDS=1000
SOFTWARE=task-clock,context-switches,page-faults

# Cycles and instructions on each core PMU, by number.
stock_events()
{
	for cpus in /sys/bus/event_source/devices/*/cpus; do
		pmu=$(basename "${cpus%/cpus}")
		case $pmu in
		apple_*) printf ',%s/event=0x2/uH,%s/event=0x8c/uH' "$pmu" "$pmu" ;;
		*) printf ',%s/event=0x11/u,%s/event=0x8/u' "$pmu" "$pmu" ;;
		esac
	done
}

clocks_agree()
{
	ours=$(pmuuser stat -e "$SOFTWARE,cycles,instructions" -- ./pingpong_prog "$ROUNDS" 2>&1 |
		awk '/ms +task-clock/ { gsub(",", ""); print $1 }')
	perfs=$(perf stat -e "$SOFTWARE$(stock_events)" -- ./pingpong_prog "$ROUNDS" 2>&1 |
		awk '/msec +task-clock/ { gsub(",", ""); print $1 }')
	echo "pmuuser stat: $ours ms; perf stat: $perfs ms"
	awk -v a="$ours" -v b="$perfs" 'BEGIN { exit !(b > 0 && a > 0.9 * b && a < 1.1 * b) }'
}

check "stat's task-clock is within a tenth of perf stat's" clocks_agree
finish
