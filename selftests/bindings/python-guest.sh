# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2317
#
# What the guest checks of Python alone, with the module loaded.

check_python()
{
	check 'python: the second example' says 0 '[0-9]% +[_A-Za-z]' ./python-benchmark
}
