// SPDX-License-Identifier: MIT
/* Give a loop a budget of instructions, on whichever cores it runs. */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include <pmuuser.h>

static volatile sig_atomic_t spent;

static void on_alarm(int signo)
{
	spent = signo;
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_alarm };
	struct pmuuser_alarm *alarm;

	sigaction(SIGUSR1, &action, NULL);
	if (pmuuser_alarm_open(&alarm, "instructions", 0, 0, SIGUSR1, 0) < 0)
		errx(1, "%s", pmuuser_error());

	for (uint64_t budget = 1000000; budget <= 3000000; budget += 1000000) {
		uint64_t used;

		spent = 0;
		if (pmuuser_alarm_arm(alarm, budget) < 0)
			errx(1, "%s", pmuuser_error());
		while (!spent)
			continue;
		if (pmuuser_alarm_read(alarm, &used) < 0)
			errx(1, "%s", pmuuser_error());
		printf("budget %" PRIu64 ", stopped after %" PRIu64 "\n", budget, used);
	}

	pmuuser_alarm_close(alarm);
	return 0;
}
