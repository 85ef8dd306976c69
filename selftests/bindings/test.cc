// SPDX-License-Identifier: GPL-2.0-only
/* test module|fallback|software|bench CALL: the C++ binding. */
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include <pmuuser.hpp>

#include "tour.h"

#define REQUIRE(condition) require(condition, #condition)

static const uint64_t ROUNDS = 100000, TOUR = 8 * 2 * ROUNDS;
static std::string mode;

static void require(bool holds, const char *what)
{
	if (!holds)
		throw std::logic_error(what);
}

static void refused(int number, const char *words, const std::function<void()> &action)
{
	try {
		action();
	} catch (const std::system_error &error) {
		require(error.code().value() == number && strstr(error.what(), words),
			error.what());
		return;
	}
	require(false, words);
}

static __attribute__((__noipa__)) uint64_t count_tour(const pmu::Set &set, uint64_t rounds)
{
	uint64_t before = set.read(0);

	tour(rounds);
	return set.read(0) - before;
}

static void exact_across_migrations()
{
	pmu::Set set("instructions");

	REQUIRE(set.uses_module() == (mode == "module"));
	count_tour(set, 1);
	REQUIRE(count_tour(set, ROUNDS + 1) - count_tour(set, 1) == TOUR);
}

static void split_and_metrics()
{
	pmu::Set set(pmu::metric_events("ipc"), PMUUSER_DISABLED);

	REQUIRE(std::isnan(set.metrics("ipc").at("ipc").all));
	set.enable();
	tour(ROUNDS);
	set.disable();
	auto split = set.split().at("instructions");
	REQUIRE(split.size() == 2);
	for (const std::string &type : pmu::core_types())
		REQUIRE(split.at(type) / 10000 == TOUR / 2 / 10000);
	REQUIRE(set.metrics("ipc").at("ipc").all ==
		double(set[" Inst_Retired"]) / set.counts().at("cycles"));
	set.reset();
	REQUIRE(set["cycles"] == 0);
}

static void attached()
{
	pmu::Set process = pmu::Set::attach_process("instructions", getpid());
	pmu::Set thread = pmu::Set::attach("instructions", gettid());

	std::thread(tour, ROUNDS).join();
	REQUIRE(process.read(0) > TOUR && thread.read(0) < TOUR / 10);
	REQUIRE(pmu::Set::attach("task-clock", gettid()).split().at("task-clock").empty());
}

static void regions()
{
	pmu::Set set("instructions");
	pmu::Region region(set);

	refused(EINVAL, "no scope", [&] { region.get(); });
	set.close();
	for (int i = 0; i < 2; i++) {
		auto scope = region.scope();
		__asm__ __volatile__(".rept 100; nop; .endr");
	}
	{
		static std::array<char, 1 << 20> large;
		pmu::Set other("instructions");
		uint64_t before = other.read(0);

		pmu::keep(large);
		REQUIRE(other.read(0) - before < 10000);
	}
	REQUIRE(region["instructions"] == 100 && !region.disturbed());
}

static void regions_that_cannot_count()
{
	pmu::Set set("instructions");
	pmu::Region region(set);

	std::thread([&] { auto scope = region.scope(); }).join();
	refused(EPERM, "thread that opened", [&] { region["instructions"]; });
	{
		auto scope = region.scope();
		set.reset();
	}
	refused(ESTALE, "reset", [&] { region["instructions"]; });
}

static void a_failed_read_throws()
{
	pmu::Set set("instructions");
	int status;

	if (!fork()) {
		close_range(3, ~0U, 0);
		try {
			set.read(0);
		} catch (const pmu::Error &error) {
			_exit(error.code().value() != EBADF);
		}
		_exit(1);
	}
	REQUIRE(wait(&status) > 0 && !status);
}

static void lambdas()
{
	pmu::Harness harness("instructions");
	uint64_t rounds = 0, calls = 0;
	cpu_set_t everywhere;

	memset(&everywhere, 0xff, sizeof(everywhere));
	REQUIRE(!sched_setaffinity(0, sizeof(everywhere), &everywhere));
	harness.run("nops", [] { __asm__ __volatile__(".rept 50; nop; .endr"); });
	harness.sweep("rounds", rounds, { 3, 5 }).run("captures", [&] { return calls += rounds; });
	REQUIRE(harness.results().size() == 6 && harness.results()[0].median == 50 && calls > 800);
	refused(EDOM, "mine",
		[&] { harness.run("throws", [] { throw pmu::Error(EDOM, "mine"); }); });
}

