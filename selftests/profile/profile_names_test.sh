#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser profile: the names of awkward code, and letting go of programs that have ended.
# shellcheck disable=SC2016,SC2086,SC2317,SC3045

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

EVERY='-e instructions -c 20011'

# has PATTERN LOW HIGH: the percentage of stacks that match.
has()
{
	within "$(share "$1")" "$2" "$3" && return
	head -n 20 "$out.folded"
	return 1
}

# mostly PATTERN COMMAND...
mostly()
{
	pattern=$1
	shift
	profile $EVERY "$@" && has "$pattern" 85 100
}

# halves MODE PATTERN PATTERN
halves()
{
	profile $EVERY ./named "$1" && has "$2" 40 55 && has "$3" 40 55
}

inlined()
{
	mostly ';main;outer;middle;inner ' ./named inlined &&
		grep -m 1 '"name"' "$out.json" | grep '"outer"' &&
		mostly ';main;outer ' --no-inline ./named inlined
}

library()
{
	profile $EVERY ./named library && has ';main;library;memcmp@plt ' 5 40 &&
		has ';main;library;memcmp ' 30 90
}

# address_of SYMBOL: in the program from which the stripped ones were made.
address_of()
{
	sed -n "s/^0*\([0-9a-f]*\) . $1\$/0x\1/p" named.symbols
}

# It has no unwind tables, so its neighbour must not be given its name.
stripped_assembly()
{
	profile $EVERY ./named-stripped assembly && has 'sizeless|typeless' 0 0
}

wrong_checksum()
{
	cp named-linked named-no-id.debug "$work" && echo >>"$work/named-no-id.debug" &&
		mostly ';named-linked\+0x[0-9a-f]+ ' "$work/named-linked" inlined
}

contained_debug_file()
{
	mkdir "$work/bin" && cp named-linked "$work/bin" &&
		mostly ';main;outer;middle;inner ' unshare -m sh -c '
			mount -t tmpfs none $0/bin && cp named-linked named-no-id.debug $0/bin &&
			exec $0/bin/named-linked inlined lingers' "$work"
}

dump()
{
	profile $EVERY ./named dump && has ';first ' 28 36 && has ';second ' 58 70
}

# start COMMAND...: leaves $target running generated code, and $map the path of its map.
start()
{
	rm -f "$work/ready"
	"$@" >"$work/ready" 2>&1 &
	target=$!
	map=/tmp/perf-$target.map
	until [ -s "$work/ready" ]; do sleep 0.01; done
}

# sample PATTERN LOW HIGH: of $target, which is then ended.
sample()
{
	profile $EVERY -p $target sleep 0.2 && has "$@"
	status=$?
	kill $target
	rm -f $map
	return $status
}

as_user()
{
	exec su user -c "exec $*"
}

# owned_by USER LOW HIGH
owned_by()
{
	start as_user ./named waiting
	echo '0 ffffffffffff planted' >$map && chown "$1" $map
	sample ';planted ' "$2" "$3"
}

left_by_another()
{
	start ./named waiting
	echo '0 ffffffffffff planted' >$map && touch -d "@$(($(date +%s) - 5))" $map
	sample ';planted ' 0 0
}

# The last lines of a map of 1 GiB.
huge_map()
{
	start ./named waiting
	truncate -s $((992 << 20)) $map && printf 'x\n0 ffffffffffff last\n' >>$map &&
		truncate -s 1G $map
	wrapper="time -o $work/memory -f %M" sample ';last ' 85 100 &&
		within "$(cat "$work/memory")" 0 120000
}

# This jattach does what a JVM would, and leaves a trace.
make_jvm()
{
	mkdir -p "$work/jvm/hsperfdata_root" && echo >"$work/jvm/libjvm.so" &&
		printf 'sun.rt.jvmCapabilities\000%s' 1100 >"$work/jvm/hsperfdata_root/yes" &&
		printf 'sun.rt.jvmCapabilities\000%s' 0100 >"$work/jvm/hsperfdata_root/no" &&
		cat >"$work/jvm/jattach" <<-EOF && chmod +x "$work/jvm/jattach"
			#!/bin/sh
			[ "\$2 \$3" = 'jcmd Compiler.perfmap' ] && touch $work/asked &&
				echo '0 ffffffffffff Shop.pay' >/tmp/perf-\$1.map
		EOF
}

