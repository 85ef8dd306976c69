// SPDX-License-Identifier: MIT
/* A line on a terminal that says how far a long job has got. */
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/output.h"
#include "base/progress.h"

#define NS_PER_S 1000000000ULL
#define ERASE_TO_END "\033[K"

uint64_t pmuuser__now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

void pmuuser__progress(struct progress *progress, const char *what, uint64_t done, uint64_t total)
{
	uint64_t now = pmuuser__now();
	char start[48];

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

void pmuuser__progress_erase(struct progress *progress)
{
	if (progress->shown) {
		(void)fputs(ERASE_TO_END, stderr);
		(void)fflush(stderr);
	}
	progress->shown = false;
}
