# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2317
#
# What the guest checks of Rust alone, with the module loaded.

baselines_are_apart()
{
	"./$1-cycles" --bench --nresamples 1001 >cycles.txt && grep cycles cycles.txt &&
		! grep change: cycles.txt && says 0 change: "./$1-cycles" --bench --nresamples 1001
}

check_criterion()
{
	rm -rf target
	check "$1: the example" says 0 '\[[0-9.]+ instructions ' "./$1" --bench --nresamples 1001
	check "$1: each event has its own baseline" baselines_are_apart "$1"
}

check_rust()
{
	check_criterion rust-criterion
	[ ! -e rust-criterion05 ] || check_criterion rust-criterion05
	check 'rust: it counts with a library that cargo built' says 0 '^[1-9][0-9]* instructions' ./rust-alone
	check 'rust: the example of the harness' says 0 '^sort +size=512 .*byte' ./rust-harness --bench --samples 5 --warmup 2
	check 'rust: a bad command line' says 2 'nonsense' ./rust-harness --nonsense
	mkdir -p /sys/fs/cgroup/job && echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	check 'rust: CPUs and cgroups' ./rust-test cgroups
	check 'rust: the example of a profile' says 0 'cycles in Some.* at Some' ./rust-profile-example
	check 'rust: source lines, fields and results' ./rust-profile
	test_gate rust
}
