// SPDX-License-Identifier: MIT
/* Three functions at five sizes, for each byte. The JSON in argv[1] is for 'pmuuser compare'. */
#include <err.h>
#include <pmuuser.h>
#include <string.h>

char text[16384], zeros[16384], *volatile found;
static uint64_t size, sizes[] = { 64, 256, 1024, 4096, 16384 };

/* clang-format off */
static void searched(void *arg) { found = memchr(arg, 1, size); }
static void compared(void *arg) { found = text + !memcmp(arg, zeros, size); }
static void by_hand(void *arg) { for (found = arg; found < text + size && !*found;) found++; }

int main(int argc, char **argv)
{
	struct pmuuser_harness *h;

	if (pmuuser_harness_open(&h, "cycles,instructions", NULL) < 0 ||
	    pmuuser_harness_sweep(h, "size", &size, sizes, 5) < 0 ||
	    pmuuser_harness_per(h, "byte", &size) < 0 ||
	    pmuuser_harness_run(h, "memchr", searched, text) < 0 ||
	    pmuuser_harness_run(h, "memcmp", compared, text) < 0 ||
	    pmuuser_harness_run(h, "by hand", by_hand, text) < 0 ||
	    pmuuser_harness_print(h, stdout, PMUUSER_FORMAT_SUMMARY) < 0 ||
	    (argc > 1 && pmuuser_harness_print(h, fopen(argv[1], "w"), PMUUSER_FORMAT_JSON) < 0))
		errx(1, "%s", pmuuser_error());
}
