// SPDX-License-Identifier: GPL-2.0-only
/* What must hold between the play with the module and the plays without it. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "judge.h"
#include "survey.h"

enum promise {
	AS_AT_HOME, /* what the event got in the play that stayed at home */
	AS_STOCK, /* what it got from stock perf through the same migrations */
	NO_WORSE, /* at least that */
	TRUE_TIMES, /* it takes turns, so only that its times account for its count */
	NR_PROMISES,
};

static unsigned long comparisons[NR_PROMISES];

void print_comparisons(void)
{
	printf("readings-as-at-home %lu\n", comparisons[AS_AT_HOME]);
	printf("readings-as-stock %lu\n", comparisons[AS_STOCK]);
	printf("readings-no-worse %lu\n", comparisons[NO_WORSE]);
	printf("readings-with-true-times %lu\n", comparisons[TRUE_TIMES]);
}

/* Whether guests leave a cluster's own events all that stock perf gives them. */
static bool guests_give_way(const struct script *script, int cluster)
{
	return !script->crowded || cluster == survey.home || !script->pinned_guests;
}

static enum promise promise_to(const struct script *script, const struct event *event)
{
	bool hardware = false, tied = false, undisturbed = true;

	for (int i = 0; i < script->nr_events; i++) {
		const struct event *member = &script->event[i];
		int cluster = member->cluster == NONE ? survey.home : member->cluster;

		if (member->group != event->group)
			continue;
		tied |= member->cluster != NONE;
		if (!is_hardware(member))
			continue;
		hardware = true;
		undisturbed &= !(script->overfull & 1U << cluster) &&
			       guests_give_way(script, cluster);
	}
	if (!tied && !(hardware && script->crowded))
		return AS_AT_HOME;
	if (!undisturbed)
		return TRUE_TIMES;
	return event->cluster == NONE ? NO_WORSE : AS_STOCK;
}

/* The same reading from another play, or NULL. */
static const struct reading *find(const struct outcome *outcome, const struct reading *like)
{
	for (int i = 0; i < outcome->nr_readings; i++) {
		const struct reading *reading = &outcome->reading[i];

		if (reading->call == like->call && reading->event == like->event &&
		    reading->topic == like->topic)
			return reading;
	}
	return NULL;
}

/* After a read(), stock perf's page is out by 2^32. No count here is that large. */
static uint64_t value_of(const struct reading *stock)
{
	return stock->topic == DIRECT_COUNT ? (uint32_t)stock->value : stock->value;
}

static bool is_whole(const struct reading *reading)
{
	return reading->running == reading->enabled;
}

/* Of the cycles at home, those that stock perf missed by migrating are worth another rate. */
static bool cycles_agree(const struct script *script, const struct reading *const *seen)
{
	uint64_t home_cpi = survey.cpi[survey.home], away_cpi = survey.cpi[!survey.home];
	uint64_t home = value_of(seen[AT_HOME]), adopted = seen[ADOPTED]->value;
	uint64_t all_away = home / home_cpi * away_cpi, stock;

	if (script->steered || seen[ADOPTED]->topic != COUNT || !seen[STOCK])
		return (home <= adopted && adopted <= all_away) ||
		       (all_away <= adopted && adopted <= home);
	stock = seen[STOCK]->value;
	return adopted == stock + (home - stock) / home_cpi * away_cpi;
}

static const char *check_no_worse(const struct event *event, const struct reading *adopted,
				  const struct reading *stock)
{
	if (!stock || adopted->topic == LAST_IP || stock->value == NOT_DIRECT)
		return NULL;
	if (adopted->value == NOT_DIRECT)
		return "the page names no counter";
	if (stock->running && !adopted->running)
		return "it has not run";
	if (event->measure != KERNEL && adopted->value < value_of(stock))
		return "it is less than stock perf's";
	return NULL;
}

static const char *check_same(const struct script *script, const struct reading *const *seen,
			      enum play model)
{
	const struct reading *adopted = seen[ADOPTED], *wanted = seen[model];
	const struct event *event = &script->event[adopted->event];

	/* Either the page was torn, or check_calls() has allowed for it. */
	if (!wanted || wanted->value == NOT_DIRECT)
		return NULL;
	if (adopted->value == NOT_DIRECT)
		return "the page names no counter";
	if (is_whole(wanted) && !is_whole(adopted))
		return "its times are not whole";
	if (wanted->running && !adopted->running)
		return "it has not run";
	/* With a group's counts come the times of its leader, which may have been a guest. */
	if (model == AT_HOME && !wanted->running && adopted->running)
		return "it should not have run";
	if (event->measure == KERNEL)
		return NULL;
	if (event->measure == WORK_ALONE || model == STOCK)
		return adopted->value == value_of(wanted) ? NULL : "it differs";
	if (adopted->topic != COUNT && adopted->topic != DIRECT_COUNT)
		return check_no_worse(event, adopted, seen[STOCK]);
	return cycles_agree(script, seen) ? NULL : "its cycles do not fit the cores that it ran on";
}

