// SPDX-License-Identifier: MIT
/* Count two events on every CPU, and print what each of three seconds gained. Run it as root. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include <pmuuser.h>

int main(void)
{
	struct pmuuser *set;
	uint64_t counts[2];

	if (pmuuser_attach_cpus(&set, "r11:uk,cycles:uk", NULL, NULL, 0) < 0)
		errx(1, "%s", pmuuser_error());
	for (int second = 0; second < 3; second++) {
		sleep(1);
		if (pmuuser_read_all(set, counts) < 0 || pmuuser_reset(set) < 0)
			errx(1, "%s", pmuuser_error());
		for (unsigned int i = 0; i < 2; i++)
			printf("%" PRIu64 " %s\n", counts[i], pmuuser_name(set, i));
	}
	pmuuser_close(set);
	return 0;
}
