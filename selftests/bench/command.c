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

static struct command prepare(const char *const *argv)
{
	struct command command = { argv, .output = memfd_create("output", MFD_CLOEXEC) };

	if (command.output < 0)
		err(1, "memfd_create");
	return command;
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

struct cost command_cost(const char *const *argv)
{
	struct command command = prepare(argv);
	struct cost least = {};

	for (int i = 0; i < RUNS; i++) {
		struct cost cost = meter_once(execute, &command);

		if (!i || cost.instructions < least.instructions)
			least = cost;
	}
	close(command.output);
	return least;
}

struct cost command_memory(const char *const *argv)
{
	struct command command = prepare(argv);

	execute(&command);
	close(command.output);
	return cost_in((double)command.usage.ru_maxrss / 1024, "MB");
}

double command_figure(const char *const *argv, const char *label)
{
	struct command command = prepare(argv);
	const char *text, *found;
	double figure = 0;
	char *end = NULL;

	execute(&command);
	text = output_of(&command);
	close(command.output);
	found = strstr(text, label);
	if (found)
		figure = strtod(found + strlen(label), &end);
	if (!found || end == found + strlen(label))
		errx(1, "%s printed no number after '%s':\n%s", argv[0], label, text);
	return figure;
}
