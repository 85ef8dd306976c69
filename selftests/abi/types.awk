# SPDX-License-Identifier: GPL-2.0-only
#
# Turn abidw's description of the probe into facts. Typedefs and qualifiers are
# dropped and integers are named by size, since none of that reaches a binary.

function attribute(name)
{
	if (!match($0, " " name "='[^']*'"))
		return ""
	return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
}

function base_type(name, bits)
{
	if (name == "void" || name == "char" || name ~ /float|double|[Bb]ool/)
		return name
	return (name ~ /unsigned/ ? "u" : "s") bits
}

function spell(id,    text, i)
{
	if (kind[id] == "typedef-decl" || kind[id] == "qualified-type-def")
		return spell(target[id])
	if (kind[id] == "pointer-type-def")
		return spell(target[id]) "*"
	if (kind[id] == "array-type-def")
		return spell(target[id]) bounds[id]
	if (kind[id] == "function-type") {
		for (i = 1; i <= parts[id]; i++)
			text = text (i > 1 ? ", " : "") (part[id, i] == "" ? "..." : spell(part[id, i]))
		return spell(target[id]) "(" text ")"
	}
	if (id in anonymous) {
		for (i = 1; i <= parts[id]; i++)
			text = text " " part_name[id, i] ": " member(id, i) ";"
		return "{" text " }"
	}
	return kind[id] == "type-decl" ? base_type(name[id], bits[id]) : name[id]
}

function member(id, i)
{
	return offset[id, i] / 8 " " spell(part[id, i])
}

{ element = substr($1, 2) }

element ~ /^(type|typedef|class|union|enum)-decl$|-type-def$|^function-type$/ {
	id = attribute("id")
	kind[id] = element
	name[id] = attribute("name")
	target[id] = attribute("type-id")
	bits[id] = attribute("size-in-bits")
	if (element ~ /class|union/ && attribute("is-anonymous") == "yes")
		anonymous[id] = 1
	if ($0 !~ /\/>$/)
		open[++depth] = id
}
element ~ /^\/((class|union|enum)-decl|array-type-def|function-type)>$/ { depth-- }

element == "subrange" { bounds[open[depth]] = bounds[open[depth]] "[" attribute("length") "]" }
element == "parameter" && depth { part[open[depth], ++parts[open[depth]]] = attribute("type-id") }
element == "return" && depth { target[open[depth]] = attribute("type-id") }
element == "data-member" {
	offset[open[depth], ++parts[open[depth]]] = attribute("layout-offset-in-bits")
}
element == "var-decl" && depth {
	part[open[depth], parts[open[depth]]] = attribute("type-id")
	part_name[open[depth], parts[open[depth]]] = attribute("name")
}
element == "var-decl" && attribute("name") ~ /^probe_/ {
	functions[substr(attribute("name"), 7)] = attribute("type-id")
}
element == "enumerator" && attribute("name") ~ /^PMUUSER_/ {
	print "constant " attribute("name") ": " attribute("value")
}

END {
	for (f in functions)
		print "function " f ": " spell(target[functions[f]])
	for (id in name) {
		if (name[id] !~ /^pmuuser/ || !parts[id])
			continue
		print "size " name[id] ": " bits[id] / 8
		for (i = 1; i <= parts[id]; i++)
			print "field " name[id] "." part_name[id, i] ": " member(id, i)
	}
}
