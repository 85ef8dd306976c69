// SPDX-License-Identifier: MIT
/* What the module has borrowed from perf's CPU-wide events, and for whom. */
#include <stdio.h>
#include <stdlib.h>

#include "common/facts.h"

static int by_pid(const void *a, const void *b)
{
	const struct pmuuser_ioc_holder *x = a, *y = b;

	return (x->pid > y->pid) - (x->pid < y->pid);
}

int list_holders(struct pmuuser_ioc_holder **holders)
{
	struct pmuuser_ioc_holder *all = must(calloc(PMUUSER_ABI_HOLDERS, sizeof(*all)));
	struct pmuuser_ioc_holders arg = { .size = sizeof(arg),
					   .nr_holders = PMUUSER_ABI_HOLDERS,
					   .holders = (uintptr_t)all };
	int ret = device_ioctl(PMUUSER_IOC_HOLDERS, &arg), last = 0;
	size_t threads = arg.nr_holders < PMUUSER_ABI_HOLDERS ? arg.nr_holders :
								PMUUSER_ABI_HOLDERS;

	*holders = all;
	if (ret || !threads)
		return ret;
	qsort(all, threads, sizeof(*all), by_pid);
	for (size_t i = 1; i < threads; i++) {
		if (all[i].pid != all[last].pid)
			all[++last] = all[i];
		all[last].slots |= all[i].slots;
		all[last].slots_high |= all[i].slots_high;
	}
	return last + 1;
}

char *process_name(pid_t pid, char *text, size_t size)
{
	char path[64];

	(void)snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	/* A process chooses its own name, and this goes to root's terminal. */
	for (char *c = file_text(path, text, size); *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	return text;
}

static void append_holders(char *text)
{
	struct pmuuser_ioc_holder *holders;
	int count = list_holders(&holders);

	for (int i = 0; i < count; i++) {
		pmuuser__append(text, SENTENCE_SIZE, "%s", i ? ", " : ", for ");
		if (holders[i].pid)
			pmuuser__append(text, SENTENCE_SIZE, "%s (pid %u)",
					process_name((pid_t)holders[i].pid, SCRATCH, SCRATCH_SIZE),
					holders[i].pid);
		else
			pmuuser__append(text, SENTENCE_SIZE,
					"threads that have ended or are out of sight");
	}
	free(holders);
}

char *describe_borrowed(const struct facts *facts, bool with_holders, char text[SENTENCE_SIZE])
{
	const struct pmuuser__family *family = facts->machine->family;
	uint32_t slots = facts->module.borrowed, fixed = slots & family->fixed_slots;
	int general = __builtin_popcount(slots & ~fixed);

	text[0] = '\0';
	if (fixed & BIT(family->cycle_slot))
		pmuuser__append(text, SENTENCE_SIZE, "the cycle counter");
	if (fixed & ~BIT(family->cycle_slot) || facts->module.borrowed_high)
		pmuuser__append(text, SENTENCE_SIZE, "%sthe instruction counter",
				text[0] ? " and " : "");
	if (general)
		pmuuser__append(text, SENTENCE_SIZE, "%s%d general counter%s",
				text[0] ? " and " : "", general, general > 1 ? "s" : "");
	if (!text[0])
		pmuuser__append(text, SENTENCE_SIZE, "nothing");
	else if (with_holders)
		append_holders(text);
	return text;
}
