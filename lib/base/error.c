// SPDX-License-Identifier: MIT
/* The calling thread's last failure. */
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pmuuser.h>

#include "base/util.h"

#define MESSAGE_SIZE 512

/*
 * A signal handler can reach static TLS without allocating, but dlopen() has
 * little of it to give. So it holds a fixed message, or else NULL, and a
 * formatted one is in a buffer that the thread gets when it first needs one.
 */
typedef const char *text_t;
static __thread text_t fixed __attribute__((__tls_model__("initial-exec")));
static pthread_key_t buffer_key;
static bool have_key;

static void make_key(void)
{
	__atomic_store_n(&have_key, !pthread_key_create(&buffer_key, free), __ATOMIC_RELEASE);
}

static char *thread_buffer(void)
{
	return __atomic_load_n(&have_key, __ATOMIC_ACQUIRE) ? pthread_getspecific(buffer_key) :
							      NULL;
}

static char *new_buffer(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char *buffer;

	pthread_once(&once, make_key);
	buffer = have_key ? calloc(1, MESSAGE_SIZE) : NULL;
	if (buffer && pthread_setspecific(buffer_key, buffer)) {
		free(buffer);
		return NULL;
	}
	return buffer;
}

const char *pmuuser_error(void)
{
	return fixed ?: thread_buffer() ?: "no error";
}

int pmuuser__fail_safely(int err, const char *message)
{
	fixed = message;
	return -err;
}

int pmuuser__fail(int err, const char *format, ...)
{
	const struct arena *arena = pmuuser__arena_lent();
	char message[MESSAGE_SIZE], *buffer;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	buffer = arena ? pmuuser__strdup(message) : thread_buffer() ?: new_buffer();
	if (!buffer)
		return pmuuser__fail_safely(
			err, strchr(format, '%') ? "out of memory to say what failed" : format);
	memcpy(buffer, message, strlen(message) + 1);
	fixed = arena ? buffer : NULL;
	return -err;
}
