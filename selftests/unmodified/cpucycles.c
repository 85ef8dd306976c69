// SPDX-License-Identifier: GPL-2.0-only
/* Print the counter that libcpucycles picks, and the work's cycles by it. */
#include <cpucycles.h>
#include <stdio.h>

#include "work.h"

int main(void)
{
	long long before = cpucycles();

	work();
	printf("%s %lld\n", cpucycles_implementation(), cpucycles() - before);
	return 0;
}
