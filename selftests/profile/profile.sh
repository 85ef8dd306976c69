# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
# What the tests of "pmuuser profile" share. Each run leaves $out.json and $out.folded.

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

only_in_lab

# A debugging kernel finds its interrupts slow, and lowers the limit below the tests' rates.
sysctl -qw kernel.perf_event_max_sample_rate=100000 2>/dev/null
sysctl -qw kernel.perf_cpu_time_max_percent=0

MS=1000000
work=$(mktemp -d)
chmod 777 "$work"
out=$work/out
trap 'rm -rf "$work"' EXIT

profile()
{
	rm -f "$out".*
	# shellcheck disable=SC2086
	${wrapper-} ./pmuuser-profile --json --report "$out.json" --folded "$out.folded" "$@"
}

# within VALUE LOW HIGH
within()
{
	echo "$1, from $2 to $3"
	awk -v v="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(v != "" && v >= low && v <= high) }'
}

# weight PATTERN: of the stacks that match.
weight()
{
	grep -E -- "$1" "$out.folded" | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# share PATTERN: the same, as a percentage of all.
share()
{
	awk -v part="$(weight "$1")" -v all="$(weight .)" 'BEGIN { if (all) print 100 * part / all }'
}

# figure ROW FIELD: a number from the first line of the JSON that matches ROW.
figure()
{
	grep -E -m1 -- "$1" "$out.json" | grep -oE "\"$2\": [0-9.]+" | sed 's/.* //;q'
}

# row ROW SAMPLES MILLISECONDS: to 2%.
row()
{
	within "$(figure "$1" samples)" "$2" "$2" &&
		within "$(figure "$1" weight)" $(($3 * MS * 98 / 100)) $(($3 * MS * 102 / 100))
}

# 25 and 75 percent, to a point, under the right callers.
is_split()
{
	within "$(share ";main;split;via_light;light ")" 24 26 &&
		within "$(share ";main;split;via_heavy;heavy ")" 74 76 && return
	cat "$out.folded"
	return 1
}

# perf_share PERF SYMBOL: its percentage by "PERF report", over all of the file's events.
perf_share()
{
	"$1" report -i "$out.data" --stdio --no-children -g none -F period,sym 2>"$out.errors" |
		awk -v name="$2" '/^ *[0-9]/ { all += $1; if ($3 == name) part += $1 }
			END { if (all) print 100 * part / all }'
}

# The guest's perf, and the newest if it has that too.
perfs()
{
	echo perf
	! command -v perf-new >/dev/null || echo perf-new
}
