#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The examples run and print what they should, and overheads cancel in any build.
# shellcheck disable=SC2016,SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

# satisfies AWK COMMAND...: the command succeeds, and the awk program sets "ok".
satisfies()
{
	program=$1
	shift
	output=$("$@") || return
	echo "$output"
	echo "$output" | awk "$program END { exit !ok }"
}

check "count-region counts its loop" satisfies \
	'$2 == "instructions" { ok = $1 >= 400000 && $1 < 1500000 }' ./example-count-region
check "count-region explains a bad event" says 1 "cycels.*cycles" ./example-count-region cycels
check "count-process counts itself" says 0 '^[1-9][0-9]* cycles$' ./example-count-process
check "count-process takes a number" says 1 'no process' ./example-count-process 4000000
# These two count whole CPUs, and one names an event by its number in PMUv3.
if [ "${PMUUSER_LAB_MACHINE-}" = biglittle ]; then
	check "count-cpus counts" says 0 '^[1-9][0-9]* cycles:uk$' ./example-count-cpus
	check "count-intervals counts two events three times" satisfies \
		'/^[1-9][0-9]* (r11|cycles):uk$/ { ok = ++lines == 6 }' ./example-count-intervals
fi
check "compare-functions finds strlen the shorter" satisfies \
	'/^by hand .* instructions/ { hand = $(NF - 3) }
	/^strlen .* instructions/ { ok = $(NF - 3) > 0 && $(NF - 3) < hand && hand > 2000 }' \
	./example-compare-functions
check "compare-functions prints JSON" says 0 '"name": "strlen".*"median": [1-9]' \
	./example-compare-functions --json
check "sweep-sizes has a row for each case" satisfies \
	'/size=[0-9]+ .*\/byte/ { rows++ } /^by hand .*x\)/ { ratios++ } { ok = ratios >= 5 && rows == 3 * ratios }' \
	./example-sweep-sizes
check "benchmark measures what its command line names" satisfies \
	'/^hash +size=64 stride=[14] .*\/byte .* MB\/s/ { rows++ } { ok = rows == 2 && !/^sum/ }' \
	./example-benchmark hash/size=64/ --core-type 0 --samples 3
check "packet-loop's telemetry advances" satisfies \
	'/^report 1/ { first = $3 } /^report 3/ { last = $3 } /^    checksum / { listed = 1 }
	{ ok = listed && last > first }' \
	sh -c './example-packet-loop 2>&1'
if [ -d /sys/module/pmuuser ]; then
	check "signal-after stops after each budget" satisfies \
		'{ ok = (good += $5 >= $2 + 0 && $5 < $2 * 1.5) == 3 }' ./example-signal-after
else
	check "signal-after needs the module" says 1 module ./example-signal-after
fi

for build in O0 hardened; do
	if [ "${PMUUSER_LAB_MACHINE-}" = stock ]; then
		skip "overheads cancel: $build" 'stock QEMU does not count properly'
	elif counts_are_exact; then
		check "overheads cancel: $build" says 0 '^0 100 0 100$' ./overhead-$build
	else
		check "overheads cancel: $build" says 0 '^([12]?[0-9] ([7-9]|1[0-2])[0-9] ?){2}$' \
			./overhead-$build
	fi
done

finish
