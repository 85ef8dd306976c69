// SPDX-License-Identifier: MIT
/* pmuuser asm: running a snippet, in a child. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "asm/code.h"
#include "common/child.h"
#include "common/cli.h"
#include "common/outfile.h"

#define SCRATCH_SIZE (1 << 20)
#define GUARD_SIZE (64 << 10)
/* The child's own statuses start here, to tell them from a snippet's exit(). */
#define CHILD_STATUS 100

#define MOV_X16_X0 0xaa0003f0
#define LDR_X16_AFTER_NEXT 0x58000050
#define BR_X16 0xd61f0200

struct bench {
	void **scratch; /* the middle of each; snippet_enter knows where these two are */
	void *stack;
	const void *once; /* N copies */
	const void *twice;
};

/*
 * Jump to @code with every register at the scratch buffer. It ends by jumping to
 * snippet_leave. Its two callers have one load each, so that they cost the same.
 */
void snippet_enter(const struct bench *bench, const void *code);
void snippet_leave(void);

#ifdef __aarch64__
/* A snippet may change any register, so all that must be kept goes in memory of our own. */
__asm__(".pushsection .text\n"
	".lcomm snippet_saved, 176\n"
	".macro snippet_move op\n"
	"	adrp x16, snippet_saved\n"
	"	add x16, x16, :lo12:snippet_saved\n"
	"	.irp pair, \"x19, x20\", \"x21, x22\", \"x23, x24\", \"x25, x26\", \"x27, x28\", \"x29, x30\", \"d8, d9\", \"d10, d11\", \"d12, d13\", \"d14, d15\", \"x3, x4\"\n"
	"	\\op \\pair, [x16], #16\n"
	"	.endr\n"
	".endm\n"
	".globl snippet_enter, snippet_leave\n"
	".balign 4\n"
	"snippet_enter:\n"
	"	mov x3, sp\n"
	"	mrs x4, fpcr\n"
	"	snippet_move stp\n"
	"	ldp x0, x2, [x0]\n"
	"	mov sp, x2\n"
	"	mov x16, x1\n"
	"	.irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
	"	mov x\\n, x0\n"
	"	.endr\n"
	"	br x16\n"
	"snippet_leave:\n"
	"	hint 36\n" /* bti j */
	"	snippet_move ldp\n"
	"	mov sp, x3\n"
	"	msr fpcr, x4\n"
	"	ret\n"
	".popsection\n");
#else
void snippet_enter(const struct bench *bench, const void *code)
{
	(void)bench;
	(void)code;
}

void snippet_leave(void)
{
}
#endif

static void *middle_of_new_area(void)
{
	char *area = mmap(NULL, SCRATCH_SIZE + 2 * GUARD_SIZE, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED || mprotect(area + GUARD_SIZE, SCRATCH_SIZE, PROT_READ | PROT_WRITE))
		return NULL;
	return (char *)memset(area + GUARD_SIZE, 0, SCRATCH_SIZE) + SCRATCH_SIZE / 2;
}

static void *unroll(const struct trial *trial, unsigned long copies)
{
	const uint32_t head = MOV_X16_X0, tail[] = { LDR_X16_AFTER_NEXT, BR_X16 };
	void (*leave)(void) = snippet_leave;
	size_t size = sizeof(head) + trial->init.size + copies * trial->snippet.size +
		      sizeof(tail) + sizeof(leave);
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     *at;

	if (code == MAP_FAILED)
		return NULL;
	at = mempcpy(code, &head, sizeof(head));
	if (trial->init.size)
		at = mempcpy(at, trial->init.bytes, trial->init.size);
	while (copies--)
		at = mempcpy(at, trial->snippet.bytes, trial->snippet.size);
	memcpy(mempcpy(at, tail, sizeof(tail)), &leave, sizeof(leave));
	__builtin___clear_cache(code, code + size);
	return mprotect(code, size, PROT_READ | PROT_EXEC) ? NULL : code;
}

/* So that "ldr x0, [x0]" is a chain of loads. */
static void set_up(void *arg)
{
	struct bench *bench = arg;

	*bench->scratch = bench->scratch;
}

static void run_once(void *arg)
{
	struct bench *bench = arg;

	snippet_enter(bench, bench->once);
}

static void run_twice(void *arg)
{
	struct bench *bench = arg;

	snippet_enter(bench, bench->twice);
}

/* The harness's document, with the instructions as its first members. */
static int print_json(const struct trial *trial, const struct pmuuser_harness *harness)
{
	struct pmuuser__json json = { .file = stdout };
	char *text = NULL;
	size_t size;
	FILE *file = must(open_memstream(&text, &size));
	int ret = check_library(pmuuser_harness_print(harness, file, PMUUSER_FORMAT_JSON));

	fclose(file);
	if (!ret) {
		pmuuser__json(&json, "{");
		json_listing(&json, "init", &trial->init);
		json_listing(&json, "snippet", &trial->snippet);
		printf(", %s", text + strlen("{"));
		ret = outfile_flush(&(struct outfile){ .file = stdout });
	}
	free(text);
	return ret;
}

static int measure(const struct trial *trial)
{
	struct pmuuser_harness_options options = { .size = sizeof(options),
						   .samples = trial->samples,
						   .setup = set_up,
						   .metrics = trial->metrics[0] ? trial->metrics :
										  NULL };
	struct bench bench = { middle_of_new_area(), middle_of_new_area(),
			       unroll(trial, trial->unroll), unroll(trial, 2 * trial->unroll) };
	struct pmuuser_harness *harness;
	uint64_t copies = trial->unroll;
	int ret;

	if (!bench.once || !bench.twice || !bench.scratch || !bench.stack)
		return complain("cannot map the snippet: %m");
	ret = pmuuser_harness_open(&harness, trial->events, &options);
	ret = ret ?: pmuuser_harness_per(harness, "repetition", &copies);
	ret = ret ?: pmuuser_harness_run_against(harness, "snippet", run_twice, run_once, &bench);
	if (!ret && trial->json)
		return print_json(trial, harness) ? STATUS_FAILED : STATUS_OK;
	if (!ret)
		printf("For each repetition, from %lu copies less %lu:\n\n", 2 * trial->unroll,
		       trial->unroll);
	return check_library(
		ret ?: pmuuser_harness_print(harness, stdout, PMUUSER_FORMAT_CORE_TYPES));
}

static int be_child(const void *trial)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	return CHILD_STATUS + measure(trial);
}

static int explain(int status)
{
	if (WIFEXITED(status) && (WEXITSTATUS(status) & ~1) == CHILD_STATUS)
		return WEXITSTATUS(status) - CHILD_STATUS;
	if (WIFEXITED(status))
		return complain("the snippet made its process exit");
	switch (WTERMSIG(status)) {
	case SIGILL:
		return complain(
			"the snippet crashed with SIGILL: an instruction is undefined on this core, or not allowed to a program, or is data");
	case SIGSEGV:
		return complain(
			"the snippet crashed with SIGSEGV: it reached outside its code or its scratch buffer");
	default:
		return complain("the snippet crashed: %s", strsignal(WTERMSIG(status)));
	}
}

int measure_snippet(const struct trial *trial)
{
	int ret = child_call(be_child, trial, now() + trial->timeout_ms * NS_PER_MS);

	if (ret == -ETIMEDOUT)
		return complain(
			"the snippet did not end within %lu ms; it may loop for ever, or need a longer --timeout",
			trial->timeout_ms);
	return ret < 0 ? complain("cannot start a child: %s", strerror(-ret)) : explain(ret);
}
