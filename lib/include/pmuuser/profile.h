/* SPDX-License-Identifier: MIT */
/*
 * Samples with stacks and symbols, in memory. Include <pmuuser/profile.h>, and
 * link with libpmuuser-profile.
 *
 * A profile starts no thread and handles no signal. The kernel fills its rings,
 * and pmuuser_profile_next() empties them, from one thread at a time. A forked
 * child can only close it: calls that sample or read fail there with -ECHILD.
 *
 * A profile of calls defines probes in tracefs, and closing it removes them. If it
 * is never closed, they are left unused until the next profile of calls removes them.
 */
#ifndef PMUUSER_PROFILE_H
#define PMUUSER_PROFILE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmuuser_profile;

/* What makes a sample, and what its weight is. */
#define PMUUSER_PROFILE_EVENT 0 /* so many of an event: their number */
#define PMUUSER_PROFILE_OFF_CPU 1 /* a time switched out: nanoseconds */
#define PMUUSER_PROFILE_SYSCALLS 2 /* a syscall: nanoseconds */
#define PMUUSER_PROFILE_CALLS 3 /* a call of a chosen function: nanoseconds, with its probes' */
#define PMUUSER_PROFILE_WALL 4 /* a tick of the running time, or a time switched out: nanoseconds */

/* The most functions whose calls one profile can time. */
#define PMUUSER_PROFILE_MAX_FUNCTIONS 256

/* Who is sampled. */
#define PMUUSER_TARGET_PROCESS 0 /* its threads, and all that they start */
#define PMUUSER_TARGET_THREAD 1
#define PMUUSER_TARGET_CPUS 2 /* whatever runs there, or a cgroup's share of it */

/* How the user's part of a stack is found. */
#define PMUUSER_STACKS_FRAME_POINTER 0
#define PMUUSER_STACKS_DWARF 1
#define PMUUSER_STACKS_NONE 2 /* a stack is the sampled instruction alone */

/* Sample nothing until pmuuser_profile_enable(). */
#define PMUUSER_PROFILE_DISABLED (1U << 0)
/* Sample nothing until the target's next execve(). */
#define PMUUSER_PROFILE_FROM_EXEC (1U << 1)
/* Take the last branches with each sample, on a core that records them. */
#define PMUUSER_PROFILE_BRANCHES (1U << 2)
/*
 * Time the calls even of a function whose returns cannot all be found. The kernel then
 * replaces its return address, and an exception that passes through it ends the program.
 */
#define PMUUSER_PROFILE_REPLACE_RETURN (1U << 3)
/*
 * Promise never to call pmuuser_profile_enable(). A process then needs half as many events,
 * and so starts its threads more cheaply, but its losses are counted together.
 */
#define PMUUSER_PROFILE_ONCE (1U << 4)
/*
 * For PMUUSER_PROFILE_OFF_CPU and _WALL, include the threads that are asleep already. Their waits
 * count from the open, or after pmuuser_profile_enable() from when the samples have next been read.
 */
#define PMUUSER_PROFILE_WAITING (1U << 5)
/*
 * Leave the names of the kernel's frames, which are slow to read, to pmuuser_profile_name().
 * Without this, they are read as the profile opens.
 */
#define PMUUSER_PROFILE_NAME_LATER (1U << 8)
/* Have pmuuser_profile_name() add the functions that were inlined to the stacks. */
#define PMUUSER_PROFILE_INLINED (1U << 9)
/* Ask each JVM that is sampled for its names, by running jattach as a child from time to time. */
#define PMUUSER_PROFILE_ASK_JVM (1U << 10)

