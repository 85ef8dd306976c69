#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser stat, with the module or without.
# shellcheck disable=SC2317,SC2016 # functions are called through check; sh -c expands its own

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
out=$dir/out

# field EVENT COLUMN: from the CSV in $out.
field()
{
	awk -F, -v event="$1" -v column="$2" '$2 == event { print $column }' "$out"
}

has()
{
	for pattern; do
		grep -Eq -- "$pattern" "$out" || { cat "$out" && return 1; }
	done
}

works_with_no_options()
{
	pmuuser stat echo hello >"$dir/stdout" 2>"$out" && [ "$(cat "$dir/stdout")" = hello ] &&
		has '[0-9] ms +task-clock' '[1-9][0-9,]* +cycles' '[1-9][0-9,]* +instructions' \
			'[0-9]\.[0-9]{2} +insn per cycle' 'seconds elapsed'
}

# Random addresses would vary the loader's work by a few instructions.
counts_a_tree()
{
	linux64 -R pmuuser stat --csv -o "$out" -e instructions ./workload_prog tree 100000
	before=$(field instructions 3)
	linux64 -R pmuuser stat --csv -o "$out" -e ' Instructions' -e CYCLES \
		./workload_prog tree 300000
	cat "$out"
	[ $(($(field instructions 3) - before)) = 20000000 ] &&
		awk -F, '$2 == "instructions" {
				for (i = 5; i <= NF; i++) { sum += $i; bad += $i < 30000000 / (NF - 4) }
				bad += sum != $3; instructions = $3
			 }
			 $2 == "cycles" { ipc = sprintf("%.6f", instructions / $3) }
			 $2 == "ipc" { right = $3 == ipc }
			 END { exit bad || !right }' "$out"
}

