// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program of commit 52c74da's time that samples itself, built against that commit's
 * headers. Do not bring it up to date: the programs that it stands for never will be.
 */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pmuuser/profile.h>

#define PERIOD 100003
#define SAMPLES 50

#define CHECK(condition)                                                  \
	do {                                                              \
		if (!(condition))                                         \
			errx(1, "line %d: %s (%s)", __LINE__, #condition, \
			     pmuuser_profile_error());                    \
	} while (0)

static __attribute__((__noinline__)) void work(void)
{
	uint64_t rounds = SAMPLES * PERIOD / 2;

	__asm__ __volatile__("1: subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc", "memory");
}

/* Zeros that end where memory does, so that nothing past them can be touched. */
static void *at_the_edge(size_t size)
{
	size_t page = getpagesize();
	char *memory =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED && !mprotect(memory + page, page, PROT_NONE));
	return memory + page - size;
}

int main(void)
{
	struct pmuuser_profile_options *options = at_the_edge(sizeof(*options));
	struct pmuuser_profile_status *status = at_the_edge(sizeof(*status));
	const struct pmuuser_sample *sample;
	struct pmuuser_profile *profile;
	unsigned int in_work = 0;

	options->size = sizeof(*options);
	options->event = "instructions";
	options->period = PERIOD;
	CHECK(!pmuuser_profile_open(&profile, options));
	work();
	CHECK(!pmuuser_profile_disable(profile));
	while (pmuuser_profile_next(profile, &sample) > 0) {
		CHECK(sample->size >= sizeof(*sample) && sample->weight == PERIOD);
		CHECK(sample->pid == getpid() && sample->stack->depth);
		in_work += !strcmp(sample->stack->frames[0]->function ?: "", "work");
	}
	CHECK(in_work >= SAMPLES - 2 && in_work <= SAMPLES + 1);
	CHECK(!pmuuser_profile_read_status(profile, status));
	CHECK(status->samples >= in_work && status->with_module && !status->lost);
	pmuuser_profile_close(profile);
	return 0;
}
