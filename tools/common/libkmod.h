/* SPDX-License-Identifier: MIT */
/*
 * libkmod, loaded only by the commands that need it. It brings libcrypto, and
 * linking those takes several times as long as the rest of "pmuuser run".
 */
#ifndef PMUUSER_TOOLS_COMMON_LIBKMOD_H
#define PMUUSER_TOOLS_COMMON_LIBKMOD_H

#include <libkmod.h>

/* clang-format off */
#define LIBKMOD_CALLS(each) \
	each(list_next); \
	each(module_get_info); \
	each(module_get_path); \
	each(module_info_free_list); \
	each(module_info_get_key); \
	each(module_info_get_value); \
	each(module_insert_module); \
	each(module_new_from_name); \
	each(module_new_from_path); \
	each(module_probe_insert_module); \
	each(module_unref); \
	each(new); \
	each(set_log_priority); \
	each(unref)
/* clang-format on */

#define DECLARE_LIBKMOD_CALL(name) __typeof__(&kmod_##name) name

/* Its functions, less their prefix. They can be called once open_kmod() has succeeded. */
extern struct libkmod {
	LIBKMOD_CALLS(DECLARE_LIBKMOD_CALL);
} libkmod;

/* A context that logs nothing. On failure NULL, and *@why has the cause and the cure. */
struct kmod_ctx *open_kmod(const char **why);
/* Either may be NULL. */
void close_kmod(struct kmod_ctx *ctx, struct kmod_module *module);

#endif /* PMUUSER_TOOLS_COMMON_LIBKMOD_H */
