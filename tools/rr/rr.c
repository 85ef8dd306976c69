// SPDX-License-Identifier: MIT
/*
 * pmuuser rr: run an unmodified rr, unbound, on every core that it trusts.
 *
 * rr is told that there is one type of core, which turns off its own check of
 * them, so that check is made here. The shim then gives it ticks that follow
 * each tracee from core to core, and ignores its request for one CPU. rr's own
 * --cpu-unbound would not do: it cannot record rseq and ignores --num-cores, and
 * in 5.10 it shows the tracee an empty affinity mask.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "common/cli.h"
#include "common/program.h"
#include "rr/shim.h"

#define SHIM "pmuuser-rr.so"
#define MAX_OWN_ARGS 8

/* The loader picks its string functions by MIDR_EL1, which rr does not record, unless given a name. */
#define TUNABLES "glibc.cpu.name=generic"

static const char help[] =
	"Usage: pmuuser rr record [RR-OPTION]... PROGRAM [ARG]...\n"
	"       pmuuser rr replay [RR-OPTION]... [TRACE]\n\n"
	"Run the rr on PATH without binding it to one CPU, on every type of core whose\n"
	"branch counts it trusts. Needs the module. rr's other commands work too, and\n"
	"'rr help record' lists its options.\n\n"
	"The exit status is rr's, or 125 if it cannot be started safely.\n";

/* The cores of one profile count rr's ticks alike. Each allows more skid than the last. */
enum profile { UNTRUSTED, APPLE, NEOVERSE, CORTEX };

static const struct {
	const char *microarch; /* for rr -A; names that every rr since 5.6 knows */
	uint16_t ticks;
	uint16_t companion; /* what rr counts beside them, to catch exclusive stores */
} profiles[] = {
	[APPLE] = { "firestorm", 0x90, 0 },
	[NEOVERSE] = { "n1", 0x21, 0x6f },
	[CORTEX] = { "a76", 0x21, 0x6f },
};

/* The cores that some release of rr supports. */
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

/* Keep to the trusted CPUs among those that we may use, and return their profile. */
static enum profile choose_cpus(const struct pmuuser__machine *machine)
{
	enum profile chosen = UNTRUSTED;
	cpu_set_t allowed, kept;

	if (sched_getaffinity(0, sizeof(allowed), &allowed)) {
		complain("cannot find out which CPUs may be used: %s", strerror(errno));
		return UNTRUSTED;
	}
	CPU_ZERO(&kept);
	for (unsigned int i = 0; i < machine->nr_types; i++) {
		const struct pmuuser__core_type *type = &machine->types[i];
		bool left_out = false;

		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
			enum profile profile;

			if (!CPU_ISSET(cpu, &type->cpus) || !CPU_ISSET(cpu, &allowed))
				continue;
			profile = profile_of(pmuuser__read_midr(cpu));
			left_out |= profile == UNTRUSTED;
			chosen = profile > chosen ? profile : chosen;
			if (profile != UNTRUSTED)
				CPU_SET(cpu, &kept);
		}
		if (left_out)
			complain("leaving out %s (CPUs %s), whose branch counts rr does not trust",
				 type->name, type->cpu_list);
	}

	if (chosen == UNTRUSTED) {
		complain("no CPU is left for rr; it needs a Cortex-A76 or later big core, a "
			 "Neoverse, or an Apple M1 or M2");
	} else if (sched_setaffinity(0, sizeof(kept), &kept)) {
		complain("cannot keep rr to the CPUs that it trusts: %s", strerror(errno));
		chosen = UNTRUSTED;
	}
	return chosen;
}

/* rr would only say that a syscall failed. */
static bool can_count_ticks(int module_type, enum profile profile)
{
	struct pmuuser__event event = { .name = "rr's ticks", .user = true };
	struct perf_event_attr attr;
	int ticks, companion;

	event.config[0] = profiles[profile].ticks;
	attr = pmuuser__perf_attr(&event, 0);
	attr.type = module_type;
	ticks = pmuuser__perf_try(&attr, on_thread(0), -1);
	companion = ticks;
	if (ticks >= 0) {
		attr.config = profiles[profile].companion;
		attr.pinned = 0;
		companion = pmuuser__perf_try(&attr, on_thread(0), ticks);
		close(ticks);
	}
	if (companion >= 0) {
		close(companion);
		return true;
	}
	if (companion == -ENOSPC) {
		complain("rr needs two general counters for each thread, and the module has fewer "
			 "to lend here; use rr alone, which stays on one core");
	} else {
		pmuuser__perf_explain(companion, event.name, &attr, on_thread(0));
		complain_of_library();
	}
	return false;
}

