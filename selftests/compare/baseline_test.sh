#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser compare on commands: baselines, --prepare, --allow-exit and --memory.
# shellcheck disable=SC2317 # functions are called through check

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
base=$dir/base.json
types=$(cat /sys/bus/event_source/devices/*/cpus | wc -l)

compares()
{
	status=$1 pattern=$2
	shift 2
	says "$status" "$pattern" pmuuser compare -r 1 "$@"
}

is_pinned()
{
	compares 0 peak_memory -e instructions,branches -o "$base" './rounds_prog 1' &&
		[ "$(grep -c '"event": "branches' "$base")" = "$types" ] && ! grep '"all"' "$base" &&
		compares 0 ' branches[:u]* +[0-9]+ +[0-9]+ ' "$base" './rounds_prog 1' &&
		[ "$(pmuuser compare -r 1 --csv "$base" './rounds_prog 1' | grep -c ',instructions.*%*,same')" = "$types" ]
}

gates()
{
	compares 0 0.00% --fail-above instructions=0% --fail-below instructions=0% "$base" './rounds_prog 1' &&
		compares 1 'up by 21 ' --fail-above instructions=0% "$base" './rounds_prog 8'
}

lacks_a_type()
{
	says 2 'is missing' taskset 1 pmuuser compare -r 1 --fail-above instructions=9% "$base" './rounds_prog 1'
}

keeps_baseline()
{
	cp "$base" "$dir/copy" && compares 2 'status 1' -o "$base" false && cmp "$base" "$dir/copy"
}

follows_shell()
{
	compares 0 instructions -o "$dir/shell.json" 'true >/dev/null' &&
		compares 0 instructions --fail-below instructions=20% "$dir/shell.json" true &&
		compares 0 'work of a shell' "$base" './rounds_prog 1 >/dev/null'
}

# rm fails unless its file was made again, and so for each pass.
prepares()
{
	compares 0 instructions -e instructions,r8,r10,r11,r12,r13,r14,r15,r16,r17,r19 \
		--prepare ": >$dir/a" --prepare ": >$dir/b" "rm $dir/a" "rm $dir/b"
}

prepare_is_not_counted()
{
	compares 0 instructions --fail-above instructions=1%,peak_memory=20% --prepare : \
		--prepare 'dd if=/dev/zero bs=8M count=1; ./rounds_prog 99999' true true &&
		compares 2 "prepare's 'exit 4' failed with status 4" --prepare 'exit 4' true true
}

allows_exits()
{
	compares 0 instructions --allow-exit '1, 3' false 'exit 3' &&
		compares 2 'add --allow-exit 3' --allow-exit 1 false 'exit 3' &&
		compares 2 'remove them with --prepare' true "mkdir $dir/once" &&
		compares 0 instructions --allow-exit any false 'exit 3' &&
		compares 2 'status 137' --allow-exit any true 'kill -9 $$'
}

check 'a baseline has each core type, and brings its events' is_pinned
if counts_are_exact; then
	check 'it catches 21 instructions' gates
else
	skip 'exact counts' 'counts do not repeat on this machine'
fi
[ "$types" = 1 ] || check 'a core type that was not run is missing' lacks_a_type
check 'a failure leaves the old baseline' keeps_baseline
check "a baseline's shell is used again" follows_shell
check '--prepare comes before each pass' prepares
check '--prepare is not counted, and must succeed' prepare_is_not_counted
check '--allow-exit' allows_exits
check 'peak memory' compares 1 'peak_memory .* up by (7\.[5-9]|8\.[0-4]).* MiB' --fail-above peak_memory=1MiB \
	'dd if=/dev/zero bs=1M count=1' 'dd if=/dev/zero bs=9M count=1'
check 'wall time' compares 1 'time .* up by (9[0-9]|10[0-9])[.0-9]* ms' --fail-above time=50ms 'sleep 0' 'sleep 0.1'
finish
