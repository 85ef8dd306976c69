// SPDX-License-Identifier: MIT
/* The files that a subcommand writes its results to. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/outfile.h"

static void do_nothing(int signo)
{
	(void)signo;
}

void prepare_outputs(void)
{
	static const int signals[] = { SIGPIPE, SIGXFSZ };
	static char lines[16384];

	/* Each line in one write, since the program that is counted shares stderr. */
	(void)setvbuf(stderr, lines, _IOLBF, sizeof(lines));
	/* A handler ends at exec, where SIG_IGN would be inherited. */
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], do_nothing) == SIG_IGN)
			(void)signal(signals[i], SIG_IGN);
}

void wait_for_reader(const char *path)
{
	sigset_t none, blocked;
	struct stat file;

	if (stat(path, &file) || !S_ISFIFO(file.st_mode))
		return;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, &blocked);
	/* It stays open, or the reader would see the end. */
	(void)open(path, O_WRONLY | O_CLOEXEC);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static int cannot_write(const struct outfile *out)
{
	if (errno == EPIPE)
		return STATUS_CLOSED_PIPE;
	if (out->file == stdout || out->file == stderr)
		return complain("cannot write the output: %m");
	if (out->path)
		return complain("cannot write to '%s': %m", out->path);
	return complain("cannot write to descriptor %d: %m", out->fd);
}

int outfile_open(struct outfile *out)
{
	if (out->path ? !strcmp(out->path, "-") : out->fd == STDOUT_FILENO) {
		out->file = stdout;
	} else if (out->path) {
		wait_for_reader(out->path);
		out->file = fopen(out->path, "ae");
	} else {
		out->file = out->fd == STDERR_FILENO ? stderr : fdopen(out->fd, "w");
	}
	return out->file ? 0 : cannot_write(out);
}

bool is_same_file(int fd, int other)
{
	struct stat a, b;

	return !fstat(fd, &a) && !fstat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool is_own_file(int fd)
{
	struct stat file;

	return !fstat(fd, &file) && S_ISREG(file.st_mode) && !is_same_file(fd, STDOUT_FILENO) &&
	       !is_same_file(fd, STDERR_FILENO);
}

int outfile_begin(const struct outfile *out)
{
	int fd = fileno(out->file);

	if (out->path && !out->append && is_own_file(fd) && ftruncate(fd, 0))
		return cannot_write(out);
	errno = EIO;
	return 0;
}

int outfile_flush(const struct outfile *out)
{
	return fflush(out->file) || ferror(out->file) ? cannot_write(out) : 0;
}

int outfile_close(struct outfile *out)
{
	FILE *file = out->file;

	out->file = NULL;
	return file && file != stdout && file != stderr && fclose(file) ? cannot_write(out) : 0;
}

int end_command(int status)
{
	errno = EIO;
	return status ?: outfile_flush(&(struct outfile){ .file = stdout });
}
