// SPDX-License-Identifier: MIT
/* pmuuser stat: where its reports go. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "stat/print.h"
#include "stat/report.h"

int report_open(struct stat_job *job)
{
	bool to_file = job->path && strcmp(job->path, "-") != 0;
	int fd = job->path ? STDOUT_FILENO : job->log_fd;

	if (to_file)
		fd = open(job->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (!to_file && (fd == STDOUT_FILENO || fd == STDERR_FILENO))
		job->out = fd == STDOUT_FILENO ? stdout : stderr;
	else if (fd >= 0)
		job->out = fdopen(fd, "w");
	if (job->out)
		return 0;
	if (!to_file)
		return own_failure("write to the descriptor of --log-fd");
	complain("cannot write to '%s': %s", job->path, strerror(errno));
	return STATUS_OWN_FAILURE;
}

/* Not so if the command writes to it too, as with -o /dev/stdout. */
static bool is_a_file_to_replace(FILE *out)
{
	struct stat file, other;

	if (fstat(fileno(out), &file) || !S_ISREG(file.st_mode))
		return false;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (!fstat(fd, &other) && other.st_dev == file.st_dev &&
		    other.st_ino == file.st_ino)
			return false;
	return true;
}

int report_write(struct stat_job *job, const struct stat_result *result)
{
	if (job->path && !job->reports && !job->append && is_a_file_to_replace(job->out) &&
	    ftruncate(fileno(job->out), 0))
		return own_failure("empty the output file");
	errno = EIO;
	stat_print(job, result);
	return fflush(job->out) || ferror(job->out) ? own_failure("write the report") : 0;
}

int report_close(struct stat_job *job)
{
	if (job->out && job->out != stdout && job->out != stderr && fclose(job->out))
		return own_failure("write the report");
	return 0;
}
