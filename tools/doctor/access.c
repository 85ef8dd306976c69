// SPDX-License-Identifier: MIT
/* pmuuser doctor: the module, its device, and perf's permission. */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <pmuuser_release.h>

#include "common/facts.h"
#include "doctor/report.h"

static void check_loadable(const struct kmod_module *module)
{
	const char *signer = module ? MODULE_FIELD(module, "signer") : "";
	const char *mode = lockdown_mode();
	enum verdict verdict = *signer ? WARN : FAIL;

	if (modules_are_frozen()) {
		report(FAIL, "lockdown", "kernel.modules_disabled is set, so no module can load");
		cure("list pmuuser in /etc/modules-load.d and reboot");
	}
	if (mode)
		report(verdict, "lockdown",
		       "the kernel is in %s lockdown, and loads signed modules only", mode);
	else if (signatures_enforced())
		report(verdict, "lockdown",
		       "module.sig_enforce is set, so the kernel loads signed modules only");
	else
		return;
	if (*signer)
		cure("the module is signed by '%s'; enrol that key with mokutil if it is rejected",
		     personal(signer));
	else
		cure(SIGNING_CURE);
}

static void explain_absence(const struct facts *facts)
{
	const char *why;
	struct kmod_ctx *ctx = open_kmod(&why);
	struct kmod_module *module = installed_module(ctx);

	report(FAIL, "module", "not loaded%s%s",
	       module || !ctx ? "" : ", nor installed for this kernel",
	       facts->path ? "; sets count through stock perf meanwhile" : "");
	if (!ctx)
		cure("%s", why);
	else if (module)
		cure("run 'sudo pmuuser load'");
	else
		cure(INSTALL_CURE ", then 'sudo pmuuser load'; for a container, on its host");
	check_loadable(module);
	close_kmod(ctx, module);
}

static void check_loaded(void)
{
	const char *version = FILE_TEXT(MODULE_DIR "/version");
	const char *mode = lockdown_mode();

	if (strcmp(version, PMUUSER_RELEASE) != 0) {
		report(FAIL, "module", "version %s is loaded, and this command is " PMUUSER_RELEASE,
		       *version ? version : "(unknown)");
		cure("install the same release of both, then run 'sudo pmuuser unload' and 'sudo pmuuser load'");
	} else {
		report(PASS, "module",
		       "%s is loaded, with adopt=%s apple_el0=%s max_sets=%s notifiers=%s reserve=%s serve=%s",
		       version, FILE_TEXT(MODULE_DIR "/parameters/adopt"),
		       FILE_TEXT(MODULE_DIR "/parameters/apple_el0"),
		       FILE_TEXT(MODULE_DIR "/parameters/max_sets"),
		       FILE_TEXT(MODULE_DIR "/parameters/notifiers"),
		       FILE_TEXT(MODULE_DIR "/parameters/reserve"),
		       FILE_TEXT(MODULE_DIR "/parameters/serve"));
	}
	/* Taint E is for a module whose signature the kernel could not verify. */
	if (mode && strchr(FILE_TEXT(MODULE_DIR "/taint"), 'E')) {
		report(WARN, "lockdown",
		       "the kernel is now in %s lockdown, and would not load this module again",
		       mode);
		cure(SIGNING_CURE);
	} else if (mode) {
		report(PASS, "lockdown", "the kernel is in %s lockdown, and trusts the module",
		       mode);
	}
}

void check_module(const struct facts *facts)
{
	if (!ON_ARM64)
		report(SKIP, "module", "it is for arm64 alone; sets count through stock perf here");
	else if (facts->loaded)
		check_loaded();
	else
		explain_absence(facts);
}

/* Whether the group database has this user in @group, whatever this process has. */
static bool is_listed_in(const struct group *group)
{
	const struct passwd *user = getpwuid(geteuid());

	for (char **member = group->gr_mem; user && *member; member++)
		if (!strcmp(*member, user->pw_name))
			return true;
	return false;
}

