// SPDX-License-Identifier: MIT
/* Giving a file's records to the reader, in the order of time and in the layout that it knows. */
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "profile/recording.h"

#define KERNEL_MAP "[kernel.kallsyms]"
#define LOST_TO_A_FILTER (1U << 15)
#define ID_FIELDS                                                                      \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct entry {
	uint64_t time;
	size_t offset;
};

/**
 * struct replay - a file that is being read
 * @recording: its parts
 * @reader: that takes its records
 * @mapped: the file's bytes, if they are
 * @slurped: or if they came from a pipe
 * @entries: the records that matter, in the order in which to take them
 * @count: entries in @entries
 * @next: the first that has not been taken
 * @last_time: the latest of them
 * @stops: the times at which waits and calls have yet to be cut short
 * @packets: of SPE, whose record is still to come
 * @lost_samples: as perf record counted them at its end
 * @kernel_checked: the record of where the kernel lay has come
 * @named: the reader's frames have been completed
 * @ended: there are no more samples
 * @start: of the current sample
 * @copy: the current record, aligned
 */
struct replay {
	struct recording recording;
	struct reader *reader;
	void *mapped;
	char *slurped;
	struct entry *entries;
	size_t count;
	size_t next;
	uint64_t last_time;
	struct cursor stops;
	struct cursor packets;
	uint64_t lost_samples;
	bool kernel_checked;
	bool named;
	bool ended;
	struct sample_start start;
	uint64_t copy[MAX_RECORD / sizeof(uint64_t) + 16];
};

/* Which event wrote a record, for whom and when. */
struct origin {
	struct source *source;
	struct record_end end;
	uint64_t ip;
	uint64_t address;
};

static uint64_t take_if(struct cursor *cursor, uint64_t wanted)
{
	return wanted ? take_word(cursor) : 0;
}

/* A sample starts with these, and other records end with all but the addresses. */
static void take_origin(struct cursor *cursor, uint64_t type, bool sample, struct origin *origin)
{
	struct record_end *end = &origin->end;
	uint64_t id = take_if(cursor, sample && type & PERF_SAMPLE_IDENTIFIER);

	origin->ip = take_if(cursor, sample && type & PERF_SAMPLE_IP);
	*end = (struct record_end){ .pid = -1, .tid = -1, .cpu = UINT32_MAX };
	if (type & PERF_SAMPLE_TID) {
		end->pid = (int32_t)take_half(cursor);
		end->tid = (int32_t)take_half(cursor);
	}
	end->time = take_if(cursor, type & PERF_SAMPLE_TIME);
	origin->address = take_if(cursor, sample && type & PERF_SAMPLE_ADDR);
	end->id = take_if(cursor, type & PERF_SAMPLE_ID);
	take_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		end->cpu = take_half(cursor);
		end->unused = take_half(cursor);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		end->id = sample ? id : take_word(cursor);
}

/* Take the origin out of @record, as an event of that @type lays it out. */
static void split_origin(struct file_record *record, uint64_t type, struct origin *origin)
{
	size_t size = __builtin_popcountll(type & ID_FIELDS) * sizeof(uint64_t);
	struct cursor end = record->body;

	if (record->header.type == PERF_RECORD_SAMPLE) {
		take_origin(&record->body, type, true, origin);
		return;
	}
	record->body = take_part(&end, end.left - size);
	take_origin(&end, type, false, origin);
}

/* Every event of a file has its id in one place. What perf made up itself has none. */
static bool find_origin(const struct recording *recording, struct file_record *record,
			struct origin *origin)
{
	bool sample = record->header.type == PERF_RECORD_SAMPLE;
	struct source *first = recording->plan->sources;
	uint64_t type = first->attr.sample_type;
	struct file_record trial = *record;

	split_origin(&trial, type & PERF_SAMPLE_IDENTIFIER ? PERF_SAMPLE_IDENTIFIER : type, origin);
	origin->source = recording_source(recording, origin->end.id);
	if (!origin->source && sample && recording->plan->nr_sources > 1)
		return false;
	origin->source = origin->source ?: first;
	type = sample || origin->source->attr.sample_id_all ? origin->source->attr.sample_type : 0;
	split_origin(record, type, origin);
	return !record->body.overrun;
}

