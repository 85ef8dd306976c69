#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# whole.sh [dpdk]: thrown between clusters, each program must give the count that
# stock perf gives it when pinned.
# shellcheck disable=SC2317,SC2030,SC2031 # each measurement has a subshell, and its own $run

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

# libpfm knows few cores, but these events have one number on them all.
export LIBPFM_FORCE_PMU=arm_n1
echo 2 >/proc/sys/kernel/perf_event_paranoid
# Sampling must not be throttled, however slow the emulator.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

# stock COMMAND...: with no adoption.
stock()
(
	echo 0 >/sys/module/pmuuser/parameters/adopt
	trap 'echo 1 >/sys/module/pmuuser/parameters/adopt' EXIT
	"$@"
)

# Each of these prints a count. $run is the wrapper, if any.
program()
{
	$run "./$1"
}

add_up()
{
	awk -F, -v event="$1" '$3 ~ event && $1 ~ /^[0-9]/ { sum += $1 } END { print sum + 0 }'
}

# With one event for each PMU, perf scales each up to the whole run unless told not to.
perf_stat()
{
	$run "$1" stat --no-scale -x, -e cycles:u,instructions:u ./work 2>&1 | add_up instructions
}

perf_record()
{
	$run "$1" record -q -e instructions:u -c 20000 -o /tmp/perf.data ./work &&
		"$1" script -i /tmp/perf.data -F period | awk '{ sum += $1 } END { print sum + 0 }'
}

google()
{
	$run ./google --benchmark_perf_counters=INST_RETIRED --benchmark_format=json 2>/dev/null |
		awk '/"INST_RETIRED"/ { printf "%d\n", $2 }'
}

pinned()
{
	for cpu in 0 2; do
		(export ON="$cpu" && run="taskset -c $cpu" && stock "$@")
	done | sort -n | tail -n 1
}

# whole PARTS COMMAND...: the two counts agree to one part in so many.
whole()
{
	parts=$1
	shift
	alone=$(pinned "$@")
	thrown=$("$@")
	echo "$*: $alone pinned, $thrown thrown" | tee -a /tmp/figures
	[ "$alone" -ge 7900000 ] && [ $((thrown - alone)) -le $((alone / parts)) ] &&
		[ $((alone - thrown)) -le $((alone / parts)) ]
}

halved()
{
	[ "$(stock "$@")" -lt 4400000 ]
}

# Print each event that perf could count, with the share of the time that it ran.
detailed()
{
	LONG=1 $run "$1" stat -x, -ddd ./work 2>&1 |
		awk -F, '$1 ~ /^[0-9]/ { sub(/^arm[^\/]*\//, "", $3); sub(/\/$/, "", $3)
					 share[$3] += $5 }
			 END { for (event in share) print event, share[event] }' | sort
}

# Events take turns, so the shares vary from run to run; their sum does not.
no_worse()
{
	stock detailed "$1" >/tmp/alone
	detailed "$1" >/tmp/wrapped
	awk 'NR == FNR { alone += $2; events++; next } { wrapped += $2; found++ }
	     END { print name, "-ddd:", events, "events and", alone, "% stock;", found, "and",
			 wrapped, "% adopted"
		   exit !(events > 5 && found >= events && wrapped >= alone * 0.97) }' \
		name="$1" /tmp/alone /tmp/wrapped >/tmp/line
	status=$?
	cat /tmp/alone /tmp/wrapped
	tee -a /tmp/figures </tmp/line
	return "$status"
}

libperf_direct()
{
	if [ -z "${ON-}" ]; then
		NO_SYSCALL=1 pmuuser run ./libperf
	else
		program libperf
	fi
}

# Stock perf gives DPDK its 64-bit direct reads only on cores that have 64-bit counters.
dpdk_whole()
{
	count=$("$@" ./dpdk)
	echo "$count"
	[ "$count" -ge 8000000 ] && [ "$count" -le 8008000 ]
}

run=
if [ "${1-}" = dpdk ]; then
	check "DPDK under pmuuser run" dpdk_whole pmuuser run
	echo 1 >/proc/sys/kernel/perf_user_access
	if [ "$PMUUSER_LAB_MACHINE" = uneven ]; then
		check "DPDK" dpdk_whole env
	else
		check "stock perf refuses DPDK's events" says 0 '^0$' sh -c './dpdk 2>/dev/null'
	fi
	finish
fi

for perf in perf perf-new; do
	check "$perf stat" whole 1000 perf_stat $perf
	check "$perf stat -ddd" no_worse $perf
	check "$perf record" whole 100 perf_record $perf
done
check "perf sees half with no adoption" halved perf_stat perf
check "PAPI" whole 1000 program papi
check "PAPI sees half with no adoption" halved program papi
check "Google Benchmark" whole 1000 google
check "Google Benchmark sees half with no adoption" halved google
check "libperf, with no syscall" whole 1000 libperf_direct
check "libcpucycles picks arm64-pmc" says 0 '^arm64-pmc [0-9]{7,8}$' pmuuser run ./cpucycles
check "and alone it cannot" says 0 '^(arm64-vct|default-)' ./cpucycles
sed 's/^/# /' /tmp/figures
finish
