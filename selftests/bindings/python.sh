# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# Building for Python. "run" says what these functions must do.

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

guest_packages[python]=python3

# python_script NAME PACKAGES SOURCE: a program that runs SOURCE with those packages.
python_script()
{
	cat "$3" >"$out/$1.py"
	# shellcheck disable=SC2016
	printf '#!/bin/sh\ncd "${0%%/*}" && PYTHONPATH=%s exec python3 %s.py "$@"\n' "$2" "$1" |
		install /dev/stdin "$out/$1"
}

build_python()
{
	PIP_TARGET=$out/from-git as_documented 1 && python_script python-test from-git "$here/test.py" &&
		python_script python-zones from-git "$here/zones/zones.py" &&
		"$CC" -O2 -shared -fPIC -o "$out/libtour.so" -xc "$here/tour.h" || return
	[[ $target == arm64 && ! $bench ]] || return 0
	PIP_TARGET=$out/from-wheel as_documented 2 && ls ./*-cp39-abi3-linux_aarch64.whl &&
		python_script python-example from-wheel <(block python 1) &&
		python_script python-benchmark from-wheel <(block python 2)
}