static void setups_and_baselines()
{
	pmuuser_harness_options options = {};
	options.samples = 5;
	options.wall_time = 1;
	options.metrics = "ipc";
	pmu::Harness harness("instructions", options);
	uint64_t rows = 0, columns = 0, cells = 0, setups = 0, unready = 0;
	bool ready = false;

	pmu::pin_core_type(1);
	harness.sweep("rows", rows, { 2, 3 }).sweep2("columns", columns, { 5, 7 });
	harness.per("cell", cells).setup([&] {
		cells = rows * columns;
		ready = ++setups;
	});
	harness.run("uses", [&] { unready += !std::exchange(ready, false); });
	harness.end_sweep().end_per().setup({});
	uint64_t setups_before = setups;
	harness.run_against(
		"less", [&] { __asm__ __volatile__(".rept 70; nop; .endr"
						   :
						   : "m"(cells)); },
		[&] {
			__asm__ __volatile__(".rept 30; nop; .endr" : : "m"(rows));
		});
	pmu::unpin();

	auto results = harness.results();
	const pmu::Result &pair = results.at(6), &less = results.at(8);
	REQUIRE(results.size() == 10 && !unready && setups == setups_before);
	REQUIRE(pair.value == 3 && pair.value2 == 7 && pair.amount == 21 && pair.median < 20);
	REQUIRE(less.median == 40 && less.core_type == 1 && !less.parameter && !less.unit);
	REQUIRE(!std::isnan(less.time_ns));
	REQUIRE(harness.metric(less, "ipc") == 40.0 / results.at(9).median);
	harness.setup([] { throw pmu::Error(EDOM, "mine"); });
	refused(EDOM, "mine", [&] { harness.run("never", [] {}); });
}

static void a_main_that_throws_fails()
{
	char name[] = "# main", *argv[] = { name, nullptr };

	REQUIRE(pmu::Harness::main(1, argv, [](pmu::Harness &) { REQUIRE(!"as it should"); }) == 1);
}

static void pinning()
{
	cpu_set_t before, after;

	REQUIRE(!sched_getaffinity(0, sizeof(before), &before));
	pmu::pin_cpu(1);
	REQUIRE(pmu::Set("instructions").sched().cpu == 1);
	pmu::unpin();
	REQUIRE(!sched_getaffinity(0, sizeof(after), &after) && CPU_EQUAL(&before, &after));
	refused(EINVAL, "type", [] { pmu::pin_core_type(7); });
}

static void cpus_and_cgroups()
{
	pmu::Set cpus = pmu::Set::attach_cpus("instructions", "2");
	pmu::Set root = pmu::Set::attach_cpus("instructions", "", "/");

	tour(ROUNDS);
	REQUIRE(cpus.read(0) > TOUR / 2 && cpus.read(0) < TOUR && cpus.coverage(0) == 1);
	REQUIRE(root.read(0) > TOUR);
	refused(ENOENT, "absent", [] { pmu::Set::attach_cpus("instructions", "", "absent"); });
}

template <int Nops> static __attribute__((__noipa__)) uint64_t count_raw(const pmu::Set &set)
{
	uint64_t before = set.raw(0);

	__asm__ __volatile__(".rept %c0; nop; .endr" : : "i"(Nops));
	return set.raw_diff(0, before, set.raw(0));
}

static void snapshots_and_raw_reads()
{
	pmu::Set set("instructions");
	uint64_t seen = 0;

	count_raw<1>(set);
	REQUIRE(count_raw<101>(set) - count_raw<1>(set) == 100);
	tour(ROUNDS);
	set.publish();
	std::thread([&] { seen = set.snapshot().at("instructions"); }).join();
	REQUIRE(seen > TOUR && seen < set.read(0));
}

