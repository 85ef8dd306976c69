// SPDX-License-Identifier: MIT
/* The public calls, and the rounds in which the rings are read. */
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profile/channels.h"
#include "profile/reader.h"
#include "profile/recording.h"
#include "profile/waiters.h"
#include "set/module/device.h"

#define DEFAULT_LINE_BYTES 64

/**
 * struct pmuuser_profile - a profile
 * @is_opener: true, in memory that a forked child finds zeroed
 * @disabled: it is; like the next, this is set from any thread
 * @stopped_at: when it last was, or 0
 * @stops: the earlier such times, until they are read past
 * @cut_at: the last at which waits and calls have been cut short
 * @next_cut: the one after that, up to @round_stop
 * @round_stop: @stopped_at as this round began
 * @in_round: one has begun, and has not ended
 * @holding: the last sample's record is still in its ring
 * @seek_waiters: it has been enabled since it last looked for threads that were waiting
 * @replay: the file that it reads instead of sampling, or NULL
 * @samples: how many have been read
 * @aux_overflows: times that SPE has found its area full
 * @plan: the events
 * @reader: what the records have told
 * @channels: their descriptors and rings
 */
struct pmuuser_profile {
	bool *is_opener;
	bool disabled;
	uint64_t stopped_at;
	struct stops stops;
	uint64_t cut_at;
	uint64_t next_cut;
	uint64_t round_stop;
	bool in_round;
	bool holding;
	bool seek_waiters;
	struct replay *replay;
	uint64_t samples;
	uint64_t aux_overflows;
	struct plan plan;
	struct reader reader;
	struct channels channels;
};

const char *pmuuser_profile_error(void)
{
	return pmuuser_error();
}

static int find_waiters(struct pmuuser_profile *profile)
{
	return profile->plan.made_up ? waiters_find(&profile->reader) : 0;
}

/* /proc is read after the trackers have started, so that nothing falls between the two. */
static int start(struct pmuuser_profile *profile, const struct pmuuser_profile_options *given,
		 int module_type)
{
	const struct pmuuser_profile_options *options = &profile->plan.options;
	int ret = plan_make(&profile->plan, given, module_type) ?:
			  reader_prepare(&profile->reader)	?:
			  channels_open(&profile->channels, &profile->plan);

	if (!ret && options->perf_data)
		ret = perfdata_open(&profile->reader.file, options->perf_data, &profile->plan);
	if (!ret)
		ret = reader_scan(&profile->reader);
	profile->disabled = options->flags & PMUUSER_PROFILE_DISABLED;
	if (ret || profile->disabled || options->flags & PMUUSER_PROFILE_FROM_EXEC)
		return ret;
	return channels_enable(&profile->channels, true) ?: find_waiters(profile);
}

struct request {
	struct pmuuser_profile **result;
	const struct pmuuser_profile_options *options;
};

static struct pmuuser_profile *new_profile(void)
{
	struct pmuuser_profile *profile = calloc(1, sizeof(*profile));

	if (!profile)
		return NULL;
	profile->is_opener =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (profile->is_opener == MAP_FAILED) {
		free(profile);
		return NULL;
	}
	(void)madvise(profile->is_opener, 1, MADV_WIPEONFORK);
	*profile->is_opener = true;
	stops_init(&profile->stops);
	profile->channels.epoll = -1;
	profile->channels.bell = -1;
	reader_init(&profile->reader, &profile->plan);
	return profile;
}

/* Give @profile to the caller, unless @ret says that it has failed to open. */
static int hand_over(struct pmuuser_profile **result, struct pmuuser_profile *profile, int ret)
{
	if (ret)
		pmuuser_profile_close(profile);
	else
		*result = profile;
	return ret;
}

static int open_profile(void *arg, int module_type)
{
	const struct request *request = arg;
	struct pmuuser_profile *profile = new_profile();

	if (!profile)
		return no_memory();
	return hand_over(request->result, profile, start(profile, request->options, module_type));
}

static int clear_result(struct pmuuser_profile **result)
{
	if (!result)
		return pmuuser__fail(EINVAL,
				     "there is nowhere to put the profile: the pointer is NULL");
	*result = NULL;
	return 0;
}

int pmuuser_profile_open(struct pmuuser_profile **result,
			 const struct pmuuser_profile_options *options)
{
	struct request request = { result, options };

	return clear_result(result) ?: pmuuser__prefer_module(open_profile, &request, false);
}

