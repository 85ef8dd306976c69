// SPDX-License-Identifier: GPL-2.0-only
/* Calls functions that sign their return addresses, each twice. Every call sleeps for 10 ms. */

/* As compilers end them for Armv8.2, and for Armv8.3 with each of the two keys. */
void plain(void);
void with_a(void);
void with_b(void);
/* Its first return is a plain one, and its unwind table never says that the frame has gone. */
void mixed(int take_second);

#define BEGIN(name, sign)                                                 \
	".type " name ", %function\n" name ": .cfi_startproc\n" sign "\n" \
	"stp x0, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n"              \
	"mov x0, 10000\n bl usleep\n ldp x0, x30, [sp], 16\n"
#define END(name) "\n .cfi_endproc\n .size " name ", . - " name "\n"
#define FUNCTION(name, sign, leave) __asm__(ARCH BEGIN(name, sign) leave END(name) ".popsection")
#define ARCH ".pushsection .text\n .balign 4\n .arch armv8.3-a\n"

FUNCTION("plain", "paciasp", "autiasp\n ret");
FUNCTION("with_a", "paciasp", "retaa");
FUNCTION("with_b", "pacibsp", "retab");
FUNCTION("mixed", "paciasp", "cbnz w0, 1f\n autiasp\n ret\n 1: retaa");

int main(void)
{
	for (int i = 0; i < 2; i++) {
		plain();
		with_a();
		with_b();
		mixed(i);
	}
	return 0;
}
