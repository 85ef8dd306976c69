#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser doctor and info on a machine whose hypervisor passes on the cycle counter alone.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab
told="warn  counters: there is a cycle counter and no general one${CURE}hypervisor"
told="$told.*ok    count: [^|]*: [1-9][0-9]{6,} cycles"

check 'it names the cause once, and counts cycles' tells 0 "$told.* 0 failed, 1 warned" pmuuser doctor
check 'it writes a report' says 0 'no check failed' pmuuser doctor --report /tmp/report
check 'info shows no general counter' says 0 '_n2 +0-3 +0 ' pmuuser info
rmmod pmuuser
check 'info learns that from perf too' says 0 '"counters": 0,' pmuuser info --json
check 'but does not guess when perf refuses' says 0 '_n2 +0-3 +\? ' su user -c 'pmuuser info'
check 'it says the same without the module' tells 1 "FAIL  module: .*$told.* 1 failed" pmuuser doctor
finish
