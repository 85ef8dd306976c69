# SPDX-License-Identifier: MIT
#
# Turn a public header into a manual page, in the header's own order.
#
#   page      the page's name
#   heading   the .TH line of libpmuuser(3), which has the date
#   family    the names of all such pages
#
# The first comment after the SPDX tag introduces the page. A kernel-doc comment
# makes a subsection with the declaration below it. Constants are shown outside
# conditionals, and so is a plain comment that stands above them.

function escape(text)
{
	gsub(/\\/, "\\e", text)
	return text ~ /^[.']/ ? "\\&" text : text
}

# Set each match of PATTERN in FONT.
function mark(text, pattern, font,    done, word)
{
	for (done = ""; match(text, pattern); text = substr(text, RSTART + RLENGTH)) {
		word = substr(text, RSTART, RLENGTH)
		sub(/^@/, "", word)
		sub(/^-/, "\\-", word)
		done = done substr(text, 1, RSTART - 1) "\\f" font word "\\fR"
	}
	return done text
}

function prose(text)
{
	text = mark(escape(text), "@[a-z_]+", "I")
	return mark(text, "pmuuser_[a-z_]+|PMUUSER_[A-Z0-9_*]+|-E[A-Z]+", "B")
}

function sentence(text)
{
	if (text !~ /^pmuuser/)
		text = toupper(substr(text, 1, 1)) substr(text, 2)
	return text "."
}

function emit(text)
{
	body = body text "\n"
}

function paragraphs(from,    i, line, start)
{
	start = 1
	for (i = from; i <= lines; i++) {
		line = comment[i]
		if (line == "") {
			start = 1
			continue
		}
		if (start && body !~ /(^|\n)\.SS [^\n]*\n$/)
			emit(".PP")
		start = 0
		sub(/^Return:/, "Returns", line)
		emit(prose(line))
	}
}

# One parameter to a line if need be, so that a prototype fits a terminal.
function prototype(text,    at, depth, i, c, out)
{
	sub(/^PMUUSER_INLINE /, "inline ", text)
	sub(/;?$/, ";", text)
	gsub(/[ \t\n]+/, " ", text)
	if (length(text) <= 70)
		return text
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		depth += (c == "(") - (c == ")")
		out = out c
		if (depth == 1 && (c == "," || (c == "(" && !at++)))
			out = out "\n       " (c == "(" ? " " : "")
	}
	return out
}

function document(declaration,    name, summary, i, line)
{
	name = summary = comment[1]
	sub(/(\(\))? - .*/, "", name)
	summary = substr(summary, index(summary, " - ") + 3)
	if (name ~ /^struct /) {
		emit(".SS \"" name "\"")
		gsub(/\t/, "        ", declaration)
	} else {
		emit(".SS " name "()")
		names = names (name == page ? "" : ",\n" name)
		declaration = prototype(declaration)
	}
	emit(".EX\n" escape(declaration) "\n.EE\n.PP\n" prose(sentence(summary)))

	for (i = 2; i <= lines && comment[i] != ""; i++) {
		line = comment[i]
		if (match(line, /^@[a-z_]+: /)) {
			emit(".TP 13\n.I " substr(line, 2, RLENGTH - 3))
			line = substr(line, RLENGTH + 1)
		}
		emit(prose(line))
	}
	paragraphs(i)
}

function constant(    value, note)
{
	value = $0
	sub(/^#define [A-Z0-9_]+ /, "", value)
	if (match(value, / \/\* .* \*\//)) {
		note = substr(value, RSTART + 4, RLENGTH - 7)
		value = substr(value, 1, RSTART - 1)
	}
	if (!in_constants)
		emit(".SS Constants")
	if (state == "plain")
		paragraphs(1)
	emit(in_constants && state != "plain" ? ".br" : ".IP \"\" 4")
	emit("\\fB" $2 "\\fR = " value (note == "" ? "" : ", " prose(note)))
	in_constants = 1
}

function end_comment()
{
	state = kind
	if (title != "")
		return
	title = comment[1]
	sub(/\.? Include <.*/, "", title)
	paragraphs(2)
	state = ""
}

NR == 1 { next }

state == "comment" || /^\/\*/ {
	if (state != "comment") {
		kind = /^\/\*\*/ ? "doc" : "plain"
		state = "comment"
		lines = 0
	}
	line = $0
	last = sub(/ ?\*\/$/, "", line)
	sub(/^(\/\*\*?| \*)?[ \t]*/, "", line)
	if (line != "" || (lines && !last))
		comment[++lines] = line
	if (last)
		end_comment()
	next
}

state == "doc" {
	declaration = declaration (declaration == "" ? "" : "\n") $0
	if (declaration ~ /^struct [a-z_]+ \{/ ? /^};/ : /\);?$/) {
		document(declaration)
		declaration = state = in_constants = ""
	}
	next
}

# A comment above a conditional tells the user what to define.
/^#if/ && state == "plain" {
	emit(".SS \"Compile-time choices\"")
	paragraphs(1)
	in_constants = ""
}
/^#if/ { depth++ }
/^#endif/ { depth-- }
/^#define PMUUSER_[A-Z0-9_]+ / && depth == 1 { constant() }
{ state = "" }

END {
	sub(/LIBPMUUSER/, toupper(page), heading)
	print ".\\\" Made from " FILENAME ".\n" heading "\n.nr HY 0\n.nh\n.ad l\n.SH NAME"
	print page names " \\- " tolower(substr(title, 1, 1)) substr(title, 2)
	print ".SH SYNOPSIS\n.B #include <pmuuser.h>\n.PP\nCompile and link with"
	print ".BR \"pkg\\-config \\-\\-cflags \\-\\-libs libpmuuser\" ."
	sub(/^\.PP\n/, "", body)
	printf ".SH DESCRIPTION\n%s", body
	print ".SH ERRORS\nA function that returns\n.I int\ngives a negative errno on failure, and then"
	print ".BR pmuuser_error (3)\nhas the cause and the cure.\n.BR libpmuuser (3)\nlists the errnos."
	print ".SH \"SEE ALSO\"\n.BR libpmuuser (3),"
	count = split(family, pages)
	for (i = 1; i <= count; i++)
		if (pages[i] != page)
			print ".BR " pages[i] " (3),"
	print ".BR pmuuser (4)"
}
