#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Each emulated register behaves as the real one does. with-probe runs this.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh

# shellcheck disable=SC2317
same()
{
	grep "^$1: " real >real.part && grep "^$1: " emulated | diff real.part -
}

insmod enable_el0.ko && ./registers_prog >real && rmmod enable_el0 || exit
pmuuser load && pmuuser run ./registers_prog >emulated
cut -d: -f1 real | sort -u >parts
while read -r part; do
	check "$part is as with real access" same "$part"
done <parts
pmuuser unload
finish
