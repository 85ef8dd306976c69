// SPDX-License-Identifier: MIT
/* Count a process's cycles for a second. It is the one in argv[1], or else this one. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <pmuuser.h>

int main(int argc, char **argv)
{
	pid_t pid = argc > 1 ? (pid_t)strtol(argv[1], NULL, 10) : getpid();
	struct pmuuser *set;
	uint64_t cycles;

	if (pid <= 0)
		errx(2, "'%s' is not the number of a process", argv[1]);
	if (pmuuser_attach_process(&set, "cycles", pid, 0) < 0)
		errx(1, "%s", pmuuser_error());
	sleep(1);
	if (pmuuser_read_all(set, &cycles) < 0)
		errx(1, "%s", pmuuser_error());
	printf("%" PRIu64 " %s\n", cycles, pmuuser_name(set, 0));
	pmuuser_close(set);
	return 0;
}
