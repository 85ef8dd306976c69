# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# Building for C++. "run" says what these functions must do.

use_cpp()
{
	lab/prepare packages cmake git pkg-config g++ "g++$([[ $(uname -m) == aarch64 ]] || echo -aarch64-linux-gnu)"
	export CMAKE_PREFIX_PATH=$prefix CXXFLAGS='-O2 -Wall -Wextra -Wpedantic -Wshadow -Werror'
}

# compile_cpp NAME LIBRARY ARGUMENT...: make $out/cpp-NAME.
compile_cpp()
{
	# What the profiler needs is in the guest.
	# shellcheck disable=SC2046,SC2086
	"$CXX" -std=c++17 $CXXFLAGS -pthread -o "$out/cpp-$1" "${@:3}" \
		$(pkg-config --cflags --libs "$2") -Wl,--allow-shlib-undefined
}

# The page's project again, and the small benchmark with it, where no library is installed.
build_by_fetching()
{
	rm -r build && cat >>CMakeLists.txt <<-EOF || return
		enable_language(C)
		add_executable(c-gate "$here/gate/gate.c")
		add_executable(cpp-gate "$here/gate/gate.cc")
		target_link_libraries(c-gate pmuuser::static)
		target_link_libraries(cpp-gate pmuuser::pmuuser)
	EOF
	CFLAGS='-Wall -Wextra -Werror' CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) without_library as_documented 1 &&
		[[ -e build/_deps/pmuuser-build/libpmuuser.a ]] &&
		cp build/{c,cpp}-gate "$out" && cp build/example "$out/cpp-fetched"
}

build_cpp()
{
	local google

	compile_cpp test libpmuuser "$here/test.cc" &&
		compile_cpp zones libpmuuser -std=c++20 "$here/zones/zones.cc" || return
	[[ $target == arm64 && ! $bench ]] || return 0
	block cpp 1 >example.cc && block cmake 1 >CMakeLists.txt && as_documented 1 &&
		[[ ! -e build/_deps ]] && cp build/example "$out/cpp-example" && build_by_fetching || return
	block cpp 2 >main.cc && compile_cpp main libpmuuser main.cc &&
		block cpp 3 >profiled.cc && compile_cpp profiled libpmuuser-profile -g profiled.cc &&
		compile_cpp profile libpmuuser-profile -g "$here/profile.cc" || return
	block cpp 5 >tasks.cc && compile_cpp tasks libpmuuser -std=c++20 tasks.cc || return
	google=$("$top/lab/prepare" arm64 libbenchmark-dev) && block cpp 4 >benchmark.cc &&
		compile_cpp benchmark libpmuuser -isystem "$google/include" benchmark.cc "$here/google.cc" \
			-L"$google/lib" -lbenchmark && cp "$google"/lib/libbenchmark.so.* "$out"
}
