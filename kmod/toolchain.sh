# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
#   toolchain.sh KDIR
#
# Print the arguments that make kbuild use the tools that built that kernel. GCC and
# binutils need none. A kernel that clang built has flags that GCC refuses, and
# may have some that an older clang does.

kdir=$1

option()
{
	sed -n "s/^CONFIG_$1=//p" "$kdir/include/config/auto.conf" 2>/dev/null
}

[ "$(option CC_IS_CLANG)" ] || exit 0

version=$(option CLANG_VERSION)
suffix=-$((${version:-0} / 10000))
command -v "clang$suffix" >/dev/null || suffix=

# Before Linux 5.18, LLVM= takes no suffix, so the compiler and linker are named as well.
tools=CC=clang$suffix
[ -z "$(option LD_IS_LLD)" ] || tools="LLVM=${suffix:-1} $tools LD=ld.lld$suffix"
[ -z "$(option AS_IS_LLVM)" ] || tools="$tools LLVM_IAS=1"
[ -z "$(option AS_IS_GNU)" ] || tools="$tools LLVM_IAS=0"
echo "$tools"
