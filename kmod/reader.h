/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_READER_H
#define PMUUSER_READER_H

#include <linux/perf_event.h>

int pmuuser_reader_index(struct perf_event *event, int stock_index);
bool pmuuser_reader_restart(bool cycles);

#endif /* PMUUSER_READER_H */