static void explain_permissions(const struct stat *status)
{
	const struct group *group = getgrgid(status->st_gid);
	const char *name = group ? group->gr_name : "unknown";

	/* A user's own group has that user's name. */
	if (group && status->st_gid && strcmp(name, MODULE_NAME) != 0)
		name = personal(name);
	if (!access(PMUUSER_DEVICE, R_OK)) {
		report(FAIL, "device",
		       "the permissions of " PMUUSER_DEVICE
		       " allow this user, but a device cgroup, seccomp filter or security policy does not");
		cure("start the container with --device " PMUUSER_DEVICE
		     ", or give the service DeviceAllow=" PMUUSER_DEVICE);
		return;
	}
	report(FAIL, "device",
	       "the permissions of " PMUUSER_DEVICE " (mode %04o, group %s) keep this user out",
	       status->st_mode & 07777, name);
	if (!group || !status->st_gid || !(status->st_mode & 0040))
		cure("install pmuuser's udev rule, which gives it mode 0660 and the group pmuuser, then run 'sudo udevadm trigger " PMUUSER_DEVICE
		     "'");
	else if (is_listed_in(group))
		cure("log in again: this session began before you joined the group %s", name);
	else
		cure("run 'sudo usermod -aG %s $USER' and log in again", name);
}

static void check_borrowed(const struct facts *facts)
{
	bool all = false;
	char text[SENTENCE_SIZE];

	for (unsigned int i = 0; i < facts->module.nr_types; i++) {
		uint64_t general = facts->module.types[i].slots &
				   ~facts->machine->family->fixed_slots;

		all |= general && !(general & ~facts->module.borrowed);
	}
	report(all ? WARN : PASS, "borrowed", "%s%s",
	       describe_borrowed(facts, !report_is_anonymous(), text),
	       all ? "; that leaves CPU-wide perf no general counter" : "");
	if (all)
		cure("count fewer events at once, or load the module with reserve=N");
}

void check_device(const struct facts *facts)
{
	struct stat status;

	if (!facts->loaded)
		return;
	if (!facts->device_error) {
		report(PASS, "device", "this user can open " PMUUSER_DEVICE);
		check_borrowed(facts);
	} else if (stat(PMUUSER_DEVICE, &status)) {
		report(FAIL, "device", PMUUSER_DEVICE " is missing");
		cure("start the container with --device " PMUUSER_DEVICE ", or mount devtmpfs");
	} else if (facts->device_error == EACCES || facts->device_error == EPERM) {
		explain_permissions(&status);
	} else {
		report(FAIL, "device",
		       PMUUSER_DEVICE " is not the loaded module's, or does not answer");
		cure("restart the container, or run 'sudo pmuuser unload' and 'sudo pmuuser load'");
	}
}

/*
 * perf itself answers a nonsensical size with E2BIG, or first with EACCES if it is
 * closed to all but root. Any other answer came from a filter in front of it.
 */
static bool is_filtered(long paranoid)
{
	int err = -pmuuser__perf_probe(1);

	return prctl(PR_GET_SECCOMP) > 0 && err != E2BIG && !(err == EACCES && paranoid > 2);
}

bool check_perf(const struct facts *facts)
{
	long paranoid = strtol(FILE_TEXT("/proc/sys/kernel/perf_event_paranoid"), NULL, 10);
	const char *loss = facts->device_error ?
				   "and the module cannot stand in" :
				   "which 'pmuuser stat', 'pmuuser rr', attaching and alarms need";
	enum verdict verdict = facts->device_error ? FAIL : WARN;
	int err = -pmuuser__perf_probe(sizeof(struct perf_event_attr));

	if (!err) {
		report(PASS, "perf", "perf_event_open() works, with kernel.perf_event_paranoid=%ld",
		       paranoid);
	} else if (is_filtered(paranoid)) {
		report(verdict, "perf", "a seccomp filter forbids perf_event_open(), %s", loss);
		cure("start the container with --cap-add PERFMON, or allow the call in its seccomp profile or the service's SystemCallFilter=");
	} else if (paranoid > 2 && (err == EACCES || err == EPERM)) {
		report(verdict, "perf",
		       "kernel.perf_event_paranoid=%ld forbids perf_event_open(), %s", paranoid,
		       loss);
		cure("run 'sudo sysctl kernel.perf_event_paranoid=2', and keep that in /etc/sysctl.d");
	} else {
		report(verdict, "perf", "perf_event_open() fails (%s), %s", strerror(err), loss);
		cure("look for an SELinux or AppArmor denial in the audit log");
	}
	return !err;
}