/**
 * struct pmuuser_profile_options - what to sample; zero is each field's default
 * @size: of this structure
 * @flags: PMUUSER_PROFILE_DISABLED and the others above
 * @kind: PMUUSER_PROFILE_EVENT, _OFF_CPU, _SYSCALLS, _CALLS or _WALL
 * @target: PMUUSER_TARGET_*
 * @pid: the process or thread; by default the caller
 * @stacks: PMUUSER_STACKS_*
 * @event: a list of events as for pmuuser_open(), or one tracepoint such as
 *	"sched:sched_switch", or one other PMU's terms, such as
 *	"arm_spe/load_filter=1/". By default cycles, or task-clock with no PMU.
 * @period: take a sample after so many events
 * @frequency: or about so many times in a second of running. The default is
 *	999, but every one of a tracepoint, fault, switch or migration.
 * @cpus: sample only on these, a list such as "0-3,6"; by default all
 * @cgroup: for PMUUSER_TARGET_CPUS, a cgroup's directory, or its name under
 *	the cgroup mount; or several, with commas between
 * @function: for PMUUSER_PROFILE_CALLS, a list of names with commas between. A name may
 *	have the shell's wildcards, and may end in "@" and an object of its own.
 * @object: the path of the program or library that has those functions, or "[kernel]";
 *	by default @pid's program
 * @perf_data: a file in which to write all that is read, for perf report and
 *	pmuuser_profile_open_file(). Its frames' names are saved at the close, and
 *	by pmuuser_profile_read_status() once the sampling has stopped.
 * @ring_bytes: the size of each CPU's ring, rounded up to a power of two
 * @stack_bytes: for PMUUSER_STACKS_DWARF, how much of the stack a sample
 *	copies: 16,384 by default, and at most 65,528
 * @reserved: zero
 * @pids: several processes or threads, in the place of @pid
 * @nr_pids: entries in @pids
 * @syscalls: for PMUUSER_PROFILE_SYSCALLS, a list of names, wildcards and numbers, such
 *	as "openat,read*"; by default all
 * @branch_filter: the branches to record, in the words of perf record's -j, such as
 *	"any_call,any_ret,u". It implies PMUUSER_PROFILE_BRANCHES.
 */
struct pmuuser_profile_options {
	uint32_t size;
	uint32_t flags;
	uint32_t kind;
	uint32_t target;
	int32_t pid;
	uint32_t stacks;
	const char *event;
	uint64_t period;
	uint64_t frequency;
	const char *cpus;
	const char *cgroup;
	const char *function;
	const char *object;
	const char *perf_data;
	uint32_t ring_bytes;
	uint32_t stack_bytes;
	uint64_t reserved[4];
	const int32_t *pids;
	uint64_t nr_pids;
	const char *syscalls;
	const char *branch_filter;
};

#define PMUUSER_FRAME_KERNEL (1U << 0)
/* The code was made at run time. */
#define PMUUSER_FRAME_JIT (1U << 1)
/*
 * The function was inlined into that of the next frame, which has the same address.
 * As perf counts it, a sample's own function is that of its first frame without this flag.
 */
#define PMUUSER_FRAME_INLINED (1U << 2)

/**
 * struct pmuuser_frame - a place in the code; it lasts until it is forgotten or closed
 * @function: demangled, or NULL if no symbol is known to cover the place
 * @object: a file's path, or a name in brackets such as "[kernel]", "[vdso]",
 *	"[jit]" or "[unknown]"
 * @address: as addr2line takes it, or an offset in a file that cannot be read.
 *	Where there is no file, the address in memory. A caller's lies within its
 *	call instruction.
 * @offset: from the start of the function. One with no name may have a known start too,
 *	and otherwise this is 0, so @address less @offset tells unnamed functions apart.
 * @flags: PMUUSER_FRAME_*
 * @id: frames are numbered from zero, as they are first met
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_frame {
	const char *function;
	const char *object;
	uint64_t address;
	uint64_t offset;
	uint32_t flags;
	uint32_t id;
	uint64_t reserved[2];
};

/**
 * struct pmuuser_stack - a distinct stack; it lasts as long as its frames
 * @id: stacks are numbered from zero, as they are first met
 * @depth: entries in @frames; at least 1
 * @frames: the innermost first
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_stack {
	uint32_t id;
	uint32_t depth;
	const struct pmuuser_frame *const *frames;
	uint64_t reserved[2];
};

#define PMUUSER_BRANCH_MISPREDICTED (1U << 0)

/**
 * struct pmuuser_branch - a branch that was taken
 * @from: the branch instruction
 * @to: its target
 * @cycles: since the branch before, or 0 if the core does not say
 * @flags: PMUUSER_BRANCH_*
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_branch {
	const struct pmuuser_frame *from;
	const struct pmuuser_frame *to;
	uint32_t cycles;
	uint32_t flags;
	uint64_t reserved;
};

#define PMUUSER_SPE_OTHER 0
#define PMUUSER_SPE_LOAD 1
#define PMUUSER_SPE_STORE 2
#define PMUUSER_SPE_BRANCH 3

/* The data came from the cache of another core, or of another chip. */
#define PMUUSER_SPE_FROM_PEER (1U << 0)
/* The cache that had it had changed it: a HITM. Only HiSilicon's cores say so. */
#define PMUUSER_SPE_MODIFIED (1U << 1)
/* It came from another chip. */
#define PMUUSER_SPE_REMOTE (1U << 2)
/* The instruction is an atomic one, an exclusive one, or one that acquires or releases. */
#define PMUUSER_SPE_ATOMIC (1U << 3)
#define PMUUSER_SPE_EXCLUSIVE (1U << 4)
#define PMUUSER_SPE_ORDERED (1U << 5)

