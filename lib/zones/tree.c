// SPDX-License-Identifier: MIT
/* A thread's tree of nodes, and the record and paths in the board that hold their figures. */
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "zones/thread.h"

/* This many threads are told apart for good. Later ones reuse each other's records. */
#define OWN_RECORDS 256
#define HASH_DIGITS 16

struct name pmuuser__zone_name(const char *text, size_t length)
{
	/* FNV-1a. Names with one hash are taken to be one name. */
	struct name name = { text ?: "(null)", 0, 0xcbf29ce484222325 };

	for (; (name.length < length || !text) && name.text[name.length]; name.length++)
		name.hash = (name.hash ^ (unsigned char)name.text[name.length]) * 0x100000001b3;
	return name;
}

void pmuuser__zone_name_copy(const struct name *name, char text[BOARD_NAME_SIZE])
{
	size_t kept = PMUUSER_MAX_ZONE_NAME - strlen("...") - HASH_DIGITS;

	if (name->length <= PMUUSER_MAX_ZONE_NAME) {
		*(char *)mempcpy(text, name->text, name->length) = '\0';
		return;
	}
	while (kept && (name->text[kept] & 0xc0) == 0x80)
		kept--;
	text = stpcpy(mempcpy(text, name->text, kept), "...");
	for (int digit = HASH_DIGITS; digit--;)
		*text++ = "0123456789abcdef"[name->hash >> 4 * digit & 0xf];
	*text = '\0';
}

void pmuuser__zone_rearm(const struct thread *thread, struct node *node)
{
	node->begin = thread->code[STEP_BEGIN];
	node->end = thread->code[STEP_END];
	node->page = thread->page;
	node->tag = NEVER_MATCHES;
	node->stamp = NEVER_MATCHES;
}

struct node *pmuuser__zone_node(struct thread *thread, struct node *parent)
{
	size_t size = NR_VECTORS * lanes_of(own_shape()) * sizeof(uint64_t);
	struct node *node;
	bool fits = size <= sizeof(node->pair);

	node = pmuuser__arena_take(&thread->arena, sizeof(*node) + (fits ? 0 : size));
	if (!node)
		return NULL;
	node->vectors = fits ? node->pair : (uint64_t *)(node + 1);
	node->parent = parent;
	node->depth = parent ? parent->depth + 1 : 0;
	for (size_t i = 0; i < NR_SLOTS; i++)
		node->slots[i] = &pmuuser__no_zone;
	pmuuser__zone_rearm(thread, node);
	return node;
}

static uint64_t mix(uint64_t hash, uint64_t parent)
{
	return (hash ^ parent) * 0x9e3779b97f4a7c15 >> 32;
}

static struct path *new_path(const char *name, uint32_t *place)
{
	const struct shape *shape = own_shape();
	size_t size = path_size(shape), lanes = lanes_of(shape);
	struct path *path = pmuuser__board_take(pmuuser__own_zones, size + BOARD_NAME_SIZE, place);

	if (!path)
		return NULL;
	memcpy((char *)path + size, name, strnlen(name, PMUUSER_MAX_ZONE_NAME));
	for (unsigned int column = 0; column <= shape->nr_types; column++) {
		uint64_t *half = cells_of(path) + half_of(shape, column, 0);

		for (size_t i = 0; i < lanes; i++) {
			half[FIGURE_MIN * lanes + i] = FIGURE_BIAS + (FIGURE_BIAS / 2 - 1);
			half[FIGURE_MAX * lanes + i] = FIGURE_BIAS / 2;
		}
	}
	return path;
}

/* Give @node a path, which an earlier owner of the record may have made. Its parent has one. */
static bool bind_one(struct thread *thread, struct node *node)
{
	struct record *record = thread->record;
	uint32_t parent = node->parent->place, place;
	uint32_t *bucket = &record->buckets[mix(node->hash, parent) % BOARD_BUCKETS];
	struct path *path = NULL;

	do
		path = pmuuser__board_next(pmuuser__own_zones, bucket, path, &place);
	while (path && (path->hash != node->hash || path->parent != parent));

	if (!path) {
		path = record->nr_paths < PMUUSER_MAX_ZONE_PATHS ? new_path(node->name, &place) :
								   NULL;
		if (!path)
			return false;
		record->nr_paths++;
		path->hash = node->hash;
		path->parent = parent;
		path->older = *bucket;
		__atomic_store_n(bucket, place, __ATOMIC_RELEASE);
	}
	node->place = place;
	/* Last, in case a signal handler jumps out. */
	__atomic_store_n(&node->path, path, __ATOMIC_RELEASE);
	return true;
}

static bool bind_path(struct thread *thread, struct node *node)
{
	while (thread->record && !node->path) {
		struct node *outermost = node;

		while (!outermost->parent->path)
			outermost = outermost->parent;
		if (!bind_one(thread, outermost))
			break;
	}
	return node->path;
}

static struct node *new_child(struct thread *thread, struct node *parent, const struct name *name,
			      struct node **bucket)
{
	char text[BOARD_NAME_SIZE];
	struct node wanted = { .parent = parent, .hash = name->hash, .name = text };
	struct node *node;
	struct quiet quiet;

