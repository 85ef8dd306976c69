# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The part of a guest's files that every run shares, as layers of an initramfs.
#
# Guests have no disk. Their clock leaps to the next timer whenever they idle,
# so each wait for the host's I/O would cost them an arbitrary time.

# shellcheck source=lab/kernels.sh
. "$(dirname "${BASH_SOURCE[0]}")/kernels.sh"

GUEST_LIBS=usr/lib/aarch64-linux-gnu

# Where a guest's packages can come from, oldest first. Its own are the first's.
GUEST_SUITES=(bookworm bookworm-backports trixie trixie-backports forky sid)

# pack_layer DIR: write DIR's files to standard output, owned by root.
pack_layer()
(
	cd "$1" || exit
	find . -mindepth 1 -print0 | LC_ALL=C sort -z |
		cpio --quiet -0 -o -H newc -R 0:0 -C 65536 --reproducible
)

# copy_libraries TREE DEST NAME...: copy these libraries, and all that they need.
copy_libraries()
{
	local tree=$1 dest=$2 name file

	for name in "${@:3}"; do
		[[ ! -e $dest/$name ]] || continue
		file=$tree/$GUEST_LIBS/$name
		[[ -e $file ]] || file=$tree/${GUEST_LIBS#usr/}/$name
		install -D "$file" "$dest/$name"
		copy_needed "$tree" "$dest" "$file"
	done
}

# copy_needed TREE DEST FILE...: copy the libraries that these programs need.
copy_needed()
{
	local names

	names=$(aarch64-linux-gnu-readelf -d "${@:3}" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
	# shellcheck disable=SC2086
	copy_libraries "$1" "$2" $names
}

build_base_layer()
{
	umask 022
	debian_unpack bookworm arm64 tree busybox-static libkmod2 libtraceevent1 linux-perf rr

	mkdir -p root/{dev,etc,home/{user,other},proc,root,run,sys,tmp,usr/{bin,share},var} \
		"root/$GUEST_LIBS"
	ln -s usr/bin root/bin
	ln -s usr/bin root/sbin
	ln -s usr/lib root/lib
	ln -s bin root/usr/sbin
	ln -s ../tmp root/var/tmp
	ln -s ../proc/self/mounts root/etc/mtab
	ln -s aarch64-linux-gnu/ld-linux-aarch64.so.1 root/usr/lib

	cp tree/bin/busybox tree/usr/bin/{perf,rr} root/usr/bin
	cp -R tree/usr/lib/rr root/usr/lib
	cp -R tree/usr/share/rr root/usr/share
	copy_needed tree "root/$GUEST_LIBS" root/usr/bin/{perf,rr} root/usr/lib/rr/*.so
	copy_libraries tree "root/$GUEST_LIBS" libkmod.so.2 libstdc++.so.6 libtraceevent.so.1 \
		libdl.so.2 libpthread.so.0 librt.so.1

	cat >root/etc/passwd <<-EOF
		root:x:0:0::/root:/bin/sh
		user:x:1000:1000::/home/user:/bin/sh
		other:x:1001:1001::/home/other:/bin/sh
		nobody:x:65534:65534::/:/bin/sh
	EOF
	cat >root/etc/group <<-EOF
		root:x:0:
		pmuuser:x:900:user
		user:x:1000:
		other:x:1001:
		nogroup:x:65534:
	EOF
	echo '127.0.0.1 localhost' >root/etc/hosts
	pack_layer root >"$1/layer.cpio"
}

# The newest perf needs a newer libc than the guest's, so it brings its own.
build_perf_new_layer()
{
	local home=/opt/perf-new

	umask 022
	debian_unpack trixie-backports arm64 tree linux-perf
	install -D tree/usr/bin/perf "root$home/perf"
	copy_needed tree "root$home" tree/usr/bin/perf
	install -D /dev/stdin root/usr/bin/perf-new <<-EOF
		#!/bin/sh
		exec $home/ld-linux-aarch64.so.1 --library-path $home $home/perf "\$@"
	EOF
	pack_layer root >"$1/layer.cpio"
}

# Programs from a toolchain newer than Debian 12 need that toolchain's libraries.
build_toolchain_layer()
{
	local name file

	umask 022
	mkdir root
	aarch64-linux-gnu-gcc -O2 -Wall -Wextra -static -s -o root/init "$LAB_DIR/init.c"
	if aarch64-linux-gnu-gcc -E -dM -include features.h - </dev/null |
	   awk '$2 == "__GLIBC_MINOR__" && $3 > 36 { newer = 1 } END { exit !newer }'; then
		for name in ld-linux-aarch64.so.1 lib{c,m,stdc++}.so.6 lib{gcc_s,rt}.so.1 \
			    lib{dl,resolv}.so.2 libpthread.so.0; do
			file=$(aarch64-linux-gnu-gcc -print-file-name="$name")
			[[ $file != /* ]] || install -D "$file" "root/$GUEST_LIBS/$name"
		done
	fi
	pack_layer root >"$1/layer.cpio"
}

# The QEMU that runs the machine "vm", without the firmware that its package depends on.
build_kvm_layer()
{
	umask 022
	debian_unpack bookworm arm64 tree qemu-system-arm
	install -D -t root/usr/bin tree/usr/bin/qemu-system-aarch64
	copy_needed tree "root/$GUEST_LIBS" root/usr/bin/qemu-system-aarch64
	pack_layer root >"$1/layer.cpio"
}

# Linux adds to the firmware's ACPI tables those that start its initramfs.
build_acpi_layer()
{
	umask 022
	host_packages acpica-tools
	mkdir -p root/kernel/firmware/acpi
	iasl -p root/kernel/firmware/acpi/rtc "$LAB_DIR/rtc.asl"
	pack_layer root >"$1/layer.cpio"
}

# build_package_layer DIR PACKAGE SUITE: the package and all that it depends on.
build_package_layer()
{
	local dir

	umask 022
	debian_unpack "$3" arm64 root "$2"
	rm -rf root/usr/share/{doc,info,lintian,locale,man} root/var/tmp
	# These are links in the base layer, which a directory here would replace.
	for dir in bin:bin sbin:bin usr/sbin:bin lib:lib; do
		if [[ ! -L root/${dir%:*} && -d root/${dir%:*} ]]; then
			mkdir -p "root/usr/${dir#*:}"
			tar -c -C "root/${dir%:*}" . | tar -xp --skip-old-files -C "root/usr/${dir#*:}"
		fi
		rm -rf "root/${dir%:*}"
	done
	pack_layer root >"$1/layer.cpio"
}

# rootfs_order PACKAGE/SUITE...: the layers of a guest that has these packages.
#
# A later layer's files win, so the guest gets the newest libc among them.
rootfs_order()
{
	local package suite

	echo base
	for suite in "${GUEST_SUITES[@]}"; do
		[[ $suite != trixie ]] || echo toolchain
		for package; do
			[[ $package != */"$suite" ]] || echo "$package"
		done
	done
}

# rootfs_layer base|toolchain|perf-new|kvm|acpi|PACKAGE/SUITE: print that layer's cpio archive.
rootfs_layer()
{
	local dir key

	key=$(declare -f pack_layer copy_libraries copy_needed)
	case $1 in
	base)
		dir=$(cached rootfs-base "$key" build_base_layer)
		;;
	perf-new)
		dir=$(cached rootfs-perf-new "$key" build_perf_new_layer)
		;;
	kvm)
		dir=$(cached rootfs-kvm "$key" build_kvm_layer)
		;;
	acpi)
		dir=$(cached rootfs-acpi "$key$(<"$LAB_DIR/rtc.asl")" build_acpi_layer)
		;;
	toolchain)
		key+=$(cat "$LAB_DIR/init.c" && aarch64-linux-gnu-gcc --version)
		dir=$(cached rootfs-toolchain "$key" build_toolchain_layer)
		;;
	*/*)
		dir=$(cached "rootfs-${1/\//-}" "$key" build_package_layer "${1%/*}" "${1#*/}")
		;;
	esac
	echo "$dir/layer.cpio"
}
