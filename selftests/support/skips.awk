# SPDX-License-Identifier: GPL-2.0-only
#
# awk -v job=JOB -f skips.awk PLAN... - <LOG: print a "not ok" for each skip in
# JOB's log that the plans do not expect. "selftests/run --help" has the syntax.

BEGIN {
	$0 = job
	$1 = $1
	job = $0
	for (i = 1; i <= NF && $i != "--"; i++)
		has[$i] = 1
	if (ENVIRON["PMUUSER_TEST_FULL"])
		has["FULL"] = 1
}

# Whether this "skip" line's conditions let it apply to the job.
function applies(	i, keyword, asked, found) {
	for (i = 2; i <= NF; i++) {
		if ($i == "if" || $i == "unless")
			asked += (keyword = $i) == "if"
		else if (keyword == "unless" && $i in has)
			return 0
		else if (keyword == "if" && $i in has)
			found = 1
	}
	return found || !asked
}

function is_expected(test, name,	skip, part) {
	gsub(/ /, "_", name)
	for (skip in expected) {
		split(skip, part, ":")
		if (part[1] == test && (part[2] == "" || index(name, part[2])))
			return 1
	}
	return 0
}

FILENAME != "-" && $1 == "skip" {
	if ((/^skip/ || above == job) && applies())
		for (i = 2; i <= NF && $i != "if" && $i != "unless"; i++)
			expected[$i] = 1
	next
}

FILENAME != "-" {
	if (/^[^#]/) {
		sub(/^(all|full) /, "")
		$1 = $1
		above = $0
	}
	next
}

/^# selftest: / {
	test = $3
	sub(/.*\//, "", test)
}

/^ok.*# *SKIP/ {
	name = reason = $0
	gsub(/^ok[ 0-9]*| *# *SKIP.*/, "", name)
	sub(/.*# *SKIP */, "", reason)
	if (!is_expected(test, name))
		printf "not ok no plan expects the skip of %s:%s (%s)\n", test, name, reason
}
