// SPDX-License-Identifier: MIT
/*
 * Sample this process, and print each stack with its functions, files and lines.
 *
 *   cc -O2 -g profile-lines.c $(pkg-config --cflags --libs libpmuuser-profile)
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <pmuuser/profile.h>

static void print_frame(struct pmuuser_profile *profile, const struct pmuuser_frame *frame)
{
	const char *file;
	int line = pmuuser_profile_source(profile, frame, &file);

	printf("%8" PRIx64 "  %s+%#" PRIx64 " in %s, at %s:%d\n", frame->address,
	       frame->function ?: "?", frame->offset, frame->object, file ?: "?", line);
}

int main(void)
{
	const struct pmuuser_sample *sample;
	struct pmuuser_profile *profile;

	if (pmuuser_profile_open(&profile, NULL) < 0)
		errx(1, "%s", pmuuser_profile_error());
	for (volatile unsigned int work = 0; work < 20000000; work++)
		;
	pmuuser_profile_disable(profile);

	while (pmuuser_profile_next(profile, &sample) > 0) {
		for (unsigned int i = 0; i < sample->stack->depth; i++)
			print_frame(profile, sample->stack->frames[i]);
		putchar('\n');
	}
	pmuuser_profile_close(profile);
	return 0;
}
