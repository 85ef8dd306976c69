// SPDX-License-Identifier: GPL-2.0-only
/* libpmuuser-profile, through its header and its shared library. */
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include <pmuuser.h>

#include "sampling.h"

static int count_in(const char *function)
{
	int count = 0;

	while (next())
		count += is_in(0, function);
	return count;
}

/* No visit to a cluster lasts a period, and no cluster's share is a whole one. */
TEST(one_period_follows_a_thread)
{
	const struct cluster *list;

	if (!module_loaded() || clusters(&list) < 2)
		SKIP(return, "it takes the module and two clusters");
	OPEN(THIS_THREAD, .event = "instructions", .period = 1000000);
	for (int visit = 0; visit < 4; visit++) {
		pin(0, tour_cpu(visit));
		work(MILLION * 3 / 10);
	}
	pmuuser_profile_disable(profile);
	ASSERT_EQ(1, pmuuser_profile_next(profile, &sample));
	EXPECT_TRUE(is_in(0, "work"));
	EXPECT_EQ(tour_cpu(3), sample->cpu);
	EXPECT_EQ(0, pmuuser_profile_next(profile, &sample));
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

TEST(samples_of_all_cpus_come_in_order)
{
	uint64_t last = now(), weight = 0, cpus = 0, end;

	prctl(PR_SET_NAME, "worker");
	OPEN(EVERY_PERIOD);
	for (int visit = 0; visit < 12; visit++) {
		pin(0, tour_cpu(visit));
		work(MILLION);
	}
	pmuuser_profile_disable(profile);
	end = now();
	while (next()) {
		ASSERT_LE(last, sample->time);
		ASSERT_EQ(gettid(), sample->tid);
		ASSERT_EQ(pmuuser_core_type_of(sample->cpu), sample->core_type);
		ASSERT_STREQ("worker", sample->comm);
		last = sample->time;
		cpus |= 1ULL << sample->cpu % 64;
		weight += is_in(0, "work") ? sample->weight : 0;
	}
	EXPECT_LT(last, end);
	EXPECT_TRUE(cpus & (cpus - 1));
	EXPECT_LT(11800000, weight);
	EXPECT_GT(12200000, weight);
}

/* Nothing follows the last loss, so the ring never reports it. Records straddle its end too. */
TEST(every_sample_is_read_or_lost)
{
	struct pmuuser_profile_status status;

	pin(0, 0);
	OPEN(THIS_THREAD, EVERY_PERIOD, .ring_bytes = 1, .flags = PMUUSER_PROFILE_DISABLED);
	for (int i = 0; i < 3; i++) {
		pmuuser_profile_enable(profile);
		work(500ULL * PERIOD / STRIDE);
		pmuuser_profile_disable(profile);
		EXPECT_LT(10, count_in("work"));
	}
	ASSERT_EQ(0, pmuuser_profile_read_status(profile, &status));
	EXPECT_LT(500, status.lost);
	EXPECT_LE(1499, status.samples + status.lost);
	EXPECT_GE(1501, status.samples + status.lost);
}

KEPT void mangled(void) __asm__("_ZN5outer5innerIiE3runEPKc");
static const int call_line = __LINE__ + 3;
KEPT void mangled(void)
{
	work(MILLION);
	NO_TAIL_CALL();
}

TEST(frames_have_demangled_names_and_lines)
{
	const struct pmuuser_stack *stack = NULL;
	const char *file;

	OPEN(EVERY_PERIOD);
	mangled();
	while (next())
		if (is_in(0, "work") && is_in(1, "outer::inner<int>::run(char const*)"))
			stack = sample->stack;
	ASSERT_NE(NULL, stack);
	EXPECT_EQ(call_line, pmuuser_profile_source(profile, stack->frames[1], &file));
	EXPECT_STREQ("profile_api_test.c", basename(file ?: ""));
	EXPECT_STREQ("profile_api_test", basename(stack->frames[0]->object));
	EXPECT_GT(STRIDE * 4 + 16, stack->frames[0]->offset);
}

/* It has saved FP and LR, and has yet to point FP at them; then it has, and has made a call. */
void in_prologue(uint64_t rounds);
__asm__(".text\n .type in_prologue, %function\n in_prologue: .cfi_startproc\n"
	"stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n .cfi_offset 29, -16\n .cfi_offset 30, -8\n"
	"mov x1, x0\n 1: subs x1, x1, 1\n b.ne 1b\n"
	"mov x29, sp\n bl 2f\n 2: subs x0, x0, 1\n b.ne 2b\n"
	"ldp x29, x30, [sp], 16\n ret\n .cfi_endproc\n .size in_prologue, . - in_prologue");

KEPT void calls_it(void)
{
	in_prologue(10 * PERIOD);
	NO_TAIL_CALL();
}

TEST(a_prologue_keeps_its_caller)
{
	int count = 0;

	OPEN(EVERY_PERIOD);
	calls_it();
	while (next()) {
		if (!is_in(0, "in_prologue"))
			continue;
		ASSERT_TRUE(is_in(1, "calls_it"));
		ASSERT_FALSE(is_in(2, "calls_it"));
		count++;
	}
	EXPECT_LE(39, count);
}

TEST(the_vdso_has_names)
{
	struct timespec time;
	int count = 0;

	OPEN(EVERY_PERIOD);
	for (int i = 0; i < 50000; i++)
		clock_getres(CLOCK_MONOTONIC, &time);
	while (next())
		count += is_in(0, "__kernel_clock_getres") &&
			 !strcmp(sample->stack->frames[0]->object, "[vdso]");
	EXPECT_LT(5, count);
}

TEST(generated_code_has_its_latest_name)
{
	jit_fn *code = jit_compile();

	OPEN(EVERY_PERIOD);
	jit_name(code, "first name");
	code(10 * PERIOD);
	EXPECT_LE(19, count_in("first name"));
	jit_name(code, "second");
	code(10 * PERIOD);
	EXPECT_LE(19, count_in("second"));
}

/* Each line is read by itself, and so the first are long sorted when the last come. */
TEST(a_growing_map_keeps_its_old_names)
{
	jit_fn *codes[12];
	char name[16];

	OPEN(EVERY_PERIOD);
	for (int i = 0; i < 12; i++) {
		codes[i] = jit_compile();
		for (int version = 0; version <= i % 3; version++) {
			snprintf(name, sizeof(name), "f%d.%d", i, version);
			jit_name(codes[i], name);
			codes[i](2 * PERIOD);
			EXPECT_LE(3, count_in(name));
		}
	}
	for (int i = 0; i < 12; i++) {
		snprintf(name, sizeof(name), "f%d.%d", i, i % 3);
		codes[i](2 * PERIOD);
		EXPECT_LE(3, count_in(name));
	}
}

static void *compile(void *unused)
{
	return jit_compile();
}

TEST(a_lone_thread_sees_what_its_siblings_map)
{
	pthread_t thread;
	void *code;

	OPEN(THIS_THREAD, EVERY_PERIOD);
	pthread_create(&thread, NULL, compile, NULL);
	pthread_join(thread, &code);
	jit_name(code, "theirs");
	((jit_fn *)code)(10 * PERIOD);
	EXPECT_LE(19, count_in("theirs"));
}

TEST(a_wait_ends_with_the_target)
{
	struct pmuuser_profile_status status;
	int gate[2], count = 0, ret;
	pid_t child;

	ASSERT_EQ(0, pipe(gate));
	child = fork();
	if (!child) {
		read(gate[0], &ret, 1);
		_exit(execl("./profiled", "profiled", "other", "20", NULL));
	}
	OPEN(EVERY_PERIOD, .pid = child, .flags = PMUUSER_PROFILE_FROM_EXEC, .ring_bytes = 65536);
	EXPECT_EQ(1, pmuuser_profile_wait(profile, 1));
	write(gate[1], "", 1);
	while ((ret = pmuuser_profile_wait(profile, -1)) > 0)
		count += count_in("neighbour");
	EXPECT_EQ(0, ret);
	EXPECT_EQ(0, reap(child));
	/* The ring can fill while symbols are read. */
	ASSERT_EQ(0, pmuuser_profile_read_status(profile, &status));
	EXPECT_LE(998, count + status.lost);
	EXPECT_LT(status.lost, 500);
	EXPECT_GE(1000, count);
}

static void *stop_later(void *unused)
{
	usleep(50000);
	pmuuser_profile_disable(profile);
	return NULL;
}

TEST(a_stop_ends_a_wait_and_cuts_a_sleep_short)
{
	uint64_t slept = 0;
	pthread_t thread;

	OPEN(THIS_THREAD, .kind = PMUUSER_PROFILE_OFF_CPU);
	pthread_create(&thread, NULL, stop_later, NULL);
	while (pmuuser_profile_wait(profile, -1) > 0)
		while (next())
			slept += sample->flags == PMUUSER_SAMPLE_UNFINISHED ? sample->weight : 0;
	EXPECT_LT(45000000, slept);
	EXPECT_GT(55000000, slept);
}

static void *pause_often(void *unused)
{
	for (int i = 0; i < 3; i++) {
		usleep(10000);
		pmuuser_profile_disable(profile);
		usleep(100000);
		pmuuser_profile_enable(profile);
	}
	return NULL;
}

/* Each nap begins before a stop, and ends after it. */
TEST(no_wait_lasts_through_a_stop)
{
	uint64_t longest = 0;
	pthread_t thread;

	OPEN(THIS_THREAD, .kind = PMUUSER_PROFILE_OFF_CPU);
	pthread_create(&thread, NULL, pause_often, NULL);
	for (int i = 0; i < 3; i++)
		usleep(113000);
	pthread_join(thread, NULL);
	pmuuser_profile_disable(profile);
	while (next())
		longest = sample->weight > longest ? sample->weight : longest;
	EXPECT_LT(5000000, longest);
	EXPECT_GT(50000000, longest);
}

static void on_signal(int number)
{
	work(MILLION);
	NO_TAIL_CALL();
}

/* A leaf with no frame record, whose caller is in LR alone. */
KEPT void signal_self(pid_t pid)
{
	register long x0 __asm__("x0") = pid, x1 __asm__("x1") = SIGUSR1;
	register long x8 __asm__("x8") = SYS_kill;

	__asm__ __volatile__("svc 0" : "+r"(x0) : "r"(x1), "r"(x8) : "memory");
}

KEPT void gets_signal(void)
{
	signal_self(getpid());
	NO_TAIL_CALL();
}

TEST(dwarf_finds_what_a_signal_interrupted)
{
	int count = 0;

	signal(SIGUSR1, on_signal);
	OPEN(THIS_THREAD, EVERY_PERIOD, .stacks = PMUUSER_STACKS_DWARF);
	gets_signal();
	pmuuser_profile_disable(profile);
	while (next())
		count += is_in(1, "on_signal") && is_in(2, "signal_self") &&
			 is_in(3, "gets_signal");
	EXPECT_LE(45, count);
}

#define FUNCTION(symbol, code)                                                             \
	__asm__(".text\n .type " symbol ", %function\n" symbol ":" code "\n .size " symbol \
		", . - " symbol)
FUNCTION("_Z5twiceIiET_S0_", "nop\n ret"); /* int twice<int>(int) */
FUNCTION("_Z5labelB5cxx11v", "nop\n ret"); /* label[abi:cxx11]() */
FUNCTION("_ZN12_GLOBAL__N_16hiddenEii", "nop\n ret"); /* (anonymous namespace)::hidden(int, int) */
FUNCTION("_ZNK1A3getEv", "nop\n ret"); /* A::get() const */
FUNCTION("_ZThn8_NK1A3getEv", "nop\n ret"); /* a thunk to that */
FUNCTION("_ZZNK1A3getEvENKUlvE_clEv", "nop\n ret"); /* a lambda in it */
FUNCTION("_Z3addi", "nop\n ret");
FUNCTION("_Z3addl", "nop\n ret");
FUNCTION("jumps_away", "b _Z3addi");
FUNCTION("jumps_blindly", "br x1");
FUNCTION("jumps_on", "b jumps_blindly");
FUNCTION("ping", "cbnz x0, pong\n ret");
FUNCTION("pong", "sub x0, x0, 1\n b ping");
FUNCTION("spins", "1: subs x0, x0, 1\n b.ne 1b\n ret");

TEST(functions_are_named_as_people_write_them)
{
	static const char *const cases[][2] = {
		{ "twice" },
		{ "twice<int>" },
		{ "label" },
		{ "label()" },
		{ "hidden" },
		{ "hidden(int,int)" },
		{ "A::get" },
		{ "A::get()" },
		{ "add( long )" },
		{ "add", "several functions" },
		{ "get", "no function" },
		{ "int", "no function" },
		{ "twic", "no function" },
		{ "jumps_away" },
		{ "jumps_blindly", "exception fatal" },
		{ "jumps_on", "exception fatal" },
		{ "ping", "begins with a loop" },
		{ "spins", "begins with a loop" },
	};
	const char *otherwise = access("/sys/kernel/tracing/uprobe_events", F_OK) ?
					"CONFIG_UPROBE_EVENTS" :
					"it opens";

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *why = cases[i][1] ?: otherwise;
		int ret = TRY_OPEN(.kind = PMUUSER_PROFILE_CALLS, .function = cases[i][0]);
		const char *said = ret ? pmuuser_profile_error() : "it opens";

		EXPECT_NE(NULL, strstr(said, why)) TH_LOG("%s: %s", cases[i][0], said);
		pmuuser_profile_close(profile);
	}
}

