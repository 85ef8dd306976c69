# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the tests of compare on this machine. They work in a copy of the samples. Those are what
# Debian 12's Google Benchmark, hyperfine, pytest-benchmark, Go and perf wrote, and pmuuser in the lab.

# shellcheck source=selftests/support/tap.sh
. selftests/support/tap.sh

PATH=$PWD/build/sanitized:$PATH
lab/prepare packages python3 >/dev/null || exit
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp selftests/compare/samples/* "$work" && cd "$work" || exit

# compares STATUS PATTERN ARGUMENT...
compares()
{
	says "$1" "$2" pmuuser compare "${@:3}"
}

# edit FILE STATEMENTS: b.json is FILE, after Python has changed it as "d".
edit()
{
	python3 -c 'import json, sys
d = json.load(open(sys.argv[1]))
exec(sys.argv[2])
json.dump(d, open("b.json", "w"))' "$@"
}
