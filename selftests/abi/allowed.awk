# SPDX-License-Identifier: GPL-2.0-only
#
#   awk -f allowed.awk BASELINE FILE
#
# Print FILE, which is from abidw, without the changes that we allow and abidiff does not:
#
# - a reserved field may shrink or go, and new fields may take its bytes;
# - a structure may grow at its end, if it starts with its own size or only the
#   library makes it. The first kind gets a comment that says that it has grown.
#
# Old programs never set padding, so a new field there stays in, and abidiff refuses it.

BEGIN { library_made["pmuuser_region"] = library_made["pmuuser_result"] = 1 }

function attribute(name)
{
	if (!match($0, " " name "='[^']*'"))
		return ""
	return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
}

function bits_of(id)
{
	return bits[id] != "" ? bits[id] : bits_of(target[id])
}

function can_grow()
{
	return type in library_made || ((type, "size") in offset && !offset[type, "size"])
}

function was_reserved(    key, part)
{
	for (key in reserved) {
		split(key, part, SUBSEP)
		if (part[1] == type && at >= offset[key] && at < offset[key] + bits_of(reserved[key]))
			return 1
	}
	return 0
}

function is_allowed()
{
	if (!(type in size) || field ~ /^reserved/)
		return field ~ /^reserved/
	return !((type, field) in offset) && (at < size[type] ? was_reserved() : can_grow())
}

FNR == 1 { file++ }
$1 == "<class-decl" { type = attribute("name") }
$1 == "<data-member" {
	at = attribute("layout-offset-in-bits") + 0
	member = $0
	getline
	field = attribute("name")
	if (file == 1)
		offset[type, field] = at
	if (file == 1 && field ~ /^reserved/)
		reserved[type, field] = attribute("type-id")
	member = member "\n" $0
	getline
	if (file == 2 && !is_allowed())
		print member "\n" $0
	next
}

file == 1 {
	bits[attribute("id")] = attribute("size-in-bits")
	target[attribute("id")] = attribute("type-id")
	if ($1 == "<class-decl" && attribute("size-in-bits") != "")
		size[type] = attribute("size-in-bits") + 0
	next
}

$1 == "<class-decl" && type in size && attribute("size-in-bits") + 0 > size[type] && can_grow() {
	if (!(type in library_made))
		print "<!-- struct " type " has grown -->"
	sub(/size-in-bits='[0-9]+'/, "size-in-bits='" size[type] "'")
}

{ print }
