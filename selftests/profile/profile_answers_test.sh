#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser profile: other rows than functions, several events, lists of targets, and saved profiles.
# shellcheck disable=SC2016,SC2086,SC2317

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

MS=1000000
EVERY='-e instructions -c 51407'
saved=$work/saved

# read_back FILE OPTION...
read_back()
{
	profile -i "$@" && head -n 24 "$out.json" "$out.folded"
}

# part ROW FIELD: that figure, as a percentage of the whole weight.
part()
{
	awk -v part="$(figure "$1" "$2")" -v all="$(figure '^ *"weight"' weight)" \
		'BEGIN { if (all) print 100 * part / all }'
}

# rows PATTERN COUNT
rows()
{
	within "$(grep -Ec -- "$1" "$out.json")" "$2" "$2"
}

# What a file cannot tell is left out.
figures()
{
	grep -Ev '"(command|probe_ns)"' "$out.json"
	cat "$out.folded"
}

# same_again OPTION...: the file says all that the profile did.
same_again()
{
	profile -o "$saved" "$@" && figures >"$work/live" && read_back "$saved" &&
		figures | diff "$work/live" - && [ "$(weight .)" -gt 0 ]
}

by_process()
{
	read_back "$saved" --by process && rows '"name": "profiled".*"pid"' 2 &&
		within "$(part '"name": "profiled"' weight)" 48 52
}

by_thread()
{
	read_back "$saved" --by ' Thread ' && within "$(part '"tid"' weight)" 48 52 &&
		grep -m2 '"tid"' "$out.json" | grep -Ec '"pid": ([0-9]+), "tid": \1}' | grep -x 1
}

by_object()
{
	read_back "$saved" --by object && within "$(part '/profiled"' weight)" 97 100
}

by_total()
{
	read_back "$saved" --sort total && grep -o '"total": [0-9]*' "$out.json" | sort -crn -k2 &&
		within "$(part '"split"' total)" 97 100
}

neighbours()
{
	read_back "$saved" --callees split && within "$(part '"via_heavy"' weight)" 73 76 &&
		within "$(part '"via_light"' weight)" 23 26 && rows '"(heavy|main)"' 0 &&
		read_back "$saved" --callers light && rows '"name"' 1 &&
		within "$(part '"via_light"' weight)" 23 26 &&
		read_back "$saved" --callees light && within "$(part '"\[self\]"' weight)" 23 26
}

long_names()
{
	short='shop::basket<\.\.\.>::add\(\.\.\.\) '
	says 0 "$short" ./pmuuser-profile $EVERY -o "$work/long" ./profiled-renamed split 4 &&
		says 0 'allocator.*::add' ./pmuuser-profile -i "$work/long" --full-names &&
		read_back "$work/long" --callers shop::basket::add && rows '"via_light"' 1
}

# The old program has gone when its file is read.
changes()
{
	cp profiled "$work/prog" && profile $EVERY -o "$work/old" "$work/prog" split 20 &&
		rm "$work/prog" && cp profiled-no-id "$work/prog" &&
		profile $EVERY -o "$work/new" sh -c '$0 split 10; $0 other 10' "$work/prog" &&
		profile --diff "$work/old" "$work/new" --top 3 && cat "$out.json" &&
		grep -m1 '"name"' "$out.json" | grep -E '"neighbour".*"change": (4[6-9]|50)\.' &&
		grep -E '"heavy".*"change": -3[6-9]\.' "$out.json" &&
		grep -E ';via_light;light [45][0-9]{6} 2[0-9]{6}$' "$out.folded"
}

as_perf_diff()
{
	profile $EVERY -o "$work/old" taskset 1 ./profiled split 20 &&
		profile $EVERY -o "$work/new" taskset 1 sh -c './profiled split 10; ./profiled other 10' ||
		return
	ours=$(./pmuuser-profile --diff "$work/old" "$work/new" | awk '$5 == "heavy" { print $1, $3 "%" }')
	for perf in $(perfs); do
		theirs=$($perf diff "$work/old" "$work/new" | awk '$NF == "heavy" { print $1, $2 }')
		echo "$ours; by $perf, $theirs"
		[ -n "$ours" ] && [ "$ours" = "$theirs" ] || return
		$perf inject -b -i "$work/old" -o "$work/injected" && read_back "$work/injected" &&
			within "$(share ';via_heavy;heavy ')" 70 76 || return
	done
}