int pmuuser_profile_open_file(struct pmuuser_profile **result, const char *path, uint32_t flags)
{
	struct pmuuser_profile *profile;
	int ret = clear_result(result);

	if (ret || !path)
		return ret ?: pmuuser__fail(EINVAL, "name the perf.data to read: the path is NULL");
	if (flags & ~(PMUUSER_PROFILE_NAME_LATER | PMUUSER_PROFILE_INLINED))
		return pmuuser__fail(EINVAL, "of the flags, a file takes only those for its names");
	profile = new_profile();
	if (!profile)
		return no_memory();
	profile->plan.options.flags = flags;
	return hand_over(result, profile, replay_open(&profile->replay, path, &profile->reader));
}

/* A ring reports a loss only when a later record fits, so the events are asked too. */
static void fill_status(struct pmuuser_profile *profile, struct pmuuser_profile_status *status)
{
	*status = (struct pmuuser_profile_status){
		.event = profile->plan.name,
		.samples = profile->samples,
		.throttled = profile->reader.throttled,
		.with_module = profile->plan.with_module,
		.kind = profile->plan.options.kind,
	};
	if (profile->replay) {
		replay_status(profile->replay, status);
		return;
	}
	status->lost_together =
		!channels_read_lost(&profile->channels, &status->lost, &status->lost_other);
	if (status->lost + status->lost_other < profile->reader.lost)
		status->lost = profile->reader.lost - status->lost_other;
	status->lost += profile->aux_overflows;
	status->missed_returns = probes_missed(&profile->plan.calls.probes);
	if (profile->plan.may_wait)
		status->missed_ns = channels_read_missed(&profile->channels);
}

void pmuuser_profile_close(struct pmuuser_profile *profile)
{
	struct pmuuser_profile_status status;

	if (!profile)
		return;
	/* A child does not inherit the rings, and may have put something else in their place. */
	if (!*profile->is_opener) {
		profile->channels.rings.count = 0;
	} else if (profile->reader.file) {
		fill_status(profile, &status);
		perfdata_finish(profile->reader.file, &status);
	}
	channels_close(&profile->channels);
	reader_free(&profile->reader);
	replay_close(profile->replay);
	plan_free(&profile->plan);
	stops_free(&profile->stops);
	munmap(profile->is_opener, 1);
	free(profile);
}

static int refuse_child(void)
{
	return pmuuser__fail_safely(ECHILD, "a forked child can only close its parent's profile");
}

static uint64_t stopped_at(const struct pmuuser_profile *profile)
{
	return __atomic_load_n(&profile->stopped_at, __ATOMIC_ACQUIRE);
}

static int refuse_file(void)
{
	return pmuuser__fail_safely(EINVAL,
				    "a profile that reads a file does not start, stop or forget");
}

int pmuuser_profile_enable(struct pmuuser_profile *profile)
{
	bool was_disabled;
	int ret;

	if (!*profile->is_opener)
		return refuse_child();
	if (profile->replay)
		return refuse_file();
	if (profile->plan.options.flags & PMUUSER_PROFILE_ONCE)
		return pmuuser__fail(EINVAL, "a profile with PMUUSER_PROFILE_ONCE cannot be "
					     "enabled; open it without that flag");
	if (profile->plan.options.kind != PMUUSER_PROFILE_EVENT &&
	    stops_add(&profile->stops, stopped_at(profile)))
		return no_memory();
	was_disabled = __atomic_exchange_n(&profile->disabled, false, __ATOMIC_ACQ_REL);
	ret = channels_enable(&profile->channels, true);
	if (was_disabled)
		WRITE_ONCE(profile->seek_waiters, true);
	return ret;
}

int pmuuser_profile_disable(struct pmuuser_profile *profile)
{
	int ret;

	if (!*profile->is_opener)
		return refuse_child();
	if (profile->replay)
		return refuse_file();
	ret = channels_enable(&profile->channels, false);
	if (!__atomic_load_n(&profile->disabled, __ATOMIC_ACQUIRE))
		__atomic_store_n(&profile->stopped_at, clock_now(CLOCK_MONOTONIC),
				 __ATOMIC_RELEASE);
	__atomic_store_n(&profile->disabled, true, __ATOMIC_RELEASE);
	eventfd_write(profile->channels.bell, 1);
	return ret;
}

static bool has_ended(const struct pmuuser_profile *profile)
{
	return __atomic_load_n(&profile->disabled, __ATOMIC_ACQUIRE) ||
	       !profile->channels.nr_watched;
}

static void release_record(struct pmuuser_profile *profile)
{
	if (profile->holding)
		rings_pop(&profile->channels.rings);
	profile->holding = false;
}

/* The trackers write on after a stop, so it is the round after it that empties the rings. */
static bool is_drained(const struct pmuuser_profile *profile)
{
	const struct reader *reader = &profile->reader;

	if (reader->spans.nr_unfinished || reader->aux_at != reader->aux_end ||
	    profile->cut_at != stopped_at(profile))
		return false;
	return (__atomic_load_n(&profile->disabled, __ATOMIC_ACQUIRE) && !profile->in_round) ||
	       rings_are_empty(&profile->channels.rings);
}

