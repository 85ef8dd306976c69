#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# A few of the scripts that "make stress" plays, with a fixed seed.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

name='migrating, plain events give what stock perf gives at home'
if [ -n "$PMUUSER_LAB_MACHINE" ]; then
	check "$name" says 0 '^readings-as-at-home [1-9]' \
		./differential_prog 1 "${PMUUSER_TEST_FULL:+10}60"
else
	skip "$name" 'changes the system, so runs in the lab only'
fi
finish
