# SPDX-License-Identifier: GPL-2.0-only
#
# Compare the baseline's facts with today's. Every fact must still hold, except:
#
# - a reserved field may shrink or go, and new fields may take its bytes;
# - a structure may grow at its end, if it starts with its own size or only the
#   library makes it.
#
# Also, the libraries must export exactly the functions that the headers declare.

BEGIN {
	library_made["pmuuser_region"] = library_made["pmuuser_result"] = 1
}

function refuse(text)
{
	print "abi: " text | "sort >&2"
	broken = 1
}

function can_grow(type)
{
	return type in library_made || (("field " type ".size") in old && !(old["field " type ".size"] + 0))
}

# The size of a reserved field, which is an integer or an array of them.
function bytes(type,    count)
{
	sub(/^[0-9.]+ /, "", type)
	for (count = 1; match(type, /\[[0-9]+\]$/); type = substr(type, 1, RSTART - 1))
		count *= substr(type, RSTART + 1)
	return count * substr(type, 2) / 8
}

function was_reserved(type, at,    key)
{
	for (key in old)
		if (index(key, "field " type ".reserved") == 1 && at >= old[key] + 0 &&
		    at < old[key] + bytes(old[key]))
			return 1
	return 0
}

function check_old(key,    word)
{
	split(key, word, " ")
	if (key ~ /^field .*\.reserved/ || (key in now && now[key] == old[key]))
		return
	if (!(key in now))
		refuse(key " is gone")
	else if (word[1] != "size" || now[key] + 0 < old[key] + 0 || !can_grow(word[2]))
		refuse(key " was '" old[key] "' and is '" now[key] "'")
	else if (!(word[2] in library_made))
		print "abi: struct " word[2] " has grown"
}

# Old programs never set padding, so a new field may not hide there.
function check_new(key,    word, at)
{
	split(key, word, /[ .[]/)
	at = now[key] + 0
	if (word[1] == "field" && ("size " word[2]) in old && at < old["size " word[2]] + 0 &&
	    !was_reserved(word[2], at))
		refuse(key " is new, in bytes that were not reserved")
	else if (key ~ /\[/ && (word[1] " " word[2]) in old)
		refuse(key " was '" old[word[1] " " word[2]] "' and is '" now[key] "'")
	added++
}

function check_exports(    key, word, exported)
{
	for (key in now) {
		split(key, word, /[ @]/)
		if (word[1] != "symbol")
			continue
		exported[word[2]] = 1
		if (!(("function " word[2]) in now))
			refuse(word[2] " is exported, but no public header declares it")
	}
	for (key in now)
		if (key ~ /^function / && !(substr(key, 10) in exported))
			refuse(substr(key, 10) " is declared but not exported; add it to its library's map")
}

/^#/ { next }

{
	colon = index($0, ": ")
	if (FILENAME == ARGV[1])
		old[substr($0, 1, colon - 1)] = substr($0, colon + 2)
	else
		now[substr($0, 1, colon - 1)] = substr($0, colon + 2)
}

END {
	for (key in old) {
		check_old(key)
		facts++
	}
	for (key in now)
		if (!(key in old))
			check_new(key)
	check_exports()
	if (!facts)
		refuse("the baseline is empty")
	close("sort >&2")

	if (broken) {
		print "abi: this could break programs that are built already; see CONTRIBUTING.md" | "cat >&2"
		exit 1
	}
	print "abi: compatible with the " facts " facts of the baseline" \
		(added ? "; 'make abi-update' would guard " added " more" : "")
}
