#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# stat and compare measure the work that was meant, and all of it, or say that they could not.
# shellcheck disable=SC2317,SC2016 # functions are called through check; sh -c expands its own

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
chmod 755 "$dir"
MANY=r8,r8,r8,r8,r8,r8,r8,r8,r8
seq 30000 >"$dir/numbers"
sum=$(md5sum <"$dir/numbers")

quietly()
{
	pmuuser stat -o /dev/null -e instructions "$@"
}

# prints TEXT COMMAND [ARG]...: that and nothing else, with a space after each line.
prints()
{
	text=$1
	shift
	got=$("$@" 2>&1 | tr '\n' ' ')
	echo "$got" && [ "$got" = "$text" ]
}

file_is_wound_back()
{
	{ read -r _ && prints '2 2 2 ' quietly -r 3 head -n 1; } <"$dir/numbers" &&
		prints "$sum $sum " quietly --passes -e "$MANY" md5sum <"$dir/numbers"
}

pipe_is_copied()
{
	seq 30000 | prints "$sum $sum $sum " quietly -r 3 md5sum &&
		{ echo a && sleep 0.2 && echo b; } | prints 'a b a b ' quietly --passes -e "$MANY" cat &&
		: | prints '0 0 ' quietly -r 2 wc -c && yes | prints 'y y ' quietly -r 2 head -n 1
}

pipe_is_left_alone()
{
	seq 3 | { quietly -r 2 true && prints '1 2 3 ' cat; }
}

# The limit on a file's size is the copy's too.
pipe_is_too_long()
{
	seq 30000 | (ulimit -f 8 && tells 125 "$sum.*redirect it from a file" quietly -r 2 md5sum)
}

compare_gives_a_file()
{
	pmuuser compare -r 1 true "test \"\$(md5sum)\" = '$sum'" <"$dir/numbers" &&
		seq 3 | says 0 'got none of stdin' pmuuser compare -r 1 true cat
}

compare_waits()
{
	work='./workload_prog tree 100000'
	pmuuser compare -r 1 -e instructions --fail-below instructions=5% \
		"sleep 0.1; $work; :" "(sleep 0.1; $work) &"
}

compare_refuses_a_server()
{
	says 2 'cannot be counted whole.*left running' \
		pmuuser compare true "sleep 999 & echo \$! >$dir/pid" &&
		sleep 0.1 && [ ! -e "/proc/$(cat "$dir/pid")/cwd" ]
}

stat_tells_of_a_server()
{
	says 0 'warning: process [0-9]+ \(sleep\) was left running' \
		pmuuser stat --json -o "$dir/left.json" sh -c 'sleep 2 >&- 2>&- & sleep 0.1' &&
		says 2 'counted in part' pmuuser compare --fail-above instructions=1% "$dir/left.json" "$dir/left.json" &&
		says 0 'instructions +[0-9]+! ' pmuuser compare --allow-missing --fail-above instructions=1% \
			"$dir/left.json" "$dir/left.json"
}

stat_is_quiet_otherwise()
{
	prints '' quietly sh -c '(true &); sleep 0.1' && prints '' quietly -i sh -c 'sleep 1 >&- 2>&- &' &&
		prints '' sh -c 'sleep 1 >&- 2>&- & exec pmuuser stat -o /dev/null true' &&
		prints '' quietly su other -c 'sleep 0.2'
}

# The first is root's, and is run by another user. The second is the reverse.
set_user_id()
{
	cp workload_prog "$dir/raised" && chmod 4755 "$dir/raised" &&
		cp workload_prog "$dir/lowered" && chown other "$dir/lowered" && chmod 4755 "$dir/lowered" &&
		sysctl -qw kernel.perf_event_paranoid=2 &&
		says 0 '"uncounted":\["process [0-9]+ \(raised\) is set-user-ID' \
			su other -c "pmuuser stat --json sh -c '$dir/raised tree 1000000; :'" &&
		says 0 'warning: .*\(lowered\) is set-user-ID' quietly -i env "$dir/lowered" tree 1000000 &&
		says 2 'cannot be counted whole.*set-user-ID' pmuuser compare true "$dir/lowered tree 1000000; :" || return
	sh -c "sleep 0.5; $dir/lowered tree 1000000; :" &
	says 0 'warning: .*\(lowered\) is set-user-ID' quietly -p $! &&
		prints '' quietly sh -c "$dir/raised tree 1000000; :"
}

environments()
{
	set -- pmuuser stat --json -e instructions -o
	"$@" "$dir/plain.json" true && A=secret B=2 "$@" "$dir/more.json" true &&
		TZ=UTC0 "$@" "$dir/zone.json" true &&
		says 0 'environments differ' pmuuser compare "$dir/plain.json" "$dir/more.json" &&
		says 0 'environments differ' pmuuser compare -r 1 "$dir/more.json" true &&
		says 0 'environments .* differ in TZ' pmuuser compare "$dir/plain.json" "$dir/zone.json" &&
		! pmuuser compare -r 1 "$dir/plain.json" true 2>&1 | grep environment &&
		! grep secret "$dir/more.json"
}

intervals_have_one_time()
{
	pmuuser stat -a -A -I 20 --interval-count 3 --csv -o - -e instructions |
		awk -F, '{ print } NR > 1 && !seen[$1]++ { times++ } END { exit times != 3 }'
}

estimates_are_marked()
{
	set -- pmuuser stat -a --scale -e "$MANY,cycles,instructions" -M half=r8/2 -o -
	tells 0 'insn per cycle[^|]*estimated from[^|]*\|[^|]* half [^|]*estimated from' "$@" sleep 0.2 &&
		says 0 ',half,.*,[0-9]+\.[0-9]+$' "$@" --csv sleep 0.2 &&
		"$@" --json sleep 0.2 >"$dir/scaled.json" &&
		tells 0 'ipc +[0-9.]+~ ' pmuuser compare "$dir/scaled.json" "$dir/scaled.json" &&
		tells 0 'half +[0-9.]+~ ' pmuuser compare "$dir/scaled.json" "$dir/scaled.json"
}

check 'stat: each run reads a file from the same place' file_is_wound_back
check 'stat: each run reads the same from a pipe' pipe_is_copied
check 'stat: a pipe that is not read keeps its contents' pipe_is_left_alone
check 'stat: a pipe that cannot be kept is refused, after one whole run' pipe_is_too_long
check 'compare: each run reads a file, and a pipe is spoken of' compare_gives_a_file
check 'compare: stdout is not /dev/null' pmuuser compare -r 1 true 'test ! /proc/self/fd/1 -ef /dev/null'
check "compare: a background job's work is counted" compare_waits
check 'compare: a process that stays is refused, and stopped' compare_refuses_a_server
check 'stat: a process that stays is reported' stat_tells_of_a_server
check 'stat: no other process is' stat_is_quiet_otherwise
check 'a set-user-ID child is reported' set_user_id
check 'unlike environments are reported' environments
check 'stat: the CPUs of one interval have one time' intervals_have_one_time
check 'a metric of estimates is marked' estimates_are_marked
finish
