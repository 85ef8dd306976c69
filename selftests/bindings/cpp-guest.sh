# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2317
#
# What the guest checks of C++ alone, with the module loaded.

# google NAME PATTERN: of one of google.cc's.
google()
{
	says 0 "$2" ./cpp-benchmark --benchmark_filter="^$1/"
}

check_cpp()
{
	test_gate c
	test_gate cpp
	check 'cpp: the example counts with the library that CMake built' says 0 '^[1-9][0-9]* instructions' ./cpp-fetched
	check 'cpp: the example of a main' says 0 '^sort +size=100 .* M number/s' ./cpp-main 'size=100$' --samples 3
	check 'cpp: the profile example' says 0 '^ *[0-9]+ .*profiled\.cc:[0-9]+$' ./cpp-profiled
	check 'cpp: profiles have lines, fields and results' ./cpp-profile
	check 'cpp: the example of a coroutine' says 0 '^  light .* 3 +[0-9]{1,3} ' pmuuser zones -e instructions -- ./cpp-tasks
	check 'cpp: the Google Benchmark example' says 0 'instructions=[0-9]' ./cpp-benchmark --benchmark_min_time=0.005
	check 'cpp: one iteration is its own work' google plain ' instructions=1[01][0-9]$'
	check 'cpp: and each of many costs only its loop' google many ' instructions=102(\.00[0-9]*)?$'
	check 'cpp: a pause is left out' google paused 'includes_paused=0 instructions=1[01][0-9](\.|$)'
	check "cpp: the State's own is not, and says so" google state_paused 'includes_paused=1 '
}
