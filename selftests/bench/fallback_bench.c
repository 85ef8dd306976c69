// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading without the module
 *
 * A set of two events, on two types of core. The peers add up a stock group on each PMU, and so
 * count whole too. Unlike the library they can trap, or miss the loss of a counter. A read
 * by syscall also asks whether each descriptor is still the set's, which takes an `ioctl()`.
 *
 * boot: quick biglittle 6.12
 */
#include <sys/mman.h>

#include "lean.h"
#include "stock.h"

#define TYPES 2
#define SIZE 2
#define FDS (TYPES * SIZE)

static struct cost lean, direct, syscalls, by_syscall;
static int fds[FDS];
static void *pages[TYPES];

DEFINE_LOOP(lean_loop, lean_read(pages[0]) + lean_read(pages[1]))
DEFINE_LOOP(perf_loop, read_groups(fds, FDS, SIZE))
DEFINE_LOOP(our_loop, pmuuser_read(arg, 1))

static void measure_stock(const struct cluster *list)
{
	for (int type = 0; type < TYPES; type++) {
		open_group_on(&list[type], 0, -1, &fds[type * SIZE], SIZE, CONFIG1_RDPMC);
		pages[type] =
			mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fds[type * SIZE + 1], 0);
		if (pages[type] == MAP_FAILED)
			err(1, "cannot map a stock perf event");
	}
	lean = meter_measure(lean_loop, NULL, READ_ROUNDS);
	syscalls = meter_measure(perf_loop, NULL, READ_ROUNDS);
	for (int type = 0; type < TYPES; type++)
		munmap(pages[type], getpagesize());
	close_all(fds, FDS);
}

static struct cost cost_of_a_read(unsigned int flags)
{
	struct pmuuser *set;
	struct cost cost;

	must_succeed(pmuuser_open(&set, TWO_EVENTS, flags));
	cost = meter_measure(our_loop, set, READ_ROUNDS);
	cost.measured = pmuuser_path(set) == PMUUSER_PATH_PERF && !read_set(set);
	pmuuser_close(set);
	return cost;
}

static void measure_all(void)
{
	bool was_on = read_number(USER_ACCESS) > 0;
	const struct cluster *list;

	if (clusters(&list) != TYPES || write_file(USER_ACCESS, "1"))
		errx(1, "this takes two types of core, and " USER_ACCESS);
	measure_stock(list);
	direct = cost_of_a_read(PMUUSER_NEED_DIRECT);
	by_syscall = cost_of_a_read(0);
	write_file(USER_ACCESS, was_on ? "1" : "0");
}

static void measure_nothing(void)
{
}

static const struct row rows[] = {
	{ "Direct read of one event", "lean loop on each PMU", &lean },
	{ NULL, "pmuuser", &direct, .most = 90 },
	{ "Read by syscall", "read(2) on each PMU", &syscalls },
	{ NULL, "pmuuser", &by_syscall, &syscalls, 1.9 },
	{},
};

const struct group bench_group = { rows, measure_all, measure_nothing };
