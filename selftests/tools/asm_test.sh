#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# pmuuser asm. Text is tried where there is an assembler.
# shellcheck disable=SC2317 # functions are called through check

# shellcheck source=selftests/support/tap.sh
. ./tap.sh
# shellcheck source=selftests/support/stage.sh
. ./stage.sh

types=$(core_types | wc -l)

# counts FIGURE ARGUMENT...: so many instructions for each repetition, on every core type.
counts()
{
	figure=$1
	shift
	pmuuser asm -r 3 "$@" | tee /dev/stderr | grep -c " $figure\$" | grep -qx "$types"
}

refuses_bad_input()
{
	says 1 'has 3 bytes' pmuuser asm --hex 1f2003 && says 1 'memory order' pmuuser asm --hex 0xd503201f &&
		says 1 'byte 1 is not' pmuuser asm --hex nop && says 1 'no instruction' pmuuser asm --hex '' &&
		says 1 'install binutils' env AS=no-such-assembler pmuuser asm nop &&
		says 1 'lower --unroll' pmuuser asm --unroll 8000000 --hex 1f2003d51f2003d5
}

assembles()
{
	counts 1.00 nop && counts 11.00 --init 'mov x19, 5' 'mov x1, x19; 1: subs x1, x1, 1; b.ne 1b' &&
		printf 'nop\r\nmul x0, x0, x0 // twice\r\n' | counts 2.00 --file - &&
		says 1 'init does not assemble' env AS= pmuuser asm --init nonsense nop &&
		says 1 'snippet does not assemble' pmuuser asm nonsense && says 1 linker pmuuser asm 'bl printf'
}

check 'a crash is a message' says 1 'SIGILL' pmuuser asm --hex 00000000
check 'so is a stray load' says 1 'SIGSEGV' pmuuser asm --hex --init 000080d2 000040f9
check 'so is an exit' says 1 'exit' pmuuser asm --hex '000080d2 a80b80d2 010000d4'
check 'so is an endless loop' says 1 'within 50 ms' pmuuser asm --timeout 50 --hex 00000014
check 'bad input is refused' refuses_bad_input
if [ "${PMUUSER_LAB_MACHINE:-stock}" = stock ]; then
	skip 'exact counts' "they need the lab's model"
else
	check 'nop is 1.00 instruction' counts 1.00 --hex 1f2003d5
	# ldr x0, [x0]; mov x19, 0; mov x30, 0; str x0, [sp, -16]!
	check 'it has scratch memory, and any register' counts 4.00 --unroll 7 \
		--hex '00 00 40 F9, 130080d2, 1e0080d2, e00f1ff8'
	! command -v as >/dev/null || check 'text is assembled' assembles
fi
finish
