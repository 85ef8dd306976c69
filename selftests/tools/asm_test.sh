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
saved=$(mktemp)
trap 'rm -f "$saved"' EXIT

# counts FIGURE ARGUMENT...: so many instructions for each repetition, on every core type.
counts()
{
	figure=$1
	shift
	counts_are_exact && slack=0 || slack=0.5
	pmuuser asm -r 3 "$@" | tee /dev/stderr | awk -v figure="$figure" -v slack="$slack" '
		$NF ~ /^[0-9]+\.[0-9][0-9]$/ && ($NF - figure) * ($NF - figure) <= slack * slack' |
		grep -c . | grep -qx "$types"
}

refuses_bad_input()
{
	says 1 'has 3 bytes' pmuuser asm --hex 1f2003 && says 1 'not 7' pmuuser asm --hex 0x503201f &&
		says 1 'within an instruction' pmuuser asm --hex '1f 0xd503201f 20 03 d5' &&
		says 1 'byte 1 is not' pmuuser asm --hex nop && says 1 'no instruction' pmuuser asm --hex '' &&
		says 1 'install binutils' env AS=no-such-assembler pmuuser asm nop &&
		says 1 'lower --unroll' pmuuser asm --unroll 8000000 --hex 1f2003d51f2003d5
}

refuses_what_was_not_meant()
{
	says 1 'write 0xd503201f' pmuuser asm --hex d503201f &&
		printf 'nop\r\n  ; mul x0, x0, x0\r\n' | says 1 "line 2 .* starts with ';'" pmuuser asm --file - &&
		says 1 "line 1 of --init starts with ';'" pmuuser asm --hex --init '; 0xd503201f' 0xd503201f &&
		says 1 'constant would be run' pmuuser asm 'ldr w0, =0xd503201f'
}

shows_words()
{
	tells 0 'not counted:\|  0xd2800000\|\|The snippet:\|  0xd503201f\|  0x9b007c00\|  0xd503201f\|\|For' \
		env OBJDUMP=no-such-program pmuuser asm -r 3 --hex --init 0XD2800000 \
		'0xd503201f, 0x00,0x7c,0x00,0x9b \x1f\x20\x03\xd5' &&
		says 0 'warning: .* the word 0x9b007c00' pmuuser asm -r 3 --hex 007c009b
}

tells_snippets_apart()
{
	for snippet in 0xd503201f '0xd503201f 0xd503201f'; do
		pmuuser asm -r 3 --json --hex "$snippet"
	done >"$saved"
	says 0 '^0xd503201f 0xd503201f: snippet .* instructions +200 +200 ' pmuuser compare "$saved" "$saved"
}

assembles()
{
	counts 1.00 nop && counts 11.00 --init 'mov x19, 5' 'mov x1, x19; 1: subs x1, x1, 1; b.ne 1b' &&
		printf 'nop\r\nmul x0, x0, x0 // twice\r\n' | counts 2.00 --file - &&
		says 1 'init does not assemble' env AS= pmuuser asm --init nonsense nop &&
		says 1 'snippet does not assemble' pmuuser asm nonsense && says 1 linker pmuuser asm 'bl printf' &&
		says 0 '^  0x1f2003d5  fnmadd s21, s30, s0, s0$' pmuuser asm -r 3 --hex 'd5 03 20 1f' &&
		says 1 'second section' pmuuser asm 'nop; .section .text.b, "ax"; nop' &&
		says 1 'second section' pmuuser asm 'nop; .section b; nop' &&
		says 1 'second section' pmuuser asm 'nop; .data; nop' && counts 1.00 'nop; .ident "x" // a, =b'
}

check 'a crash is a message' says 1 'SIGILL' pmuuser asm --hex 00000000
check 'so is a stray load' says 1 'SIGSEGV' pmuuser asm --hex --init 000080d2 000040f9
check 'so is an exit' says 1 'exit' pmuuser asm --hex '000080d2 a80b80d2 010000d4'
check 'so is an endless loop' says 1 'within 50 ms' pmuuser asm --timeout 50 --hex 00000014
check 'bad input is refused' refuses_bad_input
check 'so is what was not meant as code' refuses_what_was_not_meant
check 'the instructions are shown' shows_words
if [ "${PMUUSER_LAB_MACHINE-}" = stock ]; then
	skip 'exact counts' 'stock QEMU does not count properly'
else
	check 'nop is 1.00 instruction' counts 1.00 --hex 1f2003d5
	check 'a word is an instruction' counts 1.00 --hex 0xd503201f
	! counts_are_exact || check 'compare tells snippets apart' tells_snippets_apart
	# ldr x0, [x0]; mov x19, 0; mov x30, 0; str x0, [sp, -16]!
	counts_are_exact && copies=7 || copies=100
	check 'it has scratch memory, and any register' counts 4.00 --unroll "$copies" \
		--hex '00 00 40 F9, 130080d2, 1e0080d2, e00f1ff8'
	! command -v as >/dev/null || check 'text is assembled' assembles
fi
finish
