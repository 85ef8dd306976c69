// SPDX-License-Identifier: MIT
/* Finding out what pmuuser can do here, by trying it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "device.h"
#include "info.h"
#include "machine-text.h"
#include "perf.h"

#define PMUV3_CONFIG1_LONG BIT(0)
#define PMUV3_CONFIG1_RDPMC BIT(1)

char *file_text(const char *path, char *text, size_t size)
{
	pmuuser__read_text(AT_FDCWD, path, text, size);
	return text;
}

bool module_is_loaded(void)
{
	return !access(MODULE_DIR, F_OK);
}

const char *family_name(enum pmuuser__family family)
{
	static const char *const names[] = {
		[FAMILY_NONE] = "none",
		[FAMILY_PMUV3] = "pmuv3",
		[FAMILY_APPLE] = "apple",
		[FAMILY_OTHER] = "other",
	};

	return names[family];
}

void offline_cpus(const struct pmuuser__core_type *type, cpu_set_t *offline)
{
	cpu_set_t online;
	char text[4096];

	CPU_ZERO(offline);
	if (!*file_text("/sys/devices/system/cpu/online", text, sizeof(text)) ||
	    !pmuuser__parse_cpus(text, &online))
		return;
	CPU_AND(&online, &online, &type->cpus);
	CPU_XOR(offline, &online, &type->cpus);
}

const char *plain_event(const struct pmuuser__machine *machine)
{
	if (machine->family == FAMILY_PMUV3)
		return "r0"; /* software increment, which every core has */
	return machine->family == FAMILY_APPLE ? "r4" : "branch-misses";
}

unsigned int usable_counters(const struct pmuuser_ioc_info *module)
{
	uint32_t fixed = module->family == PMUUSER_FAMILY_APPLE ? BIT(0) | BIT(1) :
								  BIT(PMUUSER_SLOT_PMUV3_CYCLES);

	return __builtin_popcount(module->usable & ~fixed);
}

static void counters_from_module(struct facts *facts, unsigned int type)
{
	const struct pmuuser_ioc_info *module = &facts->module;
	unsigned int fixed = module->family == PMUUSER_FAMILY_APPLE ? 2 : 1;

	for (unsigned int i = 0; i < module->nr_types; i++)
		if (module->types[i].perf_type == facts->machine->types[type].perf_type)
			facts->counters[type] = (struct counters){
				.general = __builtin_popcount(module->types[i].slots) - fixed,
				.width = module->types[i].width,
				.cycle_width = module->types[i].cycle_width,
			};
}

/* A driver refuses a group that could never fit. This one never runs. */
static unsigned int largest_group(struct perf_event_attr attr)
{
	int fds[PMUUSER_MAX_EVENTS];
	unsigned int size;

	attr.pinned = 0;
	/* Arm's driver leaves a disabled event out of the reckoning, but for this. */
	attr.enable_on_exec = 1;
	for (size = 0; size < ARRAY_SIZE(fds); size++) {
		fds[size] = pmuuser__perf_event_open(&attr, 0, size ? fds[0] : -1);
		if (fds[size] < 0)
			break;
		attr.disabled = attr.enable_on_exec = 0;
	}
	for (unsigned int i = size; i > 0; i--)
		close(fds[i - 1]);
	return size;
}

/* A 64-bit event that is read directly cannot be two narrow counters chained. */
static unsigned int pmuv3_width(struct perf_event_attr attr)
{
	int fd;

	attr.config1 = PMUV3_CONFIG1_LONG | PMUV3_CONFIG1_RDPMC;
	fd = pmuuser__perf_event_open(&attr, 0, -1);
	if (fd < 0)
		return fd == -EOPNOTSUPP ? 32 : 0;
	close(fd);
	return 64;
}

