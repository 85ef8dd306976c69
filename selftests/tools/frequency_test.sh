#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Each core type's frequency, on biglittle. A nanosecond there is one instruction, so a core that
# runs alone has as many GHz as it takes cycles for one: 3 on CPUs 0 and 1, and 2 on the others.
# shellcheck disable=SC2317,SC2016 # functions are called through check; sh -c expands its own

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
out=$dir/out
cpus=/sys/devices/system/cpu
spin='i=0; while [ $i -lt 1000 ]; do i=$((i + 1)); done'

# row NAME TOTAL LITTLE BIG: the CSV in $out has these, within 5 %. A dash is for no value.
# The margin is for switches, during part of which the clock runs and the counters do not.
row()
{
	cat "$out"
	awk -F, -v name="$1" -v all="$2" -v little="$3" -v big="$4" '
		function near(got, want) {
			return want == "-" ? got == "" : got > 0.95 * want && got < 1.05 * want
		}
		$2 == name && near($3, all) && near($5, little) && near($6, big) { found = 1 }
		END { exit !found }' "$out"
}

# The work is in children, and one type does three times as much of it.
is_of_each_types_own_time()
{
	pmuuser stat --csv -o "$out" -M ghz taskset 1 sh -c \
		"taskset 2 sh -c '$spin'; taskset 4 sh -c '$spin; $spin; $spin'" &&
		row ghz 2.27 3 2 && ! grep cpufreq "$out"
}

follows_a_running_process()
{
	taskset 8 sh -c 'while :; do :; done' &
	taskset 1 pmuuser stat --csv -o "$out" -M ghz -e task-clock -p $! --timeout 50
	kill $!
	row ghz 2 - 2
}

# A CPU that never idles.
is_of_whole_cpus()
{
	taskset 1 pmuuser stat --csv -o "$out" -M ghz -C 0 sh -c "$spin" && row ghz 3 3 - &&
		says 0 'idle time' pmuuser stat -a -M ghz true
}

# fake_cpufreq CPU TEXT
fake_cpufreq()
{
	mkdir -p "$dir/$1/cpufreq" "$dir/$1/regs/identification" &&
		cat "$cpus/cpu$1/regs/identification/midr_el1" >"$dir/$1/regs/identification/midr_el1" &&
		echo "$2" >"$dir/$1/cpufreq/scaling_cur_freq" && mount --bind "$dir/$1" "$cpus/cpu$1"
}

has_cpufreq_beside_it()
{
	pmuuser stat --csv -o "$out" -M ghz true && row cpufreq_ghz 2.4 1.8 2.4 &&
		pmuuser stat --csv -o "$out" -M ghz -A -C 0 true && row cpufreq_ghz 0.6 0.6 - &&
		pmuuser stat --csv -o "$out" -M ghz -C 3 true && ! grep cpufreq "$out" &&
		pmuuser stat --csv -o "$out" -M ipc true && ! grep cpufreq "$out" &&
		says 0 '2.40 +cpufreq_ghz +1.80 +2.40' pmuuser stat -M ghz true &&
		says 0 '"name":"cpufreq_ghz","unit":"","value":2.4' pmuuser stat -j -M ghz true
}

check "ghz is of each core type's own time" is_of_each_types_own_time
check 'and follows a running process' follows_a_running_process
check 'and whole CPUs' is_of_whole_cpus
pmuuser unload
check 'and is the same without the module' is_of_each_types_own_time
pmuuser load

fake_cpufreq 0 600000 && fake_cpufreq 1 1800000 && fake_cpufreq 2 2400000 &&
	fake_cpufreq 3 '<unknown>'
check "cpufreq's figure for the fastest CPU is beside it" has_cpufreq_beside_it
umount "$cpus"/cpu[0-3]
finish