# from_perf OPTION...
from_perf()
{
	for perf in $(perfs); do
		$perf record -q -N -e instructions:u -c 51407 "$@" -o "$work/theirs" \
			taskset 1 ./profiled split 20 && read_back "$work/theirs" &&
			within "$(weight '[^_]main;split;via_heavy;heavy ')" 14700000 15300000 || return
	done
}

from_a_pipe()
{
	perf record -q -N -e instructions:u -c 51407 -o - taskset 1 ./profiled other 10 | read_back - &&
		within "$(weight ';neighbour ')" 9800000 10200000 &&
		./pmuuser-profile $EVERY -o - ./profiled tour 20 | read_back - && is_split
}

cut_short()
{
	size=$(wc -c <"$saved")
	for length in 8 100 300 $((size / 2)) $((size - 1)); do
		head -c $length "$saved" >"$work/cut"
		says 125 'cut short or damaged' read_back "$work/cut" || return
	done
	./pmuuser-profile $EVERY -o - ./profiled other 1 | head -c -3 | says 125 'cut short' read_back -
}

killed()
{
	! profile $EVERY -o "$work/killed" sh -c './profiled other 10; sleep 1; kill -KILL $PPID' &&
		read_back "$work/killed" && within "$(weight ';main;neighbour ')" 9800000 10200000
}

foreign()
{
	sed 's/aarch64/riscv64/g' "$saved" >"$work/foreign"
	says 125 'recorded on riscv64' read_back "$work/foreign"
}

# ipc_on CPU FACTOR: so many times what is counted there.
ipc_on()
{
	pmuuser stat -x, -M ipc -- taskset -c "$1" ./profiled split 10 2>&1 |
		awk -F, -v k="$2" '$2 == "ipc" { print k * $3 }'
}

metrics()
{
	last=$(($(nproc) - 1))
	profile -M ipc -c 51407 -o "$work/both" ./profiled tour 80 && cat "$out.json" || return
	types=$(grep -m1 '"heavy"' "$out.json" | sed 's/.*"ipc": {"value"[^{]*{//; s/}.*//')
	within "$(echo "$types" | sed 's/,.*//; s/.* //')" "$(ipc_on 0 0.92)" "$(ipc_on 0 1.08)" &&
		within "${types##* }" "$(ipc_on $last 0.92)" "$(ipc_on $last 1.08)" &&
		read_back "$work/both" -e instructions && is_split &&
		says 0 '^ +self +total +instructions +ipc +function' ./pmuuser-profile -i "$work/both" -M ipc &&
		says 125 'lacks an event' read_back "$work/both" -M 'b=branch-misses/cycles'
}

# Start two programs that wait for a line, and then run.
two_waiting()
{
	rm -f "$work/go" && mkfifo "$work/go" && exec 3<>"$work/go"
	sh -c 'read -r _; exec ./profiled other 10' <&3 &
	first=$!
	sh -c 'read -r _; exec ./profiled split 20' <&3 &
	second=$!
}

# both_ran OPTION...
both_ran()
{
	profile $EVERY "$@" sh -c 'printf "\n\n" >&3; ./profiled other 10
		for pid; do while grep -qs "^State:.[^Z]" /proc/$pid/status; do sleep 0.1; done; done' \
		sh $first $second && wait &&
		within "$(weight ';neighbour ')" 9800000 10200000 &&
		within "$(weight ';heavy ')" 14700000 15300000
}

pids()
{
	two_waiting && both_ran "$1" "$first, $second" "$1" $first
}

cgroups()
{
	groups=$work/groups
	mkdir "$groups" && mount -t cgroup2 none "$groups" && mkdir -p "$groups/a/inner" "$groups/b" || return
	sed 's/ .*//; s/^/+/' "$groups/cgroup.controllers" >"$groups/cgroup.subtree_control"
	two_waiting
	echo $first >"$groups/a/inner/cgroup.procs"
	echo $second >"$groups/b/cgroup.procs"
	profile --off-cpu -G a --timeout 100 --by thread && rows '"tid"' 1 && rows "\"tid\": $first}" 1
	status=$?
	both_ran -G a/inner,b -G a || status=1
	rmdir "$groups/a/inner" "$groups/a" "$groups/b"
	umount "$groups"
	return $status
}

