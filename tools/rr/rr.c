// SPDX-License-Identifier: MIT
/*
 * pmuuser rr: run an unmodified rr, unbound, on the cores that it trusts.
 *
 * rr is told that there is one type of core, which turns off its own check of
 * them, so that check is made here. The shim then gives it ticks that follow
 * each tracee from core to core, and widens its request for one CPU to all of that
 * design. rr's own --cpu-unbound would not do: it cannot record rseq and ignores
 * --num-cores, and in 5.10 it shows the tracee an empty affinity mask.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "commands.h"
#include "common/child.h"
#include "common/machine.h"
#include "rr/interpose.h"
#include "rr/shim.h"

#define SHIM "pmuuser-rr.so"
#define MAX_OWN_ARGS 8
#define CPU_CAPACITY "/sys/devices/system/cpu/cpu%d/cpu_capacity"

/* The loader picks its string functions by MIDR_EL1, which rr does not record, unless given a name. */
#define TUNABLES "glibc.cpu.name=generic"

static const char help[] =
	"Usage: pmuuser rr [--any-core] record [RR-OPTION]... PROGRAM [ARG]...\n"
	"       pmuuser rr [--any-core] replay [RR-OPTION]... [TRACE]\n\n"
	"Run the rr on PATH without binding it to one CPU. A recording moves among the\n"
	"biggest cores whose branch counts rr trusts, and its replay among cores like\n"
	"those. Needs the module. rr's other commands work too, and 'rr help record'\n"
	"lists its options.\n\n"
	"  --any-core  use every type of core that rr trusts. A program that reads\n"
	"              MIDR_EL1 can then replay differently.\n\n"
	"The exit status is rr's, or 125 if it cannot be started safely.\n";

/* The cores of one profile count rr's ticks alike. Each allows more skid than the last. */
enum profile { UNTRUSTED, APPLE, NEOVERSE, CORTEX };

static const struct {
	const char *microarch; /* for rr -A; names that every rr since 5.6 knows */
	uint16_t ticks;
	uint16_t companion; /* what rr counts beside them, to catch exclusive stores */
} profiles[] = {
	[APPLE] = { RR_LOCK "firestorm", 0x90, 0 },
	[NEOVERSE] = { RR_LOCK "n1", 0x21, 0x6f },
	[CORTEX] = { RR_LOCK "a76", 0x21, 0x6f },
};

/* The cores that some release of rr supports. */
#define TRUSTED                                                                                 \
	"Cortex-A76, A77, A78, A720 and X1; Neoverse N1 to N3 and V1 to V3; AmpereOne; Oryon; " \
	"Apple M1 and M2"
static const struct {
	uint8_t implementer;
	uint16_t part;
	enum profile profile;
} trusted[] = {
	{ 0x41, 0xd0b, CORTEX }, /* A76 */
	{ 0x41, 0xd0d, CORTEX }, /* A77 */
	{ 0x41, 0xd41, CORTEX }, /* A78 */
	{ 0x41, 0xd4b, CORTEX }, /* A78C */
	{ 0x41, 0xd44, CORTEX }, /* X1 */
	{ 0x41, 0xd4c, CORTEX }, /* X1C */
	{ 0x51, 0x804, CORTEX }, /* Kryo 4xx Gold */
	{ 0x51, 0x001, CORTEX }, /* Oryon */
	{ 0x41, 0xd0c, NEOVERSE }, /* N1 */
	{ 0x41, 0xd49, NEOVERSE }, /* N2 */
	{ 0x41, 0xd8e, NEOVERSE }, /* N3 */
	{ 0x41, 0xd40, NEOVERSE }, /* V1 */
	{ 0x41, 0xd4f, NEOVERSE }, /* V2 */
	{ 0x41, 0xd84, NEOVERSE }, /* V3 */
	{ 0x41, 0xd83, NEOVERSE }, /* V3AE */
	{ 0x41, 0xd81, NEOVERSE }, /* A720 */
	{ 0xc0, 0xac3, NEOVERSE }, /* AmpereOne */
	{ 0x61, 0x022, APPLE }, /* M1 */
	{ 0x61, 0x023, APPLE },	   { 0x61, 0x024, APPLE }, /* M1 Pro */
	{ 0x61, 0x025, APPLE },	   { 0x61, 0x028, APPLE }, /* M1 Max and Ultra */
	{ 0x61, 0x029, APPLE },	   { 0x61, 0x032, APPLE }, /* M2 */
	{ 0x61, 0x033, APPLE },	   { 0x61, 0x034, APPLE }, /* M2 Pro */
	{ 0x61, 0x035, APPLE },	   { 0x61, 0x038, APPLE }, /* M2 Max and Ultra */
	{ 0x61, 0x039, APPLE },
};

