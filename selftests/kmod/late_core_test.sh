#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Unlike cores share a PMU node, and those of one kind are offline when the module loads.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab
cpus=/sys/devices/system/cpu

rmmod pmuuser
echo 0 | tee $cpus/cpu[123]/online >/dev/null
check 'the module loads' modprobe pmuuser
check 'a core like the first comes online' sh -c "echo 1 >$cpus/cpu1/online"
pmuuser run sleep 1000 &
sleep 1
check 'one that has less does not, while a set exists' sh -c "! echo 1 >$cpus/cpu2/online"
check 'and the log says why' says 0 'CPU 2 .*lacks counters or events' dmesg
kill $!
sleep 1
check 'with no set it does' sh -c "echo 1 >$cpus/cpu2/online"
check 'and then sets are refused, with the cure' says 0 'has come online.*pmuuser unload' pmuuser info
echo 0 >$cpus/cpu2/online
check 'until it is offline again' pmuuser run true
sleep 1
rmmod pmuuser
check 'without the module it does' sh -c "echo 1 | tee $cpus/cpu[23]/online"
check 'and then the module loads' modprobe pmuuser
finish