# jvm WORD...: it has a map from an earlier request, which is out of date.
jvm()
{
	make_jvm
	rm -f "$work/asked"
	PATH=$work/jvm:$PATH
	start sh -c 'cd "$0" && exec "$@"' "$work/jvm" "$PWD/named" waiting "$@"
	echo '0 ffffffffffff Shop.gone' >$map
}

asked()
{
	jvm libjvm.so hsperfdata_root/yes handler thread
	sample ';Shop.pay ' 85 100
}

not_asked()
{
	jvm "$@"
	sample ';Shop.gone ' 85 100 && ! [ -e "$work/asked" ]
}

# More programs than descriptors. They keep their names and inlined frames once they are closed.
lets_go()
{
	wrapper='with_few_descriptors' profile $EVERY -- sh -c '
		for i in $(seq 12); do cp named $0/job$i; $0/job$i inlined; sleep 0.25; rm $0/job$i; done
		sleep 1
		ls -l /proc/$PPID/fd >$0/open' "$work" &&
		! grep job "$work/open" && within "$(weight '^job.*;outer;middle;inner ')" 47000000 49000000
}

with_few_descriptors()
(
	ulimit -n 48 && exec "$@"
)

reopened()
{
	wrapper='with_few_descriptors' profile $EVERY -- sh -c '
		for i in $(seq 40); do cp named $0/job$i; $0/job$i assembly; done' "$work" &&
		within "$(grep -c ';sizeless ' "$out.folded")" 40 200
}

# The kernel's symbols take megabytes, which the profiler does not yet have as the command ends.
kernel_later()
{
	wrapper="time -o $work/memory -f %M" profile --no-inline -e task-clock:uk -c 200000 -- sh -c '
		dd if=/dev/urandom of=/dev/null bs=64k count=20
		sleep 0.5; grep VmHWM /proc/$PPID/status >$0/before' "$work" && has ';vfs_read;' 10 100 &&
		within "$(awk '{ print $2 }' "$work/before")" 1 $(($(cat "$work/memory") - 2000))
}

check 'inlined functions are in stacks, and count as their caller' inlined
check 'assembly with no size or type' halves assembly ';sizeless ' ';typeless '
check 'but not where its end is unknown' stripped_assembly
check "both of Rust's manglings" halves rust ';shop::Cart<T>::total ' ';shop::till::pay '
check 'a stub, and the name that people call' library
check 'a stripped function is one row' \
	mostly ";named-stripped\\+$(address_of outer) " ./named-stripped inlined
check 'MiniDebugInfo' mostly ';main;outer ' ./named-mini inlined
check 'a debuglink with no build-id' mostly ';main;outer;middle;inner ' ./named-linked inlined
check 'but not with the wrong checksum' wrong_checksum
check 'a map that is written at exit' mostly ';named_late ' ./named late
check 'a map that is written anew' halves anew ';first ' ';second '
check "a jitdump's names, as of each sample" dump
check "a container's map, written at exit" mostly ';named_late ' ./named contained
check "a container's debug file" contained_debug_file
check "a map of the process's user is believed" owned_by user 85 100
check "so is root's" owned_by root 85 100
check "another user's is not" owned_by other 0 0
check 'nor is one that is older than the process' left_by_another
check 'only the end of a huge map is read' huge_map
check 'a JVM is asked for its map' asked
check 'another program is not' not_asked hsperfdata_root/yes handler thread
check 'nor a JVM that forbids it' not_asked libjvm.so hsperfdata_root/no handler thread
check 'nor one that SIGQUIT would end' not_asked libjvm.so hsperfdata_root/yes thread
check "nor one whose handler is another's" not_asked libjvm.so hsperfdata_root/yes handler
check 'deleted programs are let go' lets_go
check 'more programs than descriptors' reopened
check "the kernel's symbols wait for the end" kernel_later
finish