static enum profile profile_of(unsigned long midr)
{
	for (size_t i = 0; i < ARRAY_SIZE(trusted); i++)
		if (trusted[i].implementer == MIDR_IMPLEMENTER(midr) &&
		    trusted[i].part == MIDR_PART(midr))
			return trusted[i].profile;
	return UNTRUSTED;
}

/* Keep to the trusted CPUs among those that we may use, and find their profile. */
static int choose_cpus(const struct machine *machine, enum profile *chosen)
{
	cpu_set_t allowed, kept;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return complain("cannot find out which CPUs may be used: %m");
	CPU_ZERO(&kept);
	for (unsigned int i = 0; i < machine->nr_types; i++) {
		const struct core_type *type = &machine->types[i];
		bool left_out = false;

		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
			enum profile profile;

			if (!CPU_ISSET(cpu, &type->cpus) || !CPU_ISSET(cpu, &allowed))
				continue;
			profile = profile_of(pmuuser_cpu_midr(cpu));
			left_out |= profile == UNTRUSTED;
			*chosen = profile > *chosen ? profile : *chosen;
			if (profile != UNTRUSTED)
				CPU_SET(cpu, &kept);
		}
		if (left_out)
			complain("leaving out %s (CPUs %s), whose branch counts rr does not trust",
				 type->name, type->cpu_list);
	}

	if (*chosen == UNTRUSTED)
		return complain("no CPU is left for rr, which supports only these cores: " TRUSTED);
	if (sched_setaffinity(0, sizeof(kept), &kept))
		return complain("cannot keep rr to the CPUs that it trusts: %m");
	return 0;
}

/* rr would draw one of our CPUs, and so a design, at random. The last of equals wins. */
static int keep_to_biggest(void)
{
	unsigned long midr = 0, most = 0;
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return complain("cannot find out which CPUs may be used: %m");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		unsigned long capacity;
		char path[64];

		if (!CPU_ISSET(cpu, &cpus))
			continue;
		(void)snprintf(path, sizeof(path), CPU_CAPACITY, cpu);
		capacity = strtoul(FILE_TEXT(path), NULL, 10);
		if (capacity >= most) {
			most = capacity;
			midr = pmuuser_cpu_midr(cpu);
		}
	}
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && pmuuser_cpu_midr(cpu) != midr)
			CPU_CLR(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		return complain("cannot keep rr to one design of core: %m");
	return 0;
}

/* A replay may have to leave our CPUs, so *@profile is raised to suit them all. */
static int tell_designs(const struct machine *machine, enum profile *profile)
{
	char designs[CPU_SETSIZE + 1] = "", next = 'A';
	unsigned long midrs[CPU_SETSIZE] = { 0 };

	for (unsigned int i = 0; i < machine->nr_types; i++)
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &machine->types[i].cpus))
				midrs[cpu] = pmuuser_cpu_midr(cpu);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		enum profile own = profile_of(midrs[cpu]);
		int first = 0;

		while (midrs[first] != midrs[cpu])
			first++;
		if (own == UNTRUSTED)
			designs[cpu] = RR_UNUSED_CPU;
		else if (first < cpu)
			designs[cpu] = designs[first];
		else
			designs[cpu] = next++;
		*profile = own > *profile ? own : *profile;
	}
	if (setenv(RR_DESIGNS_VARIABLE, designs, 1))
		return complain("cannot set rr's environment: %m");
	return 0;
}

/* rr would only say that a syscall failed. We are on a CPU that it trusts by now. */
static int check_ticks(enum profile profile)
{
	const char *type = pmuuser_core_type_name(pmuuser_core_type_of(sched_getcpu()));
	char list[PMUUSER_MAX_LIST] = "";
	struct pmuuser *set;
	int ret;

	pmuuser__append(list, sizeof(list), "%s/r%x/,%s/r%x/", type, profiles[profile].ticks, type,
			profiles[profile].companion);
	ret = pmuuser_attach(&set, list, 0, PMUUSER_NEED_MODULE | PMUUSER_DISABLED);
	pmuuser_close(set);
	if (ret == -ENODEV)
		return complain("rr can change cores only with the module, and %s",
				pmuuser_error());
	if (ret == -ENOSPC)
		return complain(
			"rr needs two general counters for each thread, and the module has fewer "
			"to lend here; use rr alone, which stays on one core");
	return check_library(ret);
}

