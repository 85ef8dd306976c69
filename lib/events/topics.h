/* SPDX-License-Identifier: MIT */
/* Sorting the hardware's events by what they are about. */
#ifndef PMUUSER_LIB_EVENTS_TOPICS_H
#define PMUUSER_LIB_EVENTS_TOPICS_H

/* Such as "cache", or "other". */
const char *pmuuser__topic_of(const char *name);

#endif /* PMUUSER_LIB_EVENTS_TOPICS_H */
