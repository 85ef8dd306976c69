// SPDX-License-Identifier: MIT
/* Measuring what zones cost, with the same code that they run, on each core type. */
#include <string.h>

#include "zones/thread.h"

/* An interpreter needs a few rounds to settle. The median of the rest is taken. */
#define WARMUP 3
#define ROUNDS 7
/* A round in which the thread moves is thrown away, unless it has come to this many. */
#define MAX_TRIES 64

/* What an empty zone counts, and how much more the zone around it does. */
enum side { SIDE_INSIDE, SIDE_OUTSIDE, NR_SIDES };

typedef uint64_t cost_t[NR_SIDES][PMUUSER_MAX_EVENTS];

/* One probe's cost. It is @settled once it has been measured wholly on core type @type. */
struct price {
	struct price *older;
	void (*probe)(void);
	unsigned int type;
	bool settled;
	cost_t cost;
};

/**
 * struct costs - what a thread has measured with its present set
 * @prices: of each probe on each core type
 * @detours: for each core type, or NULL
 * @nodes: a root, and a probe's outer and inner zones. Each is node::older of its parent.
 * @samples: of the measurement in progress
 */
struct costs {
	struct price *prices;
	struct detour *detours[PMUUSER_MAX_CORE_TYPES];
	struct node *nodes[3];
	cost_t samples[ROUNDS];
};

static struct costs *new_costs(struct thread *thread)
{
	struct costs *costs = pmuuser__arena_take(&thread->arena, sizeof(*costs));
	struct node *parent = NULL;

	for (size_t i = 0; costs && i < ARRAY_SIZE(costs->nodes); i++) {
		char *room =
			pmuuser__arena_take(&thread->arena, path_size(own_shape()) + PLACE_SIZE);
		struct node *node = pmuuser__zone_node(thread, parent);

		if (!room || !node)
			return NULL;
		node->path = (struct path *)(room + -(uintptr_t)room % PLACE_SIZE);
		for (unsigned int lane = 0; lane < lanes_of(own_shape()); lane++)
			vector_of(node, VECTOR_INSIDE)[lane] = -FIGURE_BIAS;
		if (parent)
			parent->older = node;
		costs->nodes[i] = parent = node;
	}
	return costs;
}

/* The count of the one call that @node has had, in whichever column. */
static uint64_t count_of(const struct node *node, unsigned int event)
{
	const struct shape *shape = own_shape();
	uint64_t count = 0;

	for (unsigned int column = 0; column <= shape->nr_types; column++)
		count += cells_of(node->path)[half_of(shape, column, STATE_CALL) + event];
	return unbiased(count);
}

/* Run @probe once, with its inner zone's @slow step forced the slow way. False if it was disturbed. */
static bool run_round(struct thread *thread, void (*probe)(void), enum zone_step slow,
		      cost_t sample)
{
	struct node *const *nodes = thread->costs->nodes;
	struct node *outer = nodes[1], *inner = nodes[2];
	uint64_t migrations = thread->migrations, stamp = inner->stamp;
	struct pmuuser_sched sched;

	memset(outer->path, 0, path_size(own_shape()));
	memset(inner->path, 0, path_size(own_shape()));
	if (slow == STEP_BEGIN)
		inner->tag = NEVER_MATCHES;
	if (slow == STEP_END)
		inner->stamp = NEVER_MATCHES;
	release(thread, nodes[0]);
	probe();
	occupy(thread);
	thread->dropped = 0;
	if (inner->stamp == NEVER_MATCHES)
		inner->stamp = stamp;

	for (unsigned int i = 0; i < own_shape()->nr_events; i++) {
		sample[SIDE_INSIDE][i] = count_of(inner, i);
		sample[SIDE_OUTSIDE][i] = count_of(outer, i) - count_of(inner, i);
	}
	return pmuuser_read_sched(thread->set, &sched) < 0 || sched.migrations == migrations;
}

static uint64_t median(cost_t *samples, enum side side, unsigned int event)
{
	int64_t sorted[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		int64_t value = (int64_t)samples[round][side][event];
		int place = round;

		for (; place && sorted[place - 1] > value; place--)
			sorted[place] = sorted[place - 1];
		sorted[place] = value;
	}
	return sorted[ROUNDS / 2];
}