static void counters_from_perf(struct facts *facts, unsigned int type)
{
	const struct pmuuser__machine *machine = facts->machine;
	const struct pmuuser__core_type *core = &machine->types[type];
	struct counters *counters = &facts->counters[type];
	struct pmuuser__events *events;
	struct perf_event_attr attr;
	char name[2 * NAME_BYTES];

	(void)snprintf(name, sizeof(name), "%s/%s/", core->name, plain_event(machine));
	if (pmuuser__events_parse(machine, name, &events))
		return;
	attr = pmuuser__perf_attr(&events->event[0], type);
	pmuuser__events_free(events);

	/* A module that we may not ask could be hiding some from perf. */
	if (!facts->loaded)
		counters->general = largest_group(attr);
	if (machine->family == FAMILY_PMUV3) {
		counters->width = pmuv3_width(attr);
		counters->cycle_width = 64;
	} else if (core->m1_numbers) {
		/* The M1's cores are Icestorm and Firestorm. */
		counters->width = counters->cycle_width = strstr(core->name, "storm") ? 47 : 63;
	}
}

static void explain_syscalls(struct facts *facts)
{
	enum pmuuser__family family = facts->machine->family;
	char *why = facts->why_not_direct;
	bool user_access = !strcmp(FILE_TEXT("/proc/sys/kernel/perf_user_access"), "1");

	if (family == FAMILY_OTHER)
		pmuuser__append(why, SENTENCE_SIZE, "direct reads are for arm64 alone");
	else if (facts->path == PMUUSER_PATH_MODULE && family == FAMILY_APPLE)
		pmuuser__append(
			why, SENTENCE_SIZE,
			"on Apple cores a thread that may read the counters may also write them, so only CAP_SYS_ADMIN is trusted to; to trust all who can open " PMUUSER_DEVICE
			", run 'sudo pmuuser load apple_el0=1'");
	else if (facts->path == PMUUSER_PATH_MODULE)
		pmuuser__append(why, SENTENCE_SIZE, "the module did not grant them");
	else if (family == FAMILY_PMUV3 && !user_access)
		pmuuser__append(why, SENTENCE_SIZE, "%s, or set kernel.perf_user_access=1",
				facts->why_not_module);
	else
		pmuuser__append(why, SENTENCE_SIZE, "%s", facts->why_not_module);
}

static void try_a_set(struct facts *facts)
{
	struct pmuuser *set;

	if (pmuuser_open(&set, "cycles", 0)) {
		pmuuser__append(facts->why_not_direct, SENTENCE_SIZE, "%s", pmuuser_error());
		return;
	}
	facts->path = pmuuser_path(set);
	facts->direct = pmuuser_is_direct(set, 0) > 0;
	pmuuser_close(set);

	if (!facts->direct)
		explain_syscalls(facts);
	else if (facts->path == PMUUSER_PATH_PERF)
		facts->exception =
			"without the module, a reader can get SIGILL if root sets kernel.perf_user_access=0 while it runs; PMUUSER_SYSCALL_READS avoids that";
	else if (facts->machine->family == FAMILY_PMUV3 &&
		 !(facts->module.features & PMUUSER_FEATURE_BACKSTOP))
		facts->exception =
			"the module has no backstop, which needs kprobes, so a reader can get SIGILL if root sets kernel.perf_user_access=0 while it runs, or if perf samples it while it runs a KVM guest; PMUUSER_SYSCALL_READS avoids that";
}

int gather_facts(struct facts *facts)
{
	int ret;

	memset(facts, 0, sizeof(*facts));
	ret = pmuuser__machine(&facts->machine);
	if (ret)
		return ret;
	facts->loaded = module_is_loaded();
	facts->device_error = -pmuuser__device_info(&facts->module);
	if (facts->device_error)
		pmuuser__append(facts->why_not_module, SENTENCE_SIZE, "%s",
				ON_ARM64 ? pmuuser_error() : "the module is for arm64 alone");
	for (unsigned int type = 0; type < facts->machine->nr_types; type++) {
		if (facts->device_error)
			counters_from_perf(facts, type);
		else
			counters_from_module(facts, type);
	}
	try_a_set(facts);
	return 0;
}
