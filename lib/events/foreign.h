/* SPDX-License-Identifier: MIT */
/* The names of PAPI and libpfm, and perf's words that are not events. */
#ifndef PMUUSER_LIB_EVENTS_FOREIGN_H
#define PMUUSER_LIB_EVENTS_FOREIGN_H

/* Our name for @word, which may be a part of it, or NULL. Sets *@tidy if @word's should be kept. */
const char *pmuuser__translate(const char *word, const char **tidy);

/* What @word is, if it is something that people take for an event; or NULL. */
const char *pmuuser__mistaken_for_event(const char *word);

#endif /* PMUUSER_LIB_EVENTS_FOREIGN_H */