static int preload_shim(void)
{
	const char *type = FILE_TEXT("/sys/bus/event_source/devices/pmuuser/type");
	const char *old = getenv("LD_PRELOAD");
	char path[PATH_MAX], *preload;
	int fd, ret = find_own_file(SHIM, "reinstall pmuuser", path);

	if (ret)
		return ret;
	/* This descriptor is for rr to inherit. */
	fd = open(path, O_RDONLY | O_CLOEXEC);
	fd = fd < 0 ? fd : fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
	if (fd < 0)
		return complain("cannot open %s: %m", path);
	if (asprintf(&preload, RR_PRELOAD_PREFIX "%d%s%s", fd, old ? ":" : "", old ? old : "") < 0)
		return complain("out of memory");
	if (setenv("LD_PRELOAD", preload, 1) || setenv(RR_TYPE_VARIABLE, type, 1))
		ret = complain("cannot set rr's environment: %m");
	free(preload);
	return ret;
}

/* Without the shim, rr would count on one type of core and make a trace that cannot replay. */
static int check_shim(const char *rr)
{
	/* Those that the shim replaces, and one that no wrapper has a use for. */
	static const char *const calls[] = { "ioctl", "sched_setaffinity", "syscall", "ptrace",
					     NULL };

	if (can_interpose(rr, calls))
		return 0;
	return complain(
		SHIM " has no effect on %s, which may be a wrapper, static or set-user-ID; put a "
		     "dynamically linked rr first on PATH",
		rr);
}

static int prepare(const char *rr, bool recording, bool any_core, enum profile *profile)
{
	const struct machine *machine;
	int ret = check_library(find_machine(&machine)) ?: choose_cpus(machine, profile);

	unsetenv(RR_DESIGNS_VARIABLE);
	if (!ret && !any_core)
		ret = (recording ? keep_to_biggest() : 0) ?: tell_designs(machine, profile);
	return ret ?: check_ticks(*profile) ?: preload_shim() ?: check_shim(rr);
}

/* @argv follows rr's @command, and has @argc words. Returns only on failure. */
static int exec_rr(char *rr, const char *command, enum profile profile, int argc, char **argv)
{
	const char *old = getenv("GLIBC_TUNABLES") ?: "";
	char **args, *tunables;
	int n = 0, ret;

	if (asprintf(&tunables, "--env=GLIBC_TUNABLES=%s%s" TUNABLES, old, *old ? ":" : "") < 0)
		return complain("out of memory");
	args = must(calloc(MAX_OWN_ARGS + argc, sizeof(*args)));
	args[n++] = rr;
	if (profile != UNTRUSTED) {
		args[n++] = "-A";
		args[n++] = (char *)profiles[profile].microarch;
	}
	args[n++] = (char *)command;
	if (!strcmp(command, "record"))
		args[n++] = tunables;
	memcpy(args + n, argv, argc * sizeof(*args));
	execv(rr, args);
	ret = cannot_run(rr, errno);
	free(tunables);
	free(args);
	return ret;
}

int cmd_rr(int argc, char **argv)
{
	static const struct {
		const char *name;
		bool counts; /* or at least asks what type of core this is */
	} commands[] = {
		{ "record", true },	  { "replay", true },	 { "rerun", true },
		{ "sources", true },	  { "traceinfo", true }, { "buildid", false },
		{ "cpufeatures", false }, { "dump", false },	 { "explicit-sources", false },
		{ "filename", false },	  { "gdbinit", false },	 { "help", false },
		{ "lldbinit", false },	  { "ls", false },	 { "mv", false },
		{ "pack", false },	  { "ps", false },	 { "rm", false },
	};
	enum profile profile = UNTRUSTED;
	bool any_core = argc > 1 && !strcmp(argv[1], RR_ANY_CORE_OPTION);
	char path[PATH_MAX], rr[PATH_MAX];
	size_t i = 0;
	int ret;

	argc -= any_core;
	argv += any_core;
	if (argc > 1 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
		fputs(help, stdout);
		return STATUS_OK;
	}
	while (argc > 1 && i < ARRAY_SIZE(commands) && strcasecmp(argv[1], commands[i].name) != 0)
		i++;
	if (argc < 2 || i == ARRAY_SIZE(commands))
		return usage_error("say 'record' or 'replay' first, and rr's options after it");

	if (find_program("rr", path) || !realpath(path, rr)) {
		complain("there is no rr on PATH; install your distribution's rr package");
		return STATUS_NOT_FOUND;
	}
	ret = commands[i].counts ?
		      prepare(rr, !strcmp(commands[i].name, "record"), any_core, &profile) :
		      0;
	return ret ?: exec_rr(rr, commands[i].name, profile, argc - 2, argv + 2);
}
