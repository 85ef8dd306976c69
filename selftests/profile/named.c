// SPDX-License-Identifier: GPL-2.0-only
/*
 * named MODE: workloads whose functions are hard to name. Each runs for about
 * four million instructions.
 *
 *   inlined   in inner(), which is inlined into middle() and that into outer();
 *             with another word, it then stays for a moment
 *   assembly  half in a function with no size, and half in one with no type either
 *   rust      half under each of Rust's manglings
 *   library   calls of memcmp(), through its stub
 *   late      in generated code that is named only as the program ends
 *   anew      half under one map, and half under another that replaces it
 *   dump      a third under each of two names for one place in a jitdump, and a third moved
 *   contained "late", as process 1 of a container with its own /tmp
 *   waiting   generated code with no name, for ever; more words are for pose_as_jvm()
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <time.h>

#include "jit.h"

#define ALWAYS_INLINE static inline __attribute__((__always_inline__))
#define ROUNDS 2000000
#define READ_BY_NOW_US 400000

ALWAYS_INLINE void inner(void)
{
	stride(2 * ROUNDS / STRIDE);
}

ALWAYS_INLINE void middle(void)
{
	inner();
}

static KEPT void outer(void)
{
	middle();
}

void sizeless(uint64_t rounds);
void typeless(uint64_t rounds);
__asm__(".pushsection .text\n .balign 4\n .globl sizeless, typeless\n .type sizeless, %function\n"
	"sizeless: nop\n label: subs x0, x0, 1\n b.ne label\n ret\n"
	"typeless: subs x0, x0, 1\n b.ne typeless\n ret\n .popsection");

static KEPT void old_rust(void) __asm__("_ZN4shop13Cart$LT$T$GT$5total17h0f1e2d3c4b5a6978E");
static KEPT void new_rust(void) __asm__("_RNvNtCs1234567_4shop4till3pay");

static KEPT void old_rust(void)
{
	stride(ROUNDS / STRIDE);
}

static KEPT void new_rust(void)
{
	stride(ROUNDS / STRIDE);
}

static KEPT void library(const char *text, size_t length)
{
	for (int i = 0; i < 150000; i++)
		__asm__ __volatile__("" : : "r"(memcmp(text, text + 1, length)) : "memory");
}

/* The profiler gets to see it alive, and with no map. */
static void late(void)
{
	jit_fn *code = jit_compile();

	code(ROUNDS);
	usleep(READ_BY_NOW_US);
	jit_name(code, "named_late");
}

/* The second map is longer, as if it had been added to. */
static void anew(void)
{
	jit_fn *code = jit_compile();
	char path[32];

	jit_name(code, "first");
	code(ROUNDS / 2);
	usleep(READ_BY_NOW_US);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	truncate(path, 0);
	jit_name(code, "second");
	jit_name(NULL, "another");
	code(ROUNDS / 2);
}

/* After its header, a record of either kind is eight words long here. */
static void add_record(int fd, uint32_t type, const uint64_t words[8])
{
	struct timespec now;
	uint64_t header[2] = { type | 80ULL << 32 };

	clock_gettime(CLOCK_MONOTONIC, &now);
	header[1] = now.tv_sec * 1000000000ULL + now.tv_nsec;
	write(fd, header, sizeof(header));
	write(fd, words, 64);
}

static void add_load(int fd, jit_fn *code, const char *name)
{
	uint64_t words[8] = { 0, (uintptr_t)code, (uintptr_t)code, 12 };

	memcpy(&words[5], name, strlen(name));
	add_record(fd, 0, words);
}

static void with_jitdump(void)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 183, 0, getpid() };
	jit_fn *code = jit_compile(), *moved = jit_compile();
	const uint64_t move[8] = { 0, (uintptr_t)moved, (uintptr_t)code, (uintptr_t)moved, 12 };
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/tmp/jit-%d.dump", getpid());
	fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	write(fd, header, sizeof(header));
	mmap(NULL, sizeof(header), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	add_load(fd, code, "first");
	code(ROUNDS / 3);
	add_load(fd, code, "second");
	code(ROUNDS / 3);
	add_record(fd, 1, move);
	moved(ROUNDS / 3);
}

static int contained(void)
{
	pid_t child = unshare(CLONE_NEWPID) ? -1 : fork();

	if (child)
		return child < 0 || reap(child);
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("tmpfs", "/tmp", "tmpfs", 0, NULL))
		return 1;
	late();
	return 0;
}

static void *dispatch_signals(void *unused)
{
	prctl(PR_SET_NAME, "Signal Dispatcher");
	for (;;)
		pause();
	return NULL;
}

static void on_quit(int signal)
{
}

/* Each word is a file to map, or "handler" or "thread" for what HotSpot has for SIGQUIT. */
static void pose_as_jvm(char **words)
{
	pthread_t thread;

	for (; *words; words++) {
		if (!strcmp(*words, "handler"))
			signal(SIGQUIT, on_quit);
		else if (!strcmp(*words, "thread"))
			pthread_create(&thread, NULL, dispatch_signals, NULL);
		else
			mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open(*words, O_RDONLY), 0);
	}
}

static void waiting(void)
{
	jit_fn *code = jit_compile();

	puts("ready");
	fflush(stdout);
	for (;;) {
		code(ROUNDS / 10);
		usleep(20000);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "inlined")) {
		outer();
		if (argc > 2)
			usleep(READ_BY_NOW_US);
	} else if (!strcmp(mode, "assembly")) {
		sizeless(ROUNDS / 2);
		typeless(ROUNDS / 2);
	} else if (!strcmp(mode, "rust")) {
		old_rust();
		new_rust();
	} else if (!strcmp(mode, "library")) {
		library(mode, argc);
	} else if (!strcmp(mode, "late")) {
		late();
	} else if (!strcmp(mode, "anew")) {
		anew();
	} else if (!strcmp(mode, "dump")) {
		with_jitdump();
	} else if (!strcmp(mode, "contained")) {
		return contained();
	} else if (!strcmp(mode, "waiting")) {
		pose_as_jvm(argv + 2);
		waiting();
	} else {
		return 2;
	}
	return 0;
}
