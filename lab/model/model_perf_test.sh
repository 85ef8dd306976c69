#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The distribution's perf and rr, on Linux's own driver, on each cluster of the model.

# The functions are called through check.
# shellcheck disable=SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

# instructions UNITS
instructions()
{
	# The dynamic loader's work depends on its addresses, so fix them.
	taskset -c "$cpu" linux64 -R perf stat -x , -e "$pmu/$event/u" ./model_work_prog "$1" 2>&1 |
		cut -d , -f 1
}

stat_is_exact()
{
	less=$(instructions 10000)
	more=$(instructions 30000)
	echo "$less, then $more"
	[ $((more - less)) = 20000000 ]
}

record_finds_the_split()
{
	taskset -c "$cpu" perf record -q -B --no-bpf-event -e "$pmu/$event/u" -c 500000 \
		-o /tmp/perf.data ./model_work_prog 50000 || return
	perf report -i /tmp/perf.data -F sample,sym --stdio | tee /tmp/report
	grep -Eq '^ *25 .* quarter' /tmp/report && grep -Eq '^ *75 .* rest' /tmp/report
}

rr_replays()
{
	rm -rf /tmp/trace
	rr record -n --bind-to-cpu="$cpu" -o /tmp/trace od -N 16 /dev/urandom >/tmp/recorded &&
		rr replay -a /tmp/trace | cmp - /tmp/recorded && [ -s /tmp/recorded ]
}

for cpus in /sys/bus/event_source/devices/*/cpus; do
	pmu=$(basename "${cpus%/*}")
	cpu=$(cut -d - -f 1 "$cpus")
	case $pmu in
	apple_*) event=instructions ;;
	*) event=inst_retired ;;
	esac
	check "perf stat is exact on $pmu" stat_is_exact
	check "perf record finds 25 and 75 of 100 samples on $pmu" record_finds_the_split
done

case $PMUUSER_LAB_MACHINE in
m1 | server | small | acpi | vm) check "rr records and replays on $pmu" rr_replays ;;
*) skip 'rr records and replays' 'rr does not know this machine' ;;
esac
finish