static bool find_rr(char *real)
{
	char path[PATH_MAX];

	if (!find_program("rr", path) && realpath(path, real))
		return true;
	complain("there is no rr on PATH; install your distribution's rr package");
	return false;
}

/* The descriptor is for rr to inherit. */
static int open_shim(void)
{
	static const char *const places[] = { "", "../lib/pmuuser/" };
	char dir[PATH_MAX], path[PATH_MAX + 64];

	if (!realpath("/proc/self/exe", dir)) {
		complain("cannot find my own executable: %s", strerror(errno));
		return -1;
	}
	*strrchr(dir, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		int fd;

		(void)snprintf(path, sizeof(path), "%s/%s" SHIM, dir, places[i]);
		fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd >= 0)
			return fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
	}
	complain("there is no " SHIM " in %s or %s/%s; reinstall pmuuser", dir, dir, places[1]);
	return -1;
}

static bool preload_shim(int module_type)
{
	const char *old = getenv("LD_PRELOAD");
	char *preload, type[16];
	int fd = open_shim();
	bool done;

	if (fd < 0)
		return false;
	(void)snprintf(type, sizeof(type), "%d", module_type);
	if (asprintf(&preload, RR_PRELOAD_PREFIX "%d%s%s", fd, old ? ":" : "", old ? old : "") < 0)
		preload = NULL;
	done = preload && !setenv("LD_PRELOAD", preload, 1) && !setenv(RR_TYPE_VARIABLE, type, 1) &&
	       !unsetenv(RR_PROBE_VARIABLE);
	free(preload);
	if (!done)
		complain("no memory for rr's environment");
	return done;
}

/* Without the shim, rr would count on one type of core and make a trace that cannot replay. */
static bool shim_takes_effect(const char *rr)
{
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	int status = 0;

	if (!child) {
		int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

		dup2(null, STDOUT_FILENO);
		setenv(RR_PROBE_VARIABLE, rr, 1);
		execl(rr, rr, "--version", NULL);
		_exit(STATUS_CANNOT_EXECUTE);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0) {
		complain("cannot try %s: %s", rr, strerror(errno));
		return false;
	}
	(void)signal(SIGCHLD, on_child);
	if (status_of_wait(status) == RR_PROBE_STATUS)
		return true;
	complain(SHIM " has no effect on %s, which may be a wrapper, static or set-user-ID; put a "
		      "dynamically linked rr first on PATH",
		 rr);
	return false;
}

static enum profile prepare(const char *rr)
{
	const struct pmuuser__machine *machine;
	int module_type = pmuuser__perf_module_type();
	enum profile profile;

	if (module_type < 0) {
		complain("rr can change cores only with the module, and %s", pmuuser_error());
		return UNTRUSTED;
	}
	if (pmuuser__machine(&machine) < 0) {
		complain_of_library();
		return UNTRUSTED;
	}
	profile = choose_cpus(machine);
	if (profile == UNTRUSTED || !can_count_ticks(module_type, profile) ||
	    !preload_shim(module_type) || !shim_takes_effect(rr))
		return UNTRUSTED;
	return profile;
}

static char *tunables_option(void)
{
	const char *old = getenv("GLIBC_TUNABLES");
	char *option;

	if (asprintf(&option, "--env=GLIBC_TUNABLES=%s%s" TUNABLES, old ? old : "",
		     old && *old ? ":" : "") < 0)
		return NULL;
	return option;
}

/* @argv follows rr's @command, and has @argc words. Returns only on failure. */
static int exec_rr(char *rr, const char *command, enum profile profile, int argc, char **argv)
{
	char **args = calloc(MAX_OWN_ARGS + argc, sizeof(*args));
	char *tunables = tunables_option();
	int n = 0, err = ENOMEM;

	if (args && tunables) {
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
		err = errno;
	}
	free(tunables);
	free(args);
	complain("cannot run %s: %s", rr, strerror(err));
	return STATUS_CANNOT_EXECUTE;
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
	char rr[PATH_MAX];
	size_t i = 0;

	if (argc > 1 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
		fputs(help, stdout);
		return STATUS_OK;
	}
	while (argc > 1 && i < ARRAY_SIZE(commands) && strcasecmp(argv[1], commands[i].name) != 0)
		i++;
	if (argc < 2 || i == ARRAY_SIZE(commands)) {
		usage_error("rr", "say 'record' or 'replay' first, and rr's options after it");
		return STATUS_OWN_FAILURE;
	}

	if (!find_rr(rr))
		return STATUS_NOT_FOUND;
	if (commands[i].counts) {
		profile = prepare(rr);
		if (profile == UNTRUSTED)
			return STATUS_OWN_FAILURE;
	}
	return exec_rr(rr, commands[i].name, profile, argc - 2, argv + 2);
}
