# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the tests, the benchmarks and the linters take from other projects. It
# is used from the cache, and never copied into the repository.

# shellcheck source=lab/kernels.sh
. "$(dirname "${BASH_SOURCE[0]}")/kernels.sh"

# fetch_sysroot DIR SUITE PACKAGE...: headers in DIR/include, libraries in DIR/lib.
#
# There is no libc here, so programs link against the toolchain's own.
fetch_sysroot()
{
	local dir=$1 link

	debian_unpack "$2" arm64 tree "${@:3}"
	debian_extract "$2" arm64 libc libc6 libc6-dev libgcc-s1 linux-libc-dev
	(cd libc && find . ! -type d -print0) | (cd tree && xargs -0 rm -f)

	mkdir -p "$dir/lib" tree/usr/include/aarch64-linux-gnu
	cp -a tree/usr/include/aarch64-linux-gnu/. tree/usr/include
	find tree/usr/include -mindepth 1 -type d -empty -delete
	mv tree/usr/include "$dir"
	find tree -regex '.*/lib/aarch64-linux-gnu/lib[^/]*' -exec mv -t "$dir/lib" {} +
	for link in "$dir"/lib/*; do
		[[ ! -L $link ]] || ln -sfn "$(basename "$(readlink "$link")")" "$link"
	done
}

# sdk_arm64 PACKAGE[/SUITE]...: a directory to build against these packages, all of one suite.
sdk_arm64()
{
	local names package suite=bookworm

	[[ $1 != */* ]] || suite=$(debian_name "${1#*/}")
	names=$(for package; do debian_name "${package%/"$suite"}"; done | sort -u)
	# shellcheck disable=SC2086
	cached sysroot '' fetch_sysroot "$suite" $names
}

sdk_libkmod()
{
	sdk_arm64 libkmod-dev
}

sdk_sysroot()
{
	sdk_arm64 libkmod-dev libpapi-dev
}

# The command's libraries are built from source, since Debian's binaries need glibc.
build_musl()
{
	local dir=$1 cc

	toolchain cmake
	debian_extract bookworm arm64 . musl musl-dev linux-libc-dev
	mv usr/include/aarch64-linux-musl "$dir/include"
	mv usr/include/{linux,asm-generic,aarch64-linux-gnu/asm} "$dir/include"
	mkdir "$dir/lib"
	cp usr/lib/aarch64-linux-musl/*.[ao] lib/aarch64-linux-musl/libc.so "$dir/lib"
	sed -E "s,/usr/(include|lib)/aarch64-linux-musl,$dir/\1,g" \
		usr/lib/aarch64-linux-musl/musl-gcc.specs >"$dir/specs"
	cc=$dir/cc
	# This libgcc's atomics call glibc.
	printf '#!/bin/sh\nexec aarch64-linux-gnu-gcc -specs "%s" -mno-outline-atomics "$@"\n' \
		"$dir/specs" | install /dev/stdin "$cc"
	unset MAKEFLAGS CFLAGS LDFLAGS

	debian_source bookworm kmod kmod
	"$cc" -shared -w -fPIC -D_GNU_SOURCE -DKMOD_FEATURES='""' \
		-DSYSCONFDIR='"/etc"' -DHAVE_{STATIC_ASSERT,NORETURN,STRUCT_STAT_ST_MTIM} -I kmod \
		kmod/libkmod/*.c kmod/shared/*.c -Wl,-soname,libkmod.so.2 -o "$dir/lib/libkmod.so"
	cp kmod/libkmod/libkmod.h "$dir/include"

	debian_source bookworm json-c json-c
	cmake -S json-c -B json-c/build -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER="$cc" \
		-DCMAKE_INSTALL_{PREFIX="$dir",LIBDIR=lib} -DCMAKE_BUILD_TYPE=None \
		-DBUILD_{SHARED_LIBS,TESTING}=OFF -DDISABLE_WERROR=ON
	make -C json-c/build -j "$(nproc)" install
}

# A directory with musl for arm64: its compiler "cc", and include/ and lib/.
sdk_musl()
{
	cached musl '' build_musl
}

copy_kselftest()
{
	cp "$2"/tools/testing/selftests/kselftest{,_harness}.h "$1"
}

sdk_kselftest()
{
	local source

	source=$(kernel_source)
	cached kselftest '' copy_kselftest "$source"
}

sdk_checkpatch()
{
	local source

	host_packages perl
	source=$(kernel_source)
	echo "$source/scripts/checkpatch.pl"
}

build_libperf()
{
	local dir=$1 tools=$2/tools library

	toolchain
	unset MAKEFLAGS
	for library in api perf; do
		mkdir "$library"
		"${KBUILD[@]}" -j "$(nproc)" -C "$tools/lib/$library" OUTPUT="$PWD/$library/" \
			WERROR=0 EXTRA_CFLAGS=-O2 "$PWD/$library/lib$library.a"
	done
	mkdir "$dir"/{include,lib}
	cp -R "$tools/lib/perf/include/perf" "$dir/include"
	# libperf calls libapi, which users should not have to know.
	aarch64-linux-gnu-ar rcs "$dir/lib/libperf.a" perf/libperf-in.o api/libapi-in.o
}

sdk_libperf()
{
	local source

	source=$(kernel_source)
	cached libperf '' build_libperf "$source"
}

build_benchmark()
{
	local dir=$1 pfm=$2

	debian_source trixie benchmark source
	rm source/src/benchmark_main.cc
	printf '%s\0' source/src/*.cc | xargs -0 -n 1 -P "$(nproc)" aarch64-linux-gnu-g++ -c -w \
		-DHAVE_LIBPFM -DBENCHMARK_STATIC_DEFINE -I source/include -isystem "$pfm/include"
	mkdir "$dir/lib"
	cp -R source/include "$dir"
	aarch64-linux-gnu-ar rcs "$dir/lib/libbenchmark.a" ./*.o
}

# Debian's source of Google Benchmark. Its binaries are built without perf events.
sdk_benchmark()
{
	local pfm

	toolchain
	host_packages "g++$([[ $(uname -m) == aarch64 ]] || echo -aarch64-linux-gnu)"
	pfm=$(sdk_arm64 libpfm4-dev)
	cached benchmark '' build_benchmark "$pfm"
}
