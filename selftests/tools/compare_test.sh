#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser compare, on commands and on files.
# shellcheck disable=SC2317 # functions are called through check

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

# As release 8b733b6 wrote them. harness MEDIAN SPREAD [CORE-TYPE]; report COUNT ERROR [TIME]
harness()
{
	printf '{"results": [\n  {"name": "=<a&b>", "core_type": "%s", "event": "instructions", "min": 1, ' "${3:-big}"
	printf '"median": %s, "max": 9999, "spread": %s, "overhead": 9, "samples": 101, ' "$1" "$2"
	printf '"dropped": 0, "disturbed": false, "pass": 0}\n]}\n'
}

report()
{
	printf '{"command":["true"],"pids":[],"path":"module","runs":5,"elapsed_ns":9,%s' "${3:+\"time_ns\":$3,}"
	printf '"events":[{"name":"instructions","count":%s,"error_percent":%s,' "$1" "$2"
	printf '"core_types":{"big":%s}}],"skipped":{}}\n' "$1"
}

harness 1000 0 >"$dir/h1000.json"
harness 1021 0 >"$dir/h1021.json"
harness 1000 0 little >"$dir/other.json"
report 1000 1.0 >"$dir/s1000.json"
report 2000 0.5 >"$dir/s2000.json"
{ report 400 0 10 && report 600 0 20; } >"$dir/intervals.json"

# compares STATUS PATTERN ARGUMENT...: in the directory of files.
compares()
{
	(status=$1 pattern=$2 && shift 2 && cd "$dir" && says "$status" "$pattern" pmuuser compare "$@")
}

limits()
{
	compares 1 'up by 21 .*above 2%' --fail-above ' Instructions = 2 %' h1000.json h1000.json h1021.json &&
		compares 0 '1000 +1021 +\+2.10% \+- 0.00' --fail-above instructions=2.1% h1000.json h1021.json &&
		compares 1 'above 20$' --fail-above instructions=20 h1000.json h1021.json &&
		compares 0 -2.06% --fail-above instructions=0% h1021.json h1000.json &&
		compares 2 'no figures of in common' --fail-above cycles=1% h1000.json h1021.json &&
		compares 2 'EVENT=PERCENT' --fail-above instructions h1000.json h1021.json
}

limits_on_commands()
{
	compares 0 ' ipc ' -r 1 --fail-above ipc=50% true true &&
		compares 0 ' instructions ' -r 1 --fail-above perf::INSTRUCTIONS:p=50% true true &&
		compares 2 "did you mean 'instructions'" --fail-above instrucions=1% false false &&
		compares 0 ' cycles ' -r 1 -e cycles --fail-above cpu-cycles=50% true true &&
		compares 2 'which -e leaves out' -e cycles --fail-above instructions=1% false false
}

# 1,021 for ten bytes is ten times 1,021 for a hundred.
amounts()
{
	for amount in 10 100; do
		sed "s/\"pass\"/\"amount\": $amount, &/" "$dir/h1021.json" >"$dir/per$amount.json"
	done
	compares 1 'up by 9189 ' --fail-above instructions=1% per100.json per10.json || return
	cat "$dir/per10.json" "$dir/per100.json" >"$dir/a.json"
	cat "$dir/per100.json" "$dir/per10.json" >"$dir/b.json"
	gate 0 'amount=100 .* 1021 +1021 '
}

unlike_reports()
{
	sed 's/"instructions"/"instructions:u"/' "$dir/s2000.json" >"$dir/user.json"
	sed 's/instructions/cycles/; s/"big":1000/&,"little":0/' "$dir/s1000.json" >"$dir/big.json"
	sed 's/"big":1000,"little":0/"big":0,"little":1000/' "$dir/big.json" >"$dir/little.json"
	compares 1 'up by 1000 ' --fail-above instructions=1% s1000.json - <"$dir/user.json" &&
		sed s/instructions/page-faults/ "$dir/s2000.json" >"$dir/a.json" &&
		sed s/instructions/page-faults/ "$dir/user.json" >"$dir/b.json" &&
		compares 0 'faults within syscalls' a.json b.json &&
		compares 0 'unlike types of core' big.json little.json
}

# run COMMAND COUNT [MEMBERS]: a report of one run, with later members in place of earlier ones.
run()
{
	printf '{"command":["%s"],"pids":[],"runs":1,"elapsed_ns":10,%s' "$1" "${3:+$3,}"
	printf '"events":[{"name":"instructions","count":%s,"core_types":{}}]}\n' "$2"
}

