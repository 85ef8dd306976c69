#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser profile --calls, of functions that authenticate their return addresses.
# shellcheck disable=SC2317

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

# is_timed FUNCTION [OPTION]...
is_timed()
{
	profile --calls "$@" ./signed_return_prog &&
		within "$(figure "\"name\": \"$1\"" samples)" 2 2 &&
		within "$(figure "\"name\": \"$1\"" weight)" 20000000 21000000
}

check 'the cores authenticate pointers' grep -w paca /proc/cpuinfo
check 'autiasp and ret are timed' is_timed plain
for function in with_a with_b mixed; do
	check "$function is refused, with the cause" says 125 "'retaa'.*-march=.*--replace-return" \
		profile --calls "$function" ./signed_return_prog
	check "and is timed with --replace-return" is_timed "$function" --replace-return
done
finish
