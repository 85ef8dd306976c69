#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# A program that is 25% one function and 75% another profiles so, wherever it runs.
# shellcheck disable=SC2317

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

perf_agrees()
{
	for perf in $(perfs); do
		for name in light heavy; do
			ours=$(share ";$name ")
			within "$(perf_share "$perf" "$name")" "$(dc -e "4k $ours 0.01 - p")" \
				"$(dc -e "4k $ours 0.01 + p")" || { cat "$out.errors" && return 1; }
		done
		"$perf" script --no-inline -i "$out.data" | grep -w -m1 heavy || return
	done
}

# thrown PROGRAM OPTION...: another process moves it, at moments that it does not choose.
thrown()
{
	program=$1
	shift
	wrapper="./mover_prog $work/moves"
	profile -e instructions -c 51407 -o "$out.data" "$@" -- "./$program" split 80 &&
		within "$(cat "$work/moves")" 10 1000 && is_split && perf_agrees
}

toured()
{
	profile "$@" -- ./profiled tour "$rounds" && is_split
}

columns()
{
	./pmuuser-profile -c 51407 --report "$out.txt" -- ./profiled tour 80 && cat "$out.txt" &&
		grep -Eq '^ +self +total +[a-z0-9_]+ +[a-z0-9_]+ +function +object$' "$out.txt" &&
		grep -Eq '^( +7[3-6]\.[0-9]{2}%){4}  heavy +profiled$' "$out.txt"
}

tree()
{
	profile -e instructions -c 51407 -- ./profiled tree 40 &&
		within "$(weight ';split;via_light;light ')" 19400000 20600000 &&
		within "$(weight ';_start;.*;split;via_heavy;heavy ')" 29400000 30600000 &&
		within "$(weight ';split;via_heavy;heavy ')" 59400000 60600000
}

unprivileged()
{
	sysctl -qw kernel.perf_event_paranoid=2
	rm -f "$out".*
	su other -c "ulimit -l 0; ./pmuuser-profile -c 51407 --folded $out.folded $* -- ./profiled tour 80" &&
		is_split
}

# Each round is off by up to a sample, at random, so it takes many to be within a point.
frequency=38891 nanoseconds=25703 rounds=100
# This kernel would still be in one interrupt when the next came.
[ "$PMUUSER_LAB_KERNEL" != debug ] || frequency=10000 nanoseconds=51407 rounds=250

check 'by frame pointer, and perf report agrees' thrown profiled
check 'by DWARF with no frame pointers, and perf report agrees' \
	thrown profiled-bare --call-graph dwarf --stack-bytes 2048
check 'cycles at a frequency' toured -F "$frequency"
check 'task-clock' toured -e task-clock -c "$nanoseconds"
check 'each core type has a column' columns
check 'threads and children are sampled' tree
check 'an unprivileged user' unprivileged
check 'an unprivileged user, by DWARF' unprivileged --call-graph dwarf --stack-bytes 1024
finish
