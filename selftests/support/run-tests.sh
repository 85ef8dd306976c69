#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# run-tests.sh TEST...: run each test and print its TAP. One that exits with
# failure and names none, or that reports nothing at all, gets a "not ok".

log=$(mktemp) || exit
for test; do
	echo "# selftest: $test"
	began=$(date +%s)
	{
		"./$test" 2>&1 </dev/null
		echo $? >"$log.status"
	} | tee "$log"
	status=$(cat "$log.status")
	if ! grep -q '^not ok' "$log"; then
		if [ "$status" != 0 ]; then
			echo "not ok $test exited with status $status"
		elif ! grep -q '^ok' "$log"; then
			echo "not ok $test reported nothing"
		fi
	fi
	echo "# selftest: $test took $(($(date +%s) - began)) s"
done
rm -f "$log" "$log.status"
