// SPDX-License-Identifier: GPL-2.0-only
/* Measuring whole commands. */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define RUNS 3

struct command {
	const char *const *argv;
	struct rusage usage;
	int output;
};

/* The start of what it printed. */
static const char *output_of(const struct command *command)
{
	static char text[1 << 16];
	ssize_t size = pread(command->output, text, sizeof(text) - 1, 0);

	text[size > 0 ? size : 0] = '\0';
	return text;
}

static void execute(void *arg)
{
	posix_spawn_file_actions_t actions;
	struct command *command = arg;
	const char *name = command->argv[0];
	int error, status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, command->output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, command->output, STDERR_FILENO);
	error = posix_spawnp(&pid, name, &actions, NULL, (char *const *)command->argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		errx(1, "cannot run %s: %s", name, strerror(error));
	if (wait4(pid, &status, 0, &command->usage) != pid || status)
		errx(1, "%s failed:\n%s", name, output_of(command));
}

struct outcome command_run(const char *const *argv)
{
	struct command command = { argv, .output = memfd_create("output", MFD_CLOEXEC) };
	struct outcome outcome;

	if (command.output < 0)
		err(1, "memfd_create");
	outcome.cost = meter_once(execute, &command);
	outcome.memory = cost_in((double)command.usage.ru_maxrss / 1024, "MB");
	outcome.output = output_of(&command);
	close(command.output);
	return outcome;
}

struct cost command_cost(const char *const *argv)
{
	struct cost least = command_run(argv).cost;

	for (int i = 1; i < RUNS; i++) {
		struct cost cost = command_run(argv).cost;

		if (cost.instructions < least.instructions)
			least = cost;
	}
	return least;
}

struct cost command_memory(const char *const *argv)
{
	return command_run(argv).memory;
}

double figure_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	double figure = 0;
	char *end = NULL;

	if (found)
		figure = strtod(found + strlen(label), &end);
	if (!found || end == found + strlen(label))
		errx(1, "there is no number after '%s' in:\n%s", label, text);
	return figure;
}

double command_figure(const char *const *argv, const char *label)
{
	return figure_after(command_run(argv).output, label);
}
