# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
# TAP output for the shell tests. Source it, call check and skip, then finish.

tap_count=0
tap_failed=0

# check DESCRIPTION COMMAND [ARG]...: the output is shown only on failure.
check()
{
	tap_name=$1
	shift
	tap_count=$((tap_count + 1))
	if tap_output=$("$@" 2>&1); then
		echo "ok $tap_count $tap_name"
	else
		tap_failed=1
		printf '%s\n' "$tap_output" | sed 's/^/# /'
		echo "not ok $tap_count $tap_name"
	fi
}

# skip DESCRIPTION REASON
skip()
{
	tap_count=$((tap_count + 1))
	echo "ok $tap_count $1 # SKIP $2"
}

# says STATUS PATTERN COMMAND [ARG]...: it exits so, and prints a matching line.
says()
{
	says_status=$1
	says_pattern=$2
	shift 2
	says_output=$("$@" 2>&1)
	says_got=$?
	printf 'exit %s: %s\n' "$says_got" "$says_output"
	[ "$says_got" = "$says_status" ] && printf '%s\n' "$says_output" | grep -Eq -- "$says_pattern"
}

finish()
{
	echo "1..$tap_count"
	exit "$tap_failed"
}