/* In the lab an instruction takes a nanosecond or more, whether or not it is counted. */
static const char *check_times(const struct event *event, const struct reading *reading,
			       const struct reading *whole)
{
	if (reading->running > reading->enabled)
		return "it has run for longer than it was enabled";
	if (!event->witness || reading->topic != COUNT || !whole)
		return NULL;
	if (reading->value > whole->value || reading->value > reading->running)
		return "it has counted more than there was";
	if (whole->value - reading->value > reading->enabled - reading->running)
		return "it has missed more than its times admit";
	return NULL;
}

static const char *check_reading(const struct script *script, const struct reading *const *seen)
{
	const struct event *event = &script->event[seen[ADOPTED]->event];
	enum promise promise = promise_to(script, event);
	const char *fault = check_times(event, seen[ADOPTED], seen[WITNESSED]);

	/* Stock perf itself can lose a child's time on a cluster to which its event is not tied. */
	if (event->cluster != NONE && seen[STOCK] &&
	    check_times(event, seen[STOCK], seen[WITNESSED]))
		fault = NULL;
	comparisons[promise] += promise != TRUE_TIMES || (event->witness && seen[WITNESSED]);
	if (fault || promise == TRUE_TIMES)
		return fault;
	if (promise == NO_WORSE)
		return check_no_worse(event, seen[ADOPTED], seen[STOCK]);
	return check_same(script, seen, promise == AS_AT_HOME ? AT_HOME : STOCK);
}

static const char *const play_names[] = {
	[AT_HOME] = "stock, at home",
	[WITNESSED] = "stock, at home, no rivals",
	[STOCK] = "stock, migrating",
	[ADOPTED] = "with the module",
};

static void print_readings(const struct reading *const *seen, const char *fault)
{
	static const char *const topics[] = {
		[COUNT] = "count",     [DIRECT_COUNT] = "direct count",
		[SAMPLES] = "samples", [LAST_IP] = "last sample's address",
		[SIGNALS] = "signals", [HANGUPS] = "POLL_HUP signals",
	};

	warnx("call %d, the %s of e%d: %s", seen[ADOPTED]->call, topics[seen[ADOPTED]->topic],
	      seen[ADOPTED]->event, fault);
	for (int play = 0; play < NR_PLAYS; play++)
		if (seen[play])
			fprintf(stderr, "%28s: %" PRId64 ", running %" PRIu64 " of %" PRIu64 "\n",
				play_names[play], seen[play]->value, seen[play]->running,
				seen[play]->enabled);
}

/* These two return the call at fault, or NONE. */
static int check_readings(const struct script *script, const struct outcome *outcomes, bool explain)
{
	for (int i = 0; i < outcomes[ADOPTED].nr_readings; i++) {
		const struct reading *reading = &outcomes[ADOPTED].reading[i], *seen[NR_PLAYS];
		const char *fault;

		for (int play = 0; play < NR_PLAYS; play++)
			seen[play] = find(&outcomes[play], reading);
		fault = check_reading(script, seen);
		if (!fault)
			continue;
		if (explain)
			print_readings(seen, fault);
		return reading->call;
	}
	return NONE;
}

static int check_calls(const struct script *script, const struct outcome *outcomes, bool explain)
{
	const struct outcome *home = &outcomes[AT_HOME], *adopted = &outcomes[ADOPTED];

	for (int n = 0; n < script->nr_calls; n++) {
		int stock = outcomes[STOCK].status[n];

		if (adopted->status[n] == home->status[n])
			continue;
		/* A pinned event reads as empty once it has found no counter, here or there. */
		if (script->crowded && script->call[n].op == READ &&
		    (adopted->status[n] == stock || !stock || !home->status[n]))
			continue;
		if (explain)
			warnx("call %d returns %d; stock perf gives %d at home, and %d migrating",
			      n, adopted->status[n], home->status[n], stock);
		return n;
	}
	if (!home->exit && !adopted->exit && adopted->traps == home->traps)
		return NONE;
	if (explain)
		warnx("the player exits with %d after %u traps; at home, with %d after %u",
		      adopted->exit, adopted->traps, home->exit, home->traps);
	return script->nr_calls;
}

/* A fork fails if a group has been enabled past its size, unless that has put it in error. */
static bool stock_plays_diverge(const struct script *script, const struct outcome *outcomes)
{
	for (int n = 0; n < script->nr_calls; n++)
		if (script->call[n].op == FORK &&
		    outcomes[AT_HOME].status[n] != outcomes[STOCK].status[n])
			return true;
	return false;
}

bool judge(const struct script *script, const struct outcome *outcomes, bool explain)
{
	int at_fault;

	if (stock_plays_diverge(script, outcomes))
		return true;
	at_fault = check_calls(script, outcomes, explain);
	if (at_fault == NONE)
		at_fault = check_readings(script, outcomes, explain);
	if (at_fault != NONE && explain)
		print_script(script, outcomes[ADOPTED].status, at_fault);
	return at_fault == NONE;
}
