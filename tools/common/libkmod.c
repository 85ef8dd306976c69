// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "common/libkmod.h"
#include "common/on_demand.h"

#define SONAME "libkmod.so.2"
#define FIND(name) (libkmod.name = find_call(library, "kmod_" #name, &whole))

struct libkmod libkmod;

struct kmod_ctx *open_kmod(const char **why)
{
	void *library = dlopen(SONAME, RTLD_LAZY);
	static char message[512];
	bool whole = library;
	struct kmod_ctx *ctx;

	LIBKMOD_CALLS(FIND);
	if (!whole) {
		(void)snprintf(message, sizeof(message), "%s; install the package kmod", dlerror());
		*why = message;
		return NULL;
	}
	ctx = libkmod.new(NULL, NULL);
	if (ctx)
		libkmod.set_log_priority(ctx, 0);
	else
		*why = "libkmod cannot start; check /etc/modprobe.d";
	return ctx;
}

void close_kmod(struct kmod_ctx *ctx, struct kmod_module *module)
{
	if (!ctx)
		return;
	libkmod.module_unref(module);
	libkmod.unref(ctx);
}
