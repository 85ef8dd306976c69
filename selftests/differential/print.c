// SPDX-License-Identifier: GPL-2.0-only
/* Listing a script for whoever has to find out why it failed. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "../kmod/upset.h"
#include "script.h"

#define say(...) fprintf(stderr, __VA_ARGS__)
#define say_flag(holder, flag) say("%s", (holder)->flag ? " " #flag : "")

static void print_event(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	say(" type=%u config=%#llx", attr->type, attr->config);
	if (event->leader != NONE)
		say(" leader=e%d", event->leader);
	if (event->cpu != NONE)
		say(" cpu=%d", event->cpu);
	else if (event->cluster != NONE)
		say(" (names cluster %d)", event->cluster);
	if (attr->sample_period)
		say(" period=%llu", attr->sample_period);
	say("%s%s", attr->config1 & STOCK_LONG ? " long" : "",
	    attr->config1 & STOCK_RDPMC ? " rdpmc" : "");
	say("%s%s", attr->exclude_kernel ? "" : " kernel",
	    attr->read_format & PERF_FORMAT_GROUP ? " read_group" : "");
	say_flag(attr, disabled);
	say_flag(attr, pinned);
	say_flag(attr, exclusive);
	say_flag(attr, inherit);
	say_flag(attr, enable_on_exec);
	say_flag(attr, remove_on_exec);
	say_flag(attr, exclude_guest);
	say_flag(attr, exclude_idle);
	say_flag(attr, branch_sample_type);
	say_flag(attr, sigtrap);
	say_flag(event, signals);
}

static const char *name_of(const struct call *call)
{
	static const char *const ops[] = {
		[MOVE] = "move",   [NAP] = "nap",   [OPEN] = "open",
		[CLOSE] = "close", [READ] = "read", [MAP] = "map",
		[PEEK] = "peek",   [FORK] = "fork", [EXEC] = "exec",
	};
	static const char *const ioctls[] = {
		[_IOC_NR(PERF_EVENT_IOC_ENABLE)] = "enable",
		[_IOC_NR(PERF_EVENT_IOC_DISABLE)] = "disable",
		[_IOC_NR(PERF_EVENT_IOC_REFRESH)] = "refresh",
		[_IOC_NR(PERF_EVENT_IOC_RESET)] = "reset",
		[_IOC_NR(PERF_EVENT_IOC_PERIOD)] = "period",
	};

	if (call->op == PRCTL)
		return call->request == PR_TASK_PERF_EVENTS_ENABLE ? "enable all" : "disable all";
	return call->op == IOCTL ? ioctls[_IOC_NR(call->request)] : ops[call->op];
}

void print_script(const struct script *script, const int *status, int marked)
{
	int childs_last = NONE;

	say("The script%s, with the instructions that follow each call:\n",
	    script->under_run ? ", under pmuuser run" : "");
	for (int i = 0; i < script->nr_calls; i++) {
		const struct call *call = &script->call[i];

		if (call->op == SPIN)
			continue;
		say("%s%3d %7u  %s%s", i == marked ? "->" : "  ", i, call->strides * STRIDE,
		    i <= childs_last ? "    " : "", name_of(call));
		if (call->event != NONE)
			say(" e%d", call->event);
		if (call->op == OPEN)
			print_event(&script->event[call->event]);
		else if (call->op == FORK)
			childs_last = i + call->arg;
		else if (call->op == MOVE || call->op == NAP || call->op == IOCTL)
			say(" %" PRIu64, call->arg);
		if (status[i] < 0)
			say(" = %s", strerrorname_np(-status[i]));
		say("\n");
	}
}