static uint64_t missed_by_work_on(int cpu)
{
	struct pmuuser_profile_status status;

	pin(0, cpu);
	work(10 * MILLION);
	return pmuuser_profile_read_status(profile, &status) ? UINT64_MAX : status.missed_ns;
}

TEST(time_with_no_counter_is_reported)
{
	const struct cluster *list;
	struct perf_event_attr attr;
	uint64_t missed;

	if (module_loaded() || clusters(&list) < 2)
		SKIP(return, "it takes two clusters and no module");
	attr = stock_instructions(list);
	attr.pinned = 1;
	for (int i = 0; i < 8; i++)
		ASSERT_LE(0, perf_open(&attr, -1, list->first_cpu, -1));
	pin(0, list[1].first_cpu);
	for (int target = PMUUSER_TARGET_PROCESS; target <= PMUUSER_TARGET_THREAD; target++) {
		OPEN(EVERY_PERIOD, .target = target);
		EXPECT_EQ(0, missed_by_work_on(list[1].last_cpu));
		missed = missed_by_work_on(list->first_cpu);
		EXPECT_LT(9000000, missed);
		EXPECT_GT(20000000, missed);
		pmuuser_profile_close(profile);
		pin(0, list[1].first_cpu);
	}
}

TEST(running_out_of_descriptors_is_reported)
{
	struct pmuuser_profile_status status;
	struct rlimit files;

	OPEN(THIS_THREAD, EVERY_PERIOD);
	ASSERT_EQ(0, getrlimit(RLIMIT_NOFILE, &files));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, files.rlim_max }));
	work(MILLION);
	EXPECT_EQ(0, count_in("work"));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));
	EXPECT_EQ(-EMFILE, pmuuser_profile_read_status(profile, &status));
	EXPECT_LE(48, status.samples);

	work(MILLION);
	EXPECT_LE(48, count_in("work"));
}

