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
	check 'go: the second example' says 0 '[0-9] instructions/op' ./go-benchmark -test.bench . -test.benchtime 1000x
	check 'go: a user whom perf refuses' without_perf ./go-test refused
}
