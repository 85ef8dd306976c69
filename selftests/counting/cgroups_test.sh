#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Many cgroups in one run of stat, and counting cgroups and threads by BPF, on the lab's biglittle.
# shellcheck disable=SC2016,SC2086,SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab

BPF=--bpf-counters
CALLS=syscalls:sys_enter_getppid
LITTLE=armv8_cortex_a55 BIG=armv8_cortex_a76
top=$(mktemp -d) work=$(mktemp -d)
out=$work/out gate=$work/gate
online=/sys/devices/system/cpu/cpu3/online
mkfifo "$gate" "$work/ctl" "$work/ack"
mount -t cgroup2 none "$top"

# a/x is not counted by itself, and is between two that are.
NESTED=a,a/x/deep,b,idle
JOBS="./member_prog join $top/a 2 $top/a/x 3 & ./member_prog join $top/a/x/deep 4 &
	./member_prog join $top/b 5 $top/other 6 & ./member_prog work 7; wait"

count()
{
	pmuuser stat --csv -o "$out" "$@"
}

# has EVENT EXPECTED OPTION...: EXPECTED is each row's last field and count, as in "a=1 b=2".
has()
{
	event=$1 expected=$2
	shift 2
	count -e "$event" "$@" || return
	got=$(awk -F, 'NR > 1 { sub(/-[0-9]+$/, "", $NF); printf "%s%s=%s", (NR > 2 ? " " : ""), $NF, $3 }' "$out")
	echo "$got"
	[ "$got" = "$expected" ]
}

# Both watch the same run. perf is given each PMU's event, so that the split can be compared too.
same_as_perf()
{
	perf stat -x, -o "$work/perf" -a --for-each-cgroup $NESTED \
		-e "$LITTLE/r8/u,$BIG/r8/u,page-faults,context-switches,cpu-migrations" -- \
		pmuuser stat --csv -o "$out" "$@" --for-each-cgroup $NESTED \
		-e instructions,page-faults,context-switches,cpu-migrations sh -c "$JOBS" || return
	awk -F, 'NF > 3 { print $4, $3, $1 + 0 }' "$work/perf" | sort >"$work/theirs"
	awk -F, -v little="$LITTLE/r8/u" -v big="$BIG/r8/u" '
		$2 == "instructions" { print $NF, little, $5; print $NF, big, $6 }
		NR > 1 && $2 != "instructions" { print $NF, $2, $3 }' "$out" | sort >"$work/ours"
	cat "$work/ours"
	grep -Eq "^a $BIG/r8/u [34][0-9]{6}\$" "$work/ours" && diff "$work/theirs" "$work/ours"
}

# near LOW HIGH PATTERN OPTION...: the count of the first row that matches.
near()
{
	low=$1 high=$2 pattern=$3
	shift 3
	count "$@" && cat "$out" && grep -E -m1 "$pattern" "$out" |
		awk -F, -v low="$low" -v high="$high" '{ right = $3 >= low && $3 <= high } END { exit !right }'
}

intervals()
{
	count "$@" -I 3 -G a,b -e $CALLS sh -c "$JOBS" &&
		says 0 '^900 500 1$' awk -F, '{ sum[$NF] += $3; n[$NF] += $3 > 0 }
			END { print sum["a"], sum["b"], (n["a"] > 1) }' "$out"
}

# Debian's 6.12.122 lacks bpf_perf_event_read_value(), and its kallsyms can show that.
estimates()
{
	if [ "$1:$PMUUSER_LAB_KERNEL" = $BPF:6.12 ] && ! grep -q event_read_value_proto /proc/kallsyms; then
		says 125 'does not give BPF the times' count "$1" --scale -G a,b true
	else
		near 30000000 50000000 ',a,[3-8][0-9]\.' "$1" --scale -G a,b \
			-e r8,r8,r8,r8,r8,r8,r8,r8,r8 ./member_prog join "$top/a" 40
	fi
}

on_command()
{
	told="./told_prog $work/ctl $work/ack"
	has $CALLS 'a=200 b=400' "$@" -G a,b -D -1 --control "fifo:$work/ctl,$work/ack" sh -c "
		./member_prog join $top/a 1; $told enable; ./member_prog join $top/a 2; $told disable
		./member_prog join $top/b 3; $told enable; ./member_prog join $top/b 4"
}