/* Where unlike cores share a PMU, an event for one type could count on the other too. */
TEST(a_lone_thread_is_sampled_once)
{
	int count;

	OPEN(THIS_THREAD, EVERY_PERIOD);
	for (int cpu = 0; cpu < nr_cpus(); cpu += nr_cpus() / 2) {
		pin(0, cpu);
		work(MILLION);
	}
	pmuuser_profile_disable(profile);
	count = count_in("work");
	EXPECT_LE(96, count);
	EXPECT_GE(102, count);
}

TEST(a_tracepoint_has_fields_by_name)
{
	struct pmuuser_field field;

	signal(SIGUSR1, SIG_IGN);
	prctl(PR_SET_NAME, "sender");
	OPEN(.event = "signal:signal_generate");
	EXPECT_EQ(-EINVAL, pmuuser_profile_field(profile, "sig", &field));
	raise(SIGUSR1);
	ASSERT_EQ(1, pmuuser_profile_next(profile, &sample));
	EXPECT_STREQ("sig", pmuuser_profile_field_name(profile, 0));
	EXPECT_EQ(NULL, pmuuser_profile_field_name(profile, 99));
	ASSERT_EQ(0, pmuuser_profile_field(profile, "sig", &field));
	EXPECT_EQ(SIGUSR1, field.number);
	ASSERT_EQ(0, pmuuser_profile_field(profile, "code", &field));
	EXPECT_EQ(PMUUSER_FIELD_SIGNED, field.type);
	EXPECT_EQ(SI_TKILL, (int64_t)field.number);
	ASSERT_EQ(0, pmuuser_profile_field(profile, "comm", &field));
	EXPECT_EQ(PMUUSER_FIELD_TEXT, field.type);
	EXPECT_STREQ("sender", field.data);
	EXPECT_EQ(-ENOENT, pmuuser_profile_field(profile, "signal", &field));
	EXPECT_EQ(0, pmuuser_profile_next(profile, &sample));
	pmuuser_profile_close(profile);

	OPEN(.event = "sched:sched_process_exec");
	ASSERT_EQ(0, shell(":"));
	ASSERT_EQ(1, pmuuser_profile_next(profile, &sample));
	ASSERT_EQ(0, pmuuser_profile_field(profile, "filename", &field));
	EXPECT_STREQ("/bin/sh", field.data);
}

