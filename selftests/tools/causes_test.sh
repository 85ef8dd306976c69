#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The causes that pmuuser doctor names in the same way on every machine. Needs
# the module loaded, on PMUv3 with two clusters of six counters.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab
EPERM=1
device=/dev/pmuuser

sysctl -qw kernel.perf_event_paranoid=3
check 'perf_event_paranoid' tells 0 "warn  perf: kernel.perf_event_paranoid=3${CURE}paranoid=2.*ok    wrap.*skip  overflow" \
	su user -c 'pmuuser doctor'
check 'is not blamed on a harmless filter' tells 0 'warn  perf: kernel.perf_event_paranoid=3' \
	./stage_prog fail init_module $EPERM su user -c 'pmuuser doctor'
check 'a refusal of unknown cause' tells 0 "warn  perf: [^|]*Permission denied${CURE}SELinux" \
	after "$(shown /proc/sys/kernel/perf_event_paranoid 2)" su user -c 'pmuuser doctor'
check 'seccomp' tells 0 "warn  perf: a seccomp filter${CURE}PERFMON" \
	./stage_prog fail perf_event_open $EPERM su user -c 'pmuuser doctor'
sysctl -qw kernel.perf_event_paranoid=2
check 'its cure works' says 0 ' 0 failed, 0 warned, 0 skipped' su user -c 'pmuuser doctor'

check 'a missing device' tells 1 "FAIL  device: $device is missing${CURE}--device" \
	after "$(hidden /dev)" pmuuser doctor
check 'a stale device' tells 1 "FAIL  device: $device is not the loaded module's${CURE}restart" \
	after "mount --bind /dev/null $device" pmuuser doctor
check 'a policy on the device' tells 1 "FAIL  device: [^|]*device cgroup${CURE}DeviceAllow" \
	./stage_prog fail ioctl $EPERM pmuuser doctor
check 'a session older than its group' tells 1 "FAIL  device: the permissions${CURE}log in again: this session" \
	./stage_prog as 1000 pmuuser doctor
chgrp root $device
check 'no udev rule' tells 1 "FAIL  device: [^|]*mode 0660, group root${CURE}udev rule" \
	su user -c 'pmuuser doctor'
chgrp pmuuser $device

check 'no sysfs' tells 1 'FAIL  sysfs: [^|]*mount sysfs' after "$(hidden /sys)" pmuuser doctor
check 'some counters taken' tells 0 "warn  counters: [^|]*: 3 of 6 are taken${CURE}stop" \
	./stage_prog hog 3 pmuuser doctor
check 'lockdown since the load' tells 0 "warn  lockdown: [^|]*confidentiality${CURE}mokutil" \
	after "$(hidden /sys/kernel/security); echo [confidentiality] >/sys/kernel/security/lockdown" \
	pmuuser doctor
check 'lockdown with a trusted module' tells 0 'ok    lockdown: [^|]*integrity lockdown, and trusts' \
	after "$(hidden /sys/kernel/security); echo [integrity] >/sys/kernel/security/lockdown;
		$(shown /sys/module/pmuuser/taint O)" pmuuser doctor
check 'no room for a process' tells 1 "FAIL  count: [^|]*cannot run the check${CURE}ulimit -u" \
	su user -c 'ulimit -u 1; exec pmuuser doctor'

# The live checks must fail when what they try does not happen.
check 'a signal that never comes' tells 1 "FAIL  overflow: [^|]*no interrupt came${CURE}wrong interrupt" \
	./stage_prog fail fcntl 0 pmuuser doctor
check 'a signal too many' tells 1 "FAIL  overflow: [^|]*: [2-9] signals in${CURE}bug" \
	./meddle_prog signals pmuuser doctor
check 'a thread that never moves' tells 1 "FAIL  migration: [^|]*split wrongly${CURE}bug" \
	./stage_prog fail sched_setaffinity 0 pmuuser doctor
check 'counters that never start' tells 1 "FAIL  count: [^|]*counted 0 of${CURE}firmware" \
	after "$(hidden /dev)" ./stage_prog fail ioctl 0 pmuuser doctor
check 'cycles that stand still' tells 1 "FAIL  count: [^|]*but no cycles${CURE}bug" \
	after "$(hidden /dev)" ./meddle_prog cycles pmuuser doctor
check 'a check that dies' tells 1 "FAIL  count: [^|]*died .Bad system call${CURE}bug.*passed" \
	./stage_prog fail sched_setaffinity trap pmuuser doctor
check 'a check that hangs' tells 1 "FAIL  count: [^|]*hung${CURE}bug.*passed" \
	./stage_prog fail sched_setaffinity hang pmuuser doctor

echo 0 | tee /sys/devices/system/cpu/cpu[23]/online >/dev/null
check 'an offline cluster is skipped, not passed' tells 0 'skip  count: armv8_cortex_a76: its CPUs are offline' pmuuser doctor
check 'and is still a core type' says 0 '^armv8_cortex_a76 +2-3 +6 +32 +64  offline: 2-3$' pmuuser info
echo 1 | tee /sys/devices/system/cpu/cpu[23]/online >/dev/null
finish
