// SPDX-License-Identifier: GPL-2.0-only
/*
 * A 32-bit caller. So that no second toolchain is needed, the test writes the
 * program: a loop that makes each system call in a table, after a spin.
 */
#include <elf.h>

#include "system.h"

#define BASE 0x10000
#define ADDRESS(member) (BASE + offsetof(struct program, member))
#define PROGRAM "/tmp/compat"
#define DEVICE_FD 100
#define RESULTS_FD 101
#define SET_FD 0

enum { ARM_EXIT = 1, ARM_WRITE = 4, ARM_CLOSE = 6, ARM_IOCTL = 54, ARM_SETAFFINITY = 241 };

static const uint32_t code[] = {
	0xe28f8014, /*	add	r8, pc, #20	(the table) */
	0xe8b800c7, /* 1: ldm	r8!, {r0-r2, r6, r7} */
	0xe2566001, /* 2: subs	r6, r6, #1 */
	0x1afffffd, /*	bne	2b */
	0xef000000, /*	svc	#0 */
	0xe4880004, /*	str	r0, [r8], #4 */
	0xeafffff9, /*	b	1b */
};
#define PER_CALL 4 /* instructions, and two for each round */

struct call {
	uint32_t arg[3], rounds, number;
	int32_t result;
};

struct program {
	Elf32_Ehdr header;
	Elf32_Phdr segment;
	uint32_t code[ARRAY_SIZE(code)];
	struct call calls[16];

	struct pmuuser_ioc_info info;
	struct pmuuser_ioc_event event;
	struct pmuuser_ioc_open open;
	struct pmuuser_ioc_read read[2];
	uint64_t counts[2];
	uint64_t cpus[4];
};

static void fill_in_elf(struct program *program)
{
	program->header = (Elf32_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = EM_ARM,
		.e_version = EV_CURRENT,
		.e_entry = ADDRESS(code),
		.e_phoff = offsetof(struct program, segment),
		.e_flags = EF_ARM_EABI_VER5,
		.e_ehsize = sizeof(Elf32_Ehdr),
		.e_phentsize = sizeof(Elf32_Phdr),
		.e_phnum = 1,
	};
	program->segment = (Elf32_Phdr){
		.p_type = PT_LOAD,
		.p_vaddr = BASE,
		.p_filesz = sizeof(*program),
		.p_memsz = sizeof(*program),
		.p_flags = PF_R | PF_W | PF_X,
	};
	memcpy(program->code, code, sizeof(code));
}

/* Open a set, and read it on both sides of a tour. Returns the instructions between. */
static uint64_t fill_in_calls(struct program *program)
{
	struct call *call = program->calls;
	uint64_t expected = PER_CALL + 2;

	program->info.size = sizeof(program->info);
	program->event.flags = PMUUSER_EVENT_USER;
	for (int i = 0; i < clusters(NULL); i++) {
		program->event.types |= 1U << i;
		program->event.code[i] = stock_instructions(cluster_of(0)).config;
	}
	program->open = (struct pmuuser_ioc_open){
		.size = sizeof(program->open),
		.flags = PMUUSER_OPEN_DIRECT,
		.nr_events = 1,
		.events = ADDRESS(event),
	};
	for (int i = 0; i < 2; i++) {
		program->read[i].size = sizeof(program->read[i]);
		program->read[i].counts = ADDRESS(counts[i]);
	}

	*call++ = (struct call){ { SET_FD }, 1, ARM_CLOSE };
	*call++ = (struct call){ { DEVICE_FD, PMUUSER_IOC_INFO, ADDRESS(info) }, 1, ARM_IOCTL };
	*call++ = (struct call){ { DEVICE_FD, PMUUSER_IOC_OPEN, ADDRESS(open) }, 1, ARM_IOCTL };
	*call++ = (struct call){ { SET_FD, PMUUSER_IOC_READ, ADDRESS(read[0]) }, 1, ARM_IOCTL };
	for (int i = 0; i < ARRAY_SIZE(program->cpus); i++) {
		program->cpus[i] = 1ULL << tour_cpu(i);
		*call++ = (struct call){ { 0, 8, ADDRESS(cpus[i]) }, 10000, ARM_SETAFFINITY };
		expected += PER_CALL + 2 * 10000;
	}
	*call++ = (struct call){ { SET_FD, PMUUSER_IOC_READ, ADDRESS(read[1]) }, 1, ARM_IOCTL };
	*call++ = (struct call){ { RESULTS_FD, BASE, sizeof(*program) }, 1, ARM_WRITE };
	*call++ = (struct call){ { 0 }, 1, ARM_EXIT };
	return expected;
}

SYSTEM_TEST(caller_of_32_bits_counts_through_the_kernel)
{
	struct program program = {};
	int file, results[2], status;
	uint64_t expected;
	pid_t child;

	NEED_MODEL();
	fill_in_elf(&program);
	expected = fill_in_calls(&program);
	file = creat(PROGRAM, 0755);
	ASSERT_EQ(write(file, &program, sizeof(program)), sizeof(program));
	close(file);

	ASSERT_EQ(pipe(results), 0);
	child = fork();
	if (!child) {
		dup2(open(PMUUSER_DEVICE, O_RDONLY), DEVICE_FD);
		dup2(results[1], RESULTS_FD);
		execl(PROGRAM, PROGRAM, NULL);
		_exit(errno);
	}
	status = reap(child);
	unlink(PROGRAM);
	NEED(status != ENOEXEC, "this kernel or machine runs no 32-bit programs");
	ASSERT_EQ(status, 0);

	ASSERT_EQ(read(results[0], &program, sizeof(program)), sizeof(program));
	for (int i = 0; i < ARRAY_SIZE(program.calls); i++)
		EXPECT_EQ(program.calls[i].result, 0);
	EXPECT_EQ(program.info.nr_types, clusters(NULL));
	EXPECT_FALSE(program.info.features & PMUUSER_FEATURE_DIRECT);
	EXPECT_EQ(program.counts[1] - program.counts[0], expected);
	EXPECT_GE(program.read[1].migrations, 3);
}

TEST_HARNESS_MAIN
