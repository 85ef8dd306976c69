/* SPDX-License-Identifier: MIT */
/* Tracepoints: their formats from tracefs, and their fields. */
#ifndef PMUUSER_LIB_PROFILE_TRACEPOINT_H
#define PMUUSER_LIB_PROFILE_TRACEPOINT_H

#include "machine/machine.h"
#include "profile/common.h"

/**
 * struct tracepoint - one of them
 * @system: as tracefs spells it
 * @name: likewise
 * @format: the text of its format
 * @tep: libtraceevent's handle
 * @event: the format, parsed
 * @text: a copy of the last text field, with a NUL
 */
struct tracepoint {
	char system[NAME_BYTES];
	char name[NAME_BYTES];
	char *format;
	struct tep_handle *tep;
	struct tep_event *event;
	char *text;
};

/* All of a file under its events/, or NULL. The caller frees it. */
char *tracefs_read(const char *root, const char *path);

/* Read that of the parsed event @name. @point must be zeroed, and be freed even if this fails. */
int tracepoint_read(struct tracepoint *point, const char *root, const char *name);
void tracepoint_free(struct tracepoint *point);

const char *tracepoint_field_name(const struct tracepoint *point, unsigned int index);
int tracepoint_field(struct tracepoint *point, const void *data, size_t size, const char *name,
		     struct pmuuser_field *field);

#endif /* PMUUSER_LIB_PROFILE_TRACEPOINT_H */