ipc_is_that_of_the_sums()
{
	events=
	for cpus in /sys/bus/event_source/devices/*/cpus; do
		pmu=$(basename "${cpus%/*}")
		events="$events $pmu/cycles/ $pmu/instructions/"
	done
	pmuuser stat --csv -o "$out" -e "$events" ./workload_prog tree 1000 && cat "$out" &&
		awk -F, '$2 ~ /cycles/ { c += $3 } $2 ~ /instructions/ { i += $3 }
			 $2 == "ipc" { ipc = $3; for (n = 5; n <= NF; n++) bad += !$n }
			 END { exit bad || ipc != sprintf("%.6f", i / c) }' "$out"
}

# The target's own set leaves no counter free.
find_full_list()
{
	list=cycles
	while pmuuser stat -o /dev/null -e "$list,r4" true 2>/dev/null; do
		list=$list,r4
	done
}

defaults_give_way_to_the_command()
{
	find_full_list
	pmuuser stat -o "$out" ./holder_prog "$list" true &&
		has 'ms +task-clock' "Left out: 'cycles' gave its counter" &&
		! has '[0-9] +cycles' &&
		pmuuser stat -o "$out" ./holder_prog cycles true && has '[0-9] +cycles'
}

defaults_fit_beside_the_targets_sets()
{
	find_full_list
	./holder_prog "$list" sh -c 'pmuuser stat -o "$0" -p $PPID true' "$out" &&
		has 'ms +task-clock' 'Left out: '
}

repeats()
{
	pmuuser stat --csv -o "$out" -r 3 -e instructions sh -c 'echo >>"$0"' "$dir/runs" &&
		[ "$(wc -l <"$dir/runs")" = 3 ] && has '^[0-9.]+,instructions,[1-9][0-9]*,[0-9.]+,'
}

# The runs do 10 and 30 million instructions: the mean is 20, and its standard error 10.
averages()
{
	echo 100000 >"$dir/rounds"
	pmuuser stat --csv -o "$out" -r 2 -e instructions sh -c \
		'read -r n <"$0"; echo 300000 >"$0"; exec ./workload_prog tree "$n"' "$dir/rounds" &&
		has ',instructions,20[0-9]{6},4[89]\.'
}

reports_intervals()
{
	pmuuser stat --csv -o "$out" -I 200 -e instructions sh -c \
		'./workload_prog tree 100000; sleep 1' || return
	cat "$out"
	awk -F, 'NR > 1 { sum += $3; idle += !$3; bad += $1 <= time; time = $1 }
		 END { exit bad || NR < 6 || idle < 2 || sum < 1e7 || sum > 1.2e7 }' "$out"
}

# Until the first interval is reported, it may not have attached.
wait_for_report()
{
	until [ -s "$out" ]; do
		kill -0 "$1" || return
		sleep 0.02
	done
}

follows_a_process()
{
	rm -f "$out"
	mkfifo "$dir/go"
	sh -c 'read -r _ <"$0"; ./workload_prog tree 100000; exit 3' "$dir/go" &
	pmuuser stat --csv -o "$out" -I 20 -e instructions -p "$!, $!" &
	wait_for_report $! && echo >"$dir/go" && wait $! &&
		awk -F, '{ sum += $3 } END { print sum; exit sum < 1e7 || sum > 1.2e7 }' "$out"
}

counts_a_process_while_a_command_runs()
{
	sleep 1000 >/dev/null 2>&1 &
	sleep 0.1
	pmuuser stat --csv -o "$out" -e instructions -p $! -- ./workload_prog tree 1
	kill $!
	has ',instructions,0,'
}

stops_following_on_sigint()
{
	rm -f "$out"
	pmuuser stat -o "$out" -I 20 -e task-clock -p $$ &
	wait_for_report $! && kill -INT $! && wait $!
}

# The signal goes to the whole process group, as Ctrl-C does.
reports_after_signal()
{
	setsid pmuuser stat -o "$out" -r 5 -e instructions sh -c "kill -$1 0; sleep 100"
	[ $? = "$2" ] && has '[1-9][0-9,]* +instructions' && ! has 'runs'
}

passes_a_signal_on()
{
	pmuuser stat -o "$out" -e instructions sh -c 'kill $PPID; exec sleep 100'
	[ $? = 143 ] && has '[1-9][0-9,]* +instructions'
}

json_keeps_text_as_text()
{
	pmuuser stat --json -o "$out" -e instructions,cycles true 'a"b\c' "$(printf 'd\ne')" &&
		[ "$(wc -l <"$out")" = 1 ] &&
		has '^\{"command":\["true","a\\"b\\\\c","d\\(n|u000a)e"\],.*\}$' \
			'\{"name":"instructions","count":[1-9][0-9]*,"core_types":\{"' '"ipc":[0-9]'
}

csv_quotes_its_separator()
{
	pmuuser stat -x - -o "$out" -e page-faults true && has '^[0-9.]+-"page-faults"-[1-9]'
}

keeps_the_file_until_it_reports()
{
	echo precious >"$out"
	pmuuser stat -o "$out" -e nonsense true
	pmuuser stat -o "$out" ./no-such-program
	has precious || return
	pmuuser stat -o "$out" --append -e cycles true && has precious cycles || return
	pmuuser stat -o "$out" -e cycles true && ! has precious
}

shares_the_commands_file()
{
	echo earlier >"$out"
	pmuuser stat -o /proc/self/fd/1 -e cycles echo later >>"$out" && has ^earlier ^later cycles
}

lines_are_whole_beside_a_chatty_command()
{
	pmuuser stat -I 5 --json -e cycles sh -c \
		'i=0; while [ $((i += 1)) -lt 1000 ]; do echo x; done >&2' 2>"$out" &&
		has '^\{' && ! grep -Ev '^(x|\{"command".*\})$' "$out"
}

stops_while_it_waits_for_a_fifo()
{
	mkfifo "$dir/unread"
	pmuuser stat -o "$dir/unread" -e cycles true &
	sleep 1
	kill $!
	sleep 0.2
	kill -KILL $!
	wait $!
	[ $? = 143 ]
}

leaks_nothing()
{
	probe='ls /proc/self/fd; ulimit -n; grep -E "^Sig(Blk|Ign)" /proc/self/status'
	sh -c "$probe" >"$dir/alone"
	pmuuser stat -o "$out" -r 2 -e cycles sh -c "$probe" >"$dir/counted" &&
		cat "$dir/alone" "$dir/alone" | diff - "$dir/counted"
}

counts_in_passes()
{
	list=$(yes 'instructions,{branches,instructions}' | head -n 9 | xargs)
	linux64 -R pmuuser stat --csv -o "$out" -e instructions ./workload_prog tree 1000
	alone=$(field instructions 3)
	refuses 'add --passes' -e "$list" &&
		linux64 -R pmuuser stat --csv -o "$out" --passes -e "$list" ./workload_prog tree 1000 &&
		cat "$out" && [ "$(field instructions 3 | grep -cx "$alone")" = 18 ] &&
		pmuuser stat --json -o "$out" --passes -e "$list" true &&
		grep -o '"pass":[0-9]*' "$out" |
		awk 'NR % 3 == 0 && $0 != last { exit 1 } { last = $0 } END { if (last ~ /:0/) exit 1 }'
}

# Its passes run on the first CPU and the last by turns.
in_unlike_passes()
{
	rm -f "$dir/flag"
	taskset 1 pmuuser stat --json -o "$out" --passes "$@" sh -c \
		'if rm "$0" 2>/dev/null; then exec taskset -c "$1" true; else : >"$0"; fi' \
		"$dir/flag" $(($(nproc) - 1))
}

keeps_metrics_in_one_pass()
{
	many=$(yes branches | head -n 20 | xargs)
	in_unlike_passes -e "cycles/name=c/ $many branch-misses/name=m/" -M 'x=m/c' &&
		has '"name":"x","unit":"","value":[0-9]' &&
		[ "$(grep -Eo '"name":"[cm]","count":[^}]*\},"pass":[0-9]+' "$out" | sed 's/.*://' | uniq | wc -l)" = 1 ]
}

has_no_metric_of_unlike_passes()
{
	value='[0-9]'
	[ "$(cat /sys/bus/event_source/devices/*/cpus | wc -l)" = 1 ] || value=null
	find_full_list
	in_unlike_passes -e "{$list},branch-misses" -M 'x=branch-misses/cycles' &&
		has "\"name\":\"x\",\"unit\":\"\",\"value\":$value"
}

