/* SPDX-License-Identifier: MIT */
/* The way from the library back into Go. */
#include <pmuuser.h>

enum { FUNCTION, BASELINE, SETUP };

/* What the library keeps pointers to during a run, and so cannot be in Go's memory. */
struct shared {
	uint64_t values[2];
	uint64_t amount;
	size_t job;
};

void pmuuserHarnessCall(struct shared *shared, int which);
