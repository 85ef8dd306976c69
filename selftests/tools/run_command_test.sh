#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# pmuuser run stays out of the way, and refuses up front what it cannot serve.
# shellcheck disable=SC2016,SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

scratch=$(mktemp -d)
chmod 755 "$scratch"
trap 'rm -rf "$scratch"' EXIT

same_as_without()
{
	[ "$(pmuuser run "$@")" = "$("$@")" ]
}

script()
{
	printf '%s\n' "$2" "${3-}" >"$scratch/$1"
	chmod 755 "$scratch/$1"
}

check "needs a program" says 125 'no program' pmuuser run
check "refuses an unknown option" says 125 frob pmuuser run --frob true
check "has help" says 0 '^Usage: pmuuser run' pmuuser run --help
check "127 for a missing program" says 127 no-such-program pmuuser run no-such-program
check "126 for one that is not executable" says 126 'Permission denied' pmuuser run /etc/passwd
check "126 for a directory" says 126 directory pmuuser run /tmp

check "passes on the status" says 7 '' pmuuser run sh -c 'exit 7'
check "passes on a fatal signal" says 143 '' pmuuser run sh -c 'kill $$'
check "passes on arguments" says 0 '^<-k><a b><>$' pmuuser run printf '<%s>' -k 'a b' ''
check "leaves no descriptor" same_as_without ls /proc/self/fd
check "leaves signals alone" same_as_without grep '^Sig[BI]' /proc/self/status
check "works with no standard streams" sh -c 'pmuuser run true <&- >&- 2>&-'
script plain 'exit 9'
check "runs a script with no first line" says 9 '' pmuuser run "$scratch/plain"
script orphan '#!/no/such/shell'
check "names a missing interpreter" says 127 /no/such/shell pmuuser run "$scratch/orphan"

check "--perf-only nests in itself" pmuuser run --perf-only pmuuser run --perf-only true
check "has no --force" says 125 "unknown option '--force'" pmuuser run --force true
script narrow "$(printf '\177ELF\1\1\1')"
check "refuses a 32-bit program" says 125 32-bit pmuuser run "$scratch/narrow"

if [ -n "${PMUUSER_LAB_MACHINE-}" ]; then
	check "--perf-only cannot take registers away" says 125 'both or neither' \
		pmuuser run pmuuser run --perf-only true
	check "and gives none" says 132 '' pmuuser run --perf-only ./bare_mrs_prog syscalls
	cp bare_mrs_prog "$scratch/prog"
	as_user="pmuuser run $scratch/prog syscalls"
	check "serves a member of the group" says 0 '^[1-9]' su user -c "$as_user"
	check "tells others to join it" says 125 'group pmuuser' su other -c "$as_user"
	chmod 4755 "$scratch/prog"
	check "refuses set-user-ID" says 125 set-user-ID su user -c "$as_user"
	check "unless it changes nothing" says 0 '^[1-9]' sh -c "$as_user"
	chmod 2755 "$scratch/prog"
	check "refuses set-group-ID" says 125 set-group-ID su user -c "$as_user"
	chmod 0711 "$scratch/prog"
	check "refuses an unreadable program" says 125 'not readable' su user -c "$as_user"
else
	skip "other users" "not in the lab"
fi

finish
