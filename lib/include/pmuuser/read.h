/* SPDX-License-Identifier: MIT */
/*
 * The inline reads. Include <pmuuser.h>.
 *
 * The library exports each of them under the same name, for other languages.
 */
#ifndef PMUUSER_READ_H
#define PMUUSER_READ_H

#include <pmuuser/set.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef PMUUSER_INLINE
#define PMUUSER_INLINE static inline __attribute__((__always_inline__, __unused__))
#endif

/* The code that the library chose for one event, and its argument. */
struct pmuuser_reader {
	uint64_t (*call)(const void *arg);
	const void *arg;
};

/*
 * The start of a set. Only the functions below may touch it. Programs have
 * this layout compiled in, so it never changes.
 */
struct pmuuser {
	struct pmuuser_reader cycles;
	int (*read_all)(const struct pmuuser *set, uint64_t *counts);
	uint64_t reserved;
	struct pmuuser_reader read[PMUUSER_MAX_EVENTS];
	struct pmuuser_reader raw[PMUUSER_MAX_EVENTS];
	uint64_t raw_mask[PMUUSER_MAX_EVENTS];
};

/**
 * pmuuser_read() - read one event's 64-bit count
 * @set: the set
 * @index: the event's place in the list, below pmuuser_size(). Here and in the
 *	raw reads it is taken modulo PMUUSER_MAX_EVENTS.
 *
 * Async-signal-safe, monotonic and unfenced. Another thread or a forked child
 * gets the owner's count through a syscall, and its last once it has ended.
 *
 * Return: the count, or UINT64_MAX with the reason in pmuuser_error(). That is for
 * an @index with no event, for a descriptor that the program has closed, or if on
 * the fallback perf has taken the event's counter away.
 */
PMUUSER_INLINE uint64_t pmuuser_read(const struct pmuuser *set, unsigned int index)
{
	const struct pmuuser_reader *reader = &set->read[index % PMUUSER_MAX_EVENTS];

	return reader->call(reader->arg);
}

/**
 * pmuuser_read_all() - read every event
 * @set: the set
 * @counts: one for each event, in the order given at open
 *
 * Return: 0 or a negative errno.
 */
PMUUSER_INLINE int pmuuser_read_all(const struct pmuuser *set, uint64_t *counts)
{
	return set->read_all(set, counts);
}

/**
 * pmuuser_leaf_reader() - get a reader that needs no stack, for a runtime such as Go's
 * @set: the set
 * @index: the event's place in the list
 * @reader: receives it. It lasts as long as @set.
 *
 * reader->call(reader->arg) gives the owner what pmuuser_read() would, and changes
 * only x0 to x7 and the flags. It gives any other thread UINT64_MAX, and that
 * thread should then call pmuuser_read_all() on a proper stack.
 *
 * Return: 0, or -EOPNOTSUPP if the module gives no direct read of the event.
 */
int pmuuser_leaf_reader(const struct pmuuser *set, unsigned int index,
			struct pmuuser_reader *reader);

/**
 * pmuuser_reader_with() - get a reader with a slow path of one's own, such as one that throws
 * @set: the set
 * @index: the event's place in the list
 * @otherwise: called for any thread but the owner. A set has one: the last given.
 * @reader: receives it. It lasts as long as @set.
 *
 * reader->call(reader->arg) costs the owner what pmuuser_read() does, and cannot
 * fail there. So its result needs no test.
 *
 * Return: 0, or -EOPNOTSUPP if the module gives no direct read of the event.
 */
int pmuuser_reader_with(struct pmuuser *set, unsigned int index,
			uint64_t (*otherwise)(const struct pmuuser *set, unsigned int index),
			struct pmuuser_reader *reader);

/**
 * pmuuser_raw() - read one event's register and nothing else
 * @set: a set that the calling thread opened. Nothing checks this: any other
 *	thread, or a forked child, gets SIGILL or a meaningless value.
 * @index: the event's place in the list
 *
 * Return: a value for pmuuser_raw_diff().
 */
PMUUSER_INLINE uint64_t pmuuser_raw(const struct pmuuser *set, unsigned int index)
{
	const struct pmuuser_reader *reader = &set->raw[index % PMUUSER_MAX_EVENTS];

	return reader->call(reader->arg);
}

/**
 * pmuuser_raw_diff() - count the events between two raw reads
 * @set: the set
 * @index: the event's place in the list
 * @before: the earlier value
 * @after: the later value
 *
 * Return: the difference, exact below 2^31 on any counter.
 */
PMUUSER_INLINE uint64_t pmuuser_raw_diff(const struct pmuuser *set, unsigned int index,
					 uint64_t before, uint64_t after)
{
	return (after - before) & set->raw_mask[index % PMUUSER_MAX_EVENTS];
}

/*
 * Define PMUUSER_FOR_PMUV3 or PMUUSER_FOR_APPLE to make pmuuser_raw_cycles()
 * a bare mrs. Opening with PMUUSER_RAW_CYCLES fails where that would not work.
 */
#if defined(PMUUSER_FOR_PMUV3) && defined(PMUUSER_FOR_APPLE)
#error "define at most one of PMUUSER_FOR_PMUV3 and PMUUSER_FOR_APPLE"
#elif defined(__aarch64__) && defined(PMUUSER_FOR_PMUV3)
#define PMUUSER_RAW_CYCLES PMUUSER_RAW_CYCLES_PMUV3
#define PMUUSER_CYCLES_REGISTER "pmccntr_el0"
#elif defined(__aarch64__) && defined(PMUUSER_FOR_APPLE)
#define PMUUSER_RAW_CYCLES PMUUSER_RAW_CYCLES_APPLE
#define PMUUSER_CYCLES_REGISTER "s3_2_c15_c0_0"
#else
#define PMUUSER_RAW_CYCLES PMUUSER_RAW_CYCLES_ANY
#endif

/**
 * pmuuser_raw_cycles() - pmuuser_raw() of event 0, at the least cost
 * @set: the calling thread's set, opened with PMUUSER_RAW_CYCLES, which
 *	demands that its first event be cycles
 *
 * Return: a value for pmuuser_raw_diff() with index 0.
 */
PMUUSER_INLINE uint64_t pmuuser_raw_cycles(const struct pmuuser *set)
{
#ifdef PMUUSER_CYCLES_REGISTER
	uint64_t value;

	(void)set;
	__asm__ __volatile__("mrs %0, " PMUUSER_CYCLES_REGISTER : "=r"(value));
	return value;
#else
	return set->cycles.call(set->cycles.arg);
#endif
}

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_READ_H */