TEST(faults_have_addresses_and_keep_to_a_period)
{
	size_t page = getpagesize();

	for (int minor = 0; minor < 2; minor++) {
		char *area = mmap(NULL, 64 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		int count = 0;

		OPEN(THIS_THREAD, .event = minor ? "minor-faults" : "page-faults", .period = 8);
		for (int i = 0; i < 64; i++)
			area[i * page] = 1;
		while (next())
			count += sample->weight == 8 &&
				 sample->data_address - (uintptr_t)area < 64 * page;
		EXPECT_EQ(8, count);
		pmuuser_profile_close(profile);
	}
}

TEST(a_forked_child_neither_crashes_nor_stops_it)
{
	pid_t child;

	OPEN(THIS_THREAD, EVERY_PERIOD);
	work(MILLION);
	child = fork();
	if (!child) {
		bool refused = pmuuser_profile_next(profile, &sample) == -ECHILD &&
			       pmuuser_profile_wait(profile, 0) == -ECHILD &&
			       pmuuser_profile_disable(profile) == -ECHILD;

		pmuuser_profile_close(profile);
		_exit(!refused);
	}
	EXPECT_EQ(0, reap(child));
	work(MILLION);
	EXPECT_LE(98, count_in("work"));
}

TEST(a_prepared_process_profiles_itself_after_chroot)
{
	char jail[] = "/tmp/pmuuser-jail.XXXXXX";
	bool with_module = module_loaded();
	struct pmuuser_profile_status status;

	ASSERT_EQ(with_module ? 0 : -ENODEV, pmuuser_prepare());
	ASSERT_NE(NULL, mkdtemp(jail));
	ASSERT_EQ(0, chdir(jail) || rmdir(jail) || chroot("."));
	OPEN(THIS_THREAD, EVERY_PERIOD);
	work(MILLION);
	pmuuser_profile_disable(profile);
	EXPECT_LE(48, count_in(""));
	ASSERT_EQ(0, pmuuser_profile_read_status(profile, &status));
	EXPECT_EQ(with_module, status.with_module);

	/* The two libraries have one last failure between them. */
	EXPECT_EQ(-ENOENT, TRY_OPEN(EVERY_PERIOD));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "/proc is missing"));
}

