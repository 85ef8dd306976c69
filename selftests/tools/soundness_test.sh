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

check 'doctor passes' tells 0 "$cost.*ok    cycles: .*ok    backstop: " pmuuser doctor
check 'info knows a virtual machine' says 0 "^$cost" pmuuser info
check 'and a real one' says 0 '"virtual_machine": false' \
	after "$(hidden /sys/firmware); $(hidden /sys/class)" pmuuser info --json
echo 0 >$kprobes
check 'a backstop that does not fire' tells 1 "FAIL  backstop: ${CURE}kprobes/enabled" pmuuser doctor
echo 1 >$kprobes
finish
