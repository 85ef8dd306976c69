# SPDX-License-Identifier: GPL-2.0-only
#
#   awk -f headline.awk docs/figures.md README.md
#
# Print the README with the rows of its table of reads taken from the figures.

function figure(machine, work, method)
{
	if (!((machine, work, method) in figures)) {
		printf "no figure for \"%s\" by %s on %s\n", work, method, machine >"/dev/stderr"
		exit 1
	}
	return figures[machine, work, method]
}

function safe_reads(title, machine,    row, methods, i)
{
	split("pmuuser_read;lean loop;libperf;read(2);PAPI", methods, ";")
	row = "| " title " |"
	for (i = 1; i in methods; i++)
		row = row " " figure(machine, "Safe read of one event", methods[i]) " |"
	return row
}

BEGIN {
	FS = " *[|] *"
}

NR == FNR {
	if (split($0, words, /,? /) > 3 && words[3] == "machine")
		machine = words[4]
	if ($2 != "")
		work = $2
	figures[machine, work, $3] = $4
	next
}

$2 == "A safe 64-bit read" {
	$0 = safe_reads($2, "biglittle")
}

$2 ~ /^The same in a KVM guest/ {
	$0 = safe_reads($2, "vm")
}

$2 == "Raw cycles, inlined" {
	$0 = "| " $2 " | " figure("biglittle", "Raw read of cycles", "pmuuser, built for one family") " | | | | |"
}

{
	print
}
