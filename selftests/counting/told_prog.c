// SPDX-License-Identifier: GPL-2.0-only
/*
 * told_prog COMMANDS ACKS STEP...: drive --control through two FIFOs, as perf's manual does.
 * A step that is a number spins for so many million instructions. Any other is a command.
 */
#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

int main(int argc, char **argv)
{
	int commands = open(argv[1], O_WRONLY), acks = open(argv[2], O_RDONLY);
	char ack[5];

	if (commands < 0 || acks < 0)
		err(1, "cannot open the FIFOs");
	for (int i = 3; i < argc; i++) {
		if (isdigit(*argv[i])) {
			pin(0, tour_cpu(i / 2));
			spin(atol(argv[i]) * 500000);
		} else if (write(commands, argv[i], strlen(argv[i]) + 1) < 0 ||
			   read(acks, ack, sizeof(ack)) != sizeof(ack) ||
			   memcmp(ack, "ack\n", sizeof(ack))) {
			errx(1, "'%s' was not answered as perf answers", argv[i]);
		}
	}
	return 0;
}
