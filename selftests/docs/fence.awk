# SPDX-License-Identifier: GPL-2.0-only
#
# Print a Markdown page's first block in the language "want", or the one whose
# fence is on line "line". Given neither, list the blocks as "LINE LANGUAGE".

/^ *```/ && !fenced {
	fenced = 1
	indent = index($0, "`")
	language = substr($1, 4)
	chosen = FNR == line || (want != "" && language == want)
	if (want line == "")
		print FNR, language
	next
}

/^ *``` *$/ {
	if (chosen)
		exit
	fenced = 0
}

chosen { print substr($0, indent) }