# gate STATUS PATTERN [OPTION]...: a.json against b.json.
gate()
{
	compares "$@" --fail-above instructions=1% a.json b.json
}

matches_commands()
{
	{ run heavy 9000 && run light 20; } >"$dir/a.json"
	{ run new 5 && run light 20 && run heavy 9000; } >"$dir/b.json"
	gate 0 'new: instructions is new' || return
	run light 9000 >"$dir/b.json"
	gate 2 'heavy: .* is missing.*--allow-missing' && gate 1 'light: .* up by 8980 ' --allow-missing &&
		compares 0 '^heavy .* 9000 +n/a' a.json b.json || return
	run light 20 >"$dir/b.json"
	gate 0 'heavy: .* is missing' --allow-missing && run other 10 >"$dir/a.json" &&
		gate 1 'different commands'
}

# 90, 100 and 110 have an error of 5.77, and with 4 degrees of freedom 2.776 * 8.165 is 22.67.
pools_repeats()
{
	{ run x 90 && run x 100 && run x 110; } >"$dir/a.json"
	{ run x 110 && run x 90 && run x 100; } >"$dir/b.json"
	gate 0 '^all +instructions +100 +100 +0.00% \+- 22.67' || return
	{ run x 100 '"time_ns":10' && run x 30 '"time_ns":20,"elapsed_ns":20' && run x 70 '"time_ns":30'; } >"$dir/b.json"
	gate 0 '^all +instructions +100 +100 ' || return
	run x 100 | sed 's/{"name[^]]*/&,&/' >"$dir/b.json"
	gate 0 '^all +instructions +100 +100 ' && cat "$dir/h1000.json" "$dir/h1021.json" >"$dir/b.json" &&
		compares 0 ' 1000 +1010.50 ' h1000.json b.json
}

matches_cpus_and_threads()
{
	for time in 10 20; do
		run x 1 "\"cpu\":\"0\",\"time_ns\":$time" && run x 50 "\"cpu\":\"1\",\"time_ns\":$time"
	done >"$dir/a.json"
	for _ in 1 2; do run x 100 '"cpu":"1"' && run x 2 '"cpu":"0"'; done >"$dir/b.json"
	gate 0 '^CPU 1 .* 100 +100 ' && gate 0 '^ +all +instructions +102 +102 ' || return
	{ run x 900 '"thread":"main-7"' && run x 4 '"thread":"io-a-8"' && run x 6 '"thread":"io-a-9"'; } >"$dir/a.json"
	{ run x 20 '"pids":[5],"thread":"io-a-6"' && run x 890 '"pids":[5],"thread":"main-5"'; } >"$dir/b.json"
	gate 1 'thread io-a: .* up by 10 ' || return
	{ run x 1 '"cgroup":"a"' && run x 50 '"cgroup":"b"'; } >"$dir/a.json"
	{ run x 50 '"cgroup":"b"' && run x 1 '"cgroup":"a"'; } >"$dir/b.json"
	gate 0 '^cgroup b .* 50 +50 '
}

lower_limits()
{
	run x 1 '"ipc":2,"ipc_core_types":{}' >"$dir/fast.json"
	run x 1 '"ipc":1,"ipc_core_types":{}' >"$dir/slow.json"
	compares 1 'ipc is down by 1 ' --fail-below IPC=5% fast.json slow.json &&
		compares 0 -50.00% --fail-below ipc=50% fast.json slow.json &&
		compares 0 100.00% --fail-below ipc=0 slow.json fast.json &&
		compares 2 'only --fail-below' --fail-above ipc=5% fast.json slow.json &&
		compares 0 'did you mean --fail-below' --fail-above ipc=5% fast.json fast.json &&
		compares 0 -50.00% --fail-above ipc=5% --fail-below ipc=60% fast.json slow.json &&
		compares 2 'fail-below takes' --fail-below ipc fast.json slow.json
}

marks_disturbed()
{
	sed 's/false/true/; s/^]/], "metrics": [{"name": "=<a\&b>", "core_type": "big", "metric": "m", "median": 7}]/' \
		"$dir/h1000.json" >"$dir/b.json"
	compares 0 ' 1000 +1000\* ' h1000.json b.json && compares 0 ' m +7\* ' b.json b.json &&
		compares 0 'of \[2\] .* preempted' h1000.json b.json &&
		compares 0 '"disturbed": true' --json --svg out.svg h1000.json b.json && grep '>1000\*<' "$dir/out.svg"
}

