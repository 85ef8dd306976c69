/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The interface of /dev/pmuuser and of the "pmuuser" perf PMU.
 *
 * An ioctl's argument starts with its own size and only ever grows at its
 * end. The module refuses unknown flags, reserved fields that are not zero,
 * and a tail that it does not know unless that is zero too.
 */
#ifndef _UAPI_PMUUSER_H
#define _UAPI_PMUUSER_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMUUSER_DEVICE "/dev/pmuuser"

#define PMUUSER_ABI_EVENTS 32 /* in one set */
#define PMUUSER_ABI_THREAD_SETS 64 /* on one thread */
#define PMUUSER_ABI_TYPES 8 /* of core, in one machine */

/*
 * A slot is a hardware counter. On PMUv3, slot n is PMEVCNTR<n>_EL0, slot 31
 * is PMCCNTR_EL0 and slot 32 is PMICNTR_EL0. On Apple, slot n is PMC<n>. A mask of
 * slots has its bits from 32 up in a second field, whose name ends in _high.
 */
#define PMUUSER_FAMILY_PMUV3 1
#define PMUUSER_FAMILY_APPLE 2

#define PMUUSER_SLOT_PMUV3_CYCLES 31
#define PMUUSER_SLOT_PMUV3_INSTRUCTIONS 32
#define PMUUSER_SLOT_APPLE_CYCLES 0
#define PMUUSER_SLOT_NONE 0xff
/* Two kinds of software event in a set's page: see struct pmuuser_page_event. */
#define PMUUSER_SLOT_CLOCK 0xfe
#define PMUUSER_SLOT_REFRESHED 0xfd

/**
 * struct pmuuser_ioc_type - one type of core
 * @name: its PMU's name under /sys/bus/event_source/devices
 * @perf_type: that PMU's perf_event_attr::type
 * @slots: bit n is set if it has slot n
 * @width: usable bits in a general counter
 * @cycle_width: usable bits in the cycle counter
 * @slots_high: the rest of @slots
 * @reserved: zero
 */
struct pmuuser_ioc_type {
	char name[64];
	__u32 perf_type;
	__u32 slots;
	__u32 width;
	__u32 cycle_width;
	__u64 slots_high;
	__u64 reserved;
};

/* The caller would be granted direct reads. */
#define PMUUSER_FEATURE_DIRECT (1U << 0)
/* A grant that is lost outside the perf driver's operations is made again. */
#define PMUUSER_FEATURE_BACKSTOP (1U << 1)
/* PMUUSER_IOC_RUN would give the caller a PMUv3 of its own. */
#define PMUUSER_FEATURE_OWN_PMU (1U << 2)
/* PMUUSER_IOC_RUN exists. */
#define PMUUSER_FEATURE_RUN (1U << 3)
/* So do PMUUSER_OPEN_OWN_CYCLES and pmuuser_ioc_open::cpu_types. */
#define PMUUSER_FEATURE_CPU_TYPES (1U << 4)

/**
 * struct pmuuser_ioc_info - argument of PMUUSER_IOC_INFO
 * @size: in: the size of this structure. The rest is output.
 * @features: PMUUSER_FEATURE_*
 * @family: PMUUSER_FAMILY_*
 * @nr_types: entries in @types
 * @usable: the slots that one thread may hold
 * @borrowed: the slots that some thread holds now
 * @max_sets: how many sets one user may hold
 * @perf_type: perf_event_attr::type of the "pmuuser" PMU
 * @version: the module's release
 * @usable_high: the rest of @usable
 * @borrowed_high: the rest of @borrowed
 * @reserved: zero
 * @types: the types of core, in the order of their first CPUs
 */
struct pmuuser_ioc_info {
	__u32 size;
	__u32 features;
	__u32 family;
	__u32 nr_types;
	__u32 usable;
	__u32 borrowed;
	__u32 max_sets;
	__u32 perf_type;
	char version[32];
	__u32 usable_high;
	__u32 borrowed_high;
	__u64 reserved[3];
	struct pmuuser_ioc_type types[PMUUSER_ABI_TYPES];
};

/**
 * struct pmuuser_ioc_holder - a thread that holds counters
 * @pid: its process, or 0 if that has ended or is outside the caller's PID namespace
 * @slots: the counters
 * @slots_high: the rest of them
 */
struct pmuuser_ioc_holder {
	__u32 pid;
	__u32 slots;
	__u64 slots_high;
};

#define PMUUSER_ABI_HOLDERS 65536 /* in one answer */