int pmuuser_profile_wait(struct pmuuser_profile *profile, int timeout_ms)
{
	bool ended = has_ended(profile);
	int ret;

	if (!*profile->is_opener)
		return refuse_child();
	if (profile->replay)
		return !replay_has_ended(profile->replay);
	release_record(profile);
	ret = channels_wait(&profile->channels, ended || profile->in_round ? 0 : timeout_ms);
	if (ret)
		return ret;
	if (has_ended(profile) && is_drained(profile))
		return 0;
	profile->in_round = false;
	return 1;
}

int pmuuser_profile_fd(const struct pmuuser_profile *profile)
{
	return profile->channels.epoll;
}

static void begin_round(struct pmuuser_profile *profile)
{
	profile->round_stop = stopped_at(profile);
	profile->next_cut = stops_next(&profile->stops, profile->cut_at, profile->round_stop);
	profile->in_round = true;
	profile->reader.stacks.round++;
	rings_begin(&profile->channels.rings);
}

/* Threads that were born while it was disabled are known only now. */
static int end_round(struct pmuuser_profile *profile)
{
	int ret = 0;

	if (__atomic_exchange_n(&profile->seek_waiters, false, __ATOMIC_RELAXED) &&
	    !has_ended(profile))
		ret = find_waiters(profile);
	return ret ?: profile->reader.file ? perfdata_flush(profile->reader.file) : 0;
}

/* perf disables an event that fills its AUX area. */
static int take_aux(struct pmuuser_profile *profile, const struct aux_record *record,
		    const struct source *source, struct ring *ring)
{
	void *bytes;

	if (!ring->aux || record->size > ring->size)
		return 0;
	bytes = reader_aux_room(&profile->reader, record, source);
	if (!bytes)
		return no_memory();
	ring_take_aux(ring, record->offset, record->size, bytes);
	if (profile->reader.file && record->size)
		perfdata_aux(profile->reader.file, record, bytes);
	if (!(record->flags & PERF_AUX_FLAG_TRUNCATED))
		return 0;
	profile->aux_overflows++;
	return has_ended(profile) ? 0 : channels_enable(&profile->channels, true);
}

static int take_record(struct pmuuser_profile *profile, const struct perf_event_header *record,
		       struct ring *ring)
{
	const struct sample_start *sample = (const void *)record;
	const struct channel *channel;
	int ret = 0;

	profile->holding = true;
	if (!record_is_whole(record))
		return 0;
	channel = channels_find(&profile->channels, record->type == PERF_RECORD_SAMPLE ?
							    sample->id :
							    record_end(record)->id);
	if (!channel)
		return 0;
	profile->reader.cgroup = channel->cgroup;
	if (record->type == PERF_RECORD_AUX)
		ret = take_aux(profile, (const void *)record, channel->source, ring);
	return ret ?: reader_take(&profile->reader, record, channel->source);
}

static int next_sample(struct pmuuser_profile *profile)
{
	struct reader *reader = &profile->reader;
	int ret = 0;

	while (!ret && !(ret = reader_take_queued(reader))) {
		const struct perf_event_header *record;
		struct ring *ring;

		release_record(profile);
		if (!profile->in_round) {
			begin_round(profile);
			ret = stacks_tidy(&reader->stacks);
			if (ret)
				break;
		}
		record = rings_peek(&profile->channels.rings, &ring);
		if (profile->cut_at != profile->round_stop &&
		    (!record || ring->time > profile->next_cut)) {
			profile->cut_at = profile->next_cut;
			profile->next_cut =
				stops_next(&profile->stops, profile->cut_at, profile->round_stop);
			if (reader->file)
				perfdata_stop(reader->file, profile->cut_at);
			reader->spans.missed_returns = probes_missed(&profile->plan.calls.probes);
			ret = spans_cut_short(&reader->spans, &reader->tasks, profile->cut_at);
		} else if (record) {
			ret = take_record(profile, record, ring);
		} else {
			/* A loop that has seen a stop must see all that came before it. */
			profile->in_round = false;
			if (profile->round_stop == stopped_at(profile))
				return end_round(profile);
		}
	}
	return ret;
}

int pmuuser_profile_next(struct pmuuser_profile *profile, const struct pmuuser_sample **sample)
{
	int ret = !*profile->is_opener ? refuse_child() :
		  profile->replay      ? replay_next(profile->replay) :
					 next_sample(profile);

	*sample = ret > 0 ? &profile->reader.sample : NULL;
	profile->samples += ret > 0;
	return ret;
}

