// SPDX-License-Identifier: MIT
/* pmuuser compare: reading the JSON of hyperfine. Its times are in seconds. */
#include "compare/reader.h"

/* The last place where the whole of the number @value stands in @command, or NULL. */
static const char *find_number(const char *command, const char *value)
{
	const char *last = NULL;

	for (const char *at = command; *at; at++) {
		size_t digits = strspn(at, "0123456789");

		if (digits && digits == strlen(value) && !strncmp(at, value, digits))
			last = at;
		at += digits ? digits - 1 : 0;
	}
	return last;
}

/* A parameter that only --prepare or --setup has used is all that tells two commands apart. */
static struct subject subject_of(struct reader *reader, struct json_object *result)
{
	struct subject subject = { needed_text(reader, result, "command"), .name = "",
				   .core_type = ALL_TYPES, .event = WALL_TIME };
	struct json_object *parameters = object_of(reader, result, "parameters");
	const char *command = subject.command;
	char settings[4096] = "", others[4096] = "";

	for_each_member(entry, parameters) {
		const char *name = lh_entry_k(entry), *at;
		const char *value = json_object_get_string(lh_entry_v(entry)) ?: "";

		pmuuser__append(settings, sizeof(settings), "%s%s=%s", *settings ? " " : "", name,
				value);
		at = subject.point.curve ? NULL : find_number(command, value);
		if (at && parse_real(value, &subject.point.size)) {
			subject.point.parameter = name;
			subject.point.curve = keep_formatted(reader->comparison, "%.*s{%s}%s",
							     (int)(at - command), command, name,
							     at + strlen(value));
		} else {
			pmuuser__append(others, sizeof(others), " %s=%s", name, value);
		}
	}
	if (subject.point.curve && *others)
		subject.point.curve = keep_formatted(reader->comparison, "%s (%s)",
						     subject.point.curve, others + 1);
	if (*settings)
		subject.command = keep_formatted(reader->comparison, "%s (%s)", command, settings);
	return subject;
}

/* With --ignore-failure, a command that has begun to fail would pass for a fast one. */
static bool has_failed(struct reader *reader, const struct subject *subject,
		       struct json_object *result)
{
	struct json_object *codes = array_of(reader, result, "exit_codes");

	for (size_t i = 0; i < length(codes); i++) {
		int code = json_object_get_int(element(codes, i));

		if (!element(codes, i)) {
			put_failure(reader, subject, "a signal ended it");
			return true;
		}
		if (code &&
		    (code < 0 || code >= NR_EXITS || !reader->comparison->allowed_exits[code])) {
			put_failure(reader, subject,
				    keep_formatted(
					    reader->comparison,
					    "its status was %d; to allow that, add --allow-exit %d",
					    code, code));
			return true;
		}
	}
	return false;
}

/* Returns how many there are. */
static size_t read_samples(struct reader *reader, const struct subject *subject,
			   struct json_object *result, const char *key, double factor)
{
	struct json_object *samples = array_of(reader, result, key);

	for (size_t i = 0; i < length(samples); i++) {
		double value = json_object_get_double(element(samples, i));

		if (!is_number(element(samples, i)) || !(value >= 0))
			fault(reader, "\"%s\" has something that is no measurement", key);
		put_sample(reader, subject, value * factor);
	}
	return length(samples);
}

/* The times in user code and in the kernel are means, and nothing says how they varied. */
static void read_mean(struct reader *reader, struct subject *subject, const char *event,
		      double seconds)
{
	subject->event = event;
	if (!isnan(seconds))
		put(reader, subject, (struct figure){ seconds * SECOND, .error = NAN }, 0);
}

void read_hyperfine(struct reader *reader, struct json_object *document)
{
	struct json_object *results = array_of(reader, document, "results");

	for (size_t i = 0; !reader->fault[0] && i < length(results); i++) {
		struct json_object *result = element(results, i);
		struct subject subject = subject_of(reader, result);

		if (has_failed(reader, &subject, result))
			continue;
		if (!read_samples(reader, &subject, result, "times", SECOND))
			put_sample(reader, &subject,
				   SECOND * needed_number(reader, result,
							  has(result, "median") ? "median" :
										  "mean"));
		read_mean(reader, &subject, "user_time", number(reader, result, "user"));
		read_mean(reader, &subject, "system_time", number(reader, result, "system"));
		subject.event = PEAK_MEMORY;
		read_samples(reader, &subject, result, "memory_usage_byte", 1);
	}
}