/**
 * struct pmuuser_spe - an operation that SPE followed; what it left out is zero
 * @operation: PMUUSER_SPE_*
 * @source: where a load's data came from, in the core's own numbers, or -1
 * @events: the architecture's bits, such as 3 for a refill of the L1 data cache
 * @physical_address: of the data
 * @branch_target: of a branch
 * @timestamp: the generic timer's count
 * @latency: cycles from dispatch to completion
 * @issue_latency: cycles from dispatch to issue
 * @translation_latency: cycles spent translating the address
 * @flags: PMUUSER_SPE_FROM_PEER and the others above
 * @source_name: a load's @source as a constant text, such as "L2", "peer core" or "memory";
 *	NULL if the core's numbers are not known
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_spe {
	uint32_t operation;
	int32_t source;
	uint64_t events;
	uint64_t physical_address;
	uint64_t branch_target;
	uint64_t timestamp;
	uint32_t latency;
	uint32_t issue_latency;
	uint32_t translation_latency;
	uint32_t flags;
	const char *source_name;
	uint32_t reserved[2];
};

/* The stack goes on beyond its last frame. */
#define PMUUSER_SAMPLE_TRUNCATED (1U << 0)
/* The thread was switched out while it could still run. */
#define PMUUSER_SAMPLE_PREEMPTED (1U << 1)
/* The wait or call had not ended when the profile was disabled. */
#define PMUUSER_SAMPLE_UNFINISHED (1U << 2)
/* With PMUUSER_PROFILE_WALL, it is a time switched out, and not a tick of the running time. */
#define PMUUSER_SAMPLE_OFF_CPU (1U << 3)

/**
 * struct pmuuser_sample - one sample; a wait or a call is described as it began
 * @size: of this structure, which later releases may extend
 * @flags: PMUUSER_SAMPLE_*
 * @time: by CLOCK_MONOTONIC, in nanoseconds
 * @weight: what the sample stands for. Add these up, rather than count samples.
 * @pid: the process, or -1 if it is not known
 * @tid: the thread, likewise
 * @cpu: where it ran, or UINT32_MAX if a file does not say
 * @core_type: the type of @cpu, as pmuuser_profile_core_type_name() numbers them
 * @ip: the instruction's address in memory
 * @data_address: of a page fault, or of SPE's load or store
 * @result: what the syscall or function returned
 * @comm: the thread's name, which lasts until the profile is closed
 * @name: the event, syscall or function, likewise
 * @stack: never NULL
 * @spe: or NULL
 * @branches: the latest first
 * @nr_branches: entries in @branches
 * @event: which of several events it is of, as pmuuser_profile_event_name() numbers them
 * @cgroup: the one of the options' cgroups that it is from, as it was given; or NULL.
 *	It lasts until the profile is closed.
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_sample {
	uint32_t size;
	uint32_t flags;
	uint64_t time;
	uint64_t weight;
	int32_t pid;
	int32_t tid;
	uint32_t cpu;
	uint32_t core_type;
	uint64_t ip;
	uint64_t data_address;
	int64_t result;
	const char *comm;
	const char *name;
	const struct pmuuser_stack *stack;
	const struct pmuuser_spe *spe;
	const struct pmuuser_branch *branches;
	uint32_t nr_branches;
	uint32_t event;
	const char *cgroup;
	uint32_t reserved[2];
};

/**
 * pmuuser_profile_open() - start sampling
 * @profile: receives the profile, or NULL on failure
 * @options: or NULL, to sample the calling process's cycles
 *
 * It needs what perf would ask for. It uses the module if that is loaded.
 *
 * Return: 0 or a negative errno. -EACCES means that a permission is missing,
 * and -EOPNOTSUPP that the machine or its kernel cannot do it. For a process,
 * -ENOENT and -EAGAIN are as from pmuuser_attach_process().
 */
