// SPDX-License-Identifier: GPL-2.0-only
/* joiner_prog COUNT: start and join so many threads, one at a time. */
#include <pthread.h>
#include <stdlib.h>

static void *nothing(void *unused)
{
	return NULL;
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	return 0;
}
