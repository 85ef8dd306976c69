#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The hardened kernel's defences are on, and it takes the module only if that is signed.
# shellcheck disable=SC2317

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab

configured()
{
	for option; do
		zcat /proc/config.gz | grep -x "CONFIG_$option=y" || return
	done
}

# The last byte belongs to the text that announces a signature.
unsigned_is_refused()
{
	cp "$PMUUSER_KO" /tmp/pmuuser.ko && truncate -s $(($(wc -c <"$PMUUSER_KO") - 1)) /tmp/pmuuser.ko &&
		says 1 'in lockdown.*sign it' pmuuser load /tmp/pmuuser.ko && [ ! -e /sys/module/pmuuser ]
}

altered_is_refused()
{
	sed 's/license=GPL/license=BSD/' "$PMUUSER_KO" >/tmp/pmuuser.ko &&
		says 1 'key rejected|in lockdown' pmuuser load /tmp/pmuuser.ko && [ ! -e /sys/module/pmuuser ]
}

mount -t securityfs none /sys/kernel/security
check 'clang built it, with kCFI, a shadow stack and shuffled structures' \
	configured CC_IS_CLANG CFI SHADOW_CALL_STACK RANDSTRUCT_FULL ARM64_BTI_KERNEL ARM64_PTR_AUTH_KERNEL
check 'the cores authenticate pointers' grep -w paca /proc/cpuinfo
check 'and check branch targets' grep -w bti /proc/cpuinfo
check 'pages are of 64K' says 0 '^KernelPageSize: +64 kB' cat /proc/self/smaps
check 'it is in lockdown' says 0 '\[integrity\]' cat /sys/kernel/security/lockdown
check 'doctor sees that the module is trusted' \
	tells 0 'ok    lockdown: [^|]*integrity lockdown, and trusts.*ok    backstop: ' pmuuser doctor

rmmod pmuuser
check 'an unsigned module is refused, with the cure' unsigned_is_refused
check 'so is one that was changed after signing' altered_is_refused
check 'the signed one loads' pmuuser load
chgrp pmuuser /dev/pmuuser
finish