int pmuuser_profile_open(struct pmuuser_profile **profile,
			 const struct pmuuser_profile_options *options);

/**
 * pmuuser_profile_open_file() - take the samples from a perf.data
 * @profile: receives the profile, or NULL on failure
 * @path: a file or pipe that this library or perf record wrote, on this architecture
 * @flags: PMUUSER_PROFILE_NAME_LATER and PMUUSER_PROFILE_INLINED
 *
 * It has no descriptor and no tracepoint's fields, and cannot be enabled, disabled
 * or made to forget.
 *
 * Return: 0 or a negative errno. -EBADMSG means that the file is cut short,
 * damaged or something else, and -EOPNOTSUPP that it is of a kind that is not read.
 */
int pmuuser_profile_open_file(struct pmuuser_profile **profile, const char *path, uint32_t flags);

/** pmuuser_profile_close() - free a profile and all that it gave out, or do nothing with NULL */
void pmuuser_profile_close(struct pmuuser_profile *profile);

/**
 * pmuuser_profile_error() - describe the calling thread's last failure in this library
 *
 * Return: one sentence, valid until the thread's next failure or its end.
 */
const char *pmuuser_profile_error(void);

/** pmuuser_profile_enable() - go on sampling; from any thread */
int pmuuser_profile_enable(struct pmuuser_profile *profile);

/** pmuuser_profile_disable() - stop sampling, and end a wait; from any thread or signal handler */
int pmuuser_profile_disable(struct pmuuser_profile *profile);

/**
 * pmuuser_profile_wait() - sleep until a ring is a quarter full
 * @profile: the profile
 * @timeout_ms: the longest to sleep, or -1 for no limit
 *
 * Return: 1 if there may be samples, now or later, even after a time-out or a
 * signal; 0 if the profile is disabled or its target has ended, and every
 * sample has been read; or a negative errno.
 */
int pmuuser_profile_wait(struct pmuuser_profile *profile, int timeout_ms);

/** pmuuser_profile_fd() - a descriptor to poll before a wait of 0 ms; @profile owns it */
int pmuuser_profile_fd(const struct pmuuser_profile *profile);

/**
 * pmuuser_profile_next() - take the next sample, without waiting
 * @profile: the profile
 * @sample: receives the sample, which lasts until the next call
 *
 * Samples come in the order of time, and waits and calls as they end. A loop
 * over this call ends however fast they arrive: it takes those that were there
 * when it began.
 *
 * Return: 1, or 0 if there are no more for now, or a negative errno.
 */
int pmuuser_profile_next(struct pmuuser_profile *profile, const struct pmuuser_sample **sample);

/**
 * struct pmuuser_profile_status - how a profile has gone so far
 * @event: the name of what is sampled, or of the first of several, owned by the profile
 * @samples: how many have been read
 * @lost: samples that found a ring full
 * @lost_other: records of mappings and threads that did
 * @throttled: times that the kernel paused the sampling because it was too fast
 * @with_module: 1 if the module's PMU takes the samples
 * @lost_together: 1 if @lost may include what belongs in @lost_other. That is so
 *	before Linux 6.0, and can be with PMUUSER_PROFILE_ONCE.
 * @kind: PMUUSER_PROFILE_EVENT or another, which a file has to be asked for
 * @missed_returns: returns of the kernel's functions, in any thread, that it had no room
 *	to report. The target's calls among those are left out.
 * @reserved: zeroed, for later releases to fill
 * @missed_ns: how long the target ran unsampled, because other events had the
 *	counters; added up over its threads or CPUs
 */
struct pmuuser_profile_status {
	const char *event;
	uint64_t samples;
	uint64_t lost;
	uint64_t lost_other;
	uint64_t throttled;
	uint32_t with_module;
	uint32_t lost_together;
	uint32_t kind;
	uint32_t missed_returns;
	uint32_t reserved[4];
	uint64_t missed_ns;
};

/**
 * pmuuser_profile_read_status() - fill in @status
 * @profile: the profile
 * @status: the result, even after a failure
 *
 * Return: 0 or a negative errno. -ENODEV means that one of its CPUs has been
 * offline, and has not been sampled since; -EMFILE, that frames went unnamed
 * for want of descriptors.
 */
