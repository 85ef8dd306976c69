#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser info and pmuuser list, with the module or without.

# shellcheck disable=SC2317 # check calls these functions

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

info=$(pmuuser info)
json=$(pmuuser info --json)
list=$(pmuuser list)

has()
{
	printf '%s\n' "$1"
	printf '%s\n' "$1" | grep -Eq -- "$2"
}

# What the lab's machines have: counters, bits, and the cycle counter's bits.
counters_of()
{
	case ${PMUUSER_LAB_MACHINE-}:${PMUUSER_LAB_OPTIONS-}:$1 in
	*version=hidden*) echo '6 32 64' ;;
	m1:*) echo '8 47 47' ;;
	m2:*) echo '8 63 63' ;;
	small:*) echo '2 64 64' ;;
	onenode:*) echo '4 32 64' ;;
	uneven:*a55) echo '4 32 64' ;;
	uneven:* | server:* | modern:* | acpi:* | vm:*) echo '[0-9]+ 64 64' ;;
	:*) echo '[0-9?]+ [0-9?]+ [0-9?]+' ;;
	*) echo '6 32 64' ;;
	esac
}

core_types >/tmp/core-types.$$
while read -r name cpus file; do
	check "info shows $name" has "$info" "^$name +$cpus +$(counters_of "$name" | sed 's/ / +/g')\$"
	check "so does its JSON" has "$json" "\"name\": \"$name\", \"perf_type\": $(cat "${file%cpus}type"), \"cpus\": \[${cpus%%[-,]*}[],]"
	check "list names it" has "$list" "^Core types:.* $name \($cpus\)"
done </tmp/core-types.$$
rm /tmp/core-types.$$

check 'list has the generic events' has "$list" '^  instructions +all +instructions retired$'
check 'and the software ones' has "$list" '^  task-clock +all '
check 'and JSON' says 0 '"name": "cycles", "alias": "cpu-cycles", "kind": "generic", .*"core_types": \["a' pmuuser list --json
check 'it picks by any spelling' tells 0 '^Core types[^|]*\|\|Software events:\|  page-faults[^|]*\|$' pmuuser list PAGE_FAULTS
if on_apple; then
	check "it has Apple's events" has "$list" '^  inst_branch_taken +all +taken branches retired$'
else
	check "it has Arm's events" has "$list" '^  cpu_cycles +all '
fi

only_in_lab

as_user()
{
	su user -c "$*"
}

if [ -e /sys/module/pmuuser ]; then
	check 'root reads directly' has "$info" '^Direct reads: +yes$'
	check 'through the module' has "$json" '"path": "module"'
	check 'with no exception' has "$json" '"exception": null'
	check 'an outsider learns why not' says 0 '^Direct reads: +no: .*join the group' su other -c 'pmuuser info'
	if on_apple; then
		check 'a user learns how to opt in' says 0 '^Direct reads: +no: .*also write.*apple_el0=1' as_user pmuuser info
	else
		check 'a member of the group reads directly' says 0 '"direct_reads": true' as_user pmuuser info --json
	fi
elif on_apple; then
	check 'it says why reads are not direct' has "$info" '^Direct reads: +no: .*pmuuser load.$'
else
	check 'it says why reads are not direct' has "$info" '^Direct reads: +no: .*pmuuser load.*perf_user_access=1'
	check 'through perf' has "$json" '"path": "perf"'
	sysctl -qw kernel.perf_user_access=1
	check "perf's direct reads are on demand" tells 0 'Direct reads: +no[^|]*\|Exception: [^|]*NEED_DIRECT[^|]*perf_user_access=0' pmuuser info
	sysctl -qw kernel.perf_user_access=0
fi

last=$(($(nproc) - 1))
check 'offline CPUs are marked' after "$(shown /sys/devices/system/cpu/online 0)" \
	sh -c "pmuuser info | grep -E 'offline: ([0-9]+-)?$last\$'"
if ! on_apple && [ "$(cat /sys/bus/event_source/devices/*/cpus | wc -l)" -gt 1 ]; then
	little=$(dirname "$(grep -l '^0' /sys/bus/event_source/devices/*/cpus)")
	check 'list shows an event that one cluster lacks' says 0 '^  instructions +armv[89]_[a-z0-9_,]+ +instr' \
		after "$(hidden "$little/events")" pmuuser list
fi
finish
