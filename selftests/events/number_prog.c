// SPDX-License-Identifier: GPL-2.0-only
/* number_prog PMU/NAME/...: open each, and print it with the number that it was given. */
#include <inttypes.h>

#include "set/set.h"

int main(int argc, char **argv)
{
	while (*++argv) {
		const struct pmuuser__event *event;
		struct pmuuser *set;

		if (pmuuser_open(&set, *argv, 0) < 0) {
			printf("%s %s\n", *argv, pmuuser_error());
			continue;
		}
		event = &to_set(set)->events->event[0];
		printf("%s 0x%" PRIx64 "\n", *argv, event->config[__builtin_ctz(event->types)]);
		pmuuser_close(set);
	}
	return 0;
}
