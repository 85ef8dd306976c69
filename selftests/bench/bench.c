// SPDX-License-Identifier: GPL-2.0-only
/* Measure pmuuser beside its peers. docs/performance.md has the method. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bench.h"

struct cost figures[NR_FIGURES];

static __attribute__((__noreturn__)) void usage(FILE *file, int status)
{
	fputs("Usage: bench [--reads | --short] [--cpu N] [--module FILE]\n\n"
	      "Measure pmuuser beside its peers, as root. The status is 1 if a goal is missed.\n\n"
	      "  --reads        measure the reads alone\n"
	      "  --short        measure the reads and an owner's switches\n"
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

static void load_module(const char *path, const char *parameters)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || syscall(SYS_finit_module, fd, parameters, 0))
		err(1, "cannot load %s", path);
	close(fd);
}

/* On a machine with one type of core, away is at home. */
static void measure_guests(int home)
{
	const struct cluster *list;
	int count = clusters(&list);
	int away = list[meter_cluster() == list ? count - 1 : 0].first_cpu;

	measure_plain(PLAIN_HOME);
	meter_close();
	meter_open(away);
	measure_plain(PLAIN_AWAY);
	meter_close();
	meter_open(home);
}

static void measure_ours(const char *module, enum figure last, int cpu)
{
	measure_our_reads();
	if (last <= GROUP_PAPI)
		return;
	/* The module stands aside a second after the last set is closed. */
	sleep(2);
	figures[OWNER_PERF_LOADED] = added_for_owner(PAIR_PERF);
	if (last >= PLAIN_SWITCH)
		measure_guests(cpu);
	measure_switches(PAIR_OURS);
	if (last >= OPEN_FEW)
		measure_opening();
	if (!on_apple()) {
		figures[OWNER_RUN] = added_for_owner(PAIR_RUN);
		measure_run();
	}
	if (!module)
		return;
	/* What those threads held is given back after they have gone. */
	sleep(2);
	unload_module();
	load_module(module, "notifiers=0");
	figures[OWNER_CARRIED] = added_for_owner(PAIR_OURS);
}

static void print_title(int cpu)
{
	struct utsname system;

	uname(&system);
	if (in_lab())
		printf("In QEMU, machine %s, ", getenv("PMUUSER_LAB_MACHINE"));
	printf("Linux %s, CPU %d (%s):\n\n", system.release, cpu, meter_cluster()->name);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "reads", no_argument, NULL, 'r' },	 { "short", no_argument, NULL, 's' },
		{ "cpu", required_argument, NULL, 'c' }, { "module", required_argument, NULL, 'm' },
		{ "help", no_argument, NULL, 'h' },	 {},
	};
	const char *module = NULL;
	enum figure last = NR_FIGURES;
	int option, missed, cpu = -1;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'r')
			last = GROUP_PAPI;
		else if (option == 's')
			last = RUN_WRITE;
		else if (option == 'c')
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
	if (last > GROUP_PAPI) {
		measure_switches(PAIR_NONE);
		measure_switches(PAIR_PERF);
	}
	if (last >= OPEN_PERF)
		measure_peer_opening();
	if (last >= PLAIN_SWITCH)
		measure_plain(PLAIN_STOCK);
	measure_peer_reads();

	if (module) {
		load_module(module, "");
		atexit(unload_module);
	}
	if (module_loaded())
		measure_ours(module, last, cpu);
	else
		warnx("the module is not loaded, so only the peers were measured; see --help");
	meter_close();

	print_title(cpu);
	missed = print_table(last);
	fflush(stdout);
	if (missed)
		warnx("goals missed: %d", missed);
	return !!missed;
}
