// SPDX-License-Identifier: GPL-2.0-only
/* Given an argument, start the cycle counter as users of the enable-EL0 modules do. */
int main(int argc, char **argv)
{
	if (argc > 1)
		__asm__ __volatile__("msr pmcntenset_el0, %0" : : "r"(1UL << 31));
	return 0;
}
