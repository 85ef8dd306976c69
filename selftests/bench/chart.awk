# SPDX-License-Identifier: GPL-2.0-only
#
# Draw the benchmark's tables as an SVG bar chart, on a logarithmic scale. It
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
	decade = 130
	decades = 4
	# No letter of a 13-pixel font is much wider than this on average.
	letter = 8
}

NR == 1 {
	title = $0
	sub(/, CPU .*/, "", title)
}

$2 != "" {
	work = $2
}

work ~ /^(Safe read|Two events)/ && $4 + 0 > 0 {
	works[++rows] = work
	methods[rows] = $3
	shown[rows] = values[rows] = $4
	gsub(/,/, "", values[rows])
	if (letter * length($3) + 22 > left)
		left = letter * length($3) + 22
	while (10 ^ decades < values[rows] + 0)
		decades++
}

END {
	y = 34
	for (row = 1; row <= rows; row++) {
		if (works[row] != works[row - 1]) {
			y += 30
			bars = bars text(12, y, " font-weight=\"bold\"", works[row])
		}
		y += 22
		end = x_of(values[row])
		bars = bars text(left - 10, y, " text-anchor=\"end\"", methods[row])
		bars = bars sprintf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"16\" fill=\"%s\"/>\n",
				    left, y - 13, end - left,
				    methods[row] ~ /pmuuser/ ? "#1a66b3" : "#aab2bb")
		bars = bars text(end + 6, y, "", shown[row])
	}
	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\"",
	       left + decade * decades + 60, y + 44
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
