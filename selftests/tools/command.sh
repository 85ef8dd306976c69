#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The command on this machine, whatever it is, under the sanitizers; its manual
# and completion; and the header from strict C and C++. Run make host-tests first.

# shellcheck disable=SC2317 # check calls these functions

# shellcheck source=selftests/support/tap.sh
. selftests/support/tap.sh

pmuuser=build/sanitized/pmuuser
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
lab/prepare packages perl g++ >/dev/null

# json_holds PERL COMMAND...: the output is JSON, and the expression is true of $j.
json_holds()
{
	json_test=$1
	shift
	"$@" | perl -MJSON::PP -0777 -ne "\$j = decode_json(\$_); \$ok = $json_test; END { exit !\$ok }"
}

check '--version' says 0 '^pmuuser [0-9]+\.[0-9]+\.[0-9]+$' $pmuuser --version
check 'no command' says 2 '^Usage: pmuuser COMMAND' $pmuuser
check 'an unknown command' says 2 "unknown command 'inof'; see 'pmuuser --help'" $pmuuser inof
check 'a command in capitals' says 0 '^Library:' $pmuuser INFO
check 'an unknown option' says 2 "unknown option '--xml'; see 'pmuuser info --help'" $pmuuser info --xml
check 'an unknown letter' says 2 "unknown option '-x'" $pmuuser list --json -xj
check 'a needless value' says 2 "option '--json' takes no value" $pmuuser list --json=1
check 'a stray argument' says 2 "unexpected argument 'now'" $pmuuser doctor now
check 'output that cannot be written' says 1 'cannot write' sh -c "$pmuuser list >/dev/full"
check 'a word that matches nothing' says 1 "no event here matches 'zzz'" $pmuuser list zzz
check 'words with commas and blanks' test "$($pmuuser list ' Faults ,task-clock ')" = \
	"$($pmuuser list faults task-clock)"
# shellcheck disable=SC2016
check 'info --json' json_holds '$j->{version} && ($j->{direct_reads} xor $j->{why_not_direct})' \
	$pmuuser info --json
# shellcheck disable=SC2016
check 'list --json' json_holds 'grep { $_->{name} eq "task-clock" } @{$j->{events}}' $pmuuser list --json
check 'doctor finishes its report' sh -c "$pmuuser doctor | grep -E '^[0-9]+ passed, [0-9]+ failed'"

# complete WORD...: what bash offers for the last of them.
complete_words()
{
	# shellcheck disable=SC2016
	PATH=$PWD/build/sanitized:$PATH bash -c '. tools/pmuuser.bash
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$*
		COMP_POINT=${#COMP_LINE}
		_pmuuser 2>/dev/null
		printf "%s\n" "${COMPREPLY[@]}"' bash pmuuser "$@"
}

# The manual and the completion know every option in a command's help.
documented()
{
	grep -q "^\.SS .*\\b$1\\b" docs/man/pmuuser.1 || return
	complete_words '' | grep -qx "$1" || return
	for option in $($pmuuser "$1" --help | grep -Eo '^ +(-., )?--[a-z-]+' | grep -Eo -- '--.*'); do
		echo "$option"
		sed 's/\\-/-/g' docs/man/pmuuser.1 | grep -q -- "$option" || return
		complete_words "$1" -- | grep -qx -- "$option" || return
	done
}

for command in $($pmuuser --help | awk '/^  [a-z]/ { print $1 }'); do
	check "$command has help" says 0 '^Usage: pmuuser ' $pmuuser help "$command"
	check "$command is in the manual and completes" documented "$command"
done
check 'events complete after a comma' says 0 '^cs,task-clock$' complete_words stat -e cs,task-c
check 'parameters complete' says 0 '^max_sets=$' complete_words load max

cat >"$scratch/user.c" <<'END'
#include <pmuuser.h>

int main(void)
{
	struct pmuuser_event_info info;
	struct pmuuser *set;

	if (pmuuser_list_event(0, &info) != 1 || pmuuser_open(&set, "", 0) >= 0)
		return 1;
	return set ? (int)pmuuser_read(set, 0) : 0;
}
END
strict='-Ilib/include -pedantic-errors -Wall -Wextra -Wconversion -Wshadow -Wcast-qual -Wundef -Werror'

# builds COMPILER FLAG...: a program links and runs, and each header stands alone.
builds()
{
	# shellcheck disable=SC2086
	"$@" $strict -fsanitize=address,undefined -o "$scratch/user" "$scratch/user.c" \
		-x none build/sanitized/libpmuuser.a -pthread -lm && "$scratch/user" &&
		"$@" $strict -fsyntax-only lib/include/pmuuser/*.h
}

check 'the header is strict C11' builds cc -std=c11 -x c
check 'and C++11' builds c++ -std=c++11 -x c++
check 'and C++20' builds c++ -std=c++20 -x c++
for family in NEITHER PMUV3 APPLE; do
	# shellcheck disable=SC2086
	check "and strict C11 on arm64, built for $family" aarch64-linux-gnu-gcc -std=c11 $strict \
		-DPMUUSER_FOR_$family -fsyntax-only "$scratch/user.c"
done
finish
