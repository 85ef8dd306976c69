// SPDX-License-Identifier: MIT
/* Finding the cache lines that threads take from each other. */
#include "profile/arch.h"
#include "profile/sharing.h"

/* A program that streams through memory would add one with nearly every sample. */
#define MAX_USES (1U << 18)
#define INDEX_SIZE (2 * MAX_USES)

#define L1D_REFILL (1U << 3)

/* What a line's address is an address in, if not in the memory of a process. */
#define SPACE_PHYSICAL (-2)
#define SPACE_KERNEL (-3)

/* @line lies in @space. @address is the line's in the thread, and @time that of the first sample. */
struct use {
	uint64_t line;
	int32_t space;
	uint64_t address;
	uint64_t time;
	struct pmuuser_access public;
};

void sharing_reset(struct sharing *sharing, unsigned int line_bytes)
{
	free(sharing->uses);
	free(sharing->index);
	free(sharing->lines);
	free(sharing->accesses);
	*sharing = (struct sharing){ .line_bytes = line_bytes };
}

static int by_line(const struct use *a, const struct use *b)
{
	return THREE_WAY(a->space, b->space) ?: THREE_WAY(a->line, b->line);
}

static int by_thread(const void *a, const void *b)
{
	const struct use *x = a, *y = b;

	return by_line(x, y) ?: THREE_WAY(x->public.tid, y->public.tid);
}

/* The entry of the index that has @use, or that is to. */
static uint32_t *slot_of(const struct sharing *sharing, const struct use *use)
{
	const struct pmuuser_access *access = &use->public;
	uint64_t hash = (use->line + access->offset) ^ (uint64_t)access->tid << 40 ^
			(uint64_t)access->frame->id << 24;

	for (hash = hash * 0x9e3779b97f4a7c15ULL >> 40;; hash++) {
		uint32_t *slot = &sharing->index[hash % INDEX_SIZE];
		const struct use *there = *slot ? &sharing->uses[*slot - 1] : NULL;

		if (!there || (!by_thread(there, use) && there->public.offset == access->offset &&
			       there->public.frame == access->frame))
			return slot;
	}
}

static void index_again(struct sharing *sharing)
{
	memset(sharing->index, 0, INDEX_SIZE * sizeof(*sharing->index));
	for (size_t i = 0; i < sharing->count; i++)
		*slot_of(sharing, &sharing->uses[i]) = i + 1;
}

/* Add up the line that starts at @first, of uses that are sorted by thread. */
static struct pmuuser_cache_line sum_line(const struct sharing *sharing, const struct use *first)
{
	const struct use *end = sharing->uses + sharing->count, *earliest = first;
	struct pmuuser_cache_line line = { 0 };

	for (const struct use *use = first; use < end && !by_line(use, first); use++) {
		line.nr_accesses++;
		line.nr_threads += use == first || use->public.tid != use[-1].public.tid;
		line.loads += use->public.loads;
		line.stores += use->public.stores;
		line.contended += use->public.contended;
		line.latency += use->public.latency;
		earliest = use->time < earliest->time ? use : earliest;
	}
	line.address = earliest->address;
	line.physical_address = first->space == SPACE_PHYSICAL ? first->line : 0;
	return line;
}

/* Drop the lines that are least contended, until half of the room is free. */
static void make_room(struct sharing *sharing)
{
	qsort(sharing->uses, sharing->count, sizeof(struct use), by_thread);
	for (uint64_t least = 1; sharing->count > MAX_USES / 2; least *= 2) {
		size_t kept = 0;

		for (size_t i = 0; i < sharing->count;) {
			struct pmuuser_cache_line line = sum_line(sharing, &sharing->uses[i]);

			if (line.contended >= least) {
				memmove(&sharing->uses[kept], &sharing->uses[i],
					line.nr_accesses * sizeof(struct use));
				kept += line.nr_accesses;
			}
			i += line.nr_accesses;
		}
		sharing->count = kept;
	}
	index_again(sharing);
}

static struct use use_of(const struct sharing *sharing, const struct pmuuser_sample *sample)
{
	uint64_t physical = sample->spe->physical_address, within = sharing->line_bytes - 1;
	int32_t space = is_kernel_address(sample->data_address) ? SPACE_KERNEL : sample->pid;

	return (struct use){
		.line = (physical ?: sample->data_address) & ~within,
		.space = physical ? SPACE_PHYSICAL : space,
		.address = sample->data_address & ~within,
		.time = sample->time,
		.public = { .offset = sample->data_address & within,
			    .pid = sample->pid,
			    .tid = sample->tid,
			    .comm = sample->comm,
			    .frame = sample->stack->frames[0] },
	};
}