/* Returns 0, or the number of the step that went wrong. */
static int profile_as_process_one(void)
{
	int ret = TRY_OPEN(EVERY_PERIOD);

	if (ret != -ENOENT || !strstr(pmuuser_error(), "PID namespace"))
		return 1;
	ret = TRY_OPEN(EVERY_PERIOD, .flags = PMUUSER_PROFILE_FROM_EXEC);
	if (ret)
		return 2;
	if (TRY_OPEN(THIS_THREAD, EVERY_PERIOD))
		return 3;
	work(MILLION);
	/* In that /proc, the name of process 1 is init's. */
	return next() && !*sample->comm ? 0 : 4;
}

TEST(another_namespaces_proc_is_not_believed)
{
	pid_t child;

	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	child = fork();
	if (!child)
		_exit(profile_as_process_one());
	EXPECT_EQ(0, reap(child));
}

/* Each of these profiles holds a counter, until the module has only its last to lend. */
static int profile_as_a_stranger(void)
{
	struct pmuuser_profile_status status = { .with_module = 1 };

	if (become(65534) || prctl(PR_SET_DUMPABLE, 1))
		return 1;
	while (status.with_module) {
		int ret = TRY_OPEN(THIS_THREAD, EVERY_PERIOD, .ring_bytes = 16384);

		if (ret || pmuuser_profile_read_status(profile, &status))
			return 2;
	}
	work(MILLION);
	return next() ? 0 : 3;
}

