#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser rr: exact replays while tracees are thrown between clusters.
# shellcheck disable=SC2317,SC2016 # functions are called through check; sh -c expands its own

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

export _RR_TRACE_DIR=/tmp/traces
recordings=3
[ -z "$PMUUSER_TEST_FULL" ] || recordings=50

# round MODE RR...: record and replay with that rr. Fails unless the outputs match.
round()
{
	mode=$1
	shift
	rm -rf "$_RR_TRACE_DIR" replayed
	# shellcheck disable=SC2086
	./mover_prog record-moves "$@" record $options ./tracee_prog "$mode" >recorded &&
		./mover_prog replay-moves "$@" replay -a >replayed &&
		[ -s recorded ] && diff recorded replayed
}

replays_exactly()
{
	round "$1" pmuuser rr --any-core || return
	echo "$(cat record-moves) moves in the recording, $(cat replay-moves) in the replay"
	[ "$(cat record-moves)" -ge 3 ] && [ "$(cat replay-moves)" -ge 3 ]
}

# The same flags with no shim: ticks come from one cluster's own PMU. rr needs to start there.
control_fails()
{
	options='-u -v GLIBC_TUNABLES=glibc.pthread.rseq=0:glibc.cpu.name=generic'
	for cpu in 0 3; do
		taskset -c "$cpu" rr -A "$1" record -n true || continue
		round threads taskset -c "$cpu" timeout -s KILL 20 rr -A "$1" >control.txt 2>&1 &&
			return 1
		grep -i -m 1 'ticks' control.txt || { cat control.txt && return 1; }
		return 0
	done
	return 1
}

# Plain rr is the yardstick, since it sets variables of its own.
tracee_sees_nothing()
{
	probe='env | grep -v "^GLIBC_TUNABLES\|^_=\|^RR_"; exec ./tracee_prog fds'
	rr -A "$1" record --bind-to-cpu="$2" sh -c "$probe" >plain.txt &&
		pmuuser rr record sh -c "$probe" >ours.txt && grep -q 'fd 2' ours.txt &&
		diff plain.txt ours.txt
}

keeps_the_users_settings()
{
	LD_PRELOAD=librt.so.1 GLIBC_TUNABLES=glibc.malloc.perturb=0 \
		pmuuser rr record env >env.txt || return
	cat env.txt
	grep -q '^LD_PRELOAD=[^:]*librrpreload.so.*:librt.so.1$' env.txt &&
		grep -q '^GLIBC_TUNABLES=glibc.malloc.perturb=0:' env.txt &&
		! grep -q 'PMUUSER_RR\|/proc/self/fd' env.txt
}

debugger_sees_nothing()
{
	printf '#!/bin/sh\n{ env; cat /proc/$$/maps; ls -l /proc/$$/fd; } >debugger.txt\n' >debugger
	chmod +x debugger
	pmuuser rr replay -d ./debugger
	grep -q '^PATH=' debugger.txt && ! grep 'LD_PRELOAD\|PMUUSER_RR\|pmuuser-rr' debugger.txt
}

refuses_a_wrapper()
{
	mkdir -p wrapper
	printf '#!/bin/sh\nexec /usr/bin/rr "$@"\n' >wrapper/rr
	chmod +x wrapper/rr
	says 125 'no effect' env PATH="$PWD/wrapper:$PATH" pmuuser rr record true
}

# refuses_as_rr COMMAND...: what that prints is on PATH as rr.
refuses_as_rr()
{
	mkdir -p false
	"$@" >false/rr
	chmod +x false/rr
	says 125 'no effect' env PATH="$PWD/false:$PATH" pmuuser rr record true
}

# The loader only warns of a library that it cannot preload.
stops_without_the_shim()
{
	mkdir -p damaged
	cp /usr/bin/pmuuser damaged
	: >damaged/pmuuser-rr.so
	! damaged/pmuuser rr record echo recorded >damaged/out 2>&1 && cat damaged/out &&
		grep -q 'pmuuser-rr.so is not loaded' damaged/out && ! grep -q '^recorded' damaged/out
}

finds_the_shim_beside_it()
{
	mkdir -p 'odd: place'
	cp /usr/bin/pmuuser 'odd: place'
	says 125 'no pmuuser-rr.so' './odd: place/pmuuser' rr record true || return
	cp /usr/lib/pmuuser/pmuuser-rr.so 'odd: place'
	says 5 '' './odd: place/pmuuser' rr record sh -c 'exit 5'
}

keeps_off_the_little_cores()
{
	says 0 'leaving out armv8_cortex_a55 \(CPUs 0-1\)' pmuuser rr record ./tracee_prog cpus 2 &&
		says 0 '^stayed' pmuuser rr replay -a
}

# The second cluster's loader would pick another memset than the first's.
replays_on_the_other_core_type()
{
	taskset -c 0 pmuuser rr record ./tracee_prog strings >recorded &&
		taskset -c 3 pmuuser rr --any-core replay -a >replayed && diff recorded replayed
}

# rr repeats a write from the tracee's memory, so the last replay shows the other core's MIDR.
replays_on_a_like_core()
{
	taskset -c 0 pmuuser rr record env -i ./tracee_prog midr >recorded &&
		taskset -c 3 pmuuser rr replay -a >replayed && diff recorded replayed &&
		taskset -c 0 pmuuser rr record ./tracee_prog midr >recorded &&
		! { taskset -c 3 pmuuser rr --any-core replay -a >replayed && diff recorded replayed; }
}

