#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser zones, on programs that use zones well and badly. It counts page faults, so it holds
# on any machine.
# shellcheck disable=SC2016,SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

prog=$PWD/zones_prog
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$dir" || exit

zones()
{
	pmuuser zones -e page-faults "$@"
}

# figures STATUS ARGUMENT...: leave "PATH CALLS TOTAL SELF MIN MAX" in "rows", and stderr in "err".
figures()
{
	status=$1
	shift
	zones --csv -o csv "$@" 2>err
	got=$?
	awk -F, '$2 == "all" && $4 == "all" { print $3, $5, $7, $8, $9, $10 }' csv >rows
	head -n 20 rows err
	[ "$got" = "$status" ]
}

# has PATH CALLS: request() ran there that often, and counted what it does.
has()
{
	grep -qx "$1 $2 $(($2 * 7)) $2 7 7" rows &&
		grep -qx "$1;parse $(($2 * 3)) $(($2 * 6)) $(($2 * 6)) 1 3" rows
}

# calls PATH CALLS: the same where its code or stack may have to be faulted in too.
calls()
{
	awk -v path="$1" -v calls="$2" '$1 == path { ok = $2 == calls && $3 >= 7 * calls && $5 >= 7 }
		END { exit !ok }' rows
}

plain()
{
	figures 0 -- "$prog" plain && has request 10 && [ ! -s err ]
}

threads()
{
	figures 0 --per-thread -- "$prog" threads 3 && calls request 3 &&
		[ "$(grep -c ',zones_prog-[0-9]*,request,all,1,' csv)" = 3 ]
}

# Past 256, those that have ended make room for the next.
brief_threads()
{
	figures 0 --per-thread -- "$prog" "$1" 262 && calls "$2" "$3" &&
		[ "$(grep -c "[0-9],$2,all," csv)" = 256 ] && grep "and [56] before it,$2,all," csv
}

forks()
{
	figures 0 -- "$prog" forks && calls 'server;request' 5 && grep -q '^server 1 ' rows && [ ! -s err ]
}

execs()
{
	figures 0 -- sh -c '"$0" execs && "$0" plain 1' "$prog" && calls request 4
}

# With the module, a set needs its descriptor no more.
closes()
{
	{ figures 0 -- "$prog" closes && grep -q '^closing 1 ' rows; } ||
		{ [ "$got" = 125 ] && grep "1 call of 'closing' was not counted: .*closed" err; } &&
		calls request 3
}

starves()
{
	figures 125 -- sh -c 'ulimit -n 128 && exec "$0" starves' "$prog" && grep -qx 'request 0 *' rows &&
		grep "1 call of 'request' was not counted: .*descriptor" err
}

crashes()
{
	figures 137 -- "$prog" crashes && has 'doomed;request' 10 && grep "of 'doomed' never ended" err
}

strays()
{
	figures 0 -- "$prog" strays && calls request 2 && grep "1 end had no begin.* 'request'" err
}

jumps()
{
	figures 0 -- "$prog" jumps && grep -q '^catcher 3 ' rows && grep -q '^catcher;thrower 0 ' rows &&
		grep "3 calls of 'catcher;thrower' were still open.*longjmp" err &&
		grep "1 call of 'bare' never ended.*longjmp" err
}

escapes()
{
	figures 0 -- "$prog" escapes && calls request 2 && calls 'outer;request' 2 && grep -q '^outer 0 ' rows &&
		grep "2 calls of 'outer' were open when a signal handler jumped out" err &&
		grep "16 of the calls .* first one of 'request', were dropped" err && [ "$(grep -c . err)" = 2 ]
}

recurses()
{
	figures 0 -- "$prog" recurses && [ "$(grep -c '^r[;r]* 1 ' rows)" = 64 ] && calls request 1 &&
		grep '36 calls were dropped inside .*64 levels' err
}

names()
{
	long=$(printf '%0300d' 0)
	figures 0 -- "$prog" names a b a 'a;b' "${long}x" "${long}y" && grep -q '^a 2 ' rows &&
		grep -q '^b 1 ' rows && grep -q '^a\\x3bb 1 ' rows && [ "$(grep -c '^0*\.\.\.[0-9a-f]* 1 ' rows)" = 2 ]
}

drawings()
{
	zones -o tree --folded folded --flamegraph svg --prometheus prom --trace trace -- "$prog" plain &&
		head tree folded && grep -Eq '^    parse .* 30 +60 +60 +85.7% +2 +1 +3$' tree &&
		[ "$(cat folded)" = "$(printf 'request 10\nrequest;parse 60')" ] &&
		grep -q '<title>request: 70 page-faults' svg && [ "$(grep -c '"ph":"X"' trace)" = 40 ] &&
		[ "$(awk '/^pmuuser_zone_self_events_total.zone="request;parse"/ { n += $2 } END { print n }' prom)" = 60 ]
}

