// SPDX-License-Identifier: MIT
/* Loading the ledger's BPF programs, hooking them into the kernel, and running them. */
#include <stdlib.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "common/on_demand.h"
#include "stat/bpf/programs.h"

#define SONAME "libbpf.so.1"
#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define MAX_VISITS 1000

/* clang-format off */
#define LIBBPF_CALLS(each) \
	each(bpf_map__fd); \
	each(bpf_map__set_initial_value); \
	each(bpf_map__set_max_entries); \
	each(bpf_map_update_elem); \
	each(bpf_obj_get_info_by_fd); \
	each(bpf_object__close); \
	each(bpf_object__find_map_by_name); \
	each(bpf_object__find_program_by_name); \
	each(bpf_object__load); \
	each(bpf_object__open_mem); \
	each(bpf_prog_test_run_opts); \
	each(bpf_program__fd); \
	each(bpf_raw_tracepoint_open); \
	each(libbpf_set_print)
/* clang-format on */

#define DECLARE(name) __typeof__(&(name)) name
#define FIND(name) (lib.name = find_call(library, #name, &whole))

static struct {
	LIBBPF_CALLS(DECLARE);
} lib;

/* ledger.bpf.c, compiled. Local symbols of one section would share an entry in arm64's GOT. */
extern const char ledger_object[], ledger_object_end[];
__asm__(".pushsection .rodata; .balign 8\n"
	".global ledger_object, ledger_object_end\n"
	"ledger_object: .incbin \"" LEDGER_OBJECT "\"\n"
	"ledger_object_end: .popsection");

static const char *const map_names[NR_MAPS] = { "counters", "sums", "wanted", "threads" };

int programs_find_libbpf(void)
{
	void *library = dlopen(SONAME, RTLD_LAZY);
	bool whole = library;

	LIBBPF_CALLS(FIND);
	if (!whole)
		return complain("%s; install the package libbpf1", dlerror());
	/* Its own messages are long, and blame the limit on locked memory for most things. */
	if (!getenv("LIBBPF_LOG_LEVEL"))
		lib.libbpf_set_print(NULL);
	return 0;
}

static int cannot_load(int err)
{
	if (err == EPERM)
		return complain("the kernel refuses to load a BPF program; that takes root, or "
				"both CAP_BPF and CAP_PERFMON");
	if (err == ENOSYS || access(KERNEL_BTF, R_OK))
		return complain("counting by BPF takes a kernel with CONFIG_BPF_EVENTS and "
				"CONFIG_DEBUG_INFO_BTF, and " KERNEL_BTF " to be readable");
	return complain("cannot load the BPF program: %s; LIBBPF_LOG_LEVEL=warn shows more",
			strerror(err));
}

static struct bpf_map *map_named(const struct programs *programs, const char *name)
{
	return lib.bpf_object__find_map_by_name(programs->object, name);
}

static int program_named(const struct programs *programs, const char *name)
{
	return lib.bpf_program__fd(lib.bpf_object__find_program_by_name(programs->object, name));
}

int programs_load(struct programs *programs, const struct ledger_settings *settings,
		  const uint32_t sizes[NR_MAPS])
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "pmuuser");
	size_t size = (uintptr_t)ledger_object_end - (uintptr_t)ledger_object;
	int ret;

	programs->object = lib.bpf_object__open_mem(ledger_object, size, &options);
	if (!programs->object)
		return cannot_load(errno);
	ret = lib.bpf_map__set_initial_value(map_named(programs, ".rodata"), settings,
					     sizeof(*settings));
	for (enum map map = 0; !ret && map < NR_MAPS; map++)
		ret = lib.bpf_map__set_max_entries(map_named(programs, map_names[map]), sizes[map]);
	ret = ret ?: lib.bpf_object__load(programs->object);
	if (ret == -EINVAL && settings->with_times)
		return complain("this kernel does not give BPF the times that an estimate needs; "
				"leave out --scale or --bpf-counters");
	if (ret)
		return cannot_load(-ret);
	for (enum map map = 0; map < NR_MAPS; map++)
		programs->maps[map] = lib.bpf_map__fd(map_named(programs, map_names[map]));
	programs->visit = program_named(programs, "visit");
	return 0;
}

int programs_put(const struct programs *programs, enum map map, uint64_t key, uint32_t value)
{
	uint32_t index = key;

	if (lib.bpf_map_update_elem(programs->maps[map],
				    map == MAP_COUNTERS ? (void *)&index : &key, &value, BPF_ANY))
		return complain("cannot fill the BPF map '%s': %m", map_names[map]);
	return 0;
}

int programs_begin(const struct programs *programs, bool hooked)
{
	uint64_t argument = hooked;

	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &argument, .ctx_size_in = sizeof(argument));
	if (lib.bpf_prog_test_run_opts(program_named(programs, "begin"), &run))
		return complain("cannot run a BPF program: %m");
	return 0;
}

static int hook(struct programs *programs, const char *tracepoint, const char *program)
{
	int fd = lib.bpf_raw_tracepoint_open(tracepoint, program_named(programs, program));

	if (fd < 0)
		return complain("cannot attach a BPF program to the tracepoint %s: %m", tracepoint);
	programs->hooks[programs->nr_hooks++] = fd;
	return 0;
}

/* A thread must not be followed before its end can be seen, nor before its children's births. */
int programs_hook(struct programs *programs, bool by_thread, bool inherit)
{
	int ret = by_thread ? hook(programs, "sched_process_exit", "on_end") :
			      hook(programs, "cgroup_attach_task", "on_move");

	if (!ret && by_thread && inherit)
		ret = hook(programs, "task_newtask", "on_birth");
	if (!ret && !by_thread)
		ret = hook(programs, ON_ARM64 ? "ipi_exit" : "call_function_single_exit",
			   "on_move");
	return ret ?: hook(programs, "sched_switch", "on_switch");
}

int programs_visit(const struct programs *programs, unsigned int cpu, struct ledger_visit visit,
		   uint32_t *faults)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &visit, .ctx_size_in = sizeof(visit),
		    .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	/* One that has gone offline credited its last owner as that left. */
	for (int tries = 0; !run.retval && tries < MAX_VISITS; tries++)
		if (lib.bpf_prog_test_run_opts(programs->visit, &run))
			return errno == ENXIO ? 0 : complain("cannot run a BPF program: %m");
	*faults |= run.retval ?: FAULT_MISSED;
	return 0;
}

static bool was_skipped(const struct programs *programs, const char *name)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	return !lib.bpf_obj_get_info_by_fd(program_named(programs, name), &info, &size) &&
	       info.recursion_misses;
}

/* The kernel skips a program on a CPU where another task has been preempted in it. */
bool programs_lost_threads(const struct programs *programs)
{
	return was_skipped(programs, "on_birth") || was_skipped(programs, "on_end");
}

void programs_close(struct programs *programs)
{
	while (programs->nr_hooks)
		close(programs->hooks[--programs->nr_hooks]);
	if (programs->object)
		lib.bpf_object__close(programs->object);
}
