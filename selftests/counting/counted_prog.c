// SPDX-License-Identifier: GPL-2.0-only
/*
 * counted_prog N: call getppid() N times.
 * counted_prog N attach: and print what sets make of that, on CPU 1.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <pmuuser.h>

#define EVENT "syscalls:sys_enter_getppid"

static void work(long calls)
{
	while (calls--)
		getppid();
}

int main(int argc, char **argv)
{
	long calls = argc > 1 ? atol(argv[1]) : 0;
	struct pmuuser *sets[3];

	if (argc < 3) {
		work(calls);
		return 0;
	}
	if (pmuuser_attach_process(&sets[0], EVENT, 0, 0) ||
	    pmuuser_attach_cpus(&sets[1], EVENT, "1", NULL, 0) ||
	    pmuuser_attach_cpus(&sets[2], EVENT, "0,2", NULL, 0))
		errx(1, "%s", pmuuser_error());
	work(7);
	for (int i = 0; i < 3; i++)
		pmuuser_reset(sets[i]);
	work(calls);
	for (int i = 0; i < 3; i++)
		pmuuser_disable(sets[i]);
	work(7);
	for (int i = 0; i < 3; i++) {
		printf("%" PRIu64 "/%g/%g ", pmuuser_read(sets[i], 0), pmuuser_coverage(sets[i], 0),
		       pmuuser_scale(sets[i], 0, NULL));
		pmuuser_close(sets[i]);
	}
	return 0;
}
