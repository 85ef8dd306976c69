# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Debian's tools for each language, set to build against an installation of the library.
# Nothing here can reach a registry. Source it from the top of the tree.

top=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS MAKELEVEL PREFIX DESTDIR LIBDIR PKG_CONFIG_PATH
export PATH=/usr/bin:$PATH

# install_for TARGET: the library in $prefix, and a compiler for it in $CC and $CXX.
install_for()
{
	local machine=${1/arm64/aarch64}

	target=$1 prefix=$top/build/bindings/$1
	mkdir -p "$prefix"
	export CC=$machine-linux-gnu-gcc CXX=$machine-linux-gnu-g++
	export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
	# Two jobs may be here at once, and the second must not pull the files from under the first.
	# shellcheck disable=SC2016
	env -u CC -u CXX -u PKG_CONFIG_LIBDIR PMUUSER_SET_UP=1 flock "$prefix.lock" sh -ec '
		make -s -j "$(nproc)" TARGET="$1" product
		[ -e "$2/.done" ] && [ -z "$(find "build/$1"/libpmuuser* bindings/cpp -newer "$2/.done")" ] && exit
		make -s install TARGET="$1" PREFIX="$2" >/dev/null
		touch "$2/.done"' sh "$1" "$prefix"
}

use_cpp()
{
	lab/prepare packages cmake pkg-config g++ "g++$([[ $(uname -m) == aarch64 ]] || echo -aarch64-linux-gnu)"
	export CMAKE_PREFIX_PATH=$prefix CXXFLAGS='-O2 -Wall -Wextra -Wpedantic -Wshadow -Werror'
}

use_python()
{
	local headers

	lab/prepare packages git pkg-config python3-dev python3-pip python3-setuptools python3-wheel
	export PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
	export CFLAGS='-Wextra -Werror' LDSHARED="$CC -shared"
	unset _PYTHON_HOST_PLATFORM
	[[ $target == arm64 ]] || return 0
	headers=$(lab/prepare arm64 libpython3-dev) || return
	CFLAGS+=" -I$(echo "$headers"/include/python3*)"
	export _PYTHON_HOST_PLATFORM=linux-aarch64
}

use_rust()
{
	local crates sysroot

	lab/prepare packages git pkg-config cargo rustc
	crates=$(lab/prepare crates) && sysroot=$(lab/prepare rust) || return
	export CARGO_HOME=$work/cargo CARGO_TARGET_DIR=$top/build/bindings/cargo
	export CARGO_BUILD_TARGET=${target/arm64/aarch64}-unknown-linux-gnu
	mkdir -p "$CARGO_HOME"
	cat >"$CARGO_HOME/config.toml" <<-EOF
		source.crates-io.replace-with = "debian"
		source.debian.directory = "$crates"
		[target.aarch64-unknown-linux-gnu]
		linker = "aarch64-linux-gnu-gcc"
		rustflags = ["--sysroot", "$sysroot"]
		[profile.dev]
		debug = false
	EOF
}

use_go()
{
	lab/prepare packages pkg-config golang-go
	export GOARCH=${target/x86_64/amd64} CGO_ENABLED=1 GOPROXY=off GOFLAGS=-buildvcs=false
	export GOCACHE=$top/build/bindings/go GOPATH=$work/gopath GOENV=off
	# The libraries that the profiler needs are in the guest.
	export CGO_LDFLAGS=-Wl,--allow-shlib-undefined
}

# A repository of the bindings as they are now, committed or not, in $PMUUSER.
make_repository()
{
	export PMUUSER=$work/pmuuser
	[[ ! -e $PMUUSER ]] || return 0
	mkdir "$PMUUSER" && cp -R "$top"/{bindings,.gitignore} "$PMUUSER" &&
		git -C "$PMUUSER" init -q && git -C "$PMUUSER" add . && git -C "$PMUUSER" clean -qfdx &&
		git -C "$PMUUSER" -c user.name=test -c user.email=test@localhost commit -qm test
}
