// SPDX-License-Identifier: MIT
/* Finding the parts of a perf.data, and checking that they are all there. */
#include <sys/utsname.h>

#include "profile/recording.h"

#define SWAPPED_MAGIC "2ELIFREP"
#define BUILD_ID_HAS_SIZE (1U << 15)

int recording_damaged(const struct recording *recording, const char *part)
{
	return pmuuser__fail(EBADMSG, "'%s' is cut short or damaged, in its %s", recording->name,
			     part);
}

static int cannot_read(const struct recording *recording, const char *why)
{
	return pmuuser__fail(EOPNOTSUPP, "'%s' %s", recording->name, why);
}

bool take_file_record(struct cursor *records, struct file_record *record)
{
	struct cursor body;
	uint64_t attached = 0;

	if (!records->left)
		return false;
	take_copy(records, &record->header, sizeof(record->header));
	body = take_part(records, (uint64_t)record->header.size - sizeof(record->header));
	record->body = body;
	if (record->header.type == RECORD_AUXTRACE)
		attached = take_word(&body);
	else if (record->header.type == RECORD_TRACING_DATA)
		attached = take_half(&body);
	record->attached = take_part(records, attached);
	return !records->overrun;
}

static struct cursor section_of(const struct recording *recording, struct file_section section)
{
	struct cursor bytes = recording->bytes;

	take(&bytes, section.offset, 1);
	return take_part(&bytes, section.size);
}

static struct cursor take_section(const struct recording *recording, struct cursor *table)
{
	struct file_section section;
	struct cursor part;

	take_copy(table, &section, sizeof(section));
	part = section_of(recording, section);
	part.overrun |= table->overrun;
	return part;
}

static int add_source(struct recording *recording, struct cursor attr, struct cursor ids)
{
	struct plan *plan = recording->plan;
	struct source *source = &plan->sources[plan->nr_sources];

	if (attr.left < PERF_ATTR_SIZE_VER0 || ids.overrun ||
	    recording->nr_ids + ids.left / sizeof(uint64_t) > recording->bytes.left)
		return recording_damaged(recording, "events");
	if (plan->nr_sources == MAX_SOURCES)
		return cannot_read(recording, "has too many events");
	plan->nr_sources++;
	memcpy(&source->attr, attr.at,
	       attr.left < sizeof(source->attr) ? attr.left : sizeof(source->attr));
	while (ids.left >= sizeof(uint64_t)) {
		struct source_id *all = with_room(recording->ids, &recording->id_room,
						  recording->nr_ids, sizeof(*all));

		if (!all)
			return no_memory();
		recording->ids = all;
		all[recording->nr_ids++] = (struct source_id){ take_word(&ids), source };
	}
	return 0;
}

/* The attributes have their own size in their second half-word. */
static int take_attr_record(struct recording *recording, struct cursor body)
{
	struct cursor start = body, attr;

	take_half(&start);
	attr = take_part(&body, take_half(&start));
	return add_source(recording, attr, body);
}

static int take_build_id(struct recording *recording, struct file_record *record)
{
	struct build_id *all = with_room(recording->build_ids, &recording->build_id_room,
					 recording->nr_build_ids, sizeof(*all));
	struct cursor *body = &record->body;
	struct build_id id;

	if (!all)
		return no_memory();
	recording->build_ids = all;
	take_half(body);
	take_copy(body, id.bytes, sizeof(id.bytes));
	id.size = (uint8_t)take_half(body);
	if (!(record->header.misc & BUILD_ID_HAS_SIZE))
		id.size = MAX_BUILD_ID;
	id.path = take_text(body, body->left);
	if (body->overrun || id.size > MAX_BUILD_ID)
		return recording_damaged(recording, "build-ids");
	all[recording->nr_build_ids++] = id;
	return 0;
}

static void name_source(struct source *source, const char *name)
{
	if (source)
		(void)snprintf(source->name, sizeof(source->name), "%s", name);
}

/* The ids are not yet in order. */
static void take_update(struct recording *recording, struct cursor body)
{
	uint64_t what = take_word(&body), id = take_word(&body);

	for (size_t i = 0; what == UPDATE_NAME && i < recording->nr_ids; i++) {
		if (recording->ids[i].id == id) {
			name_source(recording->ids[i].source, take_text(&body, body.left));
			return;
		}
	}
}

