// SPDX-License-Identifier: MIT
/* Preloaded into rr: move its events to the module's PMU, loosen its binding, and leave no trace. */
#include <dlfcn.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include <pmuuser_uapi.h>

#include "rr/shim.h"

#define SYSCALL_ARGS 6
#define OWN_FAILURE 125
#define BIND_OPTION "--bind-to-cpu"
/* An rr that is itself being recorded asks the outer one for ticks with this generic event. */
#define NESTED_RR_CONFIG 0x72727272

static uint32_t module_type;
static bool saw_ticks;
static bool may_bind;
static char designs[CPU_SETSIZE + 1];

static __attribute__((__noreturn__)) void die(const char *message)
{
	(void)fprintf(stderr, "pmuuser: %s; use rr alone, which stays on one core\n", message);
	_exit(OWN_FAILURE);
}

static void *next_symbol(void **cache, const char *name)
{
	void *symbol = __atomic_load_n(cache, __ATOMIC_RELAXED);

	if (!symbol) {
		symbol = dlsym(RTLD_NEXT, name);
		__atomic_store_n(cache, symbol, __ATOMIC_RELAXED);
	}
	return symbol;
}

static long real_syscall(long number, const long *arg)
{
	static void *cache;
	long (*call)(long number, ...) = next_symbol(&cache, "syscall");

	return call(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

static bool is_hardware(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW ||
	       type >= PERF_TYPE_MAX;
}

/* rr's structure may be larger than ours, so it is changed in place and then put back. */
static long open_on_module(struct perf_event_attr *attr, const long *arg)
{
	uint64_t config = attr->config;
	uint32_t type = attr->type;
	long ret;

	if (type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_CPU_CYCLES)
		attr->config = PMUUSER_PERF_GENERIC | PMUUSER_GENERIC_CYCLES;
	else if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
		die("this rr wants a generic event that pmuuser does not know it to need");
	attr->type = module_type;
	ret = real_syscall(SYS_perf_event_open, arg);
	attr->type = type;
	attr->config = config;
	return ret;
}

long syscall(long number, ...)
{
	struct perf_event_attr *attr;
	long arg[SYSCALL_ARGS];
	va_list args;

	va_start(args, number);
	attr = va_arg(args, struct perf_event_attr *);
	arg[0] = (long)attr;
	for (int i = 1; i < SYSCALL_ARGS; i++)
		arg[i] = va_arg(args, long);
	va_end(args);

	if (number != SYS_perf_event_open || !attr || !is_hardware(attr->type))
		return real_syscall(number, arg);
	saw_ticks = true;
	if (attr->type == PERF_TYPE_HARDWARE && attr->config == NESTED_RR_CONFIG)
		return real_syscall(number, arg);
	return open_on_module(attr, arg);
}

/* Fill @alike with the CPUs of @cpu's design, keeping to those that rr has if it has any. */
static void find_alike(size_t cpu, cpu_set_t *alike)
{
	cpu_set_t allowed;

	CPU_ZERO(alike);
	for (size_t i = 0; designs[i]; i++)
		if (designs[i] == designs[cpu] && designs[i] != RR_UNUSED_CPU)
			CPU_SET(i, alike);
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	CPU_AND(&allowed, &allowed, alike);
	if (CPU_COUNT(&allowed))
		*alike = allowed;
}

/*
 * rr asks for one CPU, and in a replay for the same one again. It gets all that have the same
 * MIDR, which it does not record. It goes on believing that it is bound, and tells its tracees so.
 */
int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *cpus)
{
	long arg[SYSCALL_ARGS] = { pid, (long)size, (long)cpus };
	cpu_set_t alike;
	size_t cpu = 0;

	if (may_bind)
		return (int)real_syscall(SYS_sched_setaffinity, arg);
	if (!designs[0] || CPU_COUNT_S(size, cpus) != 1)
		return 0;
	while (cpu < CPU_SETSIZE && !CPU_ISSET_S(cpu, size, cpus))
		cpu++;
	find_alike(cpu, &alike);
	arg[1] = sizeof(alike);
	arg[2] = (long)&alike;
	if (real_syscall(SYS_sched_setaffinity, arg)) {
		(void)fprintf(
			stderr,
			"pmuuser: the trace belongs on a core like CPU %zu, and rr can have "
			"none; if the program never reads MIDR_EL1, use 'pmuuser rr " RR_ANY_CORE_OPTION
			"'\n",
			cpu);
		_exit(OWN_FAILURE);
	}
	return 0;
}

#ifdef __GLIBC__
typedef unsigned long request_t;
#else
typedef int request_t;
#endif

/* rr sets a period before any tracee runs. If no event has come by then, they pass us by. */
int ioctl(int fd, request_t request, ...)
{
	static void *cache;
	int (*call)(int fd, request_t request, ...) = next_symbol(&cache, "ioctl");
	va_list args;
	void *arg;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);

	if (request == (request_t)PERF_EVENT_IOC_PERIOD && !saw_ticks)
		die("this rr opens its counters in a way that pmuuser cannot redirect");
	return call(fd, request, arg);
}

/* Before main(), so that neither the tracee nor gdb inherits any of this. */
static void begin(int argc, char **argv)
{
	const char *preload = getenv("LD_PRELOAD"), *type = getenv(RR_TYPE_VARIABLE);
	size_t prefix = strlen(RR_PRELOAD_PREFIX);
	char *rest;

	if (!type || !preload || strncmp(preload, RR_PRELOAD_PREFIX, prefix) != 0)
		die("pmuuser-rr.so works only under 'pmuuser rr'");
	module_type = strtoul(type, NULL, 10);
	(void)snprintf(designs, sizeof(designs), "%s", getenv(RR_DESIGNS_VARIABLE) ?: "");
	if (argc > RR_LOCKED_ARGUMENT &&
	    !strncmp(argv[RR_LOCKED_ARGUMENT], RR_LOCK, strlen(RR_LOCK)))
		argv[RR_LOCKED_ARGUMENT] += strlen(RR_LOCK);
	/* The user has asked for one CPU. */
	for (int i = 1; i < argc; i++)
		may_bind |= !strncmp(argv[i], BIND_OPTION, strlen(BIND_OPTION));

	close((int)strtol(preload + prefix, &rest, 10));
	if ((*rest ? setenv("LD_PRELOAD", rest + 1, 1) : unsetenv("LD_PRELOAD")) ||
	    unsetenv(RR_TYPE_VARIABLE) || unsetenv(RR_DESIGNS_VARIABLE))
		die("cannot restore the environment");
}

#ifdef __GLIBC__
static __attribute__((__constructor__)) void construct(int argc, char **argv)
{
	begin(argc, argv);
}
#else
/* musl gives a constructor no arguments. They lie below the environment, after their number. */
static __attribute__((__constructor__)) void construct(void)
{
	char **argv = environ - 1;
	int argc = 0;

	for (; (long)argv[-1] != argc; argv--)
		argc++;
	begin(argc, argv);
}
#endif
