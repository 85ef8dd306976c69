// SPDX-License-Identifier: MIT
/* pmuuser load: insert the module, or change the parameters of the one that is loaded. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <pmuuser_release.h>

#include "commands.h"
#include "common/facts.h"
#include "common/options.h"

static const char usage[] =
	"Usage: pmuuser load [--serve] [FILE] [PARAMETER=VALUE]...\n\n"
	"Load the module that is installed for this kernel, or the one in FILE.\n"
	"If it is loaded already, change its parameters.\n\n"
	"  adopt=0      leave plain perf events to count on one type of core, except\n"
	"               under 'pmuuser run'\n"
	"  apple_el0=1  on Apple cores, give direct reads to all who can open the\n"
	"               device. They can then also disturb everyone's counters.\n"
	"  max_sets=N   the most sets that one user may hold\n"
	"  notifiers=0  switch sets with perf events, which is slower\n"
	"  reserve=N    keep N general counters for perf's CPU-wide events\n"
	"  serve=1      give a PMU of its own to any program that uses the registers\n"
	"               and could open the device, as 'pmuuser run' does; also --serve\n";

struct parameter {
	const char *name;
	bool is_switch;
	char value[16]; /* as sysfs shows it; empty unless given */
};

static struct parameter parameters[] = {
	{ .name = "adopt", .is_switch = true },
	{ .name = "apple_el0", .is_switch = true },
	{ .name = "max_sets" },
	{ .name = "notifiers", .is_switch = true },
	{ .name = "reserve" },
	{ .name = "serve", .is_switch = true },
};

static int set_switch(struct parameter *parameter, const char *value)
{
	static const char *const words[] = { "0",   "1",   "n",	 "y",	  "no",
					     "yes", "off", "on", "false", "true" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (is_same_name(value, words[i])) {
			parameter->value[0] = i % 2 ? 'Y' : 'N';
			return 0;
		}
	}
	return usage_error("%s takes 1 or 0, not '%s'", parameter->name, value);
}

/* The kernel would only log an unknown parameter, and load the module without it. */
static int take_parameter(char *argument)
{
	const char *name = trim(strsep(&argument, "="));
	unsigned long number;
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		struct parameter *parameter = &parameters[i];

		if (!is_same_name(name, parameter->name))
			continue;
		if (parameter->is_switch)
			return set_switch(parameter, argument ? trim(argument) : "1");
		ret = parse_number(parameter->name, argument ? argument : "", 0, UINT_MAX, &number);
		(void)snprintf(parameter->value, sizeof(parameter->value), "%lu", number);
		return ret;
	}
	return usage_error("the module has no parameter '%s'", name);
}

static int change_parameter(const struct parameter *parameter)
{
	struct stat status;
	char path[128];
	int fd, err;

	(void)snprintf(path, sizeof(path), MODULE_DIR "/parameters/%s", parameter->name);
	if (!parameter->value[0] || !strcmp(FILE_TEXT(path), parameter->value))
		return STATUS_OK;
	if (stat(path, &status) || !(status.st_mode & 0200))
		return complain(
			"%s cannot change while the module is loaded; run 'sudo pmuuser unload' first",
			parameter->name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	err = fd < 0 || write(fd, parameter->value, strlen(parameter->value)) < 0 ? errno : 0;
	if (fd >= 0)
		close(fd);
	if (err == EACCES)
		return complain("only root may change %s; use sudo", parameter->name);
	return err ? complain("cannot set %s: %s", parameter->name, strerror(err)) : STATUS_OK;
}

static int update_loaded(const char *file)
{
	const char *version = FILE_TEXT(MODULE_DIR "/version");
	int status = STATUS_OK;

	if (file)
		return complain(
			"a pmuuser module is loaded already; run 'sudo pmuuser unload' first");
	if (strcmp(version, PMUUSER_RELEASE) != 0)
		return complain("version %s of the module is loaded, and this is " PMUUSER_RELEASE
				"; run 'sudo pmuuser unload' first",
				version);
	for (size_t i = 0; i < ARRAY_SIZE(parameters) && status == STATUS_OK; i++)
		status = change_parameter(&parameters[i]);
	return status;
}

static int find_module(struct kmod_ctx *ctx, const char *file, struct kmod_module **module)
{
	struct utsname running;
	int err;

	if (file) {
		err = access(file, R_OK) ? errno : -libkmod.module_new_from_path(ctx, file, module);
		return err ? complain("cannot read %s: %s", file, strerror(err)) : 0;
	}
	*module = installed_module(ctx);
	if (*module)
		return 0;
	uname(&running);
	return complain("the module is not installed for kernel %s; " INSTALL_CURE
			", or name its file",
			running.release);
}

static int insert(struct kmod_module *module, bool installed)
{
	const char *version = MODULE_FIELD(module, "version");
	char options[128] = "";
	int log, ret;

	if (strcmp(MODULE_FIELD(module, "name"), MODULE_NAME) != 0)
		return complain("%s is not the pmuuser module, or is damaged",
				libkmod.module_get_path(module));
	if (strcmp(version, PMUUSER_RELEASE) != 0)
		return complain("%s is version %s of the module, and this is " PMUUSER_RELEASE
				"; install the same release of both",
				libkmod.module_get_path(module), version);
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++)
		if (parameters[i].value[0])
			pmuuser__append(options, sizeof(options), "%s=%s ", parameters[i].name,
					parameters[i].value);

	log = follow_log();
	/* As with modprobe and insmod, /etc/modprobe.d applies to the installed one alone. */
	if (installed)
		ret = libkmod.module_probe_insert_module(module, 0, options, NULL, NULL, NULL);
	else
		ret = libkmod.module_insert_module(module, 0, options);
	if (ret < 0)
		ret = explain_refusal(module, -ret, log);
	else if (!module_is_loaded())
		ret = complain(
			"an 'install pmuuser' line in /etc/modprobe.d kept the module from loading; remove it");
	if (log >= 0)
		close(log);
	return ret;
}

/* Whether @word is @option, which is a parameter by another spelling. */
static bool is_parameter_option(const char *word, const char *option)
{
	const char *rest = pmuuser__after(word, option);

	return rest && (!*rest || *rest == '=');
}

int cmd_load(int argc, char **argv)
{
	struct kmod_module *module = NULL;
	const char *file = NULL, *why;
	struct kmod_ctx *ctx;
	char **words;
	int status;

	for (int i = 1; i < argc; i++)
		if (is_parameter_option(argv[i], "--adopt") ||
		    is_parameter_option(argv[i], "--serve"))
			argv[i] += strlen("--");
	words = parse_options(argc, argv, usage, &(struct opt){}, SOME_OPERANDS);
	for (char **word = words; *word; word++) {
		bool is_file = strchr(*word, '/') || strstr(*word, ".ko");

		if (is_file && file)
			return usage_error("'%s' is a second file", *word);
		if (is_file)
			file = *word;
		else if (take_parameter(*word))
			return STATUS_USAGE;
	}
	if (!ON_ARM64)
		return complain(
			"the module is for arm64 alone; here pmuuser counts through stock perf, with nothing to load");
	if (module_is_loaded())
		return update_loaded(file);

	ctx = open_kmod(&why);
	if (!ctx)
		return complain("%s", why);
	status = find_module(ctx, file, &module) ?: insert(module, !file);
	close_kmod(ctx, module);
	return status;
}