static int take_tools_record(struct recording *recording, struct file_record *record)
{
	uint64_t feature;

	switch (record->header.type) {
	case RECORD_ATTR:
		return take_attr_record(recording, record->body);
	case RECORD_BUILD_ID:
		return take_build_id(recording, record);
	case RECORD_EVENT_UPDATE:
		take_update(recording, record->body);
		return 0;
	case RECORD_FEATURE:
		feature = take_word(&record->body);
		if (feature < NR_FEATURES)
			recording->features[feature] = record->body;
		return 0;
	case RECORD_TRACING_DATA:
		recording->features[FEATURE_TRACING_DATA] = record->attached;
		return 0;
	case RECORD_AUXTRACE_INFO:
		recording->has_aux = true;
		take(&record->body, 2, sizeof(uint64_t));
		recording->aux_of_thread = !take_word(&record->body);
		return 0;
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return cannot_read(recording, "is compressed; record it without -z");
	default:
		return 0;
	}
}

/* *@rest receives what follows the last of them. */
static int take_features(struct recording *recording, const struct file_header *header,
			 struct cursor *rest)
{
	struct cursor table = recording->bytes;
	const uint8_t *end = recording->bytes.at + recording->bytes.left, *last;

	take(&table, header->data.offset + header->data.size, 1);
	last = table.at;
	for (unsigned int bit = 0; bit < 64 * ARRAY_SIZE(header->features); bit++) {
		struct cursor feature;

		if (!(header->features[bit / 64] >> bit % 64 & 1))
			continue;
		feature = take_section(recording, &table);
		if (feature.overrun)
			return recording_damaged(recording, "description of the machine");
		if (bit < NR_FEATURES)
			recording->features[bit] = feature;
		if (feature.at + feature.left > last)
			last = feature.at + feature.left;
	}
	*rest = (struct cursor){ last, end - last, false };
	return 0;
}

static int parse_seekable(struct recording *recording, struct cursor *rest)
{
	struct cursor bytes = recording->bytes, attrs;
	struct file_header header;
	int ret = 0;

	take_copy(&bytes, &header, sizeof(header));
	if (header.size != sizeof(header) || header.attr_size <= sizeof(struct file_section))
		return recording_damaged(recording, "header");
	if (!header.data.size)
		return pmuuser__fail(EBADMSG,
				     "'%s' was never finished; its writer may still be "
				     "running, or have been killed",
				     recording->name);
	attrs = section_of(recording, header.attrs);
	recording->records = section_of(recording, header.data);
	if (attrs.overrun || recording->records.overrun)
		return recording_damaged(recording, attrs.overrun ? "events" : "records");
	while (!ret && attrs.left) {
		struct cursor attr =
			take_part(&attrs, header.attr_size - sizeof(struct file_section));

		ret = add_source(recording, attr, take_section(recording, &attrs));
	}
	return ret ?: take_features(recording, &header, rest);
}

static int parse_header(struct recording *recording, struct cursor *rest)
{
	struct cursor bytes = recording->bytes;
	char magic[sizeof(uint64_t)];

	if (!bytes.left)
		return pmuuser__fail(EBADMSG, "'%s' is empty", recording->name);
	take_copy(&bytes, magic, sizeof(magic));
	if (!memcmp(magic, SWAPPED_MAGIC, sizeof(magic)))
		return cannot_read(recording, "is from a machine with the other order of bytes");
	if (memcmp(magic, PERF_MAGIC, sizeof(magic)) != 0)
		return pmuuser__fail(EBADMSG, "'%s' is not a perf.data", recording->name);
	if (take_word(&bytes) != PIPE_HEADER_SIZE)
		return parse_seekable(recording, rest);
	recording->records = bytes;
	return 0;
}

/* Registers are numbered by architecture, and addresses are named from this machine's files. */
static int check_origin(const struct recording *recording)
{
	struct cursor feature = recording->features[FEATURE_ARCH];
	const char *arch = take_string(&feature);
	struct utsname system;

	uname(&system);
	if (*arch && strcmp(arch, system.machine) != 0)
		return pmuuser__fail(
			EOPNOTSUPP,
			"'%s' was recorded on %s, and this machine is %s; read it there",
			recording->name, arch, system.machine);
	if (recording->features[FEATURE_DIR_FORMAT].left)
		return cannot_read(recording, "is one of several files; record without --threads");
	return 0;
}