/**
 * struct pmuuser_ioc_holders - argument of PMUUSER_IOC_HOLDERS, which needs CAP_PERFMON
 * @size: the size of this structure
 * @nr_holders: in: the room at @holders, up to PMUUSER_ABI_HOLDERS. Out: how
 *	many there are, which may be more.
 * @holders: address of an array of struct pmuuser_ioc_holder
 * @reserved: zero
 */
struct pmuuser_ioc_holders {
	__u32 size;
	__u32 nr_holders;
	__u64 holders;
	__u64 reserved[2];
};

#define PMUUSER_EVENT_USER (1U << 0) /* count at EL0 */
#define PMUUSER_EVENT_KERNEL (1U << 1) /* count in the kernel */
/*
 * code[0] is a PERF_COUNT_SW_* up to _PAGE_FAULTS_MAJ, or PMUUSER_SOFTWARE_FORKS,
 * and every other field is zero. Faults may have one of the two flags above, to
 * count in that mode alone.
 */
#define PMUUSER_EVENT_SOFTWARE (1U << 2)
/* The threads and processes that the thread starts. This needs a kernel with tracepoints. */
#define PMUUSER_SOFTWARE_FORKS 0x100

/**
 * struct pmuuser_ioc_event - one event of a set
 * @flags: PMUUSER_EVENT_*
 * @types: bit n is set to count on core type n
 * @code: the event's number on each of those types, and zero for the others
 * @reserved: zero
 */
struct pmuuser_ioc_event {
	__u32 flags;
	__u32 types;
	__u16 code[PMUUSER_ABI_TYPES];
	__u64 reserved;
};

#define PMUUSER_OPEN_DISABLED (1U << 0)
/* Ask for EL0 access. The page's owner words tell whether it was granted. */
#define PMUUSER_OPEN_DIRECT (1U << 1)
/*
 * Keep cycles out of the cycle counter where perf's driver does, since there it
 * also counts while the thread waits or only an SMT sibling runs.
 */
#define PMUUSER_OPEN_OWN_CYCLES (1U << 3)
/* With _DIRECT: the caller can read PMUUSER_SLOT_PMUV3_INSTRUCTIONS, so an event may have it. */
#define PMUUSER_OPEN_INSTRUCTION_SLOT (1U << 4)

/**
 * struct pmuuser_ioc_open - argument of PMUUSER_IOC_OPEN
 * @size: the size of this structure
 * @flags: PMUUSER_OPEN_*
 * @nr_events: 1 to PMUUSER_ABI_EVENTS
 * @failed_event: out: the event to blame for a failure, else @nr_events
 * @events: address of an array of struct pmuuser_ioc_event
 * @owner: any value by which the caller will know its own thread
 * @reserved: zero
 * @cpu_types: zero, or the address of a __u8 for each CPU. One PMU may cover unlike
 *	cores, and this gives each CPU a core type of the caller's own. The set's
 *	events, its split and its page then use those numbers.
 * @nr_cpus: entries at @cpu_types. Any later CPU is of type 0.
 *
 * The ioctl makes a set that counts the calling thread, and returns a
 * close-on-exec descriptor for it. It fails with:
 *
 * EOPNOTSUPP	a core type cannot count the event
 * EACCES	the caller may not count the kernel
 * ENOSPC	the event does not fit beside the thread's others or, if none is to
 *		blame, the thread has PMUUSER_ABI_THREAD_SETS sets
 * EBUSY	perf's pinned events would not fit in the counters left
 * EDQUOT	the user holds too many sets
 */
struct pmuuser_ioc_open {
	__u32 size;
	__u32 flags;
	__u32 nr_events;
	__u32 failed_event;
	__u64 events;
	__u64 owner;
	__u64 reserved[4];
	__u64 cpu_types;
	__u64 nr_cpus;
};

/**
 * struct pmuuser_ioc_read - argument of PMUUSER_IOC_READ
 * @size: the size of this structure
 * @flags: zero
 * @counts: address of one __u64 for each event, or zero
 * @split: address of PMUUSER_ABI_TYPES __u64 for each event, or zero
 * @switches: out: as in struct pmuuser_page
 * @migrations: out: likewise
 * @cpu: out: likewise
 * @type: out: likewise
 * @reserved: zero
 *
 * All of it is taken at one instant. If the thread is running on another CPU,
 * that CPU is interrupted. Once the thread is gone, these are its last counts.
 */
struct pmuuser_ioc_read {
	__u32 size;
	__u32 flags;
	__u64 counts;
	__u64 split;
	__u64 switches;
	__u64 migrations;
	__u32 cpu;
	__u32 type;
	__u64 reserved[4];
};

