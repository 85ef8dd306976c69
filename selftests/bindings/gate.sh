# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2317
#
# One small benchmark in each language, and the gate that a project's CI would put on it.
#
# LANGUAGE-gate is a port of gate/gate.c, with the harness's ready-made main. It runs
# "checksum" and "sum" for each byte, at each size of 500 and 1000 and each rounds of 1 and 2.
# With SLOWER=1 in its environment, "checksum" reads 1 % more bytes than it says.

# gate_results LANGUAGE FILE
gate_results()
{
	"./$1-gate" -e instructions --samples 5 --warmup 3 --json -o "$2" checksum
}

gate()
{
	says "$1" "$2" pmuuser compare --fail-above instructions=0.5% before.json after.json
}

# Four cases on each of two core types, each with a count and a time.
gate_has_every_case()
{
	gate_results "$1" before.json && cat before.json &&
		[ "$(grep -c '"name": "checksum".*"parameter2": "rounds".*"unit": "byte"' before.json)" = 16 ] &&
		! grep -e '"sum"' -e '"median": 0,' before.json
}

gate_passes()
{
	gate_results "$1" after.json && gate 0 checksum
}

gate_catches()
{
	(export SLOWER=1 && gate_results "$1" after.json) && gate 1 'checksum.*\+(1\.0|0\.[89])'
}

# test_gate LANGUAGE
test_gate()
{
	check "$1: the small benchmark gives each case that its filter names" gate_has_every_case "$1"
	check "$1: the gate passes it unchanged" gate_passes "$1"
	check "$1: the gate catches 1 % more work" gate_catches "$1"
}
