// SPDX-License-Identifier: GPL-2.0-only
/* The work alone, for perf to measure. */
#include "work.h"

int main(void)
{
	work();
	return 0;
}
