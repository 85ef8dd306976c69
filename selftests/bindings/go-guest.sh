# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2317
#
# What the guest checks of Go alone, with the module loaded.

without_perf()
{
	before=$(sysctl -n kernel.perf_event_paranoid)
	sysctl -qw kernel.perf_event_paranoid=3
	su user -c "LD_LIBRARY_PATH=$LD_LIBRARY_PATH $*"
	status=$?
	sysctl -qw kernel.perf_event_paranoid="$before"
	return "$status"
}

check_go()
{
	check 'go: the example of a benchmark' says 0 '[0-9] instructions/op' \
		./go-benchmark -test.bench . -test.benchtime 1000x
	check 'go: a user whom perf refuses' without_perf ./go-test refused
	check 'go: the example of the harness' says 0 '^adler32 +size=4096 .*byte' ./go-harness --samples 5 --warmup 2
	check 'go: a bad command line' says 2 'nonsense' ./go-harness --nonsense
	mkdir -p /sys/fs/cgroup/job && echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	check 'go: CPUs and cgroups' ./go-test cgroups
	check 'go: count-process' says 0 '^[1-9][0-9]* cycles' ./go-count-process
	check 'go: count-cpus' says 0 '^[1-9][0-9]* cycles' ./go-count-cpus
	check 'go: count-intervals' test "$(./go-count-intervals 2>&1 | grep -c 'cycles:uk:[1-9].* r11:uk:[1-9]')" = 3
	check 'go: profile-lines' says 0 'adler32.update\+0x.*adler32.go:[1-9]' ./go-profile-lines
	test_gate go
}
