// SPDX-License-Identifier: GPL-2.0-only
/* The C++ binding of the profiler. It exits 0 if all is well. */
#include <cstring>
#include <iostream>
#include <thread>

#include <sys/syscall.h>
#include <unistd.h>

#include <pmuuser_profile.hpp>

#include "tour.h"

#define REQUIRE(condition) require(condition, #condition)

static void require(bool holds, const char *what)
{
	if (!holds)
		throw std::logic_error(what);
}

static bool is_in_descend(pmu::Profile &profile, const pmuuser_sample &sample)
{
	const pmuuser_frame &frame = *pmu::frames(sample).at(0);
	auto source = profile.source(frame);

	return frame.function && strstr(frame.function, "descend") && source && source->line > 40 &&
	       source->file.find("tour.h") != std::string::npos;
}

static void lines_and_files()
{
	pmuuser_profile_options options = {};
	uint64_t live = 0, saved = 0, all = 0;

	options.event = "instructions";
	options.period = 100000;
	options.perf_data = "cpp.data";
	{
		pmu::Profile profile(options);
		std::thread worker([&] {
			descend(2, 1000000);
			profile.disable();
		});

		for (const pmuuser_sample &sample : profile) {
			live += is_in_descend(profile, sample);
			all++;
		}
		worker.join();
		REQUIRE(live >= 15 && profile.status().samples == all && !profile.next());
	}
	pmu::Profile file = pmu::Profile::from_file("cpp.data");
	for (const pmuuser_sample &sample : file)
		saved += is_in_descend(file, sample);
	REQUIRE(saved == live);
}

static void fields()
{
	pmuuser_profile_options options = {};

	options.event = "task:task_rename";
	pmu::Profile profile(options);
	REQUIRE(!pthread_setname_np(pthread_self(), "renamed"));
	profile.disable();
	REQUIRE(profile.begin() != profile.end());
	REQUIRE(std::get<std::string>(profile.field("newcomm")) == "renamed");
	REQUIRE(std::get<int64_t>(profile.fields().at("pid")) == getpid());
	try {
		profile.field("absent");
		REQUIRE(false);
	} catch (const pmu::Error &error) {
		REQUIRE(error.code().value() == ENOENT && strstr(error.what(), "absent"));
	}
}

static void results()
{
	pmuuser_profile_options options = {};
	int found = 0;

	options.kind = PMUUSER_PROFILE_SYSCALLS;
	pmu::Profile profile(options);
	REQUIRE(syscall(SYS_fchdir, -1) < 0);
	profile.disable();
	for (const pmuuser_sample &sample : profile)
		found += !strcmp(sample.name, "fchdir") && sample.result == -EBADF;
	REQUIRE(found == 1);
}

int main()
{
	try {
		lines_and_files();
		fields();
		results();
	} catch (const std::exception &error) {
		std::cerr << error.what() << std::endl;
		return 1;
	}
}