static bool matters(uint32_t type)
{
	const uint32_t types =
		BIT(PERF_RECORD_MMAP) | BIT(PERF_RECORD_MMAP2) | BIT(PERF_RECORD_COMM) |
		BIT(PERF_RECORD_FORK) | BIT(PERF_RECORD_EXIT) | BIT(PERF_RECORD_SAMPLE) |
		BIT(PERF_RECORD_LOST) | BIT(PERF_RECORD_LOST_SAMPLES) | BIT(PERF_RECORD_THROTTLE) |
		BIT(PERF_RECORD_AUX) | BIT(PERF_RECORD_SWITCH) | BIT(PERF_RECORD_SWITCH_CPU_WIDE);

	return type == RECORD_AUXTRACE || (type < 32 && types & BIT(type));
}

static int by_time(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return THREE_WAY(x->time, y->time) ?: THREE_WAY(x->offset, y->offset);
}

static int list_records(struct replay *replay)
{
	const struct recording *recording = &replay->recording;
	struct cursor records = recording->records;
	struct file_record record;
	size_t room = 0;

	for (size_t offset = 0; take_file_record(&records, &record);
	     offset = records.at - recording->records.at) {
		struct origin origin = { 0 };
		struct entry *all;

		if (!matters(record.header.type))
			continue;
		if (record.header.type != RECORD_AUXTRACE &&
		    !find_origin(recording, &record, &origin))
			return recording_damaged(recording, "records");
		all = with_room(replay->entries, &room, replay->count, sizeof(*all));
		if (!all)
			return no_memory();
		replay->entries = all;
		all[replay->count++] = (struct entry){ origin.end.time, offset };
		if (origin.end.time > replay->last_time)
			replay->last_time = origin.end.time;
	}
	if (!recording->ours && replay->count)
		qsort(replay->entries, replay->count, sizeof(*replay->entries), by_time);
	return 0;
}

static struct replay *new_replay(const char *name, struct reader *reader)
{
	struct replay *replay = calloc(1, sizeof(*replay));

	if (!replay)
		return NULL;
	replay->reader = reader;
	replay->recording.plan = reader->plan;
	replay->recording.name = strdup(name);
	if (replay->recording.name)
		return replay;
	free(replay);
	return NULL;
}

/* No file that has changed since @written, by the clock that stamps them, is one that was run. */
static int begin(struct replay *replay, const void *bytes, size_t size, uint64_t written)
{
	struct recording *recording = &replay->recording;
	int ret;

	recording->bytes = (struct cursor){ bytes, size, false };
	replay->reader->tasks.objects.recorded = written;
	replay->reader->tasks.objects.has_kallsyms = true;
	replay->reader->stacks.flags = recording->plan->options.flags;
	ret = recording_parse(recording) ?: list_records(replay);
	replay->stops = recording->saved.stops;
	replay->reader->spans.missed_returns = recording->saved.status.missed_returns;
	if (!recording->saved.present)
		replay->stops =
			(struct cursor){ (void *)&replay->last_time, sizeof(uint64_t), false };
	return ret;
}

int replay_open_bytes(struct replay **replay, const void *bytes, size_t size, struct reader *reader)
{
	*replay = new_replay("the data", reader);
	return *replay ? begin(*replay, bytes, size, clock_now(CLOCK_REALTIME)) : no_memory();
}

/* Returns its size, or -1 with errno. A stream that is something else may have no end. */
static ssize_t slurp(struct replay *replay, int fd)
{
	size_t size = 0, room = 0;

	while (size < strlen(PERF_MAGIC) ||
	       !memcmp(replay->slurped, PERF_MAGIC, strlen(PERF_MAGIC))) {
		char *bytes = with_room(replay->slurped, &room, size + MAX_RECORD, 1);
		ssize_t length;

		if (!bytes)
			return -1;
		replay->slurped = bytes;
		length = TEMP_FAILURE_RETRY(read(fd, bytes + size, room - size));
		if (length <= 0)
			return length ?: (ssize_t)size;
		size += length;
	}
	return (ssize_t)size;
}

