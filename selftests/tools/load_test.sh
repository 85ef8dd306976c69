#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser load and unload, each way that they fail, and what doctor then says.
# It ends with modules forbidden for good, so it comes last in its boot.

# shellcheck disable=SC2317 # check calls these functions

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab
EPERM=1 ENOSYS=38 EPROTO=71
parameters=/sys/module/pmuuser/parameters
modules=/lib/modules/$(uname -r)
release=$(uname -r | tr + .) # as a pattern

absent()
{
	[ ! -e /sys/module/pmuuser ]
}

# alter_module OLD NEW: make other.ko, with one string changed for another as long.
alter_module()
{
	./replace_prog "$1" "$2" <"$PMUUSER_KO" >other.ko
}

# load_fails_with ERRNO: as if the kernel had given that answer.
load_fails_with()
{
	./stage_prog fail finit_module "$1" ./stage_prog fail init_module "$1" pmuuser load
}

check 'unload' pmuuser unload
check 'leaves no module' absent
check 'and may be repeated' pmuuser unload
check 'doctor: not loaded' tells 1 "FAIL  module: not loaded; sets count through stock perf${CURE}pmuuser load.*ok    migration" pmuuser doctor
check 'doctor: not installed' tells 1 "FAIL  module: not loaded, nor installed${CURE}dkms" \
	after "$(hidden "$modules")" pmuuser doctor
check 'doctor: counters taken from the fallback' tells 1 "warn  counters: [^|]*: 2 of 6 are taken${CURE}stop" \
	./stage_prog hog 2 pmuuser doctor
sysctl -qw kernel.perf_event_paranoid=3
check 'doctor: nothing can count' tells 1 'FAIL  perf: kernel.perf_event_paranoid=3' su user -c 'pmuuser doctor'

check 'an unknown parameter' says 2 "no parameter 'max_set'" pmuuser load max_set=1
check 'a bad number' says 2 "max_sets takes a whole number.*'1 apple_el0=1'" pmuuser load 'max_sets=1 apple_el0=1'
check 'a bad switch' says 2 "apple_el0 takes 1 or 0, not 'maybe'" pmuuser load apple_el0=maybe
check 'not root' says 1 'only root may load' su user -c 'pmuuser load'
check 'not installed' says 1 "not installed for kernel $release" after "$(hidden "$modules")" pmuuser load
check 'no such file' says 1 'cannot read none.ko: No such file' pmuuser load none.ko
check 'not a module' says 1 'tap.sh is not the pmuuser module' pmuuser load ./tap.sh

alter_module "$(uname -r) SMP" "4$(uname -r | cut -c 2-) UP!"
check 'wrong kernel' says 1 "wrong kernel: .*other.ko was built for 4\..*, and this is $release" pmuuser load other.ko
alter_module misc_register xisc_register
check 'wrong configuration' says 1 'wrong kernel: .*another configuration.*xisc_register' pmuuser load other.ko
version=$(pmuuser --version | cut -d ' ' -f 2)
alter_module "version=$version" "version=0${version#?}"
check 'another release' says 1 "other.ko is version 0.* and this is $version" pmuuser load other.ko
check 'an unknown driver' says 1 'PMU driver is not one that the module knows' load_fails_with $EPROTO
check 'a kernel with no modules' says 1 'cannot load modules' load_fails_with $ENOSYS
check 'a sandbox' says 1 'seccomp filter' load_fails_with $EPERM
mkdir -p /etc/modprobe.d
echo 'install pmuuser /bin/true' >/etc/modprobe.d/test.conf
check 'a ban in modprobe.d' says 1 "'install pmuuser' line" pmuuser load
check 'none of those loaded it' absent

echo 'options pmuuser max_sets=77' >/etc/modprobe.d/test.conf
check 'load' pmuuser load ' Apple-EL0 = Yes '
check 'takes parameters' says 0 '^Y$' cat $parameters/apple_el0
check 'and those in modprobe.d' says 0 '^77$' cat $parameters/max_sets
rm /etc/modprobe.d/test.conf
check 'and may be repeated' pmuuser load
check 'to change one' pmuuser load apple_el0=0
check 'which takes effect' says 0 '^N$' cat $parameters/apple_el0
check 'unless it is fixed' says 1 'notifiers cannot change.*unload' pmuuser load notifiers=off
for file in "$parameters"/*; do
	check "it knows ${file##*/}" pmuuser load "${file##*/}=$(cat "$file")"
done
check 'for root alone' says 1 'only root may change apple_el0' su user -c 'pmuuser load apple_el0=1'
check 'but not to load a file' says 1 'loaded already' pmuuser load "$PMUUSER_KO"
check 'nor over another version' says 1 'version 0.9 of the module is loaded' \
	after "$(shown /sys/module/pmuuser/version 0.9)" pmuuser load

check 'unload: not root' says 1 'only root may unload' su user -c 'pmuuser unload'
check 'unload: in use by a set' says 1 'in use by stage_prog \(pid [0-9]+\); stop' ./stage_prog hold pmuuser unload
check 'unload: in use by perf' says 1 'in use by a perf event' ./stage_prog attach pmuuser unload
check 'unload: straight after its last use' sh -c './stage_prog hold true && pmuuser unload'
check 'load a file' pmuuser load "$PMUUSER_KO" max_sets=5
check 'which answers' says 0 'a user 5 sets' pmuuser info
pmuuser unload

: >libkmod.so.2
check 'a damaged libkmod' says 1 'libkmod.so.2.*install the package kmod' \
	env LD_LIBRARY_PATH="$PWD" pmuuser load
check 'stops no other command' env LD_LIBRARY_PATH="$PWD" pmuuser list cycles
rm libkmod.so.2

alter_module force_signal_inject xorce_signal_inject
check 'a module whose kprobe fails' pmuuser load other.ko
check 'leaves direct reads to those who ask' tells 0 \
	'Direct reads: +no: [^|]*no backstop[^|]*\|Exception: [^|]*NEED_DIRECT[^|]*KVM' pmuuser info
check 'and doctor warns of it' says 0 '^warn  reads: by syscall: .*no backstop' pmuuser doctor
pmuuser unload

check 'doctor: signatures enforced' tells 1 "FAIL  lockdown: module.sig_enforce${CURE}mokutil" \
	after "$(shown /sys/module/module/parameters/sig_enforce Y)" pmuuser doctor

# From here on, there is no way back.
mount -t securityfs none /sys/kernel/security
echo confidentiality >/sys/kernel/security/lockdown
check 'lockdown' says 1 '(in lockdown|key rejected).*Secure Boot' pmuuser load
check 'doctor: lockdown' tells 1 "FAIL  lockdown: the kernel is in confidentiality lockdown${CURE}mokutil" pmuuser doctor
echo 1 >/sys/module/module/parameters/sig_enforce
check 'key rejected' says 1 'key rejected: .*is not signed' pmuuser load
# A signer, a key's number, a signature, and then struct module_signature.
printf 'nobodyKS\1\4\1\6\1\0\0\0\0\0\0\1~Module signature appended~\n' >>"$PMUUSER_KO"
check 'a foreign key rejected' says 1 'key rejected: .*signature that it does not trust' pmuuser load
check 'doctor: a signed module' tells 1 "warn  lockdown: ${CURE}signed by 'nobody'" pmuuser doctor
sysctl -qw kernel.modules_disabled=1
check 'modules disabled' says 1 'modules_disabled is set' pmuuser load
check 'doctor: modules disabled' tells 1 "FAIL  lockdown: kernel.modules_disabled${CURE}modules-load.d" pmuuser doctor
finish
