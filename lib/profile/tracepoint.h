/* SPDX-License-Identifier: MIT */
/* Tracepoints: their numbers and formats from tracefs, and their fields. */
#ifndef PMUUSER_LIB_PROFILE_TRACEPOINT_H
#define PMUUSER_LIB_PROFILE_TRACEPOINT_H

#include <limits.h>

#include "events/tracefs.h"
#include "profile/common.h"

/**
 * struct tracepoint - one of them
 * @root: where tracefs is
 * @system: as tracefs spells it
 * @name: likewise
 * @format: the text of its format
 * @tep: libtraceevent's handle
 * @event: the format, parsed
 * @id: for perf_event_attr::config
 * @text: a copy of the last text field, with a NUL
 */
struct tracepoint {
	const char *root;
	char system[NAME_MAX + 1];
	char name[NAME_MAX + 1];
	char *format;
	struct tep_handle *tep;
	struct tep_event *event;
	uint64_t id;
	char *text;
};

/* All of a file under its events/, or NULL. The caller frees it. */
char *tracefs_read(const char *root, const char *path);

/* Whether @text has the shape of SYSTEM:NAME, and not of EVENT:MODIFIERS. */
bool is_tracepoint_name(const char *text);
/* @point must be zeroed, and is to be freed even if this fails. */
int tracepoint_find(struct tracepoint *point, const char *root, const char *text);
void tracepoint_free(struct tracepoint *point);

const char *tracepoint_field_name(const struct tracepoint *point, unsigned int index);
int tracepoint_field(struct tracepoint *point, const void *data, size_t size, const char *name,
		     struct pmuuser_field *field);

#endif /* PMUUSER_LIB_PROFILE_TRACEPOINT_H */
