/* SPDX-License-Identifier: MIT */
/* pmuuser stat: starting the command, counting it, and waiting for the end. */
#ifndef PMUUSER_TOOLS_STAT_RUN_H
#define PMUUSER_TOOLS_STAT_RUN_H

#include <signal.h>
#include <sys/resource.h>

#include "stat/job.h"

/**
 * struct session - what lasts over every run
 * @job: what was asked for
 * @mask: the signal mask that we were given, which the command gets too
 * @on_child: likewise, the action for SIGCHLD
 * @files: likewise, the limit on open files
 * @signals: a signalfd
 * @status: the last failure of the command, or 0
 * @interrupted: the user has asked to stop
 */
struct session {
	struct stat_job *job;
	sigset_t mask;
	sighandler_t on_child;
	struct rlimit files;
	int signals;
	int status;
	bool interrupted;
};

/* Each returns 0, or complains and returns an exit status. This takes over our signals. */
int stat_begin(struct session *session);

/*
 * Make each pass once. Intervals and threads are reported as they come, and
 * anything else is left in @result, whose runs are 0 if a pass was left undone.
 */
int stat_run(struct session *session, struct stat_result *result);

#endif /* PMUUSER_TOOLS_STAT_RUN_H */
