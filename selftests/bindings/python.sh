# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
#
# Building for Python. "run" says what these functions must do.

use_python()
{
	local headers

	lab/prepare packages git pkg-config python3-dev python3-pip python3-pytest python3-setuptools \
		python3-wheel
	export PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
	export CFLAGS='-Wextra -Werror' LDSHARED="$CC -shared"
	unset _PYTHON_HOST_PLATFORM
	[[ $target == arm64 ]] || return 0
	headers=$(lab/prepare arm64 libpython3-dev) || return
	CFLAGS+=" -I$(echo "$headers"/include/python3*)"
	export _PYTHON_HOST_PLATFORM=linux-aarch64
}

guest_packages[python]=python3

# python_script NAME PACKAGES SOURCE: a program that runs SOURCE with those packages.
python_script()
{
	cat "$3" >"$out/$1.py"
	# shellcheck disable=SC2016
	printf '#!/bin/sh\ncd "${0%%/*}" && PYTHONPATH=$PWD/%s exec python3 %s.py "$@"\n' "$2" "$1" |
		install /dev/stdin "$out/$1"
}

# pip_builds_library DIRECTORY: from the git URL. Not to optimize it saves most of the time.
pip_builds_library()
{
	CFLAGS="$CFLAGS -O0 -g0" PIP_TARGET=$out/$1 as_documented 1 && ls "$out/$1/pmuuser/libpmuuser.so.0"
}

# For arm64, the tests use the installed library, and the gate and the first example use a
# copy that pip builds. For this machine, the tests use such a copy, with the profiler.
build_python()
{
	python_script python-test tested "$here/test.py" &&
		python_script python-zones tested "$here/zones/zones.py" &&
		cp "$here"/python/*.py "$out" &&
		"$CC" -O2 -g -shared -fPIC -o "$out/libtour.so" -xc "$here/tour.h" || return
	if [[ $target != arm64 ]]; then
		block python 3 >"$out/documented_fixture.py" &&
			(unset PKG_CONFIG_LIBDIR && PMUUSER_BUILD_LIBRARY=1 pip_builds_library tested)
		return
	fi
	PIP_TARGET=$out/tested as_documented 2 && ls ./*-cp39-abi3-linux_aarch64.whl &&
		[[ ! -e $out/tested/pmuuser/libpmuuser.so.0 ]] || return
	[[ ! $bench ]] || return 0
	without_library pip_builds_library alone &&
		python_script python-example alone <(block python 1) &&
		python_script python-gate alone "$here/gate/gate.py" &&
		python_script python-words tested "$here/python/words.py" &&
		python_script python-benchmark tested <(block python 2) &&
		python_script python-profile tested <(block python 4) &&
		cp "$top"/examples/*.py "$out"
}