static ssize_t load(struct replay *replay, int fd, struct stat *status)
{
	void *bytes;

	if (fd < 0 || fstat(fd, status))
		return -1;
	if (!S_ISREG(status->st_mode) || !status->st_size)
		return slurp(replay, fd);
	bytes = mmap(NULL, status->st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return -1;
	replay->mapped = bytes;
	return status->st_size;
}

int replay_open(struct replay **result, const char *path, struct reader *reader)
{
	struct replay *replay = new_replay(path, reader);
	struct stat status;
	ssize_t size;
	int fd, err;

	*result = replay;
	if (!replay)
		return no_memory();
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	size = load(replay, fd, &status);
	err = errno;
	if (fd >= 0)
		close(fd);
	if (size < 0)
		return pmuuser__fail(err, "cannot read '%s': %s", path, strerror(err));
	return begin(replay, replay->mapped ?: replay->slurped, size,
		     replay->mapped ? nanoseconds(status.st_mtim) : clock_now(CLOCK_REALTIME));
}

void replay_close(struct replay *replay)
{
	if (!replay)
		return;
	if (replay->mapped)
		munmap(replay->mapped, replay->recording.bytes.left);
	recording_free(&replay->recording);
	free(replay->slurped);
	free(replay->entries);
	free(replay);
}

static void skip_counts(struct cursor *body, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? take_word(body) : 1;

	take_if(body, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	take_if(body, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	take(body, count,
	     (1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST)) * sizeof(uint64_t));
}

static bool is_guests(const struct perf_event_header *header)
{
	return (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_GUEST_KERNEL;
}

static int take_sample(struct replay *replay, struct file_record *record,
		       const struct origin *origin)
{
	struct recording *recording = &replay->recording;
	const struct perf_event_attr *attr = &origin->source->attr;
	int type = recording->type_of[origin->source - recording->plan->sources], ret;
	const struct record_end *from = &origin->end;
	struct reader *reader = replay->reader;
	struct cursor *body = &record->body;
	struct raw_sample *raw = &reader->raw;
	struct pmuuser_sample *sample;

	/* A guest's addresses are not ours to name. */
	replay->start = (struct sample_start){
		record->header, from->id,  is_guests(&record->header) ? 0 : origin->ip,
		from->pid,	from->tid, from->time
	};
	*raw = (struct raw_sample){ .start = &replay->start,
				    .address = origin->address,
				    .cpu = from->cpu };
	raw->period = attr->sample_type & PERF_SAMPLE_PERIOD ? take_word(body) :
		      attr->freq			     ? 1 :
							       attr->sample_period;
	if (attr->sample_type & PERF_SAMPLE_READ)
		skip_counts(body, attr->read_format);
	body->at = memcpy(replay->copy, body->at, body->left);
	if (!record_parse_rest(body, attr, raw))
		return recording_damaged(recording, "samples");
	ret = reader_take_sample(reader, origin->source);
	sample = ret < 0 ? NULL : reader->made;
	if (!sample)
		return ret;
	if (type >= 0 && recording->machine.nr_types)
		sample->core_type = type;
	if (recording->saved.nr_stacks && !saved_restore(&recording->saved, from->unused, sample))
		return recording_damaged(recording, "saved names");
	return ret;
}

/* End the record in @copy, of which @size bytes are filled in, and give it to the reader. */
static int pass_on(struct replay *replay, size_t size, const struct origin *origin)
{
	struct perf_event_header *record = (void *)replay->copy;
	char *end = (char *)record + size;

	memset(end, 0, PADDED(size) - size);
	memcpy(end + PADDED(size) - size, &origin->end, sizeof(origin->end));
	size = PADDED(size) + sizeof(origin->end);
	record->size = size;
	if (size >= MAX_RECORD || !record_is_whole(record))
		return recording_damaged(&replay->recording, "records");
	return reader_take(replay->reader, record, origin->source);
}

/* Let the kernel's symbols be read, if it is the same one and lies where it lay. */
static int check_kernel(struct replay *replay, const char *symbol, uint64_t address)
{
	struct cursor feature = replay->recording.features[FEATURE_OSRELEASE];
	struct objects *objects = &replay->reader->tasks.objects;
	const char *release = take_string(&feature);
	struct utsname system;

	uname(&system);
	if (replay->kernel_checked || replay->recording.saved.nr_stacks)
		return 0;
	replay->kernel_checked = true;
	if ((*release && strcmp(release, system.release) != 0) || !address ||
	    kernel_address_of(symbol) != address)
		return 0;
	objects->has_kallsyms = false;
	/* Without saved names, a call is named by its first frame, and so at once. */
	if (replay->reader->stacks.flags & PMUUSER_PROFILE_NAME_LATER &&
	    replay->recording.plan->options.kind != PMUUSER_PROFILE_CALLS)
		return 0;
	return objects_read_kernel(objects);
}

static int take_mapping(struct replay *replay, struct file_record *record,
			const struct origin *origin)
{
	bool old = record->header.type == PERF_RECORD_MMAP;
	struct mmap_record *map = (void *)replay->copy;
	struct cursor *body = &record->body;
	const struct build_id *id;
	const char *path;

	*map = (struct mmap_record){ record->header, .prot = PROT_EXEC };
	take_copy(body, (char *)map + sizeof(map->header),
		  (old ? offsetof(struct mmap_record, major) : sizeof(*map)) - sizeof(map->header));
	path = take_text(body, body->left);
	if (body->overrun || strlen(path) >= PATH_MAX)
		return recording_damaged(&replay->recording, "mappings");
	if (pmuuser__after(path, KERNEL_MAP) && !is_guests(&map->header))
		return check_kernel(replay, path + strlen(KERNEL_MAP), map->offset);
	if (map->pid < 0 || map->header.misc & PERF_RECORD_MISC_MMAP_DATA)
		return 0;
	id = recording_build_id(&replay->recording, path);
	if (id && *path == '/' && !(map->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		map->build_id_size = id->size;
		memcpy(map->build_id, id->bytes, sizeof(id->bytes));
	}
	map->header.type = PERF_RECORD_MMAP2;
	return pass_on(replay, stpcpy(map->path, path) + 1 - (char *)map, origin);
}

static int take_packets(struct replay *replay, const struct origin *origin)
{
	struct {
		struct aux_record aux;
		struct record_end end;
	} record = { { { PERF_RECORD_AUX, 0, sizeof(record) }, 0, replay->packets.left, 0 },
		     origin->end };
	void *room;

	if (!replay->packets.left)
		return 0;
	room = reader_aux_room(replay->reader, &record.aux, replay->recording.plan->sources);
	if (!room)
		return no_memory();
	take_copy(&replay->packets, room, replay->packets.left);
	return 0;
}

static int take_entry(struct replay *replay, const struct entry *entry)
{
	struct cursor records = replay->recording.records;
	struct file_record record = { 0 };
	struct origin origin;

	take(&records, entry->offset, 1);
	take_file_record(&records, &record);
	if (record.header.type == RECORD_AUXTRACE) {
		replay->packets = record.attached;
		return 0;
	}
	if (!find_origin(&replay->recording, &record, &origin))
		return recording_damaged(&replay->recording, "records");
	switch (record.header.type) {
	case PERF_RECORD_SAMPLE:
		return origin.source->role == ROLE_TRACK ? 0 :
							   take_sample(replay, &record, &origin);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return take_mapping(replay, &record, &origin);
	case PERF_RECORD_AUX:
		return replay->recording.has_aux && !replay->recording.saved.nr_stacks ?
			       take_packets(replay, &origin) :
			       0;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record.header.misc & LOST_TO_A_FILTER))
			replay->lost_samples += take_word(&record.body);
		return 0;
	case PERF_RECORD_FORK:
		/* perf makes one up for a process that was running already. */
		if (record.header.misc & PERF_RECORD_MISC_FORK_EXEC)
			return 0;
		break;
	default:
		break;
	}
	memcpy(mempcpy(replay->copy, &record.header, sizeof(record.header)), record.body.at,
	       record.body.left);
	return pass_on(replay, sizeof(record.header) + record.body.left, &origin);
}

int replay_next(struct replay *replay)
{
	struct reader *reader = replay->reader;
	int ret = 0;

	while (!ret && !(ret = reader_take_queued(reader))) {
		bool more = replay->next < replay->count;
		struct cursor stops = replay->stops;
		uint64_t stop = take_word(&stops);

		if (!stops.overrun && (!more || replay->entries[replay->next].time > stop)) {
			replay->stops = stops;
			ret = spans_cut_short(&reader->spans, &reader->tasks, stop);
		} else if (more) {
			ret = take_entry(replay, &replay->entries[replay->next++]);
		} else {
			replay->ended = true;
			break;
		}
	}
	return ret;
}

bool replay_has_ended(const struct replay *replay)
{
	return replay->ended;
}

void replay_status(const struct replay *replay, struct pmuuser_profile_status *status)
{
	const struct pmuuser_profile_status *saved = &replay->recording.saved.status;
	uint64_t reported = replay->reader->lost;

	status->with_module = saved->with_module;
	status->missed_ns = saved->missed_ns;
	status->missed_returns = saved->missed_returns;
	if (replay->recording.saved.present) {
		status->lost = saved->lost;
		status->lost_other = saved->lost_other;
		status->lost_together = saved->lost_together;
	} else {
		status->lost = reported > replay->lost_samples ? reported : replay->lost_samples;
		status->lost_together = true;
	}
}

int replay_name(struct replay *replay)
{
	return replay->recording.saved.nr_stacks ? 0 : stacks_name(&replay->reader->stacks);
}

/* Today's stacks need their inlined frames only to match the saved ones. */
const struct pmuuser_frame *replay_frame(struct replay *replay, const struct pmuuser_frame *frame)
{
	if (replay->recording.saved.nr_stacks && !replay->named) {
		replay->named = true;
		if (stacks_name(&replay->reader->stacks))
			return NULL;
	}
	return saved_twin(&replay->recording.saved, frame);
}
