// SPDX-License-Identifier: GPL-2.0-only
/* Having player_prog play a script, and gathering what perf told it. */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../kmod/upset.h"
#include "play.h"
#include "stage.h"

#define PLAYER "./player_prog"

static struct stage *stage;
static sigset_t overflows;

void prepare_plays(void)
{
	struct perf_event_attr migrations = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_CPU_MIGRATIONS };

	if (dup2(memfd_create("stage", MFD_CLOEXEC), STAGE_FD) < 0 ||
	    ftruncate(STAGE_FD, sizeof(*stage)))
		err(2, "cannot make the stage");
	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED, STAGE_FD, 0);
	if (stage == MAP_FAILED || access(PLAYER, X_OK))
		err(2, "cannot set up " PLAYER);
	sigemptyset(&overflows);
	sigaddset(&overflows, OVERFLOW_SIGNAL);
	sigprocmask(SIG_BLOCK, &overflows, NULL);
	/* The kernel patches its own code for the first and the last of these, which is slow. */
	perf_open(&migrations, 0, -1, -1);
}

/* A witness is a plain event with no rival. What was refused at home must be refused again. */
static void thin_out(struct event *event, bool refused)
{
	struct perf_event_attr *attr = &event->attr;

	attr->type = event->witness ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
	attr->config = event->witness ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_SW_DUMMY;
	attr->config1 = 0;
	attr->exclusive = 0;
	attr->exclude_guest = 1;
	attr->size = refused ? 1 : sizeof(*attr);
}

static void set_stage(const struct script *script, enum play play, const struct outcome *at_home)
{
	memset(stage, 0, sizeof(*stage));
	stage->script = *script;
	stage->listener = getpid();
	stage->page_size = getpagesize();
	stage->end = script->nr_calls;
	for (int n = 0; n < script->nr_calls && play != ADOPTED; n++) {
		struct call *call = &stage->script.call[n];
		struct event *event;

		if (call->op == MOVE && play != STOCK)
			call->arg = call->home_cpu;
		if (call->op != OPEN)
			continue;
		event = &stage->script.event[call->event];
		event->attr = event->stock_attr;
		if (play == WITNESSED)
			thin_out(event, at_home->status[n]);
	}
}

/*
 * Real-time priority gives every play the same context switches. They matter, since
 * perf leaves some changes until the next, and swaps a parent's context with a child's.
 */
static int run_player(bool under_run)
{
	const struct sched_param priority = { .sched_priority = 1 };
	pid_t child;

	/* "pmuuser run" allows direct reads by itself. */
	write_file(USER_ACCESS, under_run ? "0" : "1");
	child = vfork();
	if (!child) {
		if (!sched_setscheduler(0, SCHED_FIFO, &priority) && !(under_run && enter_run(0)))
			execve(PLAYER, (char *[]){ PLAYER, NULL }, NULL);
		_exit(127);
	}
	return reap(child);
}

static struct reading *add_reading(struct outcome *outcome, int call, int event, enum topic topic,
				   uint64_t value)
{
	struct reading *reading;

	outcome->reading = reallocarray(outcome->reading, ++outcome->nr_readings, sizeof(*reading));
	if (!outcome->reading)
		err(2, "cannot keep a reading");
	reading = &outcome->reading[outcome->nr_readings - 1];
	*reading = (struct reading){ .call = call, .event = event, .topic = topic, .value = value };
	return reading;
}

static void add_count(struct outcome *outcome, int call, int event, uint64_t value)
{
	struct reading *reading = add_reading(outcome, call, event, COUNT, value);

	reading->enabled = stage->answer[call].words[1];
	reading->running = stage->answer[call].words[2];
}

static void gather_read(struct outcome *outcome, int call, int event)
{
	const uint64_t *words = stage->answer[call].words;

	if (!(stage->script.event[event].attr.read_format & PERF_FORMAT_GROUP)) {
		add_count(outcome, call, event, words[0]);
		return;
	}
	for (uint64_t i = 0; i < words[0]; i++)
		for (int member = 0; member < stage->script.nr_events; member++)
			if (stage->id[member] == words[4 + 2 * i])
				add_count(outcome, call, member, words[3 + 2 * i]);
}

static void gather_peek(struct outcome *outcome, int call, int event)
{
	const struct peek *peek = &stage->answer[call].peek;

	if (!peek->torn)
		add_reading(outcome, call, event, DIRECT_COUNT,
			    peek->index ? peek->count : NOT_DIRECT);
	add_reading(outcome, call, event, SAMPLES, peek->samples);
	add_reading(outcome, call, event, LAST_IP, peek->last_ip);
}

static void gather_signals(struct outcome *outcome)
{
	uint64_t signals[MAX_EVENTS] = {}, hangups[MAX_EVENTS] = {};
	siginfo_t info;

	while (sigtimedwait(&overflows, &info, &(struct timespec){}) > 0) {
		signals[info.si_fd - EVENT_FD(0)]++;
		hangups[info.si_fd - EVENT_FD(0)] += info.si_code == POLL_HUP;
	}
	for (int i = 0; i < stage->script.nr_events; i++) {
		if (!stage->script.event[i].signals)
			continue;
		add_reading(outcome, stage->script.nr_calls, i, SIGNALS, signals[i]);
		add_reading(outcome, stage->script.nr_calls, i, HANGUPS, hangups[i]);
	}
}

/* perf does not always allow of dummies just what it allows of the real events. */
static bool took_the_same_path(const struct script *script, const struct outcome *outcomes)
{
	for (int n = 0; n < script->nr_calls; n++) {
		enum op op = script->call[n].op;

		if ((op == OPEN || op == MAP || op == FORK) &&
		    !outcomes[WITNESSED].status[n] != !outcomes[AT_HOME].status[n])
			return false;
	}
	return true;
}

static bool has_witness(const struct script *script)
{
	for (int i = 0; i < script->nr_events; i++)
		if (script->event[i].witness)
			return true;
	return false;
}

void perform(const struct script *script, enum play play, struct outcome *outcomes)
{
	struct outcome *outcome = &outcomes[play];

	outcome->nr_readings = 0;
	if (play == WITNESSED && !has_witness(script))
		return;
	set_stage(script, play, &outcomes[AT_HOME]);
	outcome->exit = run_player(play == ADOPTED && script->under_run);
	outcome->traps = stage->traps;
	for (int n = 0; n < script->nr_calls; n++) {
		const struct call *call = &script->call[n];

		outcome->status[n] = stage->answer[n].status;
		if (call->op == READ && outcome->status[n] > 0)
			gather_read(outcome, n, call->event);
		else if (call->op == PEEK && !outcome->status[n])
			gather_peek(outcome, n, call->event);
	}
	gather_signals(outcome);
	if (play == WITNESSED && !took_the_same_path(script, outcomes))
		outcome->nr_readings = 0;
}
