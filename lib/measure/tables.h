/* SPDX-License-Identifier: MIT */
/* The harness's results as tables. Errors are left in ferror(). */
#ifndef PMUUSER_LIB_MEASURE_TABLES_H
#define PMUUSER_LIB_MEASURE_TABLES_H

#include <pmuuser.h>

void pmuuser__print_details(const struct pmuuser_harness *harness, FILE *file);
void pmuuser__print_summary(const struct pmuuser_harness *harness, FILE *file);
/* Of a single case: a row for each core type. */
void pmuuser__print_per_unit(const struct pmuuser_harness *harness, FILE *file);

#endif /* PMUUSER_LIB_MEASURE_TABLES_H */
