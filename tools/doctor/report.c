// SPDX-License-Identifier: MIT
/* pmuuser doctor: the report that its checks write. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "doctor/report.h"

#define CURE_LABEL "      cure: "

/* Lines so far with each verdict, shared with the children that run trials. */
static unsigned int *tally;

static bool anonymous;

static __printf(1, 0) void end_line(const char *format, va_list args)
{
	vprintf(format, args);
	putchar('\n');
	fflush(stdout);
}

void report(enum verdict verdict, const char *link, const char *format, ...)
{
	static const char *const words[] = { "ok", "skip", "warn", "FAIL" };
	va_list args;

	tally[verdict]++;
	printf("%-6s%s: ", words[verdict], link);
	va_start(args, format);
	end_line(format, args);
	va_end(args);
}

void cure(const char *format, ...)
{
	va_list args;

	fputs(CURE_LABEL, stdout);
	va_start(args, format);
	end_line(format, args);
	va_end(args);
}

const char *personal(const char *text)
{
	return anonymous ? "(withheld)" : text;
}

bool report_is_anonymous(void)
{
	return anonymous;
}

void begin_report(bool for_strangers)
{
	anonymous = for_strangers;
	tally = mmap(NULL, NR_VERDICTS * sizeof(*tally), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(tally == MAP_FAILED ? NULL : tally);
}

int end_report(void)
{
	printf("\n%u passed, %u failed, %u warned, %u skipped\n", tally[PASS], tally[FAIL],
	       tally[WARN], tally[SKIP]);
	return tally[FAIL] ? STATUS_FAILED : STATUS_OK;
}
