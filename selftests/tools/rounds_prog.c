// SPDX-License-Identifier: GPL-2.0-only
/* rounds_prog DIGIT: run so many rounds of three instructions. */
int main(int argc, char **argv)
{
	long rounds = argv[1][0] - '0';

	__asm__ __volatile__("1: nop\n subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc");
	return 0;
}
