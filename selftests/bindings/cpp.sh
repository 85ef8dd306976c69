# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# Building for C++. "run" says what these functions must do.

use_cpp()
{
	lab/prepare packages cmake pkg-config g++ "g++$([[ $(uname -m) == aarch64 ]] || echo -aarch64-linux-gnu)"
	export CMAKE_PREFIX_PATH=$prefix CXXFLAGS='-O2 -Wall -Wextra -Wpedantic -Wshadow -Werror'
}

build_cpp()
{
	local google source

	for source in test.cc zones/zones.cc; do
		# shellcheck disable=SC2046,SC2086
		"$CXX" -std=c++17 $CXXFLAGS -pthread -o "$out/cpp-$(basename $source .cc)" "$here/$source" \
			$(pkg-config --cflags --libs libpmuuser) || return
	done
	[[ $target == arm64 && ! $bench ]] || return 0
	block cpp 1 >example.cc && block cmake 1 >CMakeLists.txt && as_documented 1 &&
		cp build/example "$out/cpp-example" || return
	google=$("$top/lab/prepare" arm64 libbenchmark-dev) && block cpp 2 >benchmark.cc || return
	# shellcheck disable=SC2046,SC2086
	"$CXX" -std=c++17 $CXXFLAGS -isystem "$google/include" -o "$out/cpp-benchmark" benchmark.cc \
		"$here/google.cc" -L"$google/lib" -lbenchmark $(pkg-config --cflags --libs libpmuuser) &&
		cp "$google"/lib/libbenchmark.so.* "$out"
}