works_out_metrics()
{
	pmuuser stat --csv -o "$out" -e "cycles/name='=1+1'/," -M cpi -M 'x=2*instructions,none=cycles/0' true &&
		[ "$(field x 3)" = $((2 * $(field instructions 3))).000000 ] &&
		has ",\"'=1\+1\",[1-9]" ',cpi,[0-9]' ',none,,' &&
		says 0 'n/a +none' pmuuser stat -M none=cycles/0 true &&
		says 0 '"name":"none","unit":"","value":null' pmuuser stat --json-output -M none=cycles/0 true
}

measures_times()
{
	pmuuser stat --csv -o "$out" -e duration_time,user_time,system_time,minor-faults \
		sh -c './workload_prog tree 300000; sleep 0.2' &&
		[ "$(field duration_time 3)" -gt 200000000 ] && [ "$(field minor-faults 3)" -gt 0 ] &&
		[ "$(field user_time 3)" -gt 0 ] && [ "$(field user_time 3)" -lt "$(field duration_time 3)" ]
}

# counts LEAST MOST ARGUMENT...: stat finds so many million instructions.
counts()
{
	least=$1 most=$2
	shift 2
	pmuuser stat --csv -o "$out" -e instructions "$@" && cat "$out" &&
		[ "$(field instructions 3)" -gt $((least * 1000000)) ] &&
		[ "$(field instructions 3)" -lt $((most * 1000000)) ]
}

stops_when_told()
{
	pmuuser stat --csv -o "$out" -e cycles --timeout 200 sh -c 'trap "" TERM; exec sleep 1000' &&
		has ',cycles,[1-9]' &&
		pmuuser stat --csv -o "$out" -e cycles -I 50 --interval-count 3 sleep 1000 &&
		[ "$(field cycles 1 | wc -l)" = 3 ]
}

# A thread has its own and its later children's work, and none of its fellow's.
tells_threads_apart()
{
	./threads_prog >"$dir/tids" &
	until [ -s "$dir/tids" ]; do sleep 0.02; done
	read -r first second <"$dir/tids"
	pmuuser stat --csv -o "$dir/each" -e instructions --per-thread -p $! &
	counts 2 3 -t "$second" && wait $! && cat "$dir/each" &&
		grep -Eq ",instructions,10[0-9]{5},.*,threads_prog-$first\$" "$dir/each" &&
		grep -Eq ",instructions,20[0-9]{5},.*,threads_prog-$second\$" "$dir/each"
}

refuses_what_it_cannot_do()
{
	refuses 'cannot be used with -p' -a -p 1 && refuses 'need -a' --per-core &&
		refuses breakpoint -e mem:0x1000 && refuses 'needs -I' --interval-count 2 &&
		refuses 'needs -p' --per-thread && refuses 'not open' --log-fd 99 &&
		refuses 'whole of a command' -e user_time -I 10 && refuses 'as a metric' -e ipc &&
		refuses "did you mean 'mpki'" -M mpik && says 125 'nothing was counted' pmuuser stat -D 9999 true
}

# refuses PATTERN OPTION...: and does not run the command.
refuses()
{
	pattern=$1
	shift
	says 125 "$pattern" pmuuser stat "$@" touch "$dir/ran" && [ ! -e "$dir/ran" ]
}

refuses_bad_input()
{
	refuses cycles -e cylces && refuses empty -e '' &&
		refuses 'not fit' -e "$(yes instructions | head -n 32 | xargs | tr ' ' ,)" &&
		refuses 'whole number' -r 0 && refuses 'whole number' -I 1s &&
		refuses 'no process' -p 2147483647 && refuses 'not both' --json --csv &&
		refuses together -r 2 -I 10 && refuses 'cannot write' -o "$dir/no/such" &&
		says 125 'give a command' pmuuser stat
}

