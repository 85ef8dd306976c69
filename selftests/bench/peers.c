// SPDX-License-Identifier: GPL-2.0-only
/* The other ways to read a counter. One that does not really count gets no figure. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <papi.h>
#include <perf/core.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "bench.h"
#include "lean.h"
#include "reads.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

/* Event 1 is on a general counter, as all but one must be. */
#define SINGLE 1

struct peer_reads peer_reads;

static int fds[GROUP_SIZE];
static uint64_t counts[1 + GROUP_SIZE];

DEFINE_LOOP(syscall_one, read(fds[SINGLE], counts, sizeof(counts[0])))
DEFINE_LOOP(syscall_all, read(fds[0], counts, sizeof(counts)))

static void measure_syscall(void)
{
	open_stock_group(fds, SINGLE + 1, 0, 0);
	peer_reads.syscall.one = meter_measure(syscall_one, NULL, READ_ROUNDS);
	peer_reads.syscall.one.measured = counts[0];
	close_all(fds, SINGLE + 1);

	open_stock_group(fds, GROUP_SIZE, PERF_FORMAT_GROUP, 0);
	peer_reads.syscall.all = meter_measure(syscall_all, NULL, READ_ROUNDS);
	peer_reads.syscall.all.measured = counts[GROUP_SIZE];
	close_all(fds, GROUP_SIZE);
}

static inline __attribute__((__always_inline__)) int lean_read_all(void *const *pages)
{
#pragma GCC unroll 4
	for (int i = 0; i < GROUP_SIZE; i++)
		counts[i] = lean_read(pages[i]);
	return 0;
}

DEFINE_LOOP(lean_one, lean_read(arg))
DEFINE_LOOP(lean_all, lean_read_all(arg))

static bool is_direct(const struct perf_event_mmap_page *page)
{
	return page && page != MAP_FAILED && page->cap_user_rdpmc && page->index;
}

static void measure_lean(void)
{
	void *pages[GROUP_SIZE];
	bool direct = true;

	open_stock_group(fds, GROUP_SIZE, 0, CONFIG1_RDPMC);
	for (int i = 0; i < GROUP_SIZE; i++) {
		pages[i] = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fds[i], 0);
		direct &= is_direct(pages[i]);
	}
	if (direct) {
		peer_reads.lean.one = meter_measure(lean_one, pages[SINGLE], READ_ROUNDS);
		peer_reads.lean.all = meter_measure(lean_all, pages, READ_ROUNDS);
	}
	for (int i = 0; i < GROUP_SIZE; i++)
		munmap(pages[i], getpagesize());
	close_all(fds, GROUP_SIZE);
}

static struct perf_counts_values values;

static inline int libperf_read_all(struct perf_evsel *const *evsels)
{
	for (int i = 0; i < GROUP_SIZE; i++)
		perf_evsel__read(evsels[i], 0, 0, &values);
	return 0;
}

DEFINE_LOOP(libperf_one, perf_evsel__read(arg, 0, 0, &values))
DEFINE_LOOP(libperf_all, libperf_read_all(arg))

static void measure_libperf(void)
{
	struct perf_thread_map *self = perf_thread_map__new_dummy();
	struct perf_evsel *evsels[GROUP_SIZE];
	bool direct = true;

	if (!self)
		errx(1, "libperf is out of memory");
	libperf_init(NULL);
	perf_thread_map__set_pid(self, 0, 0);
	for (int i = 0; i < GROUP_SIZE; i++) {
		struct perf_event_attr attr = stock_event(i);

		attr.config1 = CONFIG1_RDPMC;
		evsels[i] = perf_evsel__new(&attr);
		if (!evsels[i] || perf_evsel__open(evsels[i], NULL, self) ||
		    perf_evsel__mmap(evsels[i], 0))
			errx(1, "libperf cannot open its events");
		direct &= is_direct(perf_evsel__mmap_base(evsels[i], 0, 0));
	}
	if (direct) {
		peer_reads.libperf.one = meter_measure(libperf_one, evsels[SINGLE], READ_ROUNDS);
		peer_reads.libperf.all = meter_measure(libperf_all, evsels, READ_ROUNDS);
	}
	for (int i = 0; i < GROUP_SIZE; i++) {
		perf_evsel__munmap(evsels[i]);
		perf_evsel__close(evsels[i]);
		perf_evsel__delete(evsels[i]);
	}
	perf_thread_map__put(self);
}

static int write_number(const char *path, long number)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld", number);
	return write_file(path, text);
}

static void measure_direct(void)
{
	long was = read_number(USER_ACCESS);

	/* Apple's driver has no such switch, and no direct reads. */
	if (on_apple() || was < 0 || (!was && write_number(USER_ACCESS, 1)))
		return;
	measure_lean();
	measure_libperf();
	if (!was)
		write_number(USER_ACCESS, 0);
}

DEFINE_LOOP(papi_read, PAPI_read(*(int *)arg, (long long *)counts))

static struct cost papi_cost(const char *const *names, int count)
{
	int events = PAPI_NULL, ret = PAPI_create_eventset(&events);
	struct cost cost = {};

	for (int i = 0; i < count && ret == PAPI_OK; i++)
		ret = PAPI_add_named_event(events, names[i]);
	if (ret == PAPI_OK)
		ret = PAPI_start(events);
	if (ret == PAPI_OK) {
		counts[0] = 0;
		cost = meter_measure(papi_read, &events, READ_ROUNDS);
		cost.measured = counts[0];
		PAPI_stop(events, (long long *)counts);
	} else {
		warnx("PAPI: %s %s", PAPI_strerror(ret),
		      PAPI_get_component_info(0)->disabled_reason);
	}
	PAPI_cleanup_eventset(events);
	PAPI_destroy_eventset(&events);
	return cost;
}

bool start_papi(void)
{
	long paranoid = read_number(PARANOID);
	int version;

	if (on_apple())
		return false;
	/* libpfm knows few cores, but these events have one number on them all. */
	setenv("LIBPFM_FORCE_PMU", "arm_n1", 0);
	/* PAPI gives up at Debian's level 3, even for root. */
	if (paranoid > 2)
		write_number(PARANOID, 2);
	version = PAPI_library_init(PAPI_VER_CURRENT);
	if (paranoid > 2)
		write_number(PARANOID, paranoid);
	if (version != PAPI_VER_CURRENT)
		warnx("PAPI does not start");
	return version == PAPI_VER_CURRENT;
}

static void measure_papi(void)
{
	static const char *const names[GROUP_SIZE] = {
		"CPU_CYCLES:u=1:k=0",
		"INST_RETIRED:u=1:k=0",
		"CPU_CYCLES:u=0:k=1",
		"CPU_CYCLES:u=1:k=1",
	};

	if (!start_papi())
		return;
	peer_reads.papi.one = papi_cost(&names[SINGLE], 1);
	peer_reads.papi.all = papi_cost(names, GROUP_SIZE);
	PAPI_shutdown();
}

void measure_peer_reads(void)
{
	measure_syscall();
	measure_direct();
	measure_papi();
}
