// SPDX-License-Identifier: MIT
/*
 * Profile this program from within, and print a line for each sample's stack.
 *
 *   cc -O2 profile-self.c $(pkg-config --cflags --libs libpmuuser-profile)
 */
#include <err.h>
#include <stdio.h>

#include <pmuuser/profile.h>

static __attribute__((__noinline__)) unsigned long collatz(unsigned long n)
{
	unsigned long steps = 0;

	for (; n > 1; steps++)
		n = n % 2 ? 3 * n + 1 : n / 2;
	return steps;
}

int main(void)
{
	const struct pmuuser_sample *sample;
	struct pmuuser_profile *profile;
	unsigned long steps = 0;

	if (pmuuser_profile_open(&profile, NULL) < 0)
		errx(1, "%s", pmuuser_profile_error());
	for (unsigned long n = 1; n < 30000; n++)
		steps += collatz(n);
	pmuuser_profile_disable(profile);

	while (pmuuser_profile_next(profile, &sample) > 0) {
		for (unsigned int i = sample->stack->depth; i--;)
			printf("%s%c", sample->stack->frames[i]->function ?: "?", i ? ';' : ' ');
		printf("%llu\n", (unsigned long long)sample->weight);
	}
	pmuuser_profile_close(profile);
	return !steps;
}