records_on_one_design()
{
	says 0 'list:.2-3$' pmuuser rr record grep Cpus_allowed_list /proc/self/status &&
		says 0 'list:.0-1$' taskset 3 pmuuser rr record grep Cpus_allowed_list /proc/self/status &&
		says 0 'list:.0-3$' pmuuser rr --any-core record grep Cpus_allowed_list /proc/self/status
}

refuses_with_no_like_core()
{
	taskset -c 3 pmuuser rr record true || return
	for cpu in 2 3; do echo 0 >"/sys/devices/system/cpu/cpu$cpu/online"; done
	says 125 'like CPU 3.*--any-core' pmuuser rr replay -a
	set -- $?
	for cpu in 2 3; do echo 1 >"/sys/devices/system/cpu/cpu$cpu/online"; done
	return "$1"
}

shows_the_cpus_asked_for()
{
	says 0 '^1 CPUs, on one of them' pmuuser rr record ./tracee_prog mask &&
		says 0 '^3 CPUs, on one of them' pmuuser rr record --num-cores=3 ./tracee_prog mask &&
		says 0 '^3 CPUs' pmuuser rr replay -a
}

# rr pretends only in the syscall, so /proc shows the truth.
binds_only_if_asked()
{
	says 0 'list:.2-3$' pmuuser rr record grep Cpus_allowed_list /proc/self/status &&
		says 0 'list:.3$' pmuuser rr record --bind-to-cpu=3 grep Cpus_allowed_list /proc/self/status
}

knows_every_command()
{
	commands=$(rr help 2>&1 | sed -n 's/^ rr \([a-z][a-z-]*\).*/\1/p')
	[ -n "$commands" ] || return
	for command in $commands; do
		! PATH=/none /usr/bin/pmuuser rr "$command" 2>&1 | grep "say 'record'" || return
	done
}

describes_a_trace()
{
	pmuuser rr record ./tracee_prog mask && says 0 '"environ"' pmuuser rr traceinfo &&
		says 0 relevant_binaries pmuuser rr sources && says 0 tracee_prog pmuuser rr ps &&
		says 0 global_time pmuuser rr dump && pmuuser rr pack
}

lets_a_nested_rr_ask()
{
	says 0 'the kernel says' env PMUUSER_RR_TYPE=1 LD_PRELOAD=/proc/self/fd/7 ./tracee_prog nested \
		7</usr/lib/pmuuser/pmuuser-rr.so
}

test_replays()
{
	done=0
	while [ $done -lt $recordings ]; do
		for mode in family signals threads; do
			[ $((done += 1)) -le $recordings ] || break
			check "replay $done of $recordings is exact ($mode)" replays_exactly $mode
			echo "# $tap_output"
		done
	done
	check 'a recording from one cluster replays on the other' replays_on_the_other_core_type
	check 'but by default on a core with the same MIDR' replays_on_a_like_core
	check 'a recording keeps to one design, unless told otherwise' records_on_one_design
	# An adopted event would count everywhere.
	pmuuser load adopt=0
	check 'the control, on a stock event, fails' control_fails "$1"
	echo "$tap_output" | sed -n '$s/^/# /p'
	pmuuser load adopt=1
	check 'a replay with no like core is refused' refuses_with_no_like_core
}

echo "# $(rr --version)"
# Short time slices make the threads race.
options='-c 300000'
case $PMUUSER_LAB_MACHINE in
bigbig)
	test_replays n1
	;;
m[12])
	test_replays firestorm
	;;
small)
	for mode in family signals threads; do
		check "a replay with two counters is exact ($mode)" round $mode pmuuser rr
	done
	;;
biglittle)
	check 'the little cores are left out, and it says so' keeps_off_the_little_cores
	check 'the tracee sees one CPU, or as many as asked for' shows_the_cpus_asked_for
	check 'rr is bound to one CPU only if asked' binds_only_if_asked
	check 'a tracee may clear its environment' pmuuser rr record env -i ./tracee_prog mask
	check "each of rr's commands is known" knows_every_command
	check 'a trace can be described and packed' describes_a_trace
	check "a nested rr's request for ticks passes" lets_a_nested_rr_ask
	check 'the debugger inherits nothing' debugger_sees_nothing
	check 'with no trusted core it refuses' says 125 'no CPU' taskset 3 pmuuser rr record true
	check 'a Cortex-X925 is told which cores rr supports' says 125 'supports only these cores: .*A720 and X1;' \
		after "$(shown /sys/devices/system/cpu/cpu3/regs/identification/midr_el1 0x00000000410fd850)" \
		taskset 8 pmuuser rr record true
	check 'the tracee inherits nothing' tracee_sees_nothing a76 2
	check "the user's own variables are kept" keeps_the_users_settings
	check 'a wrapper script is refused' refuses_a_wrapper
	check 'a static rr is refused' refuses_as_rr cat /usr/bin/busybox
	check 'a compiled wrapper is refused' refuses_as_rr cat /usr/bin/pmuuser
	check 'a part of rr is refused' refuses_as_rr head -c 5000 /usr/bin/rr
	check 'rr stops if the shim does not load' stops_without_the_shim
	check 'the shim is found beside the command' finds_the_shim_beside_it
	check 'a missing rr is named' says 127 'no rr' env PATH=/none /usr/bin/pmuuser rr record true
	check 'perf_event_paranoid is named' says 125 paranoid sh -c \
		'sysctl -qw kernel.perf_event_paranoid=3; su user -c "pmuuser rr record true"'
	check 'a missing module is named' says 125 'pmuuser load' sh -c \
		'rmmod pmuuser; pmuuser rr record true; set -- $?; insmod "$PMUUSER_KO"; exit $1'
	;;
*)
	skip 'pmuuser rr' 'it needs the lab machine bigbig, biglittle, small, m1 or m2'
	;;
esac
finish
