// SPDX-License-Identifier: MIT
/* A line on a terminal that says how far a long job has got. */
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "private.h"

#define NS_PER_S 1000000000ULL
#define ERASE_TO_END "\033[K"

void pmuuser__progress(struct pmuuser__progress *progress, const char *what, uint64_t done,
		       uint64_t total)
{
	struct timespec time;
	char start[48];
	uint64_t now;

	if (!what) {
		if (progress->shown && fputs(ERASE_TO_END, stderr) >= 0)
			(void)fflush(stderr);
		progress->shown = false;
		return;
	}
	clock_gettime(CLOCK_MONOTONIC, &time);
	now = time.tv_sec * NS_PER_S + time.tv_nsec;
	progress->next = progress->next ?: now + NS_PER_S;
	if (now < progress->next || !isatty(STDERR_FILENO))
		return;
	progress->next = now + NS_PER_S / 10;
	progress->shown = true;
	/* A line that wrapped could not be erased. */
	(void)snprintf(start, sizeof(start), "%s", what);
	pmuuser__print_text(stderr, start);
	(void)fprintf(stderr, ": %" PRIu64 " of %" PRIu64 ERASE_TO_END "\r", done, total);
	(void)fflush(stderr);
}
