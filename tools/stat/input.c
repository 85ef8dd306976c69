// SPDX-License-Identifier: MIT
/*
 * pmuuser stat: giving each run of a command the same stdin.
 *
 * A stream may never end, or may be meant for whatever follows us in a script. So its
 * start is only offered to the command, and nothing is taken until the command has read that.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "stat/input.h"

#define MAX_COPY_MB 256

static bool is_stream(const struct input *input)
{
	return input->kind == INPUT_PIPE || input->kind == INPUT_SOCKET;
}

int input_keep(struct input *input, bool streams)
{
	struct stat file;

	if (fstat(STDIN_FILENO, &file))
		return 0;
	input->pipe = -1;
	input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if ((S_ISREG(file.st_mode) || S_ISBLK(file.st_mode)) && input->start >= 0)
		input->kind = INPUT_FILE;
	if (!streams || !(S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
		return 0;
	input->kind = S_ISFIFO(file.st_mode) ? INPUT_PIPE : INPUT_SOCKET;
	input->copy = memfd_create("stdin", MFD_CLOEXEC);
	return input->copy < 0 ? complain("cannot keep stdin for the later runs: %m") : 0;
}

void input_end(struct input *input)
{
	if (is_stream(input) && input->pipe >= 0)
		close(input->pipe);
	input->pipe = -1;
}

int input_begin(struct input *input, int *fd)
{
	int ends[2];

	*fd = -1;
	if (input->kind == INPUT_FILE) {
		if (lseek(STDIN_FILENO, input->start, SEEK_SET) >= 0)
			*fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
		return *fd < 0 ? complain("cannot wind stdin back: %m") : 0;
	}
	if (!is_stream(input))
		return 0;
	if (input->lost)
		return complain(
			"the command read more of stdin than can be kept for its next run, which is at most %d MB; redirect it from a file",
			MAX_COPY_MB);
	if (pipe2(ends, O_CLOEXEC))
		return complain("cannot make a pipe for stdin: %m");
	*fd = ends[0];
	input->pipe = ends[1];
	input->given = input->offered = input->next = input->end = 0;
	/* A pipe of one page has no room until all that is in it has been read. */
	if (fcntl(input->pipe, F_SETFL, O_NONBLOCK) ||
	    (!input->taken && fcntl(input->pipe, F_SETPIPE_SZ, PIPE_BUF) < 0))
		return complain("cannot set up the pipe for stdin: %m");
	return 0;
}

static bool needs_more(const struct input *input)
{
	return !input->offered && input->next == input->end && input->given == input->taken &&
	       !input->ended;
}

struct pollfd input_watch(const struct input *input)
{
	if (!is_stream(input) || input->pipe < 0)
		return (struct pollfd){ .fd = -1 };
	if (needs_more(input))
		return (struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN };
	return (struct pollfd){ .fd = input->pipe, .events = POLLOUT };
}

/* The @size that a call on the stream gave, or 0. */
static ssize_t from_stream(struct input *input, ssize_t size)
{
	input->ended = !size || (size < 0 && errno != EAGAIN && errno != EINTR);
	return size < 0 ? 0 : size;
}

static void offer(struct input *input)
{
	ssize_t size;

	if (input->kind == INPUT_PIPE) {
		size = tee(STDIN_FILENO, input->pipe, PIPE_BUF, SPLICE_F_NONBLOCK);
	} else {
		size = recv(STDIN_FILENO, input->chunk, PIPE_BUF, MSG_PEEK | MSG_DONTWAIT);
		if (size > 0)
			size = write(input->pipe, input->chunk, size);
	}
	if (size < 0 && errno == EPIPE)
		input_end(input);
	else
		input->offered = from_stream(input, size);
}

static void take(struct input *input, size_t most)
{
	ssize_t size = from_stream(input, read(STDIN_FILENO, input->chunk, most));

	input->next = 0;
	input->end = size;
	input->taken += size;
	input->given += size;
	input->lost = input->lost || input->taken > MAX_COPY_MB << 20 ||
		      write(input->copy, input->chunk, size) != size;
}

static void give(struct input *input)
{
	ssize_t size;

	if (input->next == input->end) {
		size = pread(input->copy, input->chunk, sizeof(input->chunk), input->given);
		input->next = 0;
		input->end = size < 0 ? 0 : size;
		input->given += input->end;
	}
	size = write(input->pipe, input->chunk + input->next, input->end - input->next);
	if (size > 0)
		input->next += size;
	else if (!size || errno != EAGAIN)
		input_end(input);
}

void input_feed(struct input *input, short revents)
{
	if (!revents)
		return;
	if (needs_more(input) && !input->taken) {
		offer(input);
	} else if (needs_more(input)) {
		take(input, sizeof(input->chunk));
	} else if (revents & POLLERR) {
		input_end(input);
	} else if (input->offered) {
		take(input, input->offered);
		input->next = input->end;
		input->offered = 0;
		(void)fcntl(input->pipe, F_SETPIPE_SZ, (int)sizeof(input->chunk));
	} else {
		give(input);
	}
}
