/* SPDX-License-Identifier: MIT */
/* pmuuser doctor: the report that its checks write. */
#ifndef PMUUSER_TOOLS_DOCTOR_REPORT_H
#define PMUUSER_TOOLS_DOCTOR_REPORT_H

#include "common/cli.h"

enum verdict {
	PASS,
	SKIP,
	WARN, /* sets count correctly, but something else is not to be had */
	FAIL,
	NR_VERDICTS,
};

/* Children forked afterwards write to the same report. */
void begin_report(bool for_strangers);

bool report_is_anonymous(void);
/* @text, which may name the host or a user, or a stand-in if the report is anonymous. */
const char *personal(const char *text);

/* Add a line about one link of the chain to the report, and the cure for it. */
__printf(3, 4) void report(enum verdict verdict, const char *link, const char *format, ...);
__printf(1, 2) void cure(const char *format, ...);

/* Print the totals, and return the exit status. */
int end_report(void);

#endif /* PMUUSER_TOOLS_DOCTOR_REPORT_H */
