// SPDX-License-Identifier: MIT
/* Turning zones on, by a call or by the environment, and the tree at exit. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "zones/thread.h"

#undef pmuuser_zone_begin
#undef pmuuser_zone_end

#define EVENTS_VARIABLE "PMUUSER_ZONES"
#define METRICS_VARIABLE "PMUUSER_ZONES_METRICS"

struct pmuuser_zone_hooks pmuuser_zone_hooks;

static struct pmuuser_zones own;
/* The process that turned zones on, or is doing so. */
static pid_t starter;
/* The last that has printed the tree. */
static pid_t printer;
static bool prints_tree;

/* It is the same in every thread, and has to be there before any hook is. */
static void set_offset(void)
{
	uintptr_t offset = 0;

#ifdef __aarch64__
	offset = (uintptr_t)&pmuuser__zone_thread - (uintptr_t)__builtin_thread_pointer();
#endif
	pmuuser_zone_hooks.begin.thread = offset;
	pmuuser_zone_hooks.leave.thread = offset;
	pmuuser_zone_hooks.end_thread = offset;
}

static int turn_on(void)
{
	struct pmuuser_zone_hooks *hooks = &pmuuser_zone_hooks;
	char list[sizeof(own.board->list)];
	int ret;

	(void)snprintf(list, sizeof(list), "%.*s", PMUUSER_MAX_LIST, own.board->list);
	/* For workers that drop their privileges. Without the module there is nothing to keep. */
	pmuuser_prepare();
	ret = pmuuser__zone_threads_init(list, own.shape.nr_events);
	if (ret) {
		pmuuser__board_close(&own);
		return ret;
	}
	__atomic_store_n(&pmuuser__own_zones, &own, __ATOMIC_RELEASE);
	set_offset();
	__atomic_store_n(&hooks->leave.call, pmuuser__zone_leave, __ATOMIC_RELEASE);
	__atomic_store_n(&hooks->end, pmuuser__zone_end, __ATOMIC_RELEASE);
	__atomic_store_n(&hooks->begin_text, pmuuser__zone_begin_text, __ATOMIC_RELEASE);
	__atomic_store_n(&hooks->begin.call, pmuuser__zone_begin, __ATOMIC_RELEASE);
	return 0;
}

/* Returns false if zones are on. Another thread that is turning them on is waited for. */
static bool become_starter(void)
{
	pid_t self = getpid();

	while (!__atomic_load_n(&pmuuser_zone_hooks.begin.call, __ATOMIC_ACQUIRE)) {
		if (__atomic_exchange_n(&starter, self, __ATOMIC_ACQUIRE) != self)
			return true;
		usleep(1000);
	}
	return false;
}

static int give_up_if(int ret)
{
	if (ret)
		__atomic_store_n(&starter, 0, __ATOMIC_RELEASE);
	return ret;
}

int pmuuser_zones_start(const char *events, const char *metrics, unsigned int flags)
{
	if (flags & ~PMUUSER_ZONES_QUIET)
		return pmuuser__fail(EINVAL, "starting zones has no flag %#x in libpmuuser %s",
				     flags & ~PMUUSER_ZONES_QUIET, pmuuser_version());
	if (!become_starter())
		return 1;
	prints_tree = !(flags & PMUUSER_ZONES_QUIET);
	return give_up_if(pmuuser__board_new(&own, events, metrics, 0) ?: turn_on());
}

static void complain(const char *what)
{
	fprintf(stderr, "pmuuser: %s in %s: %s\n", what, program_invocation_short_name,
		pmuuser_error());
}

/* A set-user-ID program heeds none of the variables. */
static __attribute__((__constructor__(101))) void start_if_asked(void)
{
	const char *file = secure_getenv(BOARD_VARIABLE), *events = secure_getenv(EVENTS_VARIABLE);
	int saved_errno = errno, ret = 0;

	set_offset();
	if (file && *file) {
		ret = become_starter() ? give_up_if(pmuuser__board_join(&own, file) ?: turn_on()) :
					 0;
	} else if (events && *events && strcmp(events, "0") != 0) {
		ret = pmuuser_zones_start(strcmp(events, "1") ? events : NULL,
					  secure_getenv(METRICS_VARIABLE), 0);
	}
	if (ret < 0)
		complain("zones stay off");
	errno = saved_errno;
}

/* In one write, since stderr has no buffer and other processes may share it. */
static void print_tree(const struct pmuuser_zone_report *report)
{
	char *text = NULL;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	if (file && !pmuuser_zones_print(report, file, PMUUSER_FORMAT_TABLE))
		(void)fwrite(text, 1, size, stderr);
	else
		pmuuser_zones_print(report, stderr, PMUUSER_FORMAT_TABLE);
	if (file)
		(void)fclose(file);
	free(text);
}

/* A forked child leaves it to the process that started, unless that has gone, as a daemon's has. */
void pmuuser_zones_finish(void)
{
	struct pmuuser_zone_report *report;
	pid_t self = getpid();

	if (!__atomic_load_n(&pmuuser__own_zones, __ATOMIC_ACQUIRE) || !prints_tree ||
	    (starter != self && (!kill(starter, 0) || errno != ESRCH)) ||
	    __atomic_exchange_n(&printer, self, __ATOMIC_RELAXED) == self)
		return;
	if (pmuuser_zones_snapshot(&report, NULL, NULL, PMUUSER_ZONES_ENDED) < 0)
		complain("there is no tree");
	else if (report->nr_zones || report->nr_notes)
		print_tree(report);
	pmuuser_zones_free(report);
}

static __attribute__((__destructor__(101))) void finish_at_exit(void)
{
	if (!__atomic_load_n(&pmuuser__own_zones, __ATOMIC_ACQUIRE))
		return;
	pmuuser_zones_finish();
	pmuuser__zone_threads_exit();
}

/* These are for a language that calls functions by name, and so are measured as such calls. */
static void probe_by_name(void)
{
	pmuuser_zone_begin(NULL);
	pmuuser_zone_begin(NULL);
	pmuuser_zone_end();
	pmuuser_zone_end();
	PMUUSER_ZONE_RELOAD();
}

__attribute__((__noinline__)) void pmuuser_zone_begin(const char *name)
{
	pmuuser_zone_enter_text(name, probe_by_name);
}

__attribute__((__noinline__)) void pmuuser_zone_end(void)
{
	pmuuser_zone_end_last();
}
