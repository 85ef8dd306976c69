// SPDX-License-Identifier: GPL-2.0-only
/* Run one group: its peers, and then pmuuser. docs/performance.md has the method. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bench.h"

static const char *module;

static __attribute__((__noreturn__)) void usage(FILE *file, int status)
{
	fputs("Usage: NAME_bench [--cpu N] [--module FILE]\n\n"
	      "Measure pmuuser beside its peers, as root. The status is 1 if a goal is missed.\n\n"
	      "  --cpu N        where; by default, where perf's plain events count\n"
	      "  --module FILE  load this once the peers are measured, and unload it after\n",
	      file);
	exit(status);
}

static int parse_cpu(const char *text)
{
	char *end;
	long cpu = strtol(text, &end, 10);

	if (end == text || *end || cpu < 0 || cpu >= nr_cpus())
		errx(2, "--cpu takes a number below %d, not '%s'", nr_cpus(), text);
	return cpu;
}

static void unload_module(void)
{
	if (syscall(SYS_delete_module, "pmuuser", O_NONBLOCK))
		warn("cannot unload the module");
}

static void load_module(const char *parameters)
{
	int fd = open(module, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || syscall(SYS_finit_module, fd, parameters, 0))
		err(1, "cannot load %s", module);
	close(fd);
}

bool reload_module(const char *parameters)
{
	if (!module)
		return false;
	/* What threads held is given back after they have gone. */
	settle();
	unload_module();
	load_module(parameters);
	return true;
}

static void print_title(int cpu)
{
	struct utsname system;

	uname(&system);
	if (in_lab())
		printf("In QEMU, machine %s, ", getenv("PMUUSER_LAB_MACHINE"));
	printf("Linux %s, CPU %d (%s) of %d:\n\n", system.release, cpu, meter_cluster()->name,
	       nr_cpus());
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpu", required_argument, NULL, 'c' },
		{ "module", required_argument, NULL, 'm' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option, missed, cpu = -1;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'c')
			cpu = parse_cpu(optarg);
		else if (option == 'm')
			module = optarg;
		else
			usage(option == 'h' ? stdout : stderr, option == 'h' ? 0 : 2);
	}
	if (optind < argc)
		usage(stderr, 2);

	if (cpu < 0)
		cpu = plain_event_cpu();
	meter_open(cpu);
	settle();
	if (bench_group.peers)
		bench_group.peers();

	if (module) {
		load_module("");
		atexit(unload_module);
		settle();
	}
	if (module_loaded())
		bench_group.ours();
	else
		warnx("the module is not loaded, so only the peers were measured; see --help");
	meter_close();

	print_title(cpu);
	missed = print_table(bench_group.rows);
	fflush(stdout);
	if (missed)
		warnx("goals missed: %d", missed);
	return !!missed;
}