int pmuuser_profile_read_status(struct pmuuser_profile *profile,
				struct pmuuser_profile_status *status);

/** pmuuser_profile_event_name() - name what is sampled, from 0 up; NULL past the last */
const char *pmuuser_profile_event_name(const struct pmuuser_profile *profile, unsigned int index);

/**
 * pmuuser_profile_left_out() - tell of a function that a wildcard matched, and that is not timed
 * @profile: the profile
 * @index: from 0 up
 *
 * Return: a sentence with its name and the reason, owned by @profile; NULL past the last.
 */
const char *pmuuser_profile_left_out(const struct pmuuser_profile *profile, unsigned int index);

/** pmuuser_profile_syscall_name() - name a syscall; NULL if none has @number, which is below 1024 */
const char *pmuuser_profile_syscall_name(unsigned int number);

/**
 * struct pmuuser_cpu_place - where a CPU is in the machine; -1 is what Linux does not say
 * @core: the number of its core
 * @cluster: of its cluster
 * @node: of its NUMA node
 * @socket: of its socket
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_cpu_place {
	int32_t core;
	int32_t cluster;
	int32_t node;
	int32_t socket;
	uint32_t reserved[4];
};

/**
 * pmuuser_profile_cpu_place() - find a CPU of this machine, such as a sample's
 * @cpu: its number
 * @place: the result
 *
 * Each call reads sysfs, so keep the answer.
 *
 * Return: 0 or a negative errno. -ENOENT means that there is no such CPU.
 */
int pmuuser_profile_cpu_place(unsigned int cpu, struct pmuuser_cpu_place *place);

/**
 * pmuuser_profile_core_type_name() - name the types of core that the samples are from
 * @profile: the profile
 * @type: from 0 up
 *
 * They are those of pmuuser_core_type_name(), unless the samples come from a file.
 *
 * Return: the name, owned by @profile, or NULL past the last. There are none if
 * a file does not tell on which type each sample was taken.
 */
const char *pmuuser_profile_core_type_name(const struct pmuuser_profile *profile,
					   unsigned int type);

/**
 * pmuuser_profile_process_name() - name a process, as of the last sample
 * @profile: the profile
 * @pid: the process
 *
 * Return: the name of its main thread, which lasts until the profile is closed,
 * or NULL if that has ended or is not sampled.
 */
const char *pmuuser_profile_process_name(const struct pmuuser_profile *profile, int32_t pid);

/**
 * pmuuser_profile_name() - complete the frames and stacks that have been given out
 * @profile: the profile
 *
 * This does all the naming that is too slow to do between samples, or has to come
 * after them: it reads the kernel's symbols and each JIT's latest map, asks the
 * servers in DEBUGINFOD_URLS, and adds inlined frames. It changes the frames and
 * stacks in place, and they keep their numbers. Call it once the profile is disabled
 * and read, or expect to lose samples meanwhile. It may be called again later.
 *
 * Return: 0 or a negative errno. To find no name is no failure.
 */
int pmuuser_profile_name(struct pmuuser_profile *profile);

/**
 * pmuuser_profile_forget() - free every frame and stack that has been given out
 * @profile: the profile
 *
 * A profile that runs for days can call this after each report, so as not to grow.
 * The functions' names and the files' paths go too. Frames and stacks are then
 * numbered from zero again, though the first that are given out may skip some numbers.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_profile_forget(struct pmuuser_profile *profile);

/**
 * pmuuser_profile_source() - find a frame's file and line
 * @profile: the profile
 * @frame: one of its frames
 * @file: receives the path, which lasts as long as @frame, or NULL
 *
 * The first call for an object reads its debugging information. Where there are
 * inlined frames, each but the innermost has the line of its call.
 *
 * Return: the line, or 0 if it is not known.
 */
int pmuuser_profile_source(struct pmuuser_profile *profile, const struct pmuuser_frame *frame,
			   const char **file);

#define PMUUSER_FIELD_UNSIGNED 0
#define PMUUSER_FIELD_SIGNED 1
#define PMUUSER_FIELD_TEXT 2
#define PMUUSER_FIELD_BYTES 3

