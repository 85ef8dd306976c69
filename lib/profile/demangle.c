// SPDX-License-Identifier: MIT
/* Demangling: C++ by its runtime, and Rust by libiberty if the build found that. */
#include "profile/image.h"

/* From the C++ runtime, whose header is not for C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

/* libiberty's header would declare its own basename() and the like. */
__attribute__((__weak__, __visibility__("hidden"))) char *rust_demangle(const char *name,
									int options);

/* Rust's older mangling is also valid as C++, so it has the first try. */
char *demangle(const char *name)
{
	char *plain;
	int status;

	if (!is_mangled(name))
		return NULL;
	plain = rust_demangle ? rust_demangle(name, 0) : NULL;
	return plain ?: __cxa_demangle(name, NULL, NULL, &status);
}
