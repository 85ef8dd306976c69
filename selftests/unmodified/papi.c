// SPDX-License-Identifier: GPL-2.0-only
/* Print the work's instructions, by PAPI. */
#include <err.h>
#include <papi.h>
#include <stdio.h>

#include "work.h"

int main(void)
{
	int set = PAPI_NULL;
	long long counts[2];

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
	    PAPI_add_named_event(set, "CPU_CYCLES") || PAPI_add_named_event(set, "INST_RETIRED") ||
	    PAPI_start(set))
		errx(1, "PAPI does not start");
	work();
	if (PAPI_stop(set, counts))
		errx(1, "PAPI does not stop");
	printf("%lld\n", counts[1]);
	return 0;
}