#define PMUUSER_CONTROL_ENABLE 1
#define PMUUSER_CONTROL_DISABLE 2 /* freezes the counts; reads go on working */
#define PMUUSER_CONTROL_RESET 3 /* sets each count to @value, its split to 0 */
/*
 * Give the counters back now, whoever else holds the descriptor. Only the
 * address space that opened the set may (EPERM). Reads then give the last
 * counts, and other operations fail with ESHUTDOWN.
 */
#define PMUUSER_CONTROL_CLOSE 4

/**
 * struct pmuuser_ioc_control - argument of PMUUSER_IOC_CONTROL
 * @size: the size of this structure
 * @op: PMUUSER_CONTROL_*
 * @value: for _RESET; otherwise zero
 * @reserved: zero
 */
struct pmuuser_ioc_control {
	__u32 size;
	__u32 op;
	__u64 value;
	__u64 reserved[2];
};

/* Count the kernel in the cycle counter, and wherever the program asks for that. */
#define PMUUSER_RUN_KERNEL (1U << 0)
/* Give no PMUv3. An access to its registers is then a SIGILL. */
#define PMUUSER_RUN_PERF_ONLY (1U << 1)

/**
 * struct pmuuser_ioc_run - argument of PMUUSER_IOC_RUN
 * @size: the size of this structure
 * @flags: PMUUSER_RUN_*
 * @reserved: zero
 *
 * From now on the calling thread, and every thread and child that it starts, has
 * its plain perf events adopted, and may read them directly. With
 * PMUUSER_FEATURE_OWN_PMU each also gets a PMUv3 of its own at its first access, with
 * the cycle counter running. That lasts through exec, unless the exec gains privileges,
 * and needs no descriptor. A second call can only add PMUUSER_RUN_KERNEL, and
 * fails with EEXIST if it would add or take away the PMUv3.
 *
 * Without PMUUSER_FEATURE_BACKSTOP the thread can only read the cycle counter. The
 * call then takes that at once, and fails as PMUUSER_IOC_OPEN does if it cannot.
 */
struct pmuuser_ioc_run {
	__u32 size;
	__u32 flags;
	__u64 reserved[3];
};

#define PMUUSER_IOC_MAGIC 0xe7
/* On the device. */
#define PMUUSER_IOC_INFO _IO(PMUUSER_IOC_MAGIC, 0)
#define PMUUSER_IOC_OPEN _IO(PMUUSER_IOC_MAGIC, 1)
#define PMUUSER_IOC_HOLDERS _IO(PMUUSER_IOC_MAGIC, 4)
#define PMUUSER_IOC_RUN _IO(PMUUSER_IOC_MAGIC, 5)
/* On a set. */
#define PMUUSER_IOC_READ _IO(PMUUSER_IOC_MAGIC, 2)
#define PMUUSER_IOC_CONTROL _IO(PMUUSER_IOC_MAGIC, 3)
/* Bring the offsets of software events up to date. Its argument is 0, and only the owner may. */
#define PMUUSER_IOC_REFRESH _IO(PMUUSER_IOC_MAGIC, 6)

#define PMUUSER_OWNER_NONE 0xffffffff00000000ULL
#define PMUUSER_CLOCK_SHIFT 22

/**
 * struct pmuuser_page_event - how to read one event
 * @owner: pmuuser_ioc_open::owner if that thread may read as below, and
 *	PMUUSER_OWNER_NONE if everyone must use PMUUSER_IOC_READ
 * @offset: what to add to the register
 * @saved: the count when the kernel last looked
 * @slot: the register, or one of the three slots that stand for none
 * @width: the bits of it to use: 32 (signed), 48 (unsigned), 64, or 0
 * @raw_bits: the register equals the count in this many low bits
 * @reserved: zero
 * @scale: for PMUUSER_SLOT_CLOCK; zero while the set is disabled
 *
 * The owner, and no other thread, reads like this:
 *
 *	do {
 *		offset = event->offset;
 *		value = extend(mrs(event->slot), event->width);
 *	} while (event->offset != offset);
 *	count = offset + value;
 *
 * No barrier is needed, because @offset changes only in an exception on the
 * owner's CPU or while the owner is switched out. One test of
 * pmuuser_page::epoch can stand for those of several offsets. @slot, @width
 * and @raw_bits never change.
 *
 * A software event has no register. Its slot says what takes the place of one:
 *
 * PMUUSER_SLOT_NONE		zero
 * PMUUSER_SLOT_REFRESHED	zero, just after PMUUSER_IOC_REFRESH
 * PMUUSER_SLOT_CLOCK		the 128-bit product of CNTVCT_EL0 and @scale, shifted
 *				right by PMUUSER_CLOCK_SHIFT
 *
 * A clock's offset changes at each context switch. A reader that sees it change
 * can take @saved, and need not start again.
 *
 * A signal handler may fork in the middle of this, and its child is no owner. So
 * if the mrs traps while x0 points into the page, the module supplies the value.
 */
