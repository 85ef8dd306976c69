# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
#   absent.sh SRCTREE SYMVERS 'X.probe...' COMPILER [FLAG]...
#
# Fail unless the kernel really lacks whatever the probes did not find. A feature
# that is overlooked would get the shim for an older kernel, with no error.

srctree=$1 symvers=$2 results=$3
shift 3
features=${0%/*}/features.c
sum=0 names=

stop()
{
	echo "pmuuser: $*" >&2
	exit 1
}

[ -s "$symvers" ] ||
	stop "cannot tell what the kernel exports without $symvers;" \
		"build the kernel, or install its whole package of headers"

for result in $results; do
	[ ! -s "$result" ] || continue
	probe=PROBE_$(basename "$result" .probe)
	sum="$sum + $probe"
	names="$names$(sed -En "s/^#define $probe (NAME|STRUCT)\((\w+)\).*/|\2/p" "$features")"
done

"$@" -fms-extensions -DABSENT -DFEATURE="$sum" "$features" ||
	stop "a probe in features.c failed for some reason other than its feature's absence; see above"

# That compile saw only the headers that features.c includes. Comments prove nothing.
[ -n "$names" ] || exit 0
if grep -RsnwE --include='*.h' "${names#|}" "$srctree/include" "$srctree/arch/arm64/include" |
	grep -vE '^[^:]*:[0-9]+:[[:space:]]*(/?\*|//)' >&2; then
	stop "a probe in features.c failed, though the header above has its feature; include it there"
fi
