// SPDX-License-Identifier: GPL-2.0-only
/* Move a thread between clusters, and compare what it did with what was counted. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <pmuuser.h>

#include "meter.h"

#define STOPS 40
#define EACH_STOP 1000000
#define READ_ROUNDS 200
/* Moving takes a few instructions, and stock QEMU adds some of its other CPUs'. */
#define TOLERANCE 0.01

static const double truth = (double)STOPS * EACH_STOP;

DEFINE_LOOP(our_read, pmuuser_read(arg, 0))
DEFINE_LOOP(perf_read, perf_count(*(int *)arg))

static void tour(void)
{
	for (unsigned int stop = 0; stop < STOPS; stop++) {
		if (pin(0, tour_cpu(stop)))
			errx(1, "cannot run on CPU %d", tour_cpu(stop));
		stride(EACH_STOP / STRIDE);
	}
}

static int open_plain_event(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = perf_open(&attr, 0, -1, -1);

	if (fd < 0)
		errx(1, "perf_event_open: %s; run 'pmuuser doctor'", strerror(-fd));
	return fd;
}

/* The textbook use of perf_event_open(), with nothing of pmuuser's in it. */
static uint64_t plain_count(void)
{
	int fd = open_plain_event();
	uint64_t count;

	tour();
	count = perf_count(fd);
	close(fd);
	return count;
}

static void load_module(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
		warn("cannot load %s; 'make doctor' says why", path);
	close(fd);
}

static void check(uint64_t count)
{
	if (count < truth * (1 - TOLERANCE) || count > truth * (1 + TOLERANCE))
		errx(1, "pmuuser's count is wrong; please report this with 'pmuuser doctor'");
}

static struct cost cost_of(loop_fn *loop, void *arg, int cpu)
{
	struct cost cost;

	meter_open(cpu);
	cost = meter_measure(loop, arg, READ_ROUNDS);
	meter_close();
	return cost;
}

/* With commas, whatever the locale. */
static const char *grouped(uint64_t number)
{
	static char text[32];
	char *at = &text[sizeof(text) - 1];
	int digits = 0;

	do {
		if (digits && digits % 3 == 0)
			*--at = ',';
		*--at = (char)('0' + number % 10);
		digits++;
	} while (number /= 10);
	return at;
}

static void print_count(const char *label, uint64_t count, const struct cost *read)
{
	printf("  %-26s %12s %7.1f %%", label, grouped(count), 100 * (double)count / truth);
	if (read)
		printf(" %8s instructions", grouped((uint64_t)(read->instructions + 0.5)));
	if (read && meter_has_cycles())
		printf(", %.0f cycles", read->cycles);
	putchar('\n');
}

static void print_heading(const struct cluster *list, int count)
{
	printf("\nA thread runs %s instructions at each of %d stops, moving between\n",
	       grouped(EACH_STOP), STOPS);
	for (int i = 0; i < count; i++)
		printf("%s%s (CPUs %d-%d)", i ? " and " : "", list[i].name, list[i].first_cpu,
		       list[i].last_cpu);
	printf(".\n\n  %-26s %12s %9s %21s\n", "", "counted", "share", "one read costs");
}

static void print_notes(const struct pmuuser *set, int nr_clusters)
{
	if (nr_clusters == 1)
		puts("\nThis machine has one type of core, so stock perf loses nothing here.");
	if (pmuuser_path(set) != PMUUSER_PATH_MODULE)
		puts("\nThe module is not loaded, so this was the library's fallback on perf.");
	if (in_lab() && !counts_are_exact())
		puts("\nThe excess is the moves themselves, and other CPUs' work that stock QEMU\n"
		     "counts too. 'make check' proves counts exact on a corrected emulator.");
}

static void compare(const char *module)
{
	uint64_t ours, before = 0, after = 0, split[1][PMUUSER_MAX_CORE_TYPES];
	struct cost our_cost, perf_cost;
	const struct cluster *list;
	int count = clusters(&list);
	int fd, cpu = plain_event_cpu();
	struct pmuuser *set;
	char label[80];

	if (!count)
		errx(1, "this machine has no PMU; run 'pmuuser doctor'");

	if (!module_loaded()) {
		before = plain_count();
		if (module)
			load_module(module);
	}
	if (module_loaded())
		after = plain_count();
	pin(0, cpu);
	fd = open_plain_event();
	perf_cost = cost_of(perf_read, &fd, cpu);
	close(fd);

	if (pmuuser_open(&set, "instructions", 0) < 0)
		errx(1, "%s", pmuuser_error());
	tour();
	if (pmuuser_disable(set) < 0 || pmuuser_read_split(set, split) < 0)
		errx(1, "%s", pmuuser_error());
	ours = pmuuser_read(set, 0);
	if (pmuuser_enable(set) < 0)
		errx(1, "%s", pmuuser_error());
	our_cost = cost_of(our_read, set, cpu);

	print_heading(list, count);
	print_count("true count", (uint64_t)truth, NULL);
	if (before)
		print_count("a plain perf program", before, &perf_cost);
	if (module_loaded())
		print_count(before ? "  the same, after insmod" : "a plain perf program", after,
			    before ? NULL : &perf_cost);
	print_count("libpmuuser", ours, &our_cost);
	for (int i = 0; i < count && count > 1; i++) {
		snprintf(label, sizeof(label), "  on %s", list[i].name);
		print_count(label, split[0][i], NULL);
	}
	print_notes(set, count);
	pmuuser_close(set);

	check(ours);
	if (module_loaded())
		check(after);
}

/* The argument, if any, is a module to load midway and to unload at the end. */
int main(int argc, char **argv)
{
	bool was_loaded = module_loaded();

	compare(argv[1]);
	if (!was_loaded && module_loaded() && syscall(SYS_delete_module, "pmuuser", O_NONBLOCK))
		err(1, "cannot unload the module");
	return 0;
}
