/* SPDX-License-Identifier: MIT */
/* The module's file, and why the kernel might refuse it. */
#ifndef PMUUSER_TOOLS_COMMON_MODULE_H
#define PMUUSER_TOOLS_COMMON_MODULE_H

#include <libkmod.h>

#include "common/facts.h"

#define SIGNING_CURE \
	"sign it with a key that the kernel trusts (for DKMS: 'sudo mokutil --import /var/lib/dkms/mok.pub', then reboot), or turn Secure Boot off"
#define INSTALL_CURE "install pmuuser-dkms and this kernel's headers, or run 'sudo make install'"

/* A context that logs nothing, or NULL. */
struct kmod_ctx *quiet_kmod(void);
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

#endif /* PMUUSER_TOOLS_COMMON_MODULE_H */
