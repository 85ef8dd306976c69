#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The names that the newest perf lists for this machine's cores open here, with its numbers.
# shellcheck disable=SC2317 # functions are called through check

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
perf-new list --json pmu >"$dir/list"

# For each name: "PMU/NAME/ NUMBER", or "PMU/NAME/ generic" if the kernel chooses the number.
awk -F '"' '$2 == "EventName" { name = $4; sub(/\/$/, "", name); sub(/.*\//, "", name) }
	    $2 == "Encoding" && split($4, part, /[\/=]/) == 4 && part[1] ~ /^(armv|apple)/ {
		sub(/^(0x)?0*/, "", part[3])
		print part[1] "/" name "/", part[2] != "event" ? "generic" : "0x" (part[3] ? part[3] : 0)
	    }' "$dir/list" | sort -u >"$dir/perf"

# perf also lists common events that PMCEID says are absent. They would count nothing.
is_absent()
{
	echo "$2" | grep -Eqx '0x([1-3]?[0-9a-f]|40[0-3][0-9a-f])' && [ "$2" != 0x0 ] &&
		! grep -qx "$(printf 'event=0x%04x' "$2")" "/sys/bus/event_source/devices/${1%%/*}"/events/*
}

same_numbers()
{
	same=0 absent=0
	cut -d ' ' -f 1 "$dir/perf" | xargs ./number_prog | paste -d ' ' "$dir/perf" - >"$dir/both"
	while read -r name theirs _ ours; do
		case $theirs:$ours in
		"$ours:$theirs" | generic:0x*) same=$((same + 1)) ;;
		*'is not counted by'*) is_absent "$name" "$theirs" && absent=$((absent + 1)) ;;
		*) false ;;
		esac || { echo "$name is $theirs, not: $ours" && return 1; }
	done <"$dir/both"
	[ "$same" -gt $((4 * absent)) ]
}

the_modules_names_open()
{
	grep -o 'pmuuser/thread_[a-z0-9_]*/' "$dir/list" | xargs ./number_prog >"$dir/ours" &&
		grep ' 0x' "$dir/ours" && ! grep -v ' 0x' "$dir/ours"
}

check "each core's names have perf's numbers" same_numbers
echo "# $(grep -c ' 0x[0-9a-f]*$' "$dir/both") of $(wc -l <"$dir/perf") names open"
check "the names of the module's PMU open" the_modules_names_open
finish
