# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh

# counts_right SOURCE COMMAND...: COMMAND runs the README's example, which must
# count the instructions that SOURCE repeats, and one read of at most 16.
counts_right()
{
	known=$(sed -n 's/.*\.rept \([0-9]*\).*/\1/p' "$1")
	shift
	says 0 "^($(seq -s '|' $((known + 1)) $((known + 16)))) instructions\$" "$@"
}
