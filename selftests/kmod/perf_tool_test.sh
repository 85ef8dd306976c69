#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Unmodified perf on the "pmuuser" PMU, and its other uses left as they were.
# shellcheck disable=SC2317 # the functions are called through check

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

if [ "${PMUUSER_LAB_MACHINE:-stock}" = stock ] || [ ! -d /sys/module/pmuuser ]; then
	skip 'perf on the pmuuser PMU' 'it needs the module and the exact counts of the lab'
	finish
fi

# count ROUNDS: print the count and the percentage of the time that it ran.
# Random addresses would vary the loader's work by a few instructions.
count()
{
	linux64 -R "$perf" stat -x, -o stat.csv -e pmuuser/thread_instructions/u \
		./workload_prog tree "$1" &&
		awk -F, '/thread_instructions/ { print $1, $5 }' stat.csv
}

# Five workers each run 20 more instructions for each round.
counts_whole()
{
	# shellcheck disable=SC2046
	set -- $(count 100000) $(count 300000)
	echo "$*"
	[ $(($3 - $1)) = 20000000 ] && [ "$1" -lt 10500000 ] && [ "$2 $4" = '100.00 100.00' ]
}

# shows_split [OPTION]...: the shares are of the program's own code. The event counts
# the kernel too, and with KASAN that takes a sixth of so short a run.
shows_split()
{
	"$perf" record -q -B -N -o perf.data -g -e pmuuser/thread_cycles/ "$@" \
		./workload_prog split 40000 &&
		"$perf" report -i perf.data --stdio --no-children --sort symbol -g folded,0,callee,count \
			-n --dsos workload_prog --percentage relative >report.txt || return
	grep -v '^#' report.txt | grep . | head -n 4
	awk '/^ +[0-9.]+%/ { name = $4; share[name] = $1 + 0; samples[name] = $2 }
	     $2 ~ "^" name ";call_" name ";main;" { chained[name] += $1 }
	     END {
		print "shares: " share["quarter"], share["rest"]
		exit !(share["quarter"] > 23 && share["quarter"] < 27 &&
		       share["rest"] > 73 && share["rest"] < 77 &&
		       chained["quarter"] >= samples["quarter"] - 1 &&
		       chained["rest"] >= samples["rest"] - 1)
	     }' report.txt
}

hundredths()
{
	awk '{ printf "%d\n", $1 * 100 }' /proc/uptime
}

# The work takes 20 ms by itself.
survives_storm()
{
	start=$(hundredths)
	"$perf" record -q -B -N -o perf.data -c 100 -e pmuuser/thread_cycles/ \
		./workload_prog split 5000 || return
	echo "took $(($(hundredths) - start))0 ms"
	[ $(($(hundredths) - start)) -lt 500 ] && [ "$(wc -c <perf.data)" -gt 20000 ]
}

# What each command asks of the kernel and is told, without the numbers of processes.
opened_events()
{
	for command in 'stat -e cycles' 'stat -a' 'record -B -N -o perf.data -e cycles:pp'; do
		echo "$command"
		# shellcheck disable=SC2086
		"$perf" $command -vv true 2>&1 |
			sed -En 's/pid [0-9]+/pid/; s/ = [0-9]+$/ = fd/
				 /^(  (type|config|precise_ip) |sys_perf_event_open)/p'
	done
}

opens_the_same()
{
	opened_events >with.txt
	rmmod pmuuser || return
	opened_events >without.txt
	insmod "$PMUUSER_KO" && chgrp pmuuser /dev/pmuuser || return
	[ "$(grep -c sys_perf_event_open with.txt)" -gt 10 ] && diff without.txt with.txt
}

# Show a figure from the last check.
tell()
{
	echo "$tap_output" | sed -n "s/^$1/# &/p"
}

# A quick run gives each of the slow checks to one perf.
for perf in perf perf-new; do
	if ! command -v $perf >/dev/null; then
		skip "$perf" 'it is not in this guest'
		continue
	fi
	check "$perf stat counts a migrating tree whole" counts_whole
	if [ "$perf" = perf ] || [ -n "$PMUUSER_TEST_FULL" ]; then
		check "$perf record shows 25/75 at a fixed period" shows_split -c 250007
		tell shares
		check "$perf record shows 25/75 at the default frequency" shows_split
		tell shares
		check "$perf record -c 100 in the kernel finishes" survives_storm
		tell took
	fi
	if [ "$perf" = perf-new ] || [ -n "$PMUUSER_TEST_FULL" ]; then
		check "$perf opens the same plain events with the module as without" opens_the_same
	fi
done
finish