ring()
{
	says 0 'lacks 33 earlier calls' zones -o tree --trace trace --trace-calls 7 -- "$prog" plain &&
		[ "$(grep -c '"ph":"X"' trace)" = 7 ] && grep '"lost_calls":33' trace &&
		grep '"ph":"X"' trace | tail -n 1 | grep '"request".*"page-faults[:u]*":7}'
}

gates()
{
	zones -j -o few.json -- "$prog" plain 2 && zones -j -o more.json -- "$prog" plain 5 &&
		sed 's/"total": 30,/"total": 45,/' more.json >worse.json &&
		says 0 'request;parse' pmuuser compare --fail-above page-faults=0% few.json more.json &&
		says 1 'request;parse: page-faults.* is up by 1 ' pmuuser compare --fail-above page-faults=10% few.json worse.json &&
		says 1 'request: calls is up by 3 ' pmuuser compare --fail-above calls=0 few.json more.json
}

# The intervals add up to what the program itself prints at exit.
watches()
{
	mkfifo ready
	PMUUSER_ZONES=page-faults "$prog" serves stop >ready 2>own &
	server=$!
	read -r _ <ready
	says 0 '^    parse ' pmuuser zones -p "$server"
	once=$?
	pmuuser zones -p "$server" -I 20 --csv --prometheus live.prom >intervals &
	until [ "$(grep -c ',request,all,[1-9]' intervals)" -ge 3 ] || ! kill -0 $!; do
		sleep 0.02
	done
	grep '^pmuuser_zone_calls_total{zone="request"' live.prom
	kept=$?
	touch stop
	wait $! && wait "$server" || return
	total=$(awk -F, '$3 == "request" && $4 == "all" { n += $5 } END { print n }' intervals)
	cat own
	[ "$once$kept" = 00 ] && [ "$(grep -c time_ns intervals)" = 1 ] && grep -E "^  request +([^ ]+ +)?$total +$((total * 7)) " own
}

check 'calls, total, self, least and greatest' plain
check 'threads that have ended' threads
check 'many brief threads' brief_threads threads request 262
check 'forked children, with the path that they were in' forks
check 'many brief children' brief_threads forks 'server;request' 263
check 'a vfork() child does no harm' figures 0 -- "$prog" vforks
check 'programs that are started in turn, with no descriptor' execs
check 'a program that closes every descriptor' closes
check 'a set that cannot open' starves
check 'a crash' crashes
check 'an end with no begin' strays
check 'longjmp()' jumps
check 'a signal handler that jumps out of a begin' escapes
check 'recursion' recurses
check 'names that pass through one buffer' names
check "errno and the library's last error are kept" figures 0 -- "$prog" errno
check 'a first zone in a handler calls no malloc()' says 0 '^  handler .* 1 ' zones -- "${prog%_prog}_malloc_prog"
check 'the tree, the stacks, the drawing, the trace and the exposition' drawings
check "a ring's losses" ring
check 'compare gates the mean of a call' gates
check 'a live program' watches
check 'metrics' says 0 '^  request .* 14\.00$' zones -M 'twice=2*page-faults/10' -- "$prog" plain
check 'off by default' test -z "$("$prog" plain 2>&1)"
check 'PMUUSER_ZONES, with forked children' says 0 '^    request +([^ ]+ +)?5 ' env PMUUSER_ZONES=page-faults "$prog" forks
check 'and with a bad list' says 0 "zones stay off in zones_prog: .*page-fautls" env PMUUSER_ZONES=page-fautls "$prog" plain
check 'pmuuser_zones_start()' says 0 '^  request +([^ ]+ +)?1 ' "$prog" starts page-faults
check "which leaves the command's events alone" says 0 '^page-faults' zones -- "$prog" starts task-clock
check 'a limit on memory' says 0 '^  request ' sh -c 'ulimit -v 400000 && PMUUSER_ZONES=page-faults exec "$0" plain' "$prog"
check 'a limit on files' says 0 'stay off.*ulimit -f' sh -c 'ulimit -f 8 && PMUUSER_ZONES=page-faults exec "$0" plain' "$prog"
check 'a program with no zones' says 125 "'true' entered no zone" zones -- true
check 'a process with none' says 125 'has no zones on' pmuuser zones -p $$
check 'no such process' says 125 'no process 2147483647' pmuuser zones -p 2147483647
check 'a bad event' says 125 cycels pmuuser zones -e cycels -- "$prog" plain
check 'events for a running process' says 125 'not with -p' zones -p $$
check 'an output that cannot be written' says 125 'cannot write' zones --folded /dev/full -- "$prog" plain
check 'or made' says 125 "cannot write to 'no/such'" zones --prometheus no/such -- "$prog" plain
finish