# threads COMMAND...: it ends in -p or -t, and gets the process, or its second worker.
threads()
{
	./member_prog threads "$gate" &
	pid=$!
	sleep 0.1
	case $* in
	*' -t') id=$(grep -l worker2 /proc/$pid/task/*/comm | cut -d/ -f5) ;;
	*) id=$pid ;;
	esac
	"$@" "$id" -- sh -c "printf 123 >$gate; sleep 1"
	status=$?
	kill $pid 2>/dev/null
	wait
	return $status
}

# both_ways -p PID -- COMMAND...: of the same run, each thread's count and its split are the same.
both_ways()
{
	pmuuser stat --csv -o "$work/theirs" -e instructions --per-thread "$1" "$2" -- \
		pmuuser stat --csv -o "$out" -e instructions --per-thread $BPF "$@" || return
	cut -d, -f2- "$out" >"$work/ours"
	grep -E '^instructions,8[0-9]{6},.*,worker3' "$work/ours" &&
		cut -d, -f2- "$work/theirs" | diff - "$work/ours"
}

# descriptors OPTION...: how many stat has open.
descriptors()
{
	pmuuser stat -o /dev/null -e cycles,instructions "$@" sh -c 'ls /proc/$PPID/fd | wc -l'
}

few_descriptors()
{
	many=$(descriptors $BPF -G 'many/*') && [ "$many" = "$(descriptors $BPF -G many/1)" ]
}

new_cpu()
{
	echo 0 >$online
	says 125 'came online later' count $BPF -e instructions -p $$ sh -c "echo 1 >$online
		taskset -p 8 $$; kill -CHLD $$; sleep 0.1; taskset -p f $$"
}

mkdir -p "$top/a/x/deep" "$top/b" "$top/idle" "$top/other" "$top/one,two" "$top/many"
(cd "$top/many" && seq 100 | xargs mkdir)
[ "$PMUUSER_LAB_KERNEL" != 6.12 ] ||
	check 'no controller' says 125 subtree_control count $BPF -G 'many/*' true
sed 's/ .*//; s/^/+/' "$top/cgroup.controllers" >"$top/cgroup.subtree_control"

for way in --no-scale $BPF; do
	by=perf
	[ "$way" != $BPF ] || by=BPF
	check "by $by, a row for each" has $CALLS 'a=900 a/x/deep=400 b=500 idle=0' "$way" -G $NESTED sh -c "$JOBS"
	check "by $by, as stock perf" same_as_perf "$way"
	check "by $by, a task that is moved as it runs" has $CALLS 'a=200 b=300' "$way" -G a,b \
		./member_prog moved "$top/a" "$top/b"
	check "by $by, on each CPU" has $CALLS 'a=0 a=200 b=0 b=300' "$way" -G a,b -C 0,1 -A \
		./member_prog moved "$top/a" "$top/b"
	check "by $by, on other CPUs" has $CALLS 'a=0 b=0' "$way" -G a,b -C 2 ./member_prog moved "$top/a" "$top/b"
	check "by $by, an event of one core type" near 2000000 2100000 ',b$' "$way" -G a,b -e $BIG/r8/ sh -c "$JOBS"
	check "by $by, the time on a CPU" near 5000000 8000000 ',b$' "$way" -G a,b -e task-clock \
		./member_prog join "$top/b" 5
	check "by $by, intervals" intervals "$way"
	check "by $by, on command" on_command "$way"
	check "by $by, a cgroup that comes and goes below" has $CALLS 'a=0 b=200' "$way" -G a,b \
		sh -c "mkdir $top/b/new; ./member_prog join $top/b/new 2; rmdir $top/b/new"
	check "by $by, one that is removed" has $CALLS 'a=0 b=200' "$way" -G a,b \
		sh -c "./member_prog join $top/b 2; rmdir $top/b"
	mkdir "$top/b"
	check "by $by, one that is made again" says 125 "'b' has been removed and made again" \
		count "$way" -G a,b -e $CALLS sh -c "rmdir $top/b; mkdir $top/b"
	check "by $by, a CPU that goes and returns" says 125 'has been offline' \
		count "$way" -G a,b -e $CALLS sh -c "echo 0 >$online; echo 1 >$online"
	check "by $by, one that stays away" has $CALLS 'a=0 b=700' "$way" -G a,b taskset -c 3 sh -c \
		"sh -c 'echo 0 >$top/b/cgroup.procs; exec ./counted_prog 700'; echo 0 >$online"
	echo 1 >$online
	check "by $by, a rival for the counters" says 125 multiplex pmuuser stat -a --scale -e r8,r8,r8,r8,r8,r8 \
		pmuuser stat "$way" -G a,b -e r8,r8 ./member_prog join "$top/a" 20
	check "by $by, estimates" estimates "$way"
done

check 'nested cgroups can need too many counters' says 125 'multiplex.*bpf-counters' count -G a,a/x,a/x/deep sh -c "$JOBS"
check 'but not by BPF' near 9000000 9100000 'instructions.*,a$' $BPF -G a,a/x,a/x/deep sh -c "$JOBS"
check 'one cgroup by BPF' near 900 900 $CALLS $BPF -G a -e $CALLS sh -c "$JOBS"
check 'the root' near 2700 2710 ',/$' $BPF -G /,a -e $CALLS sh -c "$JOBS"
deep=$top/other$(printf '/%s' $(seq 33))
mkdir -p "$deep"
check 'too deep' says 125 'more than 32 deep' count $BPF -G other -e $CALLS ./member_prog join "$deep" 1
check 'no more descriptors for more cgroups' few_descriptors
check 'a wildcard, in order' has $CALLS 'many/9=0 many/10=100 many/20=0' -G 'many/9,/many/[12]0/' \
	./member_prog join "$top/many/10" 1
check 'of a whole path' has $CALLS 'a/x=0' -G "$top/a/*" true
check "perf's patterns" has $CALLS 'a/x=0 a/x/deep=0' --for-each-cgroup '^a/.*' true
check 'as people type them' has $CALLS 'a=0 b=0 idle=0' -G "$(printf ' a, b\r\nb/,')" -G idle true
check 'a name with a comma' says 0 "cgroup 'one,two'" pmuuser stat -G one,two true
check 'the table' tells 0 'for 2 cgroups.*\| +100  [a-z:_]+ +a\| +0  [a-z:_]+ +b\|\|[^|]*elapsed\|$' \
	pmuuser stat -G a,b -e $CALLS ./member_prog join "$top/a" 1
check 'JSON' tells 0 '"cgroup":"a".*"path":"bpf".*"count":100,.*\|.*"cgroup":"b"' \
	pmuuser stat $BPF --json -G a,b -e $CALLS ./member_prog join "$top/a" 1
check 'a pattern that matches nothing' says 125 "matches the wildcard 'z\*'" count -G 'a,z*' true
check 'a bad one' says 125 'no regular expression' count --for-each-cgroup '[' true
check 'an unknown name' says 125 "cannot open the cgroup 'z'" count -G a,z true
check 'no runs to average' says 125 'cannot be used with -r' count -G a,b -r 2 true

check 'a process, with what it starts and runs' threads near 1500 1500 $CALLS $BPF -e $CALLS -p
check 'each thread' threads has $CALLS 'member_prog=0 worker1=500 worker2=200 worker3=800' $BPF --per-thread -p
check 'without what it starts' threads near 1100 1100 $CALLS $BPF -i -e $CALLS -p
check 'one thread' threads near 200 200 $CALLS $BPF -e $CALLS -t
check 'threads as by perf' threads both_ways -p
check 'in a PID namespace' says 0 "$CALLS,300," unshare -pf --mount-proc sh -c "
	sh -c 'read -r _ <$gate; exec ./member_prog work 3' & sleep 0.1
	pmuuser stat -x, $BPF -e $CALLS -p \$! sh -c 'echo >$gate; ./member_prog work 1; sleep 0.2'"
check 'a thread on a CPU that came later' new_cpu
check 'a thread that is not there' says 125 'no thread 99999' count $BPF -t 99999 true
check 'a command alone' says 125 'is for cgroups' count $BPF true
sysctl -qw kernel.perf_event_paranoid=0
check 'no right to BPF' says 125 CAP_BPF su user -c "pmuuser stat $BPF -G a -e cycles true"
finish
