// SPDX-License-Identifier: GPL-2.0-only
/* A thread's first zone is in a signal handler that has interrupted malloc(). */
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include <pmuuser.h>

/* An allocator that never frees, so that it can stand in for any libc's. */
static char heap[16 << 20] __attribute__((__aligned__(16)));
static size_t used;
static volatile bool locked;

static void check_lock(void)
{
	static const char message[] = "a zone called the allocator in a signal handler\n";

	if (locked)
		_exit(write(STDERR_FILENO, message, sizeof(message) - 1) ? 1 : 2);
}

void *malloc(size_t size)
{
	size_t *piece = (size_t *)(heap + used + 16);

	check_lock();
	used += 16 + (size + 15) / 16 * 16;
	if (used > sizeof(heap))
		_exit(3);
	piece[-1] = size;
	return piece;
}

void *realloc(void *old, size_t size)
{
	void *fresh = malloc(size);
	size_t before = old ? ((size_t *)old)[-1] : 0;

	return old ? memcpy(fresh, old, before < size ? before : size) : fresh;
}

void *calloc(size_t count, size_t size)
{
	return malloc(count * size);
}

void free(void *memory)
{
	check_lock();
}

static void handler(int signo)
{
	PMUUSER_ZONE("handler");
}

int main(void)
{
	signal(SIGUSR1, handler);
	locked = true;
	raise(SIGUSR1);
	locked = false;
	return 0;
}
