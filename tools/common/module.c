// SPDX-License-Identifier: MIT
/* The module's file, and the kernel's refusals in words. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/facts.h"

struct kmod_module *installed_module(struct kmod_ctx *ctx)
{
	struct kmod_module *module;
	const char *path;

	if (!ctx || libkmod.module_new_from_name(ctx, MODULE_NAME, &module))
		return NULL;
	path = libkmod.module_get_path(module);
	if (path && !access(path, F_OK))
		return module;
	libkmod.module_unref(module);
	return NULL;
}

char *module_field(const struct kmod_module *module, const char *key, char *text, size_t size)
{
	struct kmod_list *list = NULL, *entry;

	text[0] = '\0';
	if (libkmod.module_get_info(module, &list) < 0)
		return text;
	for (entry = list; entry && !text[0]; entry = libkmod.list_next(list, entry))
		if (!strcmp(libkmod.module_info_get_key(entry), key))
			pmuuser__append(text, size, "%s", libkmod.module_info_get_value(entry));
	libkmod.module_info_free_list(list);
	return text;
}

const char *lockdown_mode(void)
{
	const char *modes = FILE_TEXT("/sys/kernel/security/lockdown");

	if (strstr(modes, "[integrity]"))
		return "integrity";
	return strstr(modes, "[confidentiality]") ? "confidentiality" : NULL;
}

bool signatures_enforced(void)
{
	return !strcmp(FILE_TEXT("/sys/module/module/parameters/sig_enforce"), "Y");
}

bool modules_are_frozen(void)
{
	return !strcmp(FILE_TEXT("/proc/sys/kernel/modules_disabled"), "1");
}

static bool may_load_modules(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, data) &&
	       data[CAP_TO_INDEX(CAP_SYS_MODULE)].effective & CAP_TO_MASK(CAP_SYS_MODULE);
}

int follow_log(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (log >= 0)
		lseek(log, 0, SEEK_END);
	return log;
}

/* The last line that the kernel has logged about the module, or "". */
static void last_words(int log, char *words, size_t size)
{
	char record[8192];
	ssize_t length;

	words[0] = '\0';
	while ((length = read(log, record, sizeof(record) - 1)) > 0) {
		char *text;

		record[length] = '\0';
		record[strcspn(record, "\n")] = '\0';
		text = strchr(record, ';');
		if (!text || strstr(text, "taint"))
			continue;
		if (pmuuser__after(++text, MODULE_NAME ": "))
			text += strlen(MODULE_NAME ": ");
		else if (!strstr(text, MODULE_NAME) && !strstr(text, "Lockdown"))
			continue;
		words[0] = '\0';
		pmuuser__append(words, size, "%s", text);
	}
}

static int explain_denial(const char *words)
{
	if (!may_load_modules())
		return complain(
			"only root may load a module; run 'sudo pmuuser load', on the host if this is a container");
	if (modules_are_frozen())
		return complain(
			"kernel.modules_disabled is set, so nothing can be loaded until the next boot; load pmuuser earlier, from /etc/modules-load.d");
	if (strstr(words, "blacklisted"))
		return complain(
			"the kernel's command line forbids the module; take pmuuser out of module_blacklist= and reboot");
	if (lockdown_mode() || strstr(words, "Lockdown"))
		return complain(
			"the kernel is in lockdown and does not trust the module; " SIGNING_CURE);
	return complain(
		"a seccomp filter, a user namespace or a security policy forbids loading modules; load it on the host");
}

static int explain_mismatch(const struct kmod_module *module, int err, const char *words)
{
	const char *path = libkmod.module_get_path(module);
	char *built_for = MODULE_FIELD(module, "vermagic");
	struct utsname running;

	uname(&running);
	built_for[strcspn(built_for, " ")] = '\0';
	if (strcmp(built_for, running.release) != 0)
		return complain(
			"wrong kernel: %s was built for %s, and this is %s; rebuild it against this kernel's headers, as 'sudo dkms autoinstall' does",
			path, built_for, running.release);
	if (err == EINVAL && !strstr(words, "symbol"))
		return complain("the kernel refused the module or its parameters: %s",
				words[0] ? words : strerror(err));
	return complain(
		"wrong kernel: %s was built for another configuration of %s (%s); rebuild it against this kernel's headers",
		path, running.release, words[0] ? words : strerror(err));
}

int explain_refusal(const struct kmod_module *module, int err, int log)
{
	char words[SENTENCE_SIZE];

	last_words(log, words, sizeof(words));
	switch (err) {
	case EPERM:
		return explain_denial(words);
	case EKEYREJECTED:
	case EKEYREVOKED:
	case EKEYEXPIRED:
	case ENOKEY:
	case EBADMSG:
		return complain(
			"key rejected: the kernel loads signed modules only, and this one %s; " SIGNING_CURE,
			*MODULE_FIELD(module, "signer") ? "has a signature that it does not trust" :
							  "is not signed");
	case ENOEXEC:
	case ENOENT:
	case EINVAL:
		return explain_mismatch(module, err, words);
	case ENODEV:
		return complain("%s; 'pmuuser doctor' names the cure",
				words[0] ? words : "no PMU that the module can use");
	case EPROTO:
		return complain(
			"this kernel's PMU driver is not one that the module knows: %s; try a newer pmuuser, which until then counts through stock perf",
			words[0] ? words : "see dmesg");
	case ENOSYS:
		return complain(
			"this kernel cannot load modules; pmuuser counts through stock perf instead");
	default:
		return complain("cannot load the module: %s%s%s", strerror(err),
				words[0] ? "; the kernel says: " : "", words);
	}
}
