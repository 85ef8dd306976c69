# SPDX-License-Identifier: GPL-2.0-only
#
# Draw the benchmark's table as an SVG bar chart, on a logarithmic scale. It
# shows the safe reads and the switch of a thread that has events.

function x_of(value)
{
	return left + decade * log(value) / log(10)
}

function text(x, y, style, words)
{
	return sprintf("<text x=\"%d\" y=\"%d\"%s>%s</text>\n", x, y, style, words)
}

BEGIN {
	FS = " *[|] *"
	left = 170
	decade = 130
	decades = 4
	y = 34
}

NR == 1 {
	title = $0
	sub(/, CPU .*/, "", title)
}

$2 != "" {
	work = $2
}

work ~ /^(Safe read|Two events)/ && $4 + 0 > 0 {
	if (work != drawn) {
		y += 30
		bars = bars text(12, y, " font-weight=\"bold\"", work)
		drawn = work
	}
	y += 22
	bars = bars text(left - 10, y, " text-anchor=\"end\"", $3)
	bars = bars sprintf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"16\" fill=\"%s\"/>\n",
			    left, y - 13, x_of($4) - left, $3 ~ /^pmuuser/ ? "#1a66b3" : "#aab2bb")
	bars = bars text(x_of($4) + 6, y, "", $4)
}

END {
	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\"",
	       left + decade * decades + 50, y + 44
	print " font-family=\"sans-serif\" font-size=\"13\" fill=\"#222\">"
	print "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
	printf "%s", text(12, 22, " font-size=\"15\" font-weight=\"bold\"",
			  "Instructions executed, kernel included (log scale)")
	printf "%s", text(12, 40, " fill=\"#666\"", title)
	for (tick = 1; tick <= 10 ^ decades; tick *= 10) {
		printf "<path d=\"M%d 70V%d\" stroke=\"#e4e7ea\"/>\n", x_of(tick) + 0.5, y + 14
		printf "%s", text(x_of(tick), y + 30, " text-anchor=\"middle\" fill=\"#666\"", tick)
	}
	print bars "</svg>"
}