static void measure(struct thread *thread, void (*probe)(void), enum zone_step slow, cost_t cost)
{
	cost_t *samples = thread->costs->samples;

	for (int round = 0; round < WARMUP; round++)
		run_round(thread, probe, slow, samples[0]);
	for (int round = 0, tries = 0; round < ROUNDS; tries++)
		round += run_round(thread, probe, slow, samples[round]) || tries >= MAX_TRIES;
	for (enum side side = 0; side < NR_SIDES; side++)
		for (unsigned int i = 0; i < own_shape()->nr_events; i++)
			cost[side][i] = median(samples, side, i);
}

/* What a slow step adds inside its own zone is on one side of its reads, and the rest on the other. */
static void measure_detour(struct thread *thread, struct detour *detour)
{
	cost_t fast, slow;

	thread->detour = &pmuuser__no_detour;
	measure(thread, pmuuser_zone_site_pair, NR_STEPS, fast);
	for (enum zone_step step = 0; step < NR_STEPS; step++) {
		uint64_t *inside = step == STEP_BEGIN ? detour->after[step] : detour->before[step];
		uint64_t *outside = step == STEP_BEGIN ? detour->before[step] : detour->after[step];

		measure(thread, pmuuser_zone_site_pair, step, slow);
		for (unsigned int i = 0; i < own_shape()->nr_events; i++) {
			inside[i] = slow[SIDE_INSIDE][i] - fast[SIDE_INSIDE][i];
			outside[i] = slow[SIDE_OUTSIDE][i] - fast[SIDE_OUTSIDE][i];
		}
	}
	thread->detour = detour;
}

/* The clocks are stopped, and whoever started that sets them again. */
static void settle(struct thread *thread, struct price *price)
{
	struct detour **kept = &thread->costs->detours[price->type], *detour = NULL;
	size_t size = lanes_of(own_shape()) * sizeof(uint64_t);
	uint64_t done[PMUUSER_MAX_EVENTS];
	uintptr_t stack = thread->seat.stack;
	struct node *last = thread->last;

	memcpy(done, done_of(thread), size);
	thread->trial = thread->costs->nodes[0];
	if (thread->page && !*kept)
		detour = pmuuser__arena_take(&thread->arena, sizeof(*detour));
	if (detour)
		measure_detour(thread, detour);
	measure(thread, price->probe, NR_STEPS, price->cost);
	thread->trial = NULL;
	thread->seat.stack = stack;
	thread->last = last;
	memcpy(done_of(thread), done, size);

	*kept = *kept ?: detour;
	/* Otherwise it is of another type, and serves until the next time. */
	price->settled = thread->type == price->type;
}

/* Measure @probe on this core type, into @price unless that is NULL. Returns NULL if there is no room. */
static struct price *measure_price(struct thread *thread, void (*probe)(void), struct price *price)
{
	thread->costs = thread->costs ?: new_costs(thread);
	if (!thread->costs)
		return NULL;
	if (!price) {
		price = pmuuser__arena_take(&thread->arena, sizeof(*price));
		if (!price)
			return NULL;
		*price = (struct price){ thread->costs->prices, probe, .type = thread->type };
		thread->costs->prices = price;
	}
	settle(thread, price);
	return price;
}

static const struct price *find_price(struct thread *thread, void (*probe)(void), bool may_measure)
{
	const struct costs *costs = thread->costs;
	struct price *price, *elsewhere = NULL;
	struct quiet quiet;

	if (costs && !thread->trial)
		thread->detour = costs->detours[thread->type] ?: thread->detour;
	for (price = costs ? costs->prices : NULL; price; price = price->older) {
		if (price->probe == probe && price->type == thread->type)
			break;
		elsewhere = price->probe == probe ? price : elsewhere;
	}
	if (!may_measure || (price && price->settled))
		return price ?: elsewhere;

	pmuuser__zone_hush(&quiet);
	price = measure_price(thread, probe, price);
	pmuuser__zone_resume(&quiet);
	return price ?: elsewhere;
}

void pmuuser__zone_price(struct thread *thread, struct node *node, void (*probe)(void),
			 bool may_measure)
{
	const struct price *price = thread->set && probe ? find_price(thread, probe, may_measure) :
							   NULL;

	for (unsigned int i = 0; i < lanes_of(own_shape()); i++) {
		vector_of(node, VECTOR_INSIDE)[i] =
			(price ? price->cost[SIDE_INSIDE][i] : 0) - FIGURE_BIAS;
		vector_of(node, VECTOR_OUTSIDE)[i] = price ? price->cost[SIDE_OUTSIDE][i] : 0;
	}
}