TEST(stock_perf_samples_when_the_module_will_not)
{
	static const char paranoid[] = "/proc/sys/kernel/perf_event_paranoid";
	char level[24];
	pid_t child;

	if (!in_lab())
		SKIP(return, "it changes the system, so runs in the lab only");
	if (on_apple() && module_loaded())
		SKIP(return, "instructions cannot reach the last general counter here");
	snprintf(level, sizeof(level), "%ld", read_number(paranoid));
	ASSERT_EQ(0, write_file(paranoid, "2"));
	child = fork();
	if (!child)
		_exit(profile_as_a_stranger());
	EXPECT_EQ(0, reap(child));
	write_file(paranoid, level);
}

static bool fork_at_next_event;
static pid_t early_child;

/* The profiler asks each event for its id as soon as it has opened it. */
int ask(int fd, unsigned long request, void *arg) __asm__("ioctl");
int ask(int fd, unsigned long request, void *arg)
{
	if (request == PERF_EVENT_IOC_ID && fork_at_next_event) {
		fork_at_next_event = false;
		early_child = fork();
		if (!early_child) {
			raise(SIGSTOP);
			work(MILLION);
			_exit(0);
		}
	}
	return syscall(SYS_ioctl, fd, request, arg);
}

/* It has inherited the first CPU's event alone, and would be sampled only there. */
TEST(a_child_born_during_the_open_is_not_sampled_in_part)
{
	int theirs = 0;

	pin(0, 0);
	fork_at_next_event = true;
	OPEN(EVERY_PERIOD);
	ASSERT_LT(0, early_child);
	ASSERT_EQ(early_child, waitpid(early_child, NULL, WUNTRACED));
	kill(early_child, SIGCONT);
	ASSERT_EQ(0, reap(early_child));
	pmuuser_profile_disable(profile);
	while (next())
		theirs += sample->pid == early_child;
	EXPECT_EQ(0, theirs);
}

static int open_files(void)
{
	DIR *dir = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(dir))
		count++;
	closedir(dir);
	return count;
}

TEST(a_profile_that_runs_once_tracks_with_half_the_events)
{
	int none = open_files(), usual;
	struct pmuuser_profile_status status;
	jit_fn *code;

	OPEN(EVERY_PERIOD);
	usual = open_files() - none;
	pmuuser_profile_close(profile);
	OPEN(EVERY_PERIOD, .flags = PMUUSER_PROFILE_ONCE);
	EXPECT_GE(usual - nr_cpus(), open_files() - none);
	for (int visit = 0; visit < 2; visit++) {
		pin(0, tour_cpu(visit));
		code = jit_compile();
		jit_name(code, "late");
		code(10 * PERIOD);
	}
	pmuuser_profile_disable(profile);
	EXPECT_LE(38, count_in("late"));
	ASSERT_EQ(0, pmuuser_profile_read_status(profile, &status));
	EXPECT_EQ(1, status.lost_together);
	EXPECT_EQ(-EINVAL, pmuuser_profile_enable(profile));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.flags = PMUUSER_PROFILE_ONCE | PMUUSER_PROFILE_DISABLED));
}

TEST(bad_options_are_refused_and_nothing_leaks)
{
	int files = open_files();

	EXPECT_EQ(-EINVAL, pmuuser_profile_open(&profile, &(struct pmuuser_profile_options){ 0 }));
	EXPECT_EQ(-E2BIG, TRY_OPEN(.reserved[3] = 1));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.flags = 1U << 31));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.period = 1, .frequency = 1));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.frequency = 1ULL << 40));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.event = "task-clock", .period = 9999));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.event = "cycles/period = 1000/"));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.cgroup = "job"));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.kind = PMUUSER_PROFILE_CALLS));
	EXPECT_EQ(-ESRCH, TRY_OPEN(THIS_THREAD, .pid = 4000000));
	EXPECT_EQ(-ENOENT, TRY_OPEN(.perf_data = "/no/such/file"));
	EXPECT_NE(NULL, strstr(pmuuser_profile_error(), "/no/such/file"));
	EXPECT_EQ(NULL, profile);

	OPEN(EVERY_PERIOD, .perf_data = "/dev/null");
	work(MILLION);
	EXPECT_LT(0, count_in("work"));
	pmuuser_profile_close(profile);
	EXPECT_EQ(files, open_files());
}

TEST_HARNESS_MAIN
