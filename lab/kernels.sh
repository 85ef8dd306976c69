# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The guest kernels. Each is a cache directory that holds:
#
#   Image      the kernel
#   release    its "uname -r"
#   build/     what kbuild needs for an external module
#   modules/   the drivers that a guest loads at boot, in the order of their names

# shellcheck source=lab/debian.sh
. "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

KBUILD=(make ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
LLVM_VERSION=19

kernel_names()
{
	echo 5.10 6.1 6.12 6.12-rt 6.12-16k newest debug hardened
}

# Install what builds arm64 programs and modules. An arm64 host's own compiler
# answers to the aarch64-linux-gnu- prefix too.
toolchain()
{
	if [[ $(uname -m) == aarch64 ]]; then
		host_packages make gcc libc6-dev "$@"
	else
		host_packages make gcc libc6-dev gcc-aarch64-linux-gnu libc6-dev-arm64-cross "$@"
	fi
}

llvm_toolchain()
{
	toolchain {clang,lld,llvm}-"$LLVM_VERSION" "$@"
}

fetch_kernel_source()
{
	local package

	host_packages xz-utils
	package=$(debian_depends trixie-backports arm64 linux-source '^linux-source-')
	debian_extract trixie-backports arm64 . "$package"
	# A third of the tree is register lists for one GPU.
	xz -dc -T0 "usr/src/$package.tar.xz" |
		tar -x -C "$1" --strip-components=1 --exclude='*/drivers/gpu/drm/amd/include'
}

# Print the source tree of the newest kernel that Debian packages.
kernel_source()
{
	cached linux-source '' fetch_kernel_source
}

debug_options()
{
	grep -E '^(# )?CONFIG_' "$LAB_DIR/debug.config"
}

# These passes are slow to run, and gain an emulated core little. The kernel's
# compile-time assertions need the rest of -O2.
hasty_flags()
{
	echo -w --param ggc-min-heapsize=500000 -fno-{schedule-insns,schedule-insns2,peephole2} \
		-fno-{gcse,tree-pre,code-hoisting,cse-follow-jumps,rerun-cse-after-loop,ipa-ra} \
		-fno-{expensive-optimizations,tree-tail-merge,crossjumping,ipa-icf,store-merging}
}

build_debug_kernel()
{
	local dir=$1 source=$2
	local make=("${KBUILD[@]}" -C "$source" O="$dir/build")

	toolchain bc bison flex libssl-dev openssl perl
	say "building the debug kernel, which takes about half a CPU hour"
	unset MAKEFLAGS
	# With pseudo-NMI, Linux 7.3 resumes from power-down claiming that interrupts are
	# on when they are not, and lockdep objects.
	sed -i 's/#GIC_PRIO_IRQON$/#(GIC_PRIO_IRQON | GIC_PRIO_PSR_I_SET)/' \
		"$source/arch/arm64/mm/proc.S"
	"${make[@]}" KCONFIG_ALLCONFIG="$LAB_DIR/debug.config" allnoconfig
	if debug_options | grep -vxFf "$dir/build/.config"; then
		die "some lines of debug.config have no effect on this kernel"
	fi
	"${make[@]}" -j "$(nproc)" KCFLAGS="$(hasty_flags)" Image modules

	mv "$dir/build/arch/arm64/boot/Image" "$dir"
	cp "$dir/build/include/config/kernel.release" "$dir/release"
	mkdir "$dir/modules"
	find "$dir/build" -type f \( -name '*.[oa]' -o -name '.*.o.cmd' -o -name '.tmp_*' \) -delete
}

# The last line about each option.
hardened_options()
{
	sed '/^# Checkers/,$d' "$LAB_DIR/debug.config" | cat - "$LAB_DIR/hardened.config" |
		grep -E '^(# )?CONFIG_' | tac | awk -F '[ =]' '!seen[$1 == "#" ? $2 : $1]++' | tac
}

# The build directory keeps the key that signs modules for this kernel.
build_hardened_kernel()
{
	local dir=$1 source=$2
	local make=("${KBUILD[@]}" LLVM="-$LLVM_VERSION" HOSTCC=gcc -C "$source" O="$dir/build")

	llvm_toolchain bc bison flex libssl-dev openssl perl
	say "building the hardened kernel, which takes about ten CPU minutes"
	unset MAKEFLAGS
	hardened_options >options
	"${make[@]}" KCONFIG_ALLCONFIG="$PWD/options" allnoconfig
	if grep '^CONFIG_' options | grep -vxFf "$dir/build/.config"; then
		die "some lines of hardened.config have no effect on this kernel"
	fi
	# clang is a sixth quicker with -Os. Modules still get -O2.
	"${make[@]}" -j "$(nproc)" KCFLAGS='-w -Os' Image modules

	mv "$dir/build/arch/arm64/boot/Image" "$dir"
	cp "$dir/build/include/config/kernel.release" "$dir/release"
	mkdir "$dir/modules"
	find "$dir/build" -type f \( -name '*.[oa]' -o -name '.*.o.cmd' -o -name '.tmp_*' \) -delete
}

# download_kernel SUITE RELEASE: put its packages in image/, headers/ and kbuild/.
download_kernel()
{
	local headers=linux-headers-$2 common image kbuild

	rm -rf image headers kbuild
	debian_download "$1" arm64 headers "$headers" || return
	# Newer releases keep the kernel and its modules apart.
	image=$(debian_depends "$1" arm64 "linux-image-$2" '^linux-(binary|modules)-') ||
		image=linux-image-$2
	# shellcheck disable=SC2086
	common=$(debian_depends "$1" arm64 "$headers" '-common') &&
		kbuild=$(debian_depends "$1" arm64 "$headers" '^linux-kbuild-') &&
		debian_download "$1" arm64 headers "$common" &&
		debian_download "$1" "$(dpkg --print-architecture)" kbuild "$kbuild" &&
		debian_download "$1" arm64 image $image
}

# Let the kbuild of a newer Debian run here: give its programs their own libc,
# and drop the options that only a newer compiler has.
adapt_kbuild()
{
	local dir=$1 suite=$2 loader program

	host_packages patchelf
	debian_unpack "$suite" "$(dpkg --print-architecture)" "$dir/host" libelf1t64
	loader=$(find "$dir/host" -type f -name 'ld-linux-*')
	find "$dir"/usr/lib/linux-kbuild-* -type f -executable | while read -r program; do
		patchelf --print-interpreter "$program" &>/dev/null || continue
		patchelf --set-interpreter "$loader" --force-rpath --set-rpath "${loader%/*}" "$program"
	done
	sed -i '/^CONFIG_CC_HAS_MIN_FUNCTION_ALIGNMENT=/d' "$dir/build/include/config/auto.conf"
	# Without that option a cold function is not aligned, and so cannot be traced.
	sed -i '/CONFIG_CC_HAS_SANE_FUNCTION_ALIGNMENT/d' "$dir/build/include/generated/autoconf.h"
}

# fetch_debian_kernel DIR SUITE PATTERN: the newest whose "uname -r" matches the regex.
fetch_debian_kernel()
{
	local dir=$1 suite=$2 deb driver n=0 release='' releases

	host_packages xz-utils
	releases=$(debian_apt "$suite" arm64 apt-cache pkgnames linux- |
		sed -En "s/^linux-(image|headers)-($3)\$/\\2/p" | sort -rV | uniq -d)
	# The archive lists some whose headers are gone.
	for release in $releases ''; do
		[[ -n $release ]] || die "Debian's $suite has no whole kernel like $3"
		! download_kernel "$suite" "$release" || break
	done
	echo "$release" >"$dir/release"

	unpack_debs headers "$dir"
	unpack_debs kbuild "$dir"
	ln -s "usr/src/linux-headers-$release" "$dir/build"
	sed -i "s|/usr/src/|$dir&|" "$dir/build/Makefile"
	# These name the compiler that built the kernel, which the host may not have.
	rm -f "$dir/build/.kernelvariables"
	[[ $suite != trixie* ]] || adapt_kbuild "$dir" "$suite"

	for deb in image/*.deb; do
		dpkg-deb --fsys-tarfile "$deb"
	done | tar -xi --one-top-level=tree --wildcards '*/vmlinuz*' '*/virtio*.ko*'
	find tree -type f -name 'vmlinuz*' -exec mv {} "$dir/Image" \;
	mkdir "$dir/modules"
	find tree -name '*.ko.xz' -exec unxz {} +
	for driver in virtio virtio_ring virtio_mmio virtio_console; do
		find tree -name "$driver.ko" -exec mv {} "$dir/modules/$((++n))-$driver.ko" \;
	done
}

# kernel_dir NAME: print that kernel's directory.
kernel_dir()
{
	local key source

	key=$(declare -f download_kernel)
	case $1 in
	5.10)
		cached "linux-$1" "$key" fetch_debian_kernel bullseye '5\.10\.[0-9.-]+-arm64'
		;;
	6.1)
		cached "linux-$1" "$key" fetch_debian_kernel bookworm '6\.1\.[0-9.-]+-arm64'
		;;
	6.12)
		cached "linux-$1" "$key" fetch_debian_kernel bookworm '6\.12\.[^-]+-arm64'
		;;
	6.12-rt)
		cached "linux-$1" "$key" fetch_debian_kernel bookworm '6\.12\.[^-]+-rt-arm64'
		;;
	6.12-16k)
		cached "linux-$1" "$key" fetch_debian_kernel bookworm '6\.12\.[^-]+-arm64-16k'
		;;
	newest)
		key+=$(declare -f adapt_kbuild)
		cached "linux-$1" "$key" fetch_debian_kernel trixie-backports '[0-9][^-]+-arm64'
		;;
	debug)
		source=$(kernel_source)
		cached "linux-$1" "$(debug_options && hasty_flags)" build_debug_kernel "$source"
		;;
	hardened)
		source=$(kernel_source)
		cached "linux-$1" "$LLVM_VERSION $(hardened_options)" build_hardened_kernel "$source"
		;;
	*)
		die "there is no kernel '$1'; choose from: $(kernel_names)"
		;;
	esac
}
