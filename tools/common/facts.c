// SPDX-License-Identifier: MIT
/* Finding out what pmuuser can do here, by trying it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/facts.h"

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

void json_cpus(struct pmuuser__json *json, const char *key, const cpu_set_t *cpus)
{
	pmuuser__json(json, "%s: [", key);
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			pmuuser__json(json, "%u", cpu);
	pmuuser__json(json, "]");
}

int plain_event(const struct pmuuser__machine *machine, unsigned int type,
		struct pmuuser__events **events)
{
	char name[2 * NAME_BYTES];

	(void)snprintf(name, sizeof(name), "%s/%s/", machine->types[type].name,
		       machine->family->plain_event);
	return pmuuser__events_parse(machine, name, FOR_A_SET, events);
}

static unsigned int general_counters(const struct facts *facts, uint32_t slots)
{
	return __builtin_popcount(slots & ~facts->machine->family->fixed_slots);
}

unsigned int usable_counters(const struct facts *facts)
{
	return general_counters(facts, facts->module.usable);
}

static void counters_from_module(struct facts *facts, unsigned int type)
{
	const struct pmuuser_ioc_info *module = &facts->module;

	for (unsigned int i = 0; i < module->nr_types; i++)
		if (module->types[i].perf_type == facts->machine->types[type].perf_type)
			facts->counters[type] = (struct counters){
				.general = general_counters(facts, module->types[i].slots),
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
		fds[size] = pmuuser__perf_try(&attr, on_thread(0), size ? fds[0] : -1);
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

	/* A driver that has no direct reads ignores the request. */
	if (access("/proc/sys/kernel/perf_user_access", F_OK))
		return 0;
	attr.config1 = PMUV3_CONFIG1_LONG | PMUV3_CONFIG1_RDPMC;
	fd = pmuuser__perf_try(&attr, on_thread(0), -1);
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

	/* Linux has asked just one of the cores that share a PMU. */
	if (core->shares_pmu || plain_event(machine, type, &events))
		return;
	attr = pmuuser__perf_attr(&events->event[0], type);
	pmuuser__events_free(events);

	counters->general = largest_group(attr);
	counters->width = machine->family->user_access ? pmuv3_width(attr) : core->model->width;
	counters->cycle_width = core->model->cycle_width;
}

static void explain_syscalls(struct facts *facts)
{
	const struct pmuuser__family *family = facts->machine->family;
	char *why = facts->why_not_direct;
	bool could_allow = !strcmp(FILE_TEXT("/proc/sys/kernel/perf_user_access"), "0");

	if (!family->id)
		pmuuser__append(why, SENTENCE_SIZE, "direct reads are for arm64 alone");
	else if (facts->path == PMUUSER_PATH_MODULE && family->el0_can_write)
		pmuuser__append(
			why, SENTENCE_SIZE,
			"on Apple cores a thread that may read the counters may also write them, so only CAP_SYS_ADMIN is trusted to; to trust all who can open " PMUUSER_DEVICE
			", run 'sudo pmuuser load apple_el0=1'");
	else if (facts->path == PMUUSER_PATH_MODULE)
		pmuuser__append(why, SENTENCE_SIZE, "the module did not grant them");
	else if (family->user_access && could_allow && !facts->machine->has_shared_pmu)
		pmuuser__append(why, SENTENCE_SIZE, "%s, or set kernel.perf_user_access=1",
				facts->why_not_module);
	else
		pmuuser__append(why, SENTENCE_SIZE, "%s", facts->why_not_module);
}

static void try_a_set(struct facts *facts)
{
	struct pmuuser *set;

	/* The device can answer, and still refuse every set. */
	if (!facts->device_error && pmuuser_open(&set, "cycles", PMUUSER_NEED_MODULE))
		pmuuser__append(facts->why_not_module, SENTENCE_SIZE, "%s", pmuuser_error());
	else if (!facts->device_error)
		pmuuser_close(set);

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
	else if (facts->machine->family->user_access &&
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
