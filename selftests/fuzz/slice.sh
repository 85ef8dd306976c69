#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# A short run of each fuzzer from a fixed seed, for make check.

# shellcheck source=selftests/support/tap.sh
. selftests/support/tap.sh

check 'the fuzzer of event lists finds nothing' make -s fuzz-events RUNS=10000 SEED=1
check 'the fuzzer of sysfs text finds nothing' make -s fuzz-sysfs RUNS=3000 SEED=1
check 'the fuzzer of zones finds nothing' make -s fuzz-zones RUNS=3000 SEED=1
finish