int pmuuser_profile_read_status(struct pmuuser_profile *profile,
				struct pmuuser_profile_status *status)
{
	fill_status(profile, status);
	if (profile->reader.file && *profile->is_opener && has_ended(profile)) {
		int ret = perfdata_finish(profile->reader.file, status);

		if (ret)
			return ret;
	}
	if (profile->reader.tasks.objects.starved)
		return pmuuser__fail(EMFILE, "some frames have no names, since there were no file "
					     "descriptors to read symbols with; raise 'ulimit -n'");
	return profile->channels.watch ? pmuuser__watch_check(profile->channels.watch) : 0;
}

int pmuuser_profile_source(struct pmuuser_profile *profile, const struct pmuuser_frame *frame,
			   const char **file)
{
	struct stacks *stacks = &profile->reader.stacks;

	*file = NULL;
	if (profile->replay)
		frame = replay_frame(profile->replay, frame);
	return frame ? frame_source(stacks, (struct frame *)frame, file) : 0;
}

int pmuuser_profile_name(struct pmuuser_profile *profile)
{
	if (!*profile->is_opener)
		return refuse_child();
	return profile->replay ? replay_name(profile->replay) :
				 stacks_name(&profile->reader.stacks);
}

int pmuuser_profile_forget(struct pmuuser_profile *profile)
{
	if (!*profile->is_opener)
		return refuse_child();
	if (profile->replay)
		return refuse_file();
	if (profile->reader.file)
		perfdata_forget(profile->reader.file);
	return reader_forget(&profile->reader);
}

const char *pmuuser_profile_event_name(const struct pmuuser_profile *profile, unsigned int index)
{
	const struct plan *plan = &profile->plan;

	return !index ? plan->name : index < plan->nr_events ? plan->events[index] : NULL;
}

const char *pmuuser_profile_left_out(const struct pmuuser_profile *profile, unsigned int index)
{
	const struct texts *left_out = &profile->plan.calls.left_out;

	return index < left_out->count ? left_out->all[index] : NULL;
}

const char *pmuuser_profile_core_type_name(const struct pmuuser_profile *profile, unsigned int type)
{
	const struct pmuuser__machine *machine = profile->plan.machine;

	return type < machine->nr_types ? machine->types[type].name : NULL;
}

const char *pmuuser_profile_process_name(const struct pmuuser_profile *profile, int32_t pid)
{
	const struct thread *leader = tasks_thread(&profile->reader.tasks, pid);

	return leader ? leader->comm : NULL;
}

static bool samples_tracepoint(const struct pmuuser_profile *profile)
{
	return profile->plan.nr_points && profile->plan.options.kind == PMUUSER_PROFILE_EVENT;
}

int pmuuser_profile_field(struct pmuuser_profile *profile, const char *name,
			  struct pmuuser_field *field)
{
	const struct raw_sample *raw = &profile->reader.raw;

	if (!*profile->is_opener)
		return refuse_child();
	if (profile->replay)
		return pmuuser__fail(EOPNOTSUPP,
				     "the fields of a perf.data's samples are not read");
	if (!samples_tracepoint(profile))
		return pmuuser__fail(EINVAL, "only a tracepoint has fields, and '%s' is not one",
				     profile->plan.name);
	if (!profile->holding || !raw->data)
		return pmuuser__fail(EINVAL, "there is no current sample to take '%s' from", name);
	return tracepoint_field(&profile->plan.points[0], raw->data, raw->data_size, name, field);
}

const char *pmuuser_profile_field_name(const struct pmuuser_profile *profile, unsigned int index)
{
	return samples_tracepoint(profile) ?
		       tracepoint_field_name(&profile->plan.points[0], index) :
		       NULL;
}

int pmuuser_profile_watch_lines(struct pmuuser_profile *profile, unsigned int line_bytes)
{
	if (!profile->plan.spe)
		return pmuuser__fail(EINVAL,
				     "only SPE's samples tell of cache lines, and '%s' is not SPE",
				     profile->plan.name);
	if (line_bytes && (line_bytes < 16 || line_bytes > 4096 || line_bytes & (line_bytes - 1)))
		return pmuuser__fail(EINVAL,
				     "the size of a line is a power of two from 16 to 4096, not %u",
				     line_bytes);
	sharing_reset(&profile->reader.sharing, line_bytes ?: DEFAULT_LINE_BYTES);
	return 0;
}

int pmuuser_profile_contended_lines(struct pmuuser_profile *profile,
				    const struct pmuuser_cache_line **lines)
{
	struct sharing *sharing = &profile->reader.sharing;
	int ret = sharing->line_bytes ?
			  sharing_list(sharing) :
			  pmuuser__fail(EINVAL, "call pmuuser_profile_watch_lines() first");

	*lines = ret < 0 ? NULL : sharing->lines;
	return ret;
}
