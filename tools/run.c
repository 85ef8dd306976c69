// SPDX-License-Identifier: MIT
/*
 * pmuuser run: whole counts for a program that knows nothing of us, whether it
 * calls perf_event_open() or programs the PMU itself.
 *
 * The program replaces this process, so its pid, parent, signals and exit
 * status are what they would have been without us.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "common/child.h"
#include "common/facts.h"
#include "common/options.h"

static const char help[] =
	"Usage: pmuuser run [OPTION]... [--] PROGRAM [ARG]...\n\n"
	"Run PROGRAM, unchanged, with counts that follow each of its threads and children\n"
	"from core to core: those of its plain perf events and, on Arm's PMUv3, of the\n"
	"registers that it uses itself, such as pmccntr_el0.\n\n"
	"  -k, --kernel     let those registers count the kernel too\n"
	"      --perf-only  give no registers; to use one is then a SIGILL\n"
	"  -h, --help       show this\n\n"
	"The exit status is PROGRAM's, or 125 if it cannot be served, 126 if it cannot\n"
	"be executed and 127 if it is not found.\n";

static int check_arm64(const char *path, const Elf64_Ehdr *header)
{
	if (header->e_ident[EI_CLASS] == ELFCLASS32)
		return complain(
			"'%s' is a 32-bit program, and only 64-bit ones can read a counter; "
			"build it for arm64",
			path);
	return header->e_machine == EM_AARCH64 ? 0 : complain("'%s' is not an arm64 program", path);
}

static int cannot_enter(int err)
{
	switch (err) {
	case ENOSPC:
		return complain(
			"a set that this process inherited has the cycle counter, or its events leave no other; start 'pmuuser run' first, and what counts it inside");
	case EBUSY:
		return complain("perf's pinned events need the cycle counter; stop them");
	case EEXIST:
		return complain(
			"this is inside another 'pmuuser run'; give --perf-only to both or neither");
	case EACCES:
		return complain(
			"--kernel needs CAP_PERFMON or (from Linux 6.12) kernel.perf_event_paranoid at 1 or less");
	default:
		return complain("the module refused to serve the program: %s", strerror(err));
	}
}

static int enter(uint32_t flags)
{
	struct pmuuser_ioc_run arg = { .size = sizeof(arg), .flags = flags };
	struct pmuuser_ioc_info info;
	int err = pmuuser__device_info(&info);

	if (err)
		return check_library(err);
	err = -device_ioctl(PMUUSER_IOC_RUN, &arg);
	if (err)
		return cannot_enter(err);

	if (!(flags & PMUUSER_RUN_PERF_ONLY) && info.features & PMUUSER_FEATURE_OWN_PMU &&
	    !(info.features & PMUUSER_FEATURE_BACKSTOP))
		complain(
			"this kernel has no kprobes, so the program can read pmccntr_el0, but gets SIGILL if it sets the PMU up itself");
	return STATUS_OK;
}

/* The module loads only where it can serve, so that saves reading the machine. */
static int check_machine(void)
{
	const struct machine *machine;
	int ret;

	if (module_is_loaded())
		return 0;
	ret = check_library(find_machine(&machine));
	return ret || machine->family->id ? ret : complain("%s", machine->family->no_pmccntr);
}

static int run(uint32_t flags, char **argv)
{
	char path[PATH_MAX];
	int ret;

	ret = find_program(argv[0], path);
	if (ret)
		return cannot_run(argv[0], -ret);
	ret = check_machine() ?: check_program(path, check_arm64) ?: enter(flags);
	if (ret)
		return ret;
	/* No search, since the path has a slash; but a script without "#!" gets a shell. */
	execvp(path, argv);
	return cannot_run(argv[0], errno);
}

int cmd_run(int argc, char **argv)
{
	bool kernel = false, perf_only = false;
	const struct opt options[] = {
		OPT_FLAG('k', "kernel", &kernel),
		OPT_FLAG(0, "perf-only", &perf_only),
		{},
	};
	char **command = parse_options(argc, argv, help, options, A_COMMAND);

	if (!*command)
		return usage_error("there is no program to run");
	return run((kernel ? PMUUSER_RUN_KERNEL : 0) | (perf_only ? PMUUSER_RUN_PERF_ONLY : 0),
		   command);
}