struct pmuuser_page_event {
	__u64 owner;
	__u64 offset;
	__u64 saved;
	__u8 slot;
	__u8 width;
	__u8 raw_bits;
	__u8 reserved[1];
	__u32 scale;
};

/**
 * struct pmuuser_page - a set's first page, mapped shared and read-only
 * @size: the size of this structure
 * @nr_events: entries in @event
 * @seq: odd while the kernel writes, and different afterwards. With read
 *	barriers, it lets any thread take a consistent copy of the page.
 * @epoch: changes whenever an offset does
 * @switches: times that the thread has come back to a CPU since open
 * @migrations: times that this was another CPU than the last
 * @cpu: where it runs, or last ran
 * @type: the core type of @cpu
 * @stamp: grows whenever @epoch or @migrations changes
 * @refreshes: grows at each PMUUSER_IOC_REFRESH
 * @reserved: zero
 * @event: in the order given at open
 * @split: each event's count on each core type. The entry for @type lacks the
 *	event's whole count, which the owner is to add.
 *
 * Only the address space that opened the set sees it. Any other, a forked
 * child's included, sees a page with @size 0, no owners, and offsets, an
 * epoch and a stamp that make a reader start again.
 */
struct pmuuser_page {
	__u32 size;
	__u32 nr_events;
	__u32 seq;
	__u32 epoch;
	__u64 switches;
	__u64 migrations;
	__u32 cpu;
	__u32 type;
	__u64 stamp;
	__u64 refreshes;
	__u64 reserved[9];
	struct pmuuser_page_event event[PMUUSER_ABI_EVENTS];
	__u64 split[PMUUSER_ABI_EVENTS][PMUUSER_ABI_TYPES];
};

/*
 * perf_event_open() on the "pmuuser" PMU.
 *
 * config is a raw event number, or PMUUSER_PERF_GENERIC plus one of the
 * numbers below, which the module translates for each core type.
 *
 * config1 is zero to count on every core type, or the perf type of one core
 * PMU to count there alone. A thread's events for different core types share
 * a counter, as do its events that are bound to different CPUs.
 *
 * An event that needs the last general counter fails with EDQUOT, unless the
 * caller may open the device or has CAP_PERFMON.
 */
#define PMUUSER_PERF_GENERIC 0x10000
/*
 * Add this to config to get a stock event, which holds no counter for life and takes
 * turns if there are too few. It is an adopted plain event or, with a core type in
 * config1, an event of that type's PMU.
 */
#define PMUUSER_PERF_FLEXIBLE 0x20000
/*
 * Add this to the config of an event with a fixed period, which is not inherited. It then
 * stops counting when a period ends, and signals with POLL_HUP, but stays enabled.
 * PERF_EVENT_IOC_PERIOD starts it again, and its count is zeroed when it next runs.
 */
#define PMUUSER_PERF_ONCE 0x40000

#define PMUUSER_GENERIC_CYCLES 0
#define PMUUSER_GENERIC_INSTRUCTIONS 1
#define PMUUSER_GENERIC_BRANCHES 2
#define PMUUSER_GENERIC_BRANCH_MISSES 3
#define PMUUSER_GENERIC_CACHE_REFERENCES 4
#define PMUUSER_GENERIC_CACHE_MISSES 5
#define PMUUSER_GENERIC_L1I_MISSES 6
#define PMUUSER_GENERIC_DTLB_MISSES 7
#define PMUUSER_GENERIC_ITLB_MISSES 8
#define PMUUSER_GENERIC_BUS_CYCLES 9
#define PMUUSER_GENERIC_STALLED_FRONTEND 10
#define PMUUSER_GENERIC_STALLED_BACKEND 11
#define PMUUSER_GENERIC_L1D_LOADS 12
#define PMUUSER_GENERIC_L1D_LOAD_MISSES 13
#define PMUUSER_GENERIC_L1D_STORE_MISSES 14
#define PMUUSER_GENERIC_L1I_LOADS 15
#define PMUUSER_GENERIC_LLC_LOADS 16
#define PMUUSER_GENERIC_LLC_LOAD_MISSES 17
#define PMUUSER_GENERIC_DTLB_LOADS 18
#define PMUUSER_GENERIC_ITLB_LOADS 19
#define PMUUSER_GENERIC_BRANCH_LOADS 20
#define PMUUSER_GENERIC_BRANCH_LOAD_MISSES 21

#endif /* _UAPI_PMUUSER_H */
