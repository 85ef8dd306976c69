// SPDX-License-Identifier: MIT
/* A forked copy of the profiler, which removes its probes after a SIGKILL or a crash. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job.h"

pid_t heir_start(struct pmuuser_profile *profile)
{
	pid_t parent = getpid(), pid = fork();
	sigset_t all;

	if (pid) {
		/* So that it is not killed with our process group. */
		if (pid > 0)
			setpgid(pid, pid);
		return pid;
	}
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "remove-probes");
	/* That comes only after the parent's descriptors have been closed. */
	prctl(PR_SET_PDEATHSIG, SIGHUP);
	while (getppid() == parent)
		sigwaitinfo(&all, NULL);
	pmuuser_profile_close(profile);
	_exit(0);
}

void heir_dismiss(pid_t heir)
{
	if (heir > 0 && !kill(heir, SIGKILL))
		waitpid(heir, NULL, 0);
}
