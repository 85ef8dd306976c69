#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser doctor with the module loaded: a healthy system, then each broken link.
# load_test.sh and nopmu_test.sh stage the causes that need a boot of their own.

# shellcheck disable=SC2317 # check calls these functions

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

if [ ! -e /sys/module/pmuuser ]; then
	skip doctor 'the module is not loaded'
	finish
fi

report=$(pmuuser doctor)
status=$?

has()
{
	printf '%s\n' "$report"
	printf '%s\n' "$report" | grep -Eq -- "$1"
}

case ${PMUUSER_LAB_MACHINE-stock} in
stock) count='[0-9]+' ;;
*) count=2000000 ;;
esac

check 'a healthy system passes' has '^[0-9]+ passed, 0 failed, '
check 'with status 0' test "$status" = 0
for name in $(core_types | cut -d' ' -f1); do
	for link in count migration wrap; do
		check "$link on $name" has "^ok +$link: $name: $count of 2000000 "
	done
	check "overflow on $name" has "^ok +overflow: $name: one signal"
done

only_in_lab
check 'nothing is skipped or warned of' has ' 0 warned, 0 skipped$'
check 'another version' tells 1 "FAIL  module: version 0.9 is loaded${CURE}unload" \
	after "$(shown /sys/module/pmuuser/version 0.9)" pmuuser doctor
check 'not in the group' tells 1 "FAIL  device: the permissions [^|]*group pmuuser${CURE}usermod -aG pmuuser" \
	su other -c 'pmuuser doctor'
check 'counters taken' tells 1 "FAIL  counters: [^|]*taken by perf's pinned events${CURE}stop" \
	./stage_prog hog "$(pmuuser info | awk '/^a/ { print $3 }' | sort -n | head -n 1)" pmuuser doctor
finish
