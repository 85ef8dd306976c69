#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Top-down agrees with the newest perf's, on a core that has the slot events, and says what is next.
# shellcheck disable=SC2317 # functions are called through check

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

agrees()
{
	work='gzip -c /bin/busybox'
	pmuuser stat --csv -o ours --topdown sh -c "$work" >/dev/null || return
	pmuuser unload && perf-new stat --all-user -M TopdownL1 -j -o theirs sh -c "$work" >/dev/null
	pmuuser load
	for share in frontend_bound backend_bound retiring bad_speculation; do
		echo "$share" "$(grep ",$share," ours | cut -d , -f 3)" \
			"$(sed -n "s/.*\"metric-value\" : \"\([-0-9.]*\)\".* $share\".*/\1/p" theirs)"
	done | tee shares | awk 'NF == 3 && $2 && ($2 - $3) * ($2 - $3) < 0.01 { n++ } END { exit n != 4 }' ||
		{ cat ours theirs && false; }
}

# The model's back end is always the largest share, and the N2 has no level 2.
names_what_is_next()
{
	pmuuser stat -o ours --topdown true && cat ours && grep -q 'share is backend_bound' ours || return
	next=$(sed -n 's/^ Run next: //p' ours)
	# shellcheck disable=SC2086 # they are options
	says 0 '[0-9] +l1d_cache_mpki' pmuuser stat $next true
}

check 'it names groups that can be run next' names_what_is_next
check 'each share is within 0.1 point' agrees
sed 's/^/# /' shares
finish
