/* SPDX-License-Identifier: MIT */
/* The tables and JSON of pmuuser profile. */
#ifndef PMUUSER_TOOLS_PROFILE_REPORT_H
#define PMUUSER_TOOLS_PROFILE_REPORT_H

#include "job.h"
#include "tally.h"

void write_report(FILE *file, const struct profile_job *job, struct pmuuser_profile *profile,
		  const struct tally *tally);

#endif /* PMUUSER_TOOLS_PROFILE_REPORT_H */