# stuck OPTION...: for 300 ms.
stuck()
{
	same_again --off-cpu "$@" && within "$(figure '"in_a_wrapper", "stuck"' weight)" $((280 * MS)) $((900 * MS)) &&
		within "$(figure '"syscall", "stuck_too"' samples)" 1 1
}

already_waiting()
{
	./profiled stuck >/dev/null 2>&1 &
	until [ "$(cat /proc/$!/task/*/status | grep -c '^State:.S')" = 2 ]; do sleep 0.1; done
	stuck -p $! --timeout 300
	status=$?
	kill $!
	return $status
}

percentiles()
{
	same_again --off-cpu ./profiled waits && read_back "$saved" --callers syscall &&
		read_back "$saved" --by thread && within "$(figure '"tid"' p50)" $((10 * MS)) $((12 * MS)) &&
		within "$(figure '"tid"' p90)" $((60 * MS)) $((62 * MS))
}

delayed()
{
	profile $EVERY -D 700 sh -c './profiled other 5; sleep 1; ./profiled split 20' &&
		within "$(weight ';neighbour ')" 0 0 && within "$(weight ';heavy ')" 14700000 15300000
}

# The kernel takes a new limit only while it is free to lower it.
max_rate()
{
	sysctl -qw kernel.perf_cpu_time_max_percent=25 kernel.perf_event_max_sample_rate="$1" \
		kernel.perf_cpu_time_max_percent=0
}

habits()
{
	max_rate 2000
	profile -F max --call-graph dwarf,512 -o "$work/habits" ./profiled-bare split 20
	max_rate 100000
	grep ';split;via_heavy;heavy ' "$out.folded" &&
		perf evlist -v -i "$work/habits" |
		grep "sample_freq }: 2000,.*sample_stack_user: 512"
}

library_by_name()
{
	same_again --calls usleep --in libc --replace-return ./profiled calls &&
		within "$(figure '"name": "usleep"' samples)" 8 8 &&
		profile --calls usleep --in c --replace-return -a ./profiled calls &&
		within "$(figure '"name": "usleep"' samples)" 8 8 &&
		says 125 'no library that the target has mapped' profile --calls f --in libcrypt -p $$
}

check 'a saved profile reads the same' same_again $EVERY ./profiled tree 20
check 'by process' by_process
check 'by thread' by_thread
check 'by object' by_object
check 'sorted by total' by_total
check 'callers and callees' neighbours
check 'a function that no stack has' says 125 "no sample has 'nip'" read_back "$saved" --callers nip
check 'an event that the file lacks' says 125 'only of instructions' read_back "$saved" -e cycles
check 'a file that is cut short' cut_short
check 'a file of another architecture' foreign
check 'a file of something else' says 125 'not a perf.data' read_back ./profiled
check 'a file is not written over' says 125 'is to be read' read_back "$saved" --pprof "$saved"
check 'one file is no diff' says 125 'takes two files' profile --diff "$saved"
check "the kernel's and a JIT's names are saved" same_again -e instructions:uk -c 51407 ./profiled jit 5
check 'long names are shortened' long_names
check 'what changed between two builds' changes
check 'perf diff agrees, and perf inject takes the file' as_perf_diff
check "perf record's file, with DWARF" from_perf --call-graph dwarf,1024
check "perf record's file, of everything" from_perf -g -a -d
check 'either from a pipe' from_a_pipe
check 'a profiler that is killed leaves a file' killed
check 'metrics, for each function and core type' metrics
check 'a list of processes' pids -p
check 'a list of threads' pids -t
check 'a list of cgroups' cgroups
check 'threads that were waiting already' already_waiting
check 'the same after a delay, and the time-out ends the command' stuck -D 300 --timeout 600 ./profiled stuck
check 'percentiles' percentiles
check 'a delay' delayed
if [ -e /sys/kernel/tracing/events/raw_syscalls ]; then
	check 'saved syscalls read the same' same_again --syscalls ./profiled waits
fi
if [ -e /sys/kernel/tracing/uprobe_events ]; then
	check 'a library by its name' library_by_name
fi
check "perf's habits" habits
finish
