#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# A little of "make stress", with a fixed seed.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

name='every count is exact through a random mix of upsets'
if [ -n "$PMUUSER_LAB_MACHINE" ]; then
	check "$name" says 0 '^reloads [1-9]' ./stress_prog 1 "${PMUUSER_TEST_FULL:+1}3000"
else
	skip "$name" 'changes the system, so runs in the lab only'
fi
finish
