# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The guest kernels. Each is a cache directory that holds:
#
#   Image      the kernel
#   release    its "uname -r"
#   build/     what kbuild needs for an external module
#   modules/   the drivers that a guest loads at boot

# shellcheck source=lab/debian.sh
. "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

KBUILD=(make ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)

kernel_names()
{
	echo 6.1 6.12 6.12-rt debug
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

build_debug_kernel()
{
	local dir=$1 source=$2
	local make=("${KBUILD[@]}" -C "$source" O="$dir/build")

	toolchain bc bison flex libssl-dev openssl perl
	say "building the debug kernel, which takes about 20 CPU minutes"
	unset MAKEFLAGS
	# With pseudo-NMI, Linux 7.3 resumes from power-down claiming that interrupts are
	# on when they are not, and lockdep objects.
	sed -i 's/#GIC_PRIO_IRQON$/#(GIC_PRIO_IRQON | GIC_PRIO_PSR_I_SET)/' \
		"$source/arch/arm64/mm/proc.S"
	"${make[@]}" KCONFIG_ALLCONFIG="$LAB_DIR/debug.config" allnoconfig
	if debug_options | grep -vxFf "$dir/build/.config"; then
		die "some lines of debug.config have no effect on this kernel"
	fi
	"${make[@]}" -j "$(nproc)" Image modules

	mv "$dir/build/arch/arm64/boot/Image" "$dir"
	cp "$dir/build/include/config/kernel.release" "$dir/release"
	mkdir "$dir/modules"
	find "$dir/build" -type f \( -name '*.[oa]' -o -name '.*.o.cmd' -o -name '.tmp_*' \) -delete
}

# fetch_debian_kernel DIR FLAVOUR: FLAVOUR ends the name of the meta-packages.
fetch_debian_kernel()
{
	local dir=$1 image release common kbuild

	host_packages xz-utils
	image=$(debian_depends bookworm arm64 "linux-image-$2" '^linux-image-')
	release=${image#linux-image-}
	common=$(debian_depends bookworm arm64 "linux-headers-$release" '-common')
	kbuild=$(debian_depends bookworm arm64 "linux-headers-$release" '^linux-kbuild-')
	echo "$release" >"$dir/release"

	debian_extract bookworm arm64 "$dir" "linux-headers-$release" "$common"
	debian_extract bookworm "$(dpkg --print-architecture)" "$dir" "$kbuild"
	ln -s "usr/src/linux-headers-$release" "$dir/build"
	sed -i "s|/usr/src/|$dir&|" "$dir/build/Makefile"
	# These name the compiler that built the kernel, which the host may not have.
	rm -f "$dir/build/.kernelvariables"

	debian_download bookworm arm64 . "$image"
	dpkg-deb --fsys-tarfile ./*.deb | tar -x --wildcards './boot/vmlinuz-*' '*/virtio_*.ko*'
	mv "boot/vmlinuz-$release" "$dir/Image"
	mkdir "$dir/modules"
	find . \( -name 'virtio_mmio.ko*' -o -name 'virtio_console.ko*' \) \
		-exec mv -t "$dir/modules" {} +
	find "$dir/modules" -name '*.xz' -exec unxz {} +
}

# kernel_dir NAME: print that kernel's directory.
kernel_dir()
{
	local source

	case $1 in
	6.1)
		cached "linux-$1" '' fetch_debian_kernel arm64
		;;
	6.12 | 6.12-rt)
		cached "linux-$1" '' fetch_debian_kernel "$1-arm64"
		;;
	debug)
		source=$(kernel_source)
		cached "linux-$1" "$(debug_options)" build_debug_kernel "$source"
		;;
	*)
		die "there is no kernel '$1'; choose from: $(kernel_names)"
		;;
	esac
}