serves_an_ordinary_user()
{
	level=$(sysctl -n kernel.perf_event_paranoid)
	sysctl -qw kernel.perf_event_paranoid=2
	su other -c 'pmuuser stat true' 2>"$out" &&
		has '[1-9][0-9,]* +instructions' "Left out: .*context-switches.*paranoid" &&
		says 125 paranoid su other -c 'pmuuser stat -e cycles:k true' &&
		says 125 paranoid su other -c 'pmuuser stat -e page-faults:uk true' &&
		cp workload_prog /tmp/setuid && chmod 4755 /tmp/setuid &&
		says 125 set-user-ID su other -c 'pmuuser stat /tmp/setuid tree 1' &&
		says 125 'may not trace' su other -c "pmuuser stat -e cycles -p $$ true"
	set -- $?
	sysctl -qw kernel.perf_event_paranoid="$level"
	return "$1"
}

check 'it works with no options' works_with_no_options
check "it passes on the command's status" says 7 cycles pmuuser stat -e cycles sh -c 'exit 7'
check 'a missing command gives 127' says 127 'cannot run' pmuuser stat -e cycles ./no-such-program
check 'a report that cannot be written fails' says 125 'No space' pmuuser stat -o /dev/full true
check '-r repeats' repeats
check '-p stops on SIGINT' stops_following_on_sigint
check '-p with a command counts the process alone' counts_a_process_while_a_command_runs
check 'it reports after Ctrl-C' reports_after_signal INT 130
check 'it passes SIGTERM on, and reports' passes_a_signal_on
check 'JSON keeps text as text' json_keeps_text_as_text
check 'CSV quotes its separator' csv_quotes_its_separator
check '-o keeps the file until there is a report' keeps_the_file_until_it_reports
check "-o keeps the command's own output" shares_the_commands_file
check '-o can be interrupted' stops_while_it_waits_for_a_fifo
check 'lines are written whole' lines_are_whole_beside_a_chatty_command
check 'the table hides control characters' says 0 "'true \?\[2J'" \
	pmuuser stat -e cycles true "$(printf '\033[2J')"
check 'the command inherits nothing of ours' leaks_nothing
check 'metrics are worked out, and a name stays text' works_out_metrics
check '--log-fd and --no-big-num' says 0 ' [0-9]{4,}  instructions' sh -c \
	'pmuuser stat -B --no-big-num --log-fd 3 -e instructions true 3>&1 2>/dev/null >&2'
check '--timeout and --interval-count end the command' stops_when_told
check 'what it cannot do is refused for its real cause' refuses_what_it_cannot_do
check 'bad input is refused before the command runs' refuses_bad_input
if [ "${PMUUSER_LAB_MACHINE:-stock}" = stock ]; then
	skip 'exact counts, and other users' "they need the lab's model"
else
	check 'a migrating tree is counted exactly, and split' counts_a_tree
	check 'the IPC of events named for each cluster is that of their sums' ipc_is_that_of_the_sums
	[ ! -e /dev/pmuuser ] ||
		check "-p's default events fit beside the target's sets" defaults_fit_beside_the_targets_sets
	[ ! -e /dev/pmuuser ] ||
		check "the default events give way to the command's sets" defaults_give_way_to_the_command
	check '--passes counts exactly, and keeps groups together' counts_in_passes
	check "--passes keeps a metric's events together" keeps_metrics_in_one_pass
	check 'and gives no value if they were apart on unlike cores' has_no_metric_of_unlike_passes
	check 'a zero of an unlisted number is flagged' says 0 ' 0 +rfe .*does not list' \
		pmuuser stat -e rfe true
	check 'in JSON too, and no other event is' says 0 '"count":[1-9][0-9]*,"core_types".*"count":0,"unlisted":true' \
		pmuuser stat --json -e instructions,rfe true
	check '-d adds the caches' says 0 '[0-9] +L1-dcache-load-misses' pmuuser stat -dd --passes true
	check "perf's tool events are measured" measures_times
	check '-i leaves the children out' counts 0 1 -i sh -c './workload_prog tree 100000; :'
	check '-D leaves the start out' counts 10 11 -D 500 sh -c \
		'./workload_prog tree 300000; sleep 1; ./workload_prog tree 100000'
	check '-t and --per-thread tell threads apart' tells_threads_apart
	check '-r gives the mean and its error' averages
	check '-I reports differences that add up' reports_intervals
	check '-p follows a process and its children to the end' follows_a_process
	check 'an ordinary user gets what perf allows' serves_an_ordinary_user
fi
finish
