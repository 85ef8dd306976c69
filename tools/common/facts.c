// SPDX-License-Identifier: MIT
/* Finding out what pmuuser can do here, by trying it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/facts.h"

bool module_is_loaded(void)
{
	return !access(MODULE_DIR, F_OK);
}

int device_ioctl(unsigned long request, void *arg)
{
	int device = open(PMUUSER_DEVICE, O_RDONLY | O_CLOEXEC);
	int ret = device < 0 || ioctl(device, request, arg) ? -errno : 0;

	if (device >= 0)
		close(device);
	return ret;
}

unsigned int usable_counters(const struct facts *facts)
{
	return __builtin_popcount(facts->module.usable & ~facts->machine->family->fixed_slots);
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
	else if (facts->path == PMUUSER_PATH_MODULE && facts->exception)
		pmuuser__append(
			why, SENTENCE_SIZE,
			"the module has no backstop, so they could trap; use a kernel with CONFIG_KPROBES");
	else if (facts->path == PMUUSER_PATH_MODULE)
		pmuuser__append(why, SENTENCE_SIZE, "the module did not grant them");
	else if (family->user_access && could_allow)
		pmuuser__append(
			why, SENTENCE_SIZE,
			"%s, or set kernel.perf_user_access=1 and open with PMUUSER_NEED_DIRECT",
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

	if (facts->direct)
		return;
	if (!pmuuser_open(&set, "cycles", PMUUSER_NEED_DIRECT))
		facts->exception =
			facts->path == PMUUSER_PATH_PERF ?
				"a set with PMUUSER_NEED_DIRECT reads directly, and can get SIGILL if root then sets kernel.perf_user_access=0" :
				"a set with PMUUSER_NEED_DIRECT reads directly, and can get SIGILL if root then sets kernel.perf_user_access=0, or if perf samples it while it runs a KVM guest";
	pmuuser_close(set);
	explain_syscalls(facts);
}

int gather_facts(struct facts *facts)
{
	int ret;

	memset(facts, 0, sizeof(*facts));
	ret = find_machine(&facts->machine);
	if (ret)
		return ret;
	facts->loaded = module_is_loaded();
	facts->device_error = -pmuuser__device_info(&facts->module);
	if (facts->device_error)
		pmuuser__append(facts->why_not_module, SENTENCE_SIZE, "%s",
				ON_ARM64 ? pmuuser_error() : "the module is for arm64 alone");
	for (unsigned int type = 0; type < facts->machine->nr_types; type++)
		pmuuser_core_type_pmu(type, &facts->pmus[type]);
	try_a_set(facts);
	return 0;
}
