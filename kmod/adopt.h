/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_ADOPT_H
#define PMUUSER_ADOPT_H

#include <linux/perf_event.h>

#include <pmuuser_uapi.h>

u32 pmuuser_adopt_translate(struct perf_event *event, u16 code[PMUUSER_ABI_TYPES]);
bool pmuuser_adopt_wants_reads(const struct perf_event_attr *attr);
bool pmuuser_adopt_needs_cycle_counter(const struct perf_event_attr *attr);
bool pmuuser_adopt_understands(const struct perf_event_attr *attr);
bool pmuuser_adopt_receive(struct perf_event *event);
bool pmuuser_is_plain(const struct perf_event_attr *attr);
bool pmuuser_adopt_declines(struct perf_event *event);
bool pmuuser_adopt_accepts(const struct perf_event *event);
int pmuuser_adopt_init(void);
void pmuuser_adopt_enable(bool on);
void pmuuser_adopt_exit(void);

#endif /* PMUUSER_ADOPT_H */
