// SPDX-License-Identifier: MIT
/*
 * pmuuser run: make "mrs pmccntr_el0" work in a program that knows nothing of us.
 *
 * The program replaces this process, so its pid, parent, signals and exit
 * status are what they would have been without us.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "commands.h"
#include "common/cli.h"
#include "common/program.h"
#include "run/holder.h"
#include "run/scan.h"

#define PMUSERENR_READ_CYCLES BIT(2)

struct run_options {
	bool kernel;
	bool force;
};

static void usage(void)
{
	puts("Usage: pmuuser run [OPTION]... [--] PROGRAM [ARG]...\n\n"
	     "Run PROGRAM so that 'mrs pmccntr_el0' works in each of its threads and\n"
	     "children, and gives that thread's own cycles on any core.\n\n"
	     "  -k, --kernel  count the thread's cycles in the kernel too\n"
	     "  -f, --force   run it even if it has code that uses other PMU registers\n"
	     "  -h, --help    show this\n\n"
	     "The exit status is PROGRAM's, or 125 if it cannot be served, 126 if it cannot\n"
	     "be executed and 127 if it is not found.");
}

static int cannot_execute(const char *name, int err)
{
	complain("cannot run '%s': %s", name, strerror(err));
	return status_of_exec(err);
}

static bool is_arm64(int fd, const char *path, const Elf64_Ehdr *header)
{
	(void)fd;
	if (header->e_ident[EI_CLASS] == ELFCLASS32)
		complain("'%s' is a 32-bit program, and only 64-bit ones can read a counter; "
			 "build it for arm64",
			 path);
	else if (header->e_machine != EM_AARCH64)
		complain("'%s' is not an arm64 program", path);
	else
		return true;
	return false;
}

static bool wants_only_cycles(int fd, const char *path, const Elf64_Ehdr *header)
{
	return is_arm64(fd, path, header) && run_scan_code(fd, path) &&
	       run_scan_libraries(fd, path);
}

static bool check_machine(const struct pmuuser__machine **machine)
{
	if (pmuuser__machine(machine) < 0)
		return !complain_of_library();
	return !(*machine)->family->no_pmccntr || !complain("%s", (*machine)->family->no_pmccntr);
}

/* True under another "pmuuser run". EL0 may always read this register on PMUv3. */
static bool can_read_cycles(void)
{
	unsigned long access = 0;

#ifdef __aarch64__
	__asm__ __volatile__("mrs %0, pmuserenr_el0" : "=r"(access));
#endif
	return access & PMUSERENR_READ_CYCLES;
}

static int open_cycles(const struct pmuuser__machine *machine, bool kernel)
{
	struct pmuuser__events *events;
	bool absent;
	int set;

	set = pmuuser__events_parse(machine, kernel ? "cycles:uk" : "cycles", &events);
	if (set < 0)
		return set;
	set = pmuuser__device_open(machine, events, PMUUSER_OPEN_DIRECT | PMUUSER_OPEN_INHERIT,
				   &absent);
	pmuuser__events_free(events);
	return set;
}

/* Returns the slot that the set's event is in, or -1. */
static int slot_of(int set)
{
	const struct pmuuser_page *page = mmap(NULL, sizeof(*page), PROT_READ, MAP_SHARED, set, 0);
	int slot;

	if (page == MAP_FAILED) {
		complain("cannot map the set's page: %s", strerror(errno));
		return -1;
	}
	slot = page->event[0].slot;
	munmap((void *)page, sizeof(*page));
	return slot;
}

static bool keep_set(int holder, int set, bool nested)
{
	int slot = slot_of(set);

	if (slot == PMUUSER_SLOT_PMUV3_CYCLES)
		return run_hand_over(holder, set);
	if (slot < 0)
		return false;
	/* The outer run has the cycle counter, and serves the program already. */
	if (nested)
		return true;
	complain("the cycle counter is taken by an event that this process inherited; "
		 "start 'pmuuser run' first, and what counts it inside");
	return false;
}

static bool grant_cycles(const struct pmuuser__machine *machine, bool kernel)
{
	bool nested = can_read_cycles(), granted = false;
	int holder, set;

	holder = run_start_holder();
	if (holder < 0)
		return false;
	set = open_cycles(machine, kernel);
	if (set < 0) {
		complain_of_library();
	} else {
		granted = keep_set(holder, set, nested);
		close(set);
	}
	close(holder);
	return granted;
}

static int run(const struct run_options *options, char **argv)
{
	const struct pmuuser__machine *machine;
	char path[PATH_MAX];
	int ret;

	ret = find_program(argv[0], path);
	if (ret)
		return cannot_execute(argv[0], -ret);
	if (!check_machine(&machine))
		return STATUS_OWN_FAILURE;
	ret = check_program(path, options->force ? is_arm64 : wants_only_cycles);
	if (ret)
		return ret;
	if (!grant_cycles(machine, options->kernel))
		return STATUS_OWN_FAILURE;
	/* No search, since the path has a slash; but a script without "#!" gets a shell. */
	execvp(path, argv);
	return cannot_execute(argv[0], errno);
}

int cmd_run(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "kernel", no_argument, NULL, 'k' },
		{ "force", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct run_options options = {};
	int option;

	while ((option = next_option(argc, argv, "+:kfh", long_options)) != -1) {
		switch (option) {
		case 'k':
			options.kernel = true;
			break;
		case 'f':
			options.force = true;
			break;
		case 'h':
			usage();
			return STATUS_OK;
		default:
			return STATUS_OWN_FAILURE;
		}
	}
	if (optind == argc) {
		usage_error("run", "there is no program to run");
		return STATUS_OWN_FAILURE;
	}
	return run(&options, argv + optind);
}
