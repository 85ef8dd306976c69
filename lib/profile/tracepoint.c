// SPDX-License-Identifier: MIT
/* Tracepoints, with libtraceevent to parse their formats. */
#include <limits.h>
#include <stdio.h>

#include <traceevent/event-parse.h>

#include "profile/tracepoint.h"

char *tracefs_read(const char *root, const char *path)
{
	char whole[PATH_MAX], *text = NULL;
	size_t room = 0;
	ssize_t length;
	FILE *file;

	(void)snprintf(whole, sizeof(whole), "%s/events/%s", root, path);
	file = fopen(whole, "re");
	if (!file)
		return NULL;
	length = getdelim(&text, &room, '\0', file);
	(void)fclose(file);
	if (length > 0)
		return text;
	free(text);
	return NULL;
}

int tracepoint_read(struct tracepoint *point, const char *root, const char *name)
{
	const char *colon = strchr(name, ':');
	char path[3 * NAME_BYTES];

	(void)snprintf(point->system, NAME_BYTES, "%.*s", (int)(colon - name), name);
	(void)snprintf(point->name, NAME_BYTES, "%s", colon + 1);
	(void)snprintf(path, sizeof(path), "%s/%s/format", point->system, point->name);
	point->format = tracefs_read(root, path);
	if (!point->format)
		return pmuuser__fail(errno == EACCES ? EACCES : ENOENT,
				     "cannot read %s/events/%s: %s", root, path, strerror(errno));
	point->tep = tep_alloc();
	if (!point->tep)
		return no_memory();
	tep_set_long_size(point->tep, sizeof(long));
	/* Only the fields matter, and they are kept even if the way to print them is refused. */
	tep_parse_format(point->tep, &point->event, point->format, strlen(point->format),
			 point->system);
	if (!point->event)
		return pmuuser__fail(EBADMSG, "cannot parse %s/events/%s", root, path);
	return 0;
}

void tracepoint_free(struct tracepoint *point)
{
	tep_free(point->tep);
	free(point->format);
	free(point->text);
}

const char *tracepoint_field_name(const struct tracepoint *point, unsigned int index)
{
	const struct tep_format_field *field = point->event ? point->event->format.fields : NULL;

	while (field && index--)
		field = field->next;
	return field ? field->name : NULL;
}

static uint64_t number_at(const void *data, size_t size, bool is_signed)
{
	unsigned int spare = 64 - 8 * size;
	uint64_t number = 0;

	memcpy(&number, data, size);
	return is_signed ? (uint64_t)((int64_t)(number << spare) >> spare) : number;
}

/* The place of a field of varying size is a word: its length, and then its offset. */
static bool locate(const struct tep_format_field *format, const uint8_t *data, size_t size,
		   struct pmuuser_field *field)
{
	size_t offset = (unsigned int)format->offset, length = (unsigned int)format->size;

	if (offset + length > size)
		return false;
	if (format->flags & TEP_FIELD_IS_DYNAMIC && length == sizeof(uint32_t)) {
		uint32_t place = number_at(data + offset, length, false);

		offset = (place & 0xffff) +
			 (format->flags & TEP_FIELD_IS_RELATIVE ? offset + length : 0);
		length = place >> 16;
	} else if (!length) {
		length = size - offset;
	}
	*field = (struct pmuuser_field){ .data = data + offset, .length = length };
	return offset + length <= size;
}

int tracepoint_field(struct tracepoint *point, const void *data, size_t size, const char *name,
		     struct pmuuser_field *field)
{
	const struct tep_format_field *format = tep_find_any_field(point->event, name);

	if (!format)
		return pmuuser__fail(ENOENT, "%s:%s has no field '%s'", point->system, point->name,
				     name);
	if (!locate(format, data, size, field))
		return pmuuser__fail(EBADMSG, "the sample is too short to hold '%s'", name);
	if (format->flags & TEP_FIELD_IS_STRING && strstr(format->type, "char") &&
	    !strstr(format->type, "unsigned")) {
		field->type = PMUUSER_FIELD_TEXT;
		if (memchr(field->data, 0, field->length)) {
			field->length = strlen(field->data);
			return 0;
		}
		free(point->text);
		point->text = strndup(field->data, field->length);
		field->data = point->text;
		return point->text ? 0 : no_memory();
	}
	if (format->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) || !field->length ||
	    field->length > sizeof(field->number)) {
		field->type = PMUUSER_FIELD_BYTES;
		return 0;
	}
	field->type = format->flags & TEP_FIELD_IS_SIGNED ? PMUUSER_FIELD_SIGNED :
							    PMUUSER_FIELD_UNSIGNED;
	field->number = number_at(field->data, field->length, field->type == PMUUSER_FIELD_SIGNED);
	return 0;
}
