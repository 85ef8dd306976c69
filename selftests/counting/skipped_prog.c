// SPDX-License-Identifier: GPL-2.0-only
/*
 * skipped_prog NAME: have the kernel skip a run of the loaded BPF program NAME.
 *
 * It is run for each syscall and for each interrupt, until one of those lands inside it.
 */
#include <err.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_SYSCALLS 1000000

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	int ret = (int)syscall(SYS_bpf, command, attr, sizeof(*attr));

	if (ret < 0)
		err(1, "BPF's command %d", command);
	return ret;
}

static struct bpf_prog_info info_of(int program)
{
	static struct bpf_prog_info info;
	static union bpf_attr attr;

	memset(&info, 0, sizeof(info));
	attr.info.bpf_fd = program;
	attr.info.info_len = sizeof(info);
	attr.info.info = (unsigned long)&info;
	bpf(BPF_OBJ_GET_INFO_BY_FD, &attr);
	return info;
}

static int find_program(const char *name)
{
	static union bpf_attr next, by_id;
	int program;

	do {
		bpf(BPF_PROG_GET_NEXT_ID, &next);
		next.start_id = next.next_id;
		by_id.prog_id = next.next_id;
		program = bpf(BPF_PROG_GET_FD_BY_ID, &by_id);
	} while (strcmp(info_of(program).name, name) != 0);
	return program;
}

static void attach(int program, const char *tracepoint)
{
	static union bpf_attr attr;

	attr.raw_tracepoint.name = (unsigned long)tracepoint;
	attr.raw_tracepoint.prog_fd = program;
	bpf(BPF_RAW_TRACEPOINT_OPEN, &attr);
}

int main(int argc, char **argv)
{
	int program = find_program(argv[1]);

	attach(program, "sys_enter");
	attach(program, "irq_handler_entry");
	for (int i = 0; i < MAX_SYSCALLS; i++)
		if (info_of(program).recursion_misses)
			return 0;
	errx(1, "no run of %s was skipped", argv[1]);
}
