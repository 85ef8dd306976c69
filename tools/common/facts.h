/* SPDX-License-Identifier: MIT */
/* Facts about this system and the module that info, load and doctor share. */
#ifndef PMUUSER_TOOLS_COMMON_FACTS_H
#define PMUUSER_TOOLS_COMMON_FACTS_H

#include <pmuuser_uapi.h>

#include "common/libkmod.h"
#include "common/machine.h"

#define MODULE_NAME "pmuuser"
#define MODULE_DIR "/sys/module/" MODULE_NAME
#define SENTENCE_SIZE 768

/**
 * struct facts - what pmuuser can do here, for this user
 * @machine: the core types
 * @loaded: the module is in the kernel
 * @device_error: 0 if @module is filled in, else the errno of asking for it
 * @module: what the module says of itself
 * @pmus: for each core type
 * @path: PMUUSER_PATH_* of a set of hardware events, or 0 if none opens
 * @direct: such a set is read with no syscall
 * @why_not_module: the cause and the cure if it serves no set
 * @why_not_direct: likewise unless @direct
 * @exception: the risk to a set that insists on direct reads, or NULL if there is none
 */
struct facts {
	const struct machine *machine;
	bool loaded;
	int device_error;
	struct pmuuser_ioc_info module;
	struct pmuuser_pmu_info pmus[PMUUSER_MAX_CORE_TYPES];
	int path;
	bool direct;
	char why_not_module[SENTENCE_SIZE];
	char why_not_direct[SENTENCE_SIZE];
	const char *exception;
};

/* Returns 0, or a negative errno with pmuuser_error() set. */
int gather_facts(struct facts *facts);

bool module_is_loaded(void);
/* Returns 0 or a negative errno. */
int device_ioctl(unsigned long request, void *arg);
/* The general counters that one thread's sets may hold. */
unsigned int usable_counters(const struct facts *facts);

/*
 * The processes whose threads hold counters, by pid, which is 0 for those that cannot be named.
 * Returns how many there are, or a negative errno if this user may not know. Free *@holders either way.
 */
int list_holders(struct pmuuser_ioc_holder **holders);

/* Such as "the cycle counter and 2 general counters, for dd (pid 7)". Returns @text. */
char *describe_borrowed(const struct facts *facts, bool with_holders, char text[SENTENCE_SIZE]);

/* A process's name, safe for a terminal. Returns @text. */
char *process_name(pid_t pid, char *text, size_t size);

#define SIGNING_CURE \
	"sign it with a key that the kernel trusts (for DKMS: 'sudo mokutil --import /var/lib/dkms/mok.pub', then reboot), or turn Secure Boot off"
#define INSTALL_CURE "install pmuuser-dkms and this kernel's headers, or run 'sudo make install'"

/* The module that is installed for the running kernel, or NULL. */
struct kmod_module *installed_module(struct kmod_ctx *ctx);
/* The first value of @key in the module's information, or "". Returns @text. */
char *module_field(const struct kmod_module *module, const char *key, char *text, size_t size);
#define MODULE_FIELD(module, key) module_field(module, key, SCRATCH, SCRATCH_SIZE)

/* "integrity" or "confidentiality" if the kernel is locked down, or NULL. */
const char *lockdown_mode(void);
bool signatures_enforced(void);
bool modules_are_frozen(void);

/* Start to follow the kernel's log. Returns a descriptor for explain_refusal(), or -1. */
int follow_log(void);
/* Complain that inserting @module failed with @err, giving the cause and the cure. */
int explain_refusal(const struct kmod_module *module, int err, int log);

#endif /* PMUUSER_TOOLS_COMMON_FACTS_H */
