# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2154
#
# Zones in $language, for "guest". With an argument, each LANGUAGE-zones prints what a zone
# costs. With none it plays one scene:
#
#   outer       100 calls, with nothing in them but the empty zones "empty" and "built 1"
#   thrown      an exception leaves it
#   light       3 calls, among which another task runs "heavy"
#   heavy       at least a million instructions

# The scene has just those paths, and an empty zone is within SLACK instructions of nothing.
plays_zones()
{
	case $language in
	cpp | rust) slack=3 ;;
	go) slack=40 ;;
	python) slack=400 ;;
	esac
	pmuuser zones -e instructions --csv -o zones.csv -- "./$language-zones" 2>zones.err || return
	cat zones.err
	[ ! -s zones.err ] && awk -F, -v slack="$slack" '$4 == "all" { print; paths++; calls[$3] = $5; least[$3] = $9; most[$3] = $10 }
		END {
			exit !(paths == 6 && calls["outer"] == 100 && calls["outer;built 1"] == 100 &&
				least["outer"] <= 3 * slack && least["outer;empty"] <= slack &&
				least["outer;built 1"] <= slack && calls["thrown"] == 1 && calls["light"] == 3 &&
				most["light"] < 100000 && least["heavy"] >= 1000000)
		}' zones.csv
}

# test_zones BACKEND
test_zones()
{
	check "$language, $1: zones nest, unwind and keep to their tasks" plays_zones
	[ "$1" = module ] || return 0
	check "$language: PMUUSER_ZONES gives a tree at exit" says 0 '^    empty ' \
		env PMUUSER_ZONES=1 "./$language-zones"
	check "$language: zones that are off leave no trace" test -z "$("./$language-zones" 2>&1)"
}
