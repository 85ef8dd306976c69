#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# What doctor proves of a PMUv3 with the module loaded, and what it says of a virtual machine.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab
kprobes=/sys/kernel/debug/kprobes/enabled
cost='Virtual: +yes; a read takes [1-9][0-9]* ns'

# The device is given to the group of the user "other", which doctor would name.
# shellcheck disable=SC2317
names_nobody()
{
	hostname my-board
	chgrp other /dev/pmuuser
	says 1 'group other' su user -c 'pmuuser doctor' &&
		says 1 'a check failed' su user -c 'pmuuser doctor --report=/tmp/report' &&
		grep -q 'group (withheld)' /tmp/report && ! grep -E 'my-board|group other' /tmp/report
	named=$?
	chgrp pmuuser /dev/pmuuser
	return "$named"
}

check 'doctor passes' tells 0 "$cost.*ok    cycles: .*ok    backstop: " pmuuser doctor
check 'info knows a virtual machine' says 0 "^$cost" pmuuser info
check 'and a real one' says 0 '"virtual_machine": false' \
	after "$(hidden /sys/firmware); $(hidden /sys/class)" pmuuser info --json
check 'doctor writes a report' says 0 '^Wrote pmuuser-report.txt: no check failed' pmuuser doctor --report
check 'it has the machine, the checks and the costs' \
	tells 0 'Kernel: .*CPUs: .*ok    count: .*ok    cost: [^|]*a read takes [1-9][0-9]* cycles' cat pmuuser-report.txt
check 'and names nobody' names_nobody
check 'a report that cannot be written' says 1 'cannot write /dev/full: No space' pmuuser doctor --report /dev/full
echo 0 >$kprobes
check 'a backstop that does not fire' tells 1 "FAIL  backstop: ${CURE}kprobes/enabled" pmuuser doctor
echo 1 >$kprobes
finish
