#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# What stat could overlook: a CPU with no free counter, a thread that takes another's number,
# and a birth or an end that BPF was not told of. On the lab's biglittle.
# shellcheck disable=SC2086,SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab

BPF=--bpf-counters
CALLS=syscalls:sys_enter_getppid
top=$(mktemp -d) work=$(mktemp -d)
out=$work/out gate=$work/gate
mkfifo "$gate"
mount -t cgroup2 none "$top"
mkdir "$top/a"
echo +cpu >"$top/cgroup.subtree_control"

# A quarter of the 16 million instructions run on CPU 0, where perf has pinned every counter.
estimate()
{
	taskset 2 perf stat -o /dev/null -C 0 -e r8:D,r8:D,r8:D,r8:D,r8:D,r8:D -- \
		pmuuser stat --csv -o "$out" --scale "$@" -G a -e instructions \
		./member_prog join "$top/a" 16 && cat "$out" &&
		awk -F, 'NR == 2 { exit !($3 > 15e6 && $3 < 17e6 && $5 + $6 > 15e6 && $5 + $6 < 17e6) }' "$out" &&
		grep -Eq ',7[0-9]\.[0-9]+(,|$)' "$out"
}

# The leader makes no such call. The worker that ends it by an exec then makes 500.
leader()
{
	./member_prog threads "$gate" &
	sleep 0.1
	says 0 "$CALLS,0," pmuuser stat -x, $BPF -e $CALLS -t $! -- sh -c "printf 123 >$gate; sleep 1" &&
		wait $!
}

check 'an estimate covers a CPU that never had a counter' estimate
check 'and so does one by BPF' estimate $BPF
check "a thread that takes its leader's number is not counted for it" leader
for hook in on_birth on_end; do
	check "a run of $hook that the kernel skips is an error" says 125 'BPF missed' \
		pmuuser stat $BPF -e $CALLS -t $$ -- ./skipped_prog $hook
done
finish