	pmuuser__zone_name_copy(name, text);
	pmuuser__zone_hush(&quiet);
	node = bind_path(thread, &wanted) ? pmuuser__zone_node(thread, parent) : NULL;
	if (node) {
		node->hash = name->hash;
		node->path = wanted.path;
		node->place = wanted.place;
		node->name = (char *)wanted.path + path_size(own_shape());
		node->older = *bucket;
		*bucket = node;
	}
	pmuuser__zone_resume(&quiet);
	return node;
}

struct node *pmuuser__zone_child(struct thread *thread, struct node *parent,
				 const struct name *name)
{
	struct node **bucket = &thread->buckets[mix(name->hash, (uintptr_t)parent) % NR_BUCKETS];
	struct node *node = *bucket;

	while (node && (node->hash != name->hash || node->parent != parent))
		node = node->older;
	if (!node && parent->depth < PMUUSER_MAX_ZONE_DEPTH)
		node = new_child(thread, parent, name, bucket);
	return node && bind_path(thread, node) ? node : NULL;
}

void pmuuser__zone_mishap(struct thread *thread, struct node *node, enum mishap mishap)
{
	while (node && !bind_path(thread, node))
		node = node->parent;
	__atomic_add_fetch(node ? &node->path->mishaps[mishap] :
				  &pmuuser__own_zones->board->homeless,
			   1, __ATOMIC_RELAXED);
}

void pmuuser__zone_discard(struct thread *thread, struct node *node, enum mishap mishap)
{
	/* The fast way would count it. */
	pmuuser__zone_rearm(thread, node);
	if (!node->uncounted)
		pmuuser__zone_mishap(thread, node, mishap);
	node->uncounted = true;
}

/* 0 if it cannot be told. */
static uint64_t own_namespace(void)
{
	struct stat link;

	return stat("/proc/self/ns/pid", &link) ? 0 : (uint32_t)link.st_ino;
}

/* A process that calls _exit() or exec(), or crashes, does not say that its threads have ended. */
static bool is_gone(uint64_t owner, uint64_t self)
{
	pid_t tid = (pid_t)(uint32_t)owner;

	return self >> 32 && owner >> 32 == self >> 32 && tid > 0 && kill(tid, 0) && errno == ESRCH;
}

static void settle_open_calls(struct record *record)
{
	for (uint32_t *bucket = record->buckets; bucket < record->buckets + BOARD_BUCKETS;
	     bucket++) {
		struct path *path = NULL;
		uint32_t place;

		while ((path = pmuuser__board_next(pmuuser__own_zones, bucket, path, &place)))
			for (unsigned int column = 0; column < own_shape()->nr_types; column++) {
				path->mishaps[MISHAP_UNENDED] += path->states[column] & STATE_OPEN;
				path->states[column] &= ~(uint64_t)STATE_OPEN;
			}
	}
}

static struct record *reuse_record(const struct thread *thread, uint64_t self)
{
	struct pmuuser_zones *zones = pmuuser__own_zones;
	uint32_t place = __atomic_load_n(&zones->board->newest, __ATOMIC_ACQUIRE);

	for (size_t left = zones->size / sizeof(struct record); left; left--) {
		struct record *record = pmuuser__board_at(zones, place, sizeof(*record));
		uint64_t owner;

		if (!record || !record->pooled)
			break;
		owner = READ_ONCE(record->owner);
		if ((!owner || ((pid_t)record->pid != thread->pid && is_gone(owner, self))) &&
		    __atomic_compare_exchange_n(&record->owner, &owner, self, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			settle_open_calls(record);
			return record;
		}
		place = record->older;
	}
	return NULL;
}

static struct record *new_record(uint64_t self)
{
	struct pmuuser_zones *zones = pmuuser__own_zones;
	struct board *board = zones->board;
	uint32_t place, ring;
	struct record *record = pmuuser__board_take(zones, sizeof(*record), &place);

	if (!record || !new_path("", &record->root))
		return NULL;
	if (zones->shape.ring && pmuuser__board_take(zones, ring_size(&zones->shape), &ring))
		record->ring = ring;
	record->owner = self;
	record->pooled = __atomic_add_fetch(&board->nr_records, 1, __ATOMIC_RELAXED) > OWN_RECORDS;
	record->older = READ_ONCE(board->newest);
	while (!__atomic_compare_exchange_n(&board->newest, &record->older, place, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
	return record;
}

void pmuuser__zone_record_claim(struct thread *thread)
{
	struct pmuuser_zones *zones = pmuuser__own_zones;
	uint64_t self = own_namespace() << 32 | (uint32_t)thread->tid;
	struct record *record = reuse_record(thread, self) ?: new_record(self);
	struct node *root = thread->root;

	for (size_t i = 0; i < NR_BUCKETS; i++)
		for (struct node *node = thread->buckets[i]; node; node = node->older) {
			node->path = NULL;
			node->state = NULL;
		}
	root->place = record ? READ_ONCE(record->root) : 0;
	root->path = pmuuser__board_at(zones, root->place, path_size(&zones->shape));
	thread->record = root->path ? record : NULL;
	if (!record)
		return;
	thread->ring = pmuuser__board_at(zones, record->ring, ring_size(&zones->shape));
	record->threads++;
	record->pid = thread->pid;
	record->tid = thread->tid;
	prctl(PR_GET_NAME, record->name);
}

void pmuuser__zone_record_leave(struct thread *thread)
{
	if (!thread->record)
		return;
	prctl(PR_GET_NAME, thread->record->name);
	__atomic_store_n(&thread->record->owner, 0, __ATOMIC_RELEASE);
}