# Parsed, the first would take 400 MB. The second is as dense, but is ours.
dense_files()
{
	{ echo '{"results": [' && yes '{},' | head -n 500000; } >"$dir/a.json"
	{ sed 's/"pass".*/"counts": [/; 2q' "$dir/h1000.json" && yes 1, | head -n 500000 && echo '1]}]}'; } >"$dir/b.json"
	compares 2 'is not the JSON of' a.json h1000.json && compares 0 ' 1000 +1000 ' b.json h1000.json
}

keeps_results()
{
	compares 2 'would overwrite' --svg h1000.json h1021.json h1021.json && grep median "$dir/h1000.json"
}

bad_files()
{
	head -c 90 "$dir/h1000.json" >"$dir/cut.json"
	echo '{"results": [{"what": "x"}]}' >"$dir/foreign.json"
	echo '{"version": 3, "results": []}' >"$dir/later.json"
	yes '{"a":' | head -n 9999 >"$dir/deep.json"
	truncate -s 513M "$dir/huge.json"
	compares 2 truncated cut.json h1000.json && compares 2 'unknown kind' foreign.json h1000.json &&
		compares 2 'version 3' later.json h1000.json && compares 2 'too deep' deep.json h1000.json &&
		compares 2 '512 MB' huge.json h1000.json && compares 2 'cannot read' none.json h1000.json
}

draws()
{
	compares 0 '"name": "=<a&b>".*"change_percent": 2.1' --json --svg out.svg h1000.json h1021.json &&
		grep '=&#60;a&#38;b&#62;' "$dir/out.svg" && grep '>+2.10% worse<' "$dir/out.svg"
}

reads_its_own()
{
	pmuuser stat --json -r 2 -o "$dir/stat.json" true && ./example-sweep-sizes "$dir/sweep.json" >/dev/null &&
		compares 0 '^all +instructions' -r 2 --fail-above instructions=5% stat.json true &&
		compares 0 '^by hand size=4096 .* instructions .* 0.00%' sweep.json sweep.json &&
		sed 's/"kernel":"/&0/' "$dir/stat.json" >"$dir/kernel.json" &&
		compares 0 'unlike kernels' stat.json kernel.json
}

passes_itself()
{
	for _ in $(seq "$([ -n "${PMUUSER_TEST_FULL-}" ] && echo 100 || echo 3)"); do
		pmuuser compare -r 1 --fail-above instructions=0% './rounds_prog 1' './rounds_prog 1' || return
	done
}

check 'limits decide the status' limits
# Errors of 10 and 10 from five runs each: 8 degrees of freedom, so 2.306 * 14.14 of 1000.
check "the interval is Welch's" compares 0 '^all +instructions.*\+100.00% \+- 3.26' s1000.json s2000.json
check 'intervals are added up' compares 0 '^all +instructions +1000 +1000' s1000.json intervals.json
check 'it warns when the machines differ' compares 2 'machines differ' h1000.json other.json
check 'another amount of work is scaled' amounts
check 'reports that are spelled or placed differently' unlike_reports
check 'appended reports are matched by command, and one that has gone is trouble' matches_commands
check 'repeats are pooled' pools_repeats
check 'CPUs, threads and cgroups are matched by name' matches_cpus_and_threads
check 'a fall has a limit of its own' lower_limits
check "the harness's mark is kept" marks_disturbed
check 'a dense file is refused before it is parsed' dense_files
check '--svg leaves results alone' keeps_results
check 'a limit brings its event or metric, and a wrong one is refused at once' limits_on_commands
check 'a comment is no argument' compares 0 instructions -r 1 true 'test 1 # = 2'
check 'bad files are refused' bad_files
check 'names stay text in JSON and SVG' draws
check "it reads today's stat and harness" reads_its_own
check 'a command that fails is trouble' compares 2 'failed with status 3' true 'true; exit 3'
if ! counts_are_exact; then
	skip 'exact counts' 'counts do not repeat on this machine'
else
	check 'it catches 21 instructions' says 1 'up by 21 ' \
		pmuuser compare -r 2 --fail-above instructions=0% './rounds_prog 1' './rounds_prog 8'
	check 'a program passes against itself' passes_itself
	[ "$(cat /sys/bus/event_source/devices/*/cpus | wc -l)" = 1 ] ||
		check 'work on another core type is counted, with a warning' says 0 'its own affinity' \
			pmuuser compare -r 1 --fail-above instructions=1% 'taskset -c 0 ./rounds_prog 99999' \
			'taskset -c 3 ./rounds_prog 99999'
fi
finish