static int by_id(const void *a, const void *b)
{
	return THREE_WAY(((const struct source_id *)a)->id, ((const struct source_id *)b)->id);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct build_id *)a)->path, ((const struct build_id *)b)->path);
}

struct source *recording_source(const struct recording *recording, uint64_t id)
{
	const struct source_id key = { id, NULL }, *found = NULL;

	if (recording->nr_ids)
		found = bsearch(&key, recording->ids, recording->nr_ids, sizeof(key), by_id);
	return found ? found->source : NULL;
}

const struct build_id *recording_build_id(const struct recording *recording, const char *path)
{
	const struct build_id key = { .path = path };

	if (!recording->nr_build_ids)
		return NULL;
	return bsearch(&key, recording->build_ids, recording->nr_build_ids, sizeof(key), by_path);
}

/* They are described in the order in which they were given. */
static int take_names(struct recording *recording)
{
	struct cursor feature = recording->features[FEATURE_EVENT_DESC];
	struct plan *plan = recording->plan;
	uint32_t count, attr_size;

	if (!feature.left)
		return 0;
	count = take_half(&feature);
	attr_size = take_half(&feature);
	for (uint32_t i = 0; i < count && i < plan->nr_sources; i++) {
		uint32_t nr_ids;

		take(&feature, attr_size, 1);
		nr_ids = take_half(&feature);
		name_source(&plan->sources[i], take_string(&feature));
		take(&feature, nr_ids, sizeof(uint64_t));
	}
	return feature.overrun ? recording_damaged(recording, "names of events") : 0;
}

/* We number the events from one, and end with the tracker. */
static bool is_ours(const struct recording *recording)
{
	const struct plan *plan = recording->plan;
	const struct source *last = &plan->sources[plan->nr_sources - 1];

	for (size_t i = 0; i < recording->nr_ids; i++)
		if (recording->ids[i].id != id_in_file(plan, recording->ids[i].source))
			return false;
	return recording->nr_ids == plan->nr_sources && plan->nr_sources > 1 &&
	       last->attr.use_clockid && !strcmp(last->name, "dummy");
}

static int take_tools_records(struct recording *recording)
{
	struct cursor records = recording->records, ids = recording->features[FEATURE_BUILD_ID];
	struct file_record record;
	int ret = 0;

	while (!ret && take_file_record(&ids, &record))
		ret = take_build_id(recording, &record);
	while (!ret && take_file_record(&records, &record))
		ret = take_tools_record(recording, &record);
	if (!ret && (ids.overrun || records.overrun))
		return recording_damaged(recording, ids.overrun ? "build-ids" : "records");
	if (!ret && !recording->plan->nr_sources)
		return recording_damaged(recording, "events");
	return ret;
}

int recording_parse(struct recording *recording)
{
	struct cursor rest = { 0 };
	int ret = parse_header(recording, &rest) ?: take_tools_records(recording);

	if (!ret)
		ret = check_origin(recording) ?: take_names(recording);
	if (ret)
		return ret;
	if (recording->nr_ids)
		qsort(recording->ids, recording->nr_ids, sizeof(*recording->ids), by_id);
	if (recording->nr_build_ids)
		qsort(recording->build_ids, recording->nr_build_ids, sizeof(struct build_id),
		      by_path);
	recording->ours = is_ours(recording);
	if (recording->has_aux && !recording->ours)
		return cannot_read(recording, "holds perf's hardware trace; make samples of that "
					      "with 'perf inject --itrace=M --strip'");
	ret = recording_describe(recording);
	if (ret || !recording->ours)
		return ret;
	ret = saved_read(&recording->saved, rest, recording->plan);
	return ret == -EBADMSG ? recording_damaged(recording, "saved names") : ret;
}

void recording_free(struct recording *recording)
{
	saved_free(&recording->saved);
	calls_free(&recording->plan->calls);
	free(recording->build_ids);
	free(recording->ids);
	free(recording->name);
}