/**
 * struct pmuuser_field - a field of a tracepoint's sample
 * @type: PMUUSER_FIELD_*
 * @length: bytes at @data, less the NUL that ends a text
 * @data: the field, which lasts as long as the sample
 * @number: its value if it is a number; cast it to int64_t if it is signed
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_field {
	uint32_t type;
	uint32_t length;
	const void *data;
	uint64_t number;
	uint64_t reserved[2];
};

/**
 * pmuuser_profile_field() - read a field of the last sample, if that is a tracepoint's
 * @profile: the profile
 * @name: as in the tracepoint's format, such as "next_pid"
 * @field: the result
 *
 * Return: 0 or a negative errno. -ENOENT means that there is no such field.
 */
int pmuuser_profile_field(struct pmuuser_profile *profile, const char *name,
			  struct pmuuser_field *field);

/** pmuuser_profile_field_name() - name the tracepoint's fields from 0 up; NULL past the last */
const char *pmuuser_profile_field_name(const struct pmuuser_profile *profile, unsigned int index);

/* The event to sample in a search for contended cache lines. */
#define PMUUSER_SHARING_EVENT "arm_spe/load_filter=1,store_filter=1,jitter=1/"

/**
 * struct pmuuser_access - the samples of one thread, at one instruction, of one address
 * @offset: of the address in its cache line
 * @pid: the process
 * @tid: the thread
 * @comm: its name
 * @frame: the instruction
 * @variable: the static variable at the address, or NULL
 * @variable_offset: of the address in that
 * @loads: how many were loads
 * @stores: and how many stores or atomic operations
 * @contended: how many took the line from another core's cache. Where the source has
 *	no name, all that missed the L1 cache count.
 * @latency: the sum of the contended ones' cycles
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_access {
	uint32_t offset;
	int32_t pid;
	int32_t tid;
	const char *comm;
	const struct pmuuser_frame *frame;
	const char *variable;
	uint64_t variable_offset;
	uint64_t loads;
	uint64_t stores;
	uint64_t contended;
	uint64_t latency;
	uint64_t reserved[4];
};

/* An offset is written, and several threads use it. Padding cannot cure that. */
#define PMUUSER_LINE_TRUE_SHARING (1U << 0)
/* An offset is written that one of the line's threads does not use. */
#define PMUUSER_LINE_FALSE_SHARING (1U << 1)

/**
 * struct pmuuser_cache_line - a line that several threads use, and at least one writes
 * @address: of its first byte, in the process that was first seen to use it
 * @physical_address: likewise, or 0 if the event does not have pa_enable
 * @flags: PMUUSER_LINE_*
 * @nr_threads: that use it
 * @loads: the sum of those of @accesses
 * @stores: likewise
 * @contended: likewise; at least 1
 * @latency: likewise
 * @accesses: by offset, and then the most contended first
 * @nr_accesses: entries in @accesses
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_cache_line {
	uint64_t address;
	uint64_t physical_address;
	uint32_t flags;
	uint32_t nr_threads;
	uint64_t loads;
	uint64_t stores;
	uint64_t contended;
	uint64_t latency;
	const struct pmuuser_access *accesses;
	uint64_t nr_accesses;
	uint64_t reserved[4];
};

/**
 * pmuuser_profile_watch_lines() - start to add up a profile's loads and stores by cache line
 * @profile: one that samples SPE, or a file of one
 * @line_bytes: the size of a line, a power of two from 16 to 4096; 0 means 64
 *
 * Each sample that pmuuser_profile_next() gives from now on is added. Another call, or
 * pmuuser_profile_forget(), starts the sums again.
 *
 * Return: 0 or a negative errno. -EINVAL means that the samples are not SPE's.
 */
int pmuuser_profile_watch_lines(struct pmuuser_profile *profile, unsigned int line_bytes);

/**
 * pmuuser_profile_contended_lines() - list the contended lines so far, the most contended first
 * @profile: one whose lines are watched
 * @lines: receives an array, which lasts until the next call of either of these two, or
 *	until the profile forgets or is closed
 *
 * Return: how many there are, or a negative errno. -ENODATA means that the samples
 * have no threads, as in a profile of CPUs without CONFIG_PID_IN_CONTEXTIDR.
 */
int pmuuser_profile_contended_lines(struct pmuuser_profile *profile,
				    const struct pmuuser_cache_line **lines);

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_PROFILE_H */