static void misuse()
{
	pmu::Set first("instructions"), set = std::move(first);
	uint64_t seen = 0, before = set.read(0);

	std::thread([&] { seen = set.read(0); }).join();
	REQUIRE(before < seen && seen < set.read(0));
	refused(ENOENT, "instructions", [] { pmu::Set("instrucions"); });
	refused(ENOENT, "does not count", [&] { set["cycles"]; });
	refused(EINVAL, "NUL", [] { pmu::Set(std::string("cycles\0x", 8)); });
	refused(EBADF, "closed", [&] { first.read(0); });
	try {
		set.read(1);
		REQUIRE(false);
	} catch (const std::out_of_range &) {
	}
	set.close();
	refused(EBADF, "closed", [&] { set.read(0); });
	refused(EBADF, "closed", [&] { set.split(); });
}

static void software_events()
{
	pmu::Set set("task-clock");
	uint64_t before = set.read(0);

	REQUIRE(set["task-clock"] > before);
}

static void every_count()
{
	pmu::Set set("instructions,cycles,instructions:uk");
	std::array<uint64_t, 4> counts{ 0, 0, 0, 7 };
	std::vector<uint64_t> few(2);
	uint64_t before = set.read(0), frozen[3];

	set.read_all(counts);
	REQUIRE(before < counts[0] && counts[0] < set.read(0) && counts[3] == 7);
	set.disable();
	set.read_all(frozen);
	for (unsigned int i = 0; i < 3; i++)
		REQUIRE(frozen[i] == set.read(i));
	try {
		set.read_all(few);
		REQUIRE(false);
	} catch (const std::out_of_range &) {
	}
	set.close();
	refused(EBADF, "closed", [&] { set.read_all(counts); });
}

/* The instructions in a round of a loop, which are the least if no interrupt came. */
template <class Call> static __attribute__((__noipa__)) uint64_t round_of(Call call)
{
	const uint64_t rounds = 200;
	uint64_t least = UINT64_MAX;

	for (int run = 0; run < 8; run++) {
		uint64_t before = meter();

		for (uint64_t i = 0; i < rounds; i++)
			call();
		least = std::min(least, meter() - before);
	}
	return least / rounds;
}

static uint64_t cost_of(const std::string &call)
{
	pmu::Set set(call == "metrics" ? "cycles,instructions" :
					 "cycles,instructions,cycles:k,cycles:uk");
	uint64_t counts[4], empty = round_of([] { __asm__ __volatile__(""); });

	if (call == "read")
		return round_of([set = &set] { set->read(1); }) - empty;
	if (call == "read_all")
		return round_of([&] { set.read_all(counts); }) - empty;
	if (call == "counts")
		return round_of([&] { set.counts(); }) - empty;
	if (call == "split")
		return round_of([&] { set.split(); }) - empty;
	REQUIRE(call == "metrics");
	return round_of([&] { set.metrics("ipc"); }) - empty;
}

static bool run(const char *name, void (*test)())
{
	try {
		test();
	} catch (const std::exception &error) {
		if (mode == "software" && strstr(error.what(), "perf_event")) {
			std::cout << "ok C++, " << name << " # SKIP " << error.what() << std::endl;
			return true;
		}
		std::cout << "# " << error.what() << "\nnot ok C++, " << mode << ": " << name
			  << std::endl;
		return false;
	}
	std::cout << "ok C++, " << mode << ": " << name << std::endl;
	return true;
}

#define RUN(test) (good &= run(#test, test))

int main(int, char **argv)
{
	bool good = true;

	mode = argv[1];
	if (mode == "bench") {
		std::cout << "cost " << cost_of(argv[2]) << std::endl;
		return 0;
	}
	RUN(software_events);
	if (mode == "software")
		return !good;
	RUN(exact_across_migrations);
	RUN(split_and_metrics);
	RUN(every_count);
	RUN(attached);
	RUN(regions);
	RUN(regions_that_cannot_count);
	RUN(a_failed_read_throws);
	RUN(lambdas);
	RUN(setups_and_baselines);
	RUN(a_main_that_throws_fails);
	RUN(pinning);
	RUN(cpus_and_cgroups);
	RUN(snapshots_and_raw_reads);
	RUN(misuse);
	return !good;
}
