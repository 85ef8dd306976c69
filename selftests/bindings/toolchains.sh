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

declare -gA guest_packages
# shellcheck source=selftests/bindings/cpp.sh
. selftests/bindings/cpp.sh
# shellcheck source=selftests/bindings/python.sh
. selftests/bindings/python.sh
# shellcheck source=selftests/bindings/rust.sh
. selftests/bindings/rust.sh
# shellcheck source=selftests/bindings/go.sh
. selftests/bindings/go.sh

# without_library COMMAND...: run it as on a machine where libpmuuser is not installed.
without_library()
(
	unset CMAKE_PREFIX_PATH
	PKG_CONFIG_LIBDIR=/nonexistent "$@"
)

# A repository of the bindings and the library as they are now, committed or not, in $PMUUSER.
make_repository()
{
	export PMUUSER=$work/pmuuser
	[[ ! -e $PMUUSER ]] || return 0
	mkdir "$PMUUSER" && cp -R "$top"/{bindings,lib,uapi,CMakeLists.txt,.gitignore} "$PMUUSER" &&
		git -C "$PMUUSER" init -q && git -C "$PMUUSER" add . && git -C "$PMUUSER" clean -qfdx &&
		git -C "$PMUUSER" -c user.name=test -c user.email=test@localhost commit -qm test
}
