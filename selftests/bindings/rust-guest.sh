# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2317
#
# What the guest checks of Rust alone, with the module loaded.

baselines_are_apart()
{
	./rust-cycles --bench --nresamples 1001 >cycles.txt && grep cycles cycles.txt &&
		! grep change: cycles.txt && says 0 change: ./rust-cycles --bench --nresamples 1001
}

check_rust()
{
	check 'rust: the second example' says 0 '\[[0-9.]+ instructions ' ./rust-benchmark --bench --nresamples 1001
	check 'rust: each event has its own baseline' baselines_are_apart
}
