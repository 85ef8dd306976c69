// SPDX-License-Identifier: MIT
/* The calling thread's last failure. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <pmuuser.h>

#include "base/util.h"

/* Static TLS, which a signal handler can reach without allocating. */
static __thread char text[512] __attribute__((__tls_model__("initial-exec")));

const char *pmuuser_error(void)
{
	return text[0] ? text : "no error";
}

int pmuuser__fail_safely(int err, const char *message)
{
	size_t length = strnlen(message, sizeof(text) - 1);

	memcpy(text, message, length);
	text[length] = '\0';
	return -err;
}

int pmuuser__fail(int err, const char *format, ...)
{
	char message[sizeof(text)];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return pmuuser__fail_safely(err, message);
}
