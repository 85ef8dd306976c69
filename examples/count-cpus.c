// SPDX-License-Identifier: MIT
/* Count the cycles of every CPU for a second. Run it as root. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include <pmuuser.h>

int main(void)
{
	struct pmuuser *set;
	uint64_t cycles;

	if (pmuuser_attach_cpus(&set, "cycles:uk", NULL, NULL, 0) < 0)
		errx(1, "%s", pmuuser_error());
	sleep(1);
	if (pmuuser_read_all(set, &cycles) < 0)
		errx(1, "%s", pmuuser_error());
	printf("%" PRIu64 " %s\n", cycles, pmuuser_name(set, 0));
	pmuuser_close(set);
	return 0;
}