static void count_in(struct pmuuser_access *access, const struct pmuuser_spe *spe)
{
	bool writes = spe->operation == PMUUSER_SPE_STORE || spe->flags & PMUUSER_SPE_ATOMIC;

	access->loads += !writes;
	access->stores += writes;
	if (spe->source_name ? spe->flags & (PMUUSER_SPE_FROM_PEER | PMUUSER_SPE_MODIFIED) :
			       spe->events & L1D_REFILL) {
		access->contended++;
		access->latency += spe->latency;
	}
}

int sharing_add(struct sharing *sharing, const struct pmuuser_sample *sample,
		struct pmuuser_access **fresh)
{
	const struct pmuuser_spe *spe = sample->spe;
	struct use use, *uses;
	uint32_t *slot;

	*fresh = NULL;
	if (!spe || !sample->data_address ||
	    (spe->operation != PMUUSER_SPE_LOAD && spe->operation != PMUUSER_SPE_STORE))
		return 0;
	if (sample->tid < 0 || sample->pid < 0) {
		sharing->threadless |= sample->tid < 0;
		return 0;
	}
	if (!sharing->index)
		sharing->index = calloc(INDEX_SIZE, sizeof(*sharing->index));
	if (!sharing->index)
		return no_memory();
	if (sharing->count == MAX_USES)
		make_room(sharing);
	use = use_of(sharing, sample);
	slot = slot_of(sharing, &use);
	if (!*slot) {
		uses = with_room(sharing->uses, &sharing->room, sharing->count, sizeof(use));
		if (!uses)
			return no_memory();
		sharing->uses = uses;
		uses[sharing->count] = use;
		*fresh = &uses[sharing->count].public;
		*slot = ++sharing->count;
	}
	count_in(&sharing->uses[*slot - 1].public, spe);
	return 0;
}

static int by_offset_and_thread(const void *a, const void *b)
{
	const struct pmuuser_access *x = a, *y = b;

	return THREE_WAY(x->offset, y->offset) ?: THREE_WAY(x->tid, y->tid);
}

static int by_offset_and_contention(const void *a, const void *b)
{
	const struct pmuuser_access *x = a, *y = b;

	if (x->offset == y->offset && x->contended != y->contended)
		return THREE_WAY(y->contended, x->contended);
	return by_offset_and_thread(a, b) ?: THREE_WAY(x->frame->id, y->frame->id);
}

static int most_contended_first(const void *a, const void *b)
{
	const struct pmuuser_cache_line *x = a, *y = b;

	return THREE_WAY(y->contended, x->contended) ?: THREE_WAY(x->accesses, y->accesses);
}

/* Give @line its flags, and its @accesses in their order. */
static void judge(struct pmuuser_cache_line *line, struct pmuuser_access *accesses)
{
	const struct pmuuser_access *end = accesses + line->nr_accesses;

	qsort(accesses, line->nr_accesses, sizeof(*accesses), by_offset_and_thread);
	for (const struct pmuuser_access *first = accesses, *at = first; first < end; first = at) {
		uint32_t threads = 0;
		bool written = false;

		for (; at < end && at->offset == first->offset; at++) {
			threads += at == first || at->tid != at[-1].tid;
			written |= at->stores;
		}
		if (written && threads > 1)
			line->flags |= PMUUSER_LINE_TRUE_SHARING;
		if (written && threads < line->nr_threads)
			line->flags |= PMUUSER_LINE_FALSE_SHARING;
	}
	qsort(accesses, line->nr_accesses, sizeof(*accesses), by_offset_and_contention);
	line->accesses = accesses;
}

int sharing_list(struct sharing *sharing)
{
	struct pmuuser_access *accesses;
	int count = 0;

	if (!sharing->count && sharing->threadless)
		return pmuuser__fail(ENODATA,
				     "SPE's records do not tell their threads; sample a process, "
				     "or build the kernel with CONFIG_PID_IN_CONTEXTIDR");
	free(sharing->lines);
	free(sharing->accesses);
	sharing->lines = calloc(sharing->count / 2 + 1, sizeof(*sharing->lines));
	sharing->accesses = calloc(sharing->count + 1, sizeof(*sharing->accesses));
	if (!sharing->lines || !sharing->accesses)
		return no_memory();
	if (!sharing->count)
		return 0;
	qsort(sharing->uses, sharing->count, sizeof(struct use), by_thread);
	index_again(sharing);
	accesses = sharing->accesses;
	for (const struct use *use = sharing->uses; use < sharing->uses + sharing->count;) {
		struct pmuuser_cache_line line = sum_line(sharing, use);

		if (line.nr_threads > 1 && line.stores && line.contended) {
			for (size_t i = 0; i < line.nr_accesses; i++)
				accesses[i] = use[i].public;
			judge(&line, accesses);
			accesses += line.nr_accesses;
			sharing->lines[count++] = line;
		}
		use += line.nr_accesses;
	}
	qsort(sharing->lines, count, sizeof(*sharing->lines), most_contended_first);
	return count;
}
