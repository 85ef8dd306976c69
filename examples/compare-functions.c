// SPDX-License-Identifier: MIT
/* Compare two functions on each type of core. With --json, print JSON. */
#include <err.h>
#include <string.h>

#include <pmuuser.h>

struct job {
	char text[1024];
	size_t length;
};

static void by_hand(void *arg)
{
	struct job *job = arg;
	const volatile char *end = job->text;

	while (*end)
		end++;
	job->length = end - job->text;
}

static void by_libc(void *arg)
{
	struct job *job = arg;

	job->length = strlen(job->text);
}

int main(int argc, char **argv)
{
	int json = argc > 1 && !strcmp(argv[1], "--json");
	struct pmuuser_harness *harness;
	struct job job = { 0 };

	memset(job.text, 'x', sizeof(job.text) - 1);
	if (pmuuser_harness_open(&harness, "cycles,instructions", NULL) < 0 ||
	    pmuuser_harness_run(harness, "by hand", by_hand, &job) < 0 ||
	    pmuuser_harness_run(harness, "strlen", by_libc, &job) < 0 ||
	    pmuuser_harness_print(harness, stdout,
				  json ? PMUUSER_FORMAT_JSON : PMUUSER_FORMAT_TABLE) < 0)
		errx(1, "%s", pmuuser_error());

	pmuuser_harness_close(harness);
	return 0;
}
