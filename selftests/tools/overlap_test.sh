#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Two PMUs claim every CPU. Nothing may count, and everything must say why.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab
cause='armv8_[a-z0-9_]+ and armv8_[a-z0-9_]+ both claim CPU.*device tree'

check 'the module refuses' says 1 "$cause" pmuuser load
check 'and is not loaded' test ! -e /sys/module/pmuuser
check 'stat refuses' says 125 "$cause" pmuuser stat -e instructions true
check 'info' says 1 "$cause" pmuuser info
check 'doctor' says 1 "^FAIL .*$cause" pmuuser doctor
finish
