// SPDX-License-Identifier: MIT
/*
 * Opening a plan's events. An inherited event can have a ring only if it is
 * bound to a CPU, so a process takes one for each thread and CPU. A lone thread
 * takes one that goes with it, if that can keep to a core type.
 */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "profile/channels.h"
#include "target/event.h"

/* What any user may lock for each CPU; and enough for a burst of copied stacks. */
#define DEFAULT_RING (512 << 10)
#define DEFAULT_DWARF_RING (4 << 20)
/* Those shrink towards the others' size until they add up to no more than this. */
#define DEFAULT_RINGS (32 << 20)
/* For a CPU that is only tracked. */
#define TRACKER_RING (128 << 10)

/*
 * Samples come from @cpus, and from any @cgroup. A program may have started outside
 * those, so mappings are followed on all of @tracked. The first @kept channels are
 * those of the targets before this one.
 */
struct opening {
	struct channels *channels;
	struct plan *plan;
	cpu_set_t cpus;
	cpu_set_t tracked;
	const struct cgroup *cgroup;
	size_t kept;
	size_t ring_bytes;
	bool ring_refused;
};

static bool is_sampled(const struct opening *opening, int cpu)
{
	return cpu < 0 || CPU_ISSET(cpu, &opening->cpus);
}

static size_t ring_size(const struct opening *opening, int cpu)
{
	return is_sampled(opening, cpu) || opening->ring_bytes < TRACKER_RING ?
		       opening->ring_bytes :
		       TRACKER_RING;
}

/* Linux counts each event's losses from 6.0, and reports build-ids from 5.12. */
static int open_event(const struct opening *opening, struct source *source, pid_t tid, int cpu,
		      int leader)
{
	bool in_cgroup = opening->cgroup && source->role != ROLE_TRACK;
	struct perf_scope scope = in_cgroup ? opening->cgroup->scope : on_thread(tid);
	const struct plan *plan = opening->plan;
	const char *name = source->event ? plan->events[source->event] : plan->name;
	struct perf_event_attr *attr = &source->attr;
	int fd;

	scope.cpu = cpu;
	attr->wakeup_watermark = ring_size(opening, cpu) / 4;
	while ((fd = pmuuser__perf_try(attr, scope, leader)) == -EINVAL) {
		if (attr->read_format & PERF_FORMAT_LOST)
			attr->read_format &= ~PERF_FORMAT_LOST;
		else if (attr->build_id)
			attr->build_id = 0;
		else
			break;
	}
	if (fd == -EINVAL && leader >= 0)
		return pmuuser__fail(ENOSPC,
				     "'%s' does not fit in the counters beside the events before "
				     "it; sample fewer at once",
				     name);
	return fd < 0 ? pmuuser__perf_explain(fd, name, attr, scope) : fd;
}

/* The descriptor that is to lead @source, of the channels from number @first on; or -1. */
static int leader_for(const struct channels *channels, size_t first, const struct source *source)
{
	for (size_t i = first; source->grouped && i < channels->count; i++)
		if (channels->all[i].source->grouped &&
		    channels->all[i].source->attr.type == source->attr.type)
			return channels->all[i].fd;
	return -1;
}

static int failed_to(const char *what)
{
	return pmuuser__fail(errno, "cannot %s: %s", what, strerror(errno));
}

/* The first event on a CPU owns the ring, which is why SPE comes before the tracker. */
static int join_ring(struct opening *opening, const struct channel *channel, struct ring *ring)
{
	int ret;

	if (ring->page)
		return ioctl(channel->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ?
			       failed_to("share a ring") :
			       0;
	ret = ring_map(ring, channel->fd, ring_size(opening, ring->cpu),
		       opening->plan->spe && channel->source->role != ROLE_TRACK);
	opening->ring_refused = ret == -EPERM || ret == -ENOMEM;
	if (ret == -EPERM)
		return pmuuser__fail(EACCES,
				     "this user may not lock %zu KiB for each CPU's ring; ask for "
				     "less, or raise 'ulimit -l' or kernel.perf_event_mlock_kb",
				     opening->ring_bytes >> 10);
	return ret ? pmuuser__fail(-ret, "cannot map a ring: %s", strerror(-ret)) : 0;
}

static int add_channel(struct opening *opening, struct source *source, pid_t tid, struct ring *ring,
		       int leader)
{
	struct channels *channels = opening->channels;
	struct channel *channel =
		with_room(channels->all, &channels->room, channels->count, sizeof(*channel));
	int fd;

	if (!channel)
		return no_memory();
	channels->all = channel;
	probes_unlatch(&opening->plan->calls.probes, true);
	fd = open_event(opening, source, tid, ring->cpu, leader);
	probes_unlatch(&opening->plan->calls.probes, false);
	if (fd < 0)
		return fd;
	channel += channels->count++;
	*channel = (struct channel){ .fd = fd, .of = tid < 0 ? ring->cpu : tid, .source = source };
	channel->cgroup = opening->cgroup ? opening->cgroup->name : NULL;
	if (source->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, source->filter))
		return failed_to("choose the syscalls");
	if (ioctl(fd, PERF_EVENT_IOC_ID, &channel->id))
		return failed_to("identify an event");
	return join_ring(opening, channel, ring);
}

static bool suits(const struct opening *opening, const struct source *source, int cpu)
{
	/* One tracker serves every cgroup. */
	if (source == opening->plan->made_up ||
	    (source->role == ROLE_TRACK && opening->cgroup && opening->kept))
		return false;
	if (cpu < 0 || source->role == ROLE_TRACK)
		return true;
	return is_sampled(opening, cpu) &&
	       (!CPU_COUNT(&source->cpus) || CPU_ISSET(cpu, &source->cpus));
}

static int add_thread(void *arg, pid_t tid)
{
	struct opening *opening = arg;
	struct rings *rings = &opening->channels->rings;
	struct plan *plan = opening->plan;
	int ret = 0;

	for (struct ring *ring = rings->all; !ret && ring < rings->all + rings->count; ring++) {
		size_t first = opening->channels->count;
		bool tracked = false;

		for (unsigned int i = 0; !ret && i < plan->nr_sources; i++) {
			struct source *source = &plan->sources[i];

			if (!suits(opening, source, ring->cpu) ||
			    (tracked && source->role == ROLE_TRACK))
				continue;
			ret = add_channel(opening, source, tid, ring,
					  leader_for(opening->channels, first, source));
			tracked |= is_tracking(source);
		}
	}
	return ret;
}

/* The first target's channels own the rings. */
static void close_channels(struct channels *channels, size_t kept)
{
	if (!kept)
		rings_unmap(&channels->rings);
	while (channels->count > kept)
		close(channels->all[--channels->count].fd);
}

static void clear(void *arg)
{
	const struct opening *opening = arg;

	close_channels(opening->channels, opening->kept);
}

static int add_channels(struct opening *opening)
{
	const struct pmuuser_profile_options *options = &opening->plan->options;
	const struct targets *targets = &opening->plan->targets;
	size_t count = targets->nr_pids + targets->nr_cgroups;
	struct pmuuser__inheritance events = { .add = add_thread,
					       .clear = clear,
					       .arg = opening,
					       .from_exec = options->flags &
							    PMUUSER_PROFILE_FROM_EXEC,
					       .one_thread = false };
	int ret = count ? 0 : add_thread(opening, EVERY_THREAD);

	for (size_t i = 0; !ret && i < count; i++) {
		opening->kept = opening->channels->count;
		opening->cgroup = targets->nr_cgroups ? &targets->cgroups[i] : NULL;
		if (options->target == PMUUSER_TARGET_PROCESS)
			ret = pmuuser__attach_threads(targets->pids[i], &events);
		else
			ret = add_thread(opening,
					 opening->cgroup ? EVERY_THREAD : targets->pids[i]);
	}
	return ret;
}

/* Whether perf keeps each event to the CPUs that it suits, without being told which. */
static bool can_follow_thread(const struct plan *plan)
{
	for (unsigned int i = 0; !plan->spe && i < plan->nr_sources; i++)
		if (plan->machine->has_shared_pmu && CPU_COUNT(&plan->sources[i].cpus))
			return false;
	return plan->options.target == PMUUSER_TARGET_THREAD && plan->targets.nr_pids == 1 &&
	       !plan->options.cpus;
}

static int choose_rings(const struct opening *opening)
{
	const struct plan *plan = opening->plan;
	struct rings *rings = &opening->channels->rings;
	int ret = rings_init(rings, CPU_COUNT(&opening->tracked));

	if (ret)
		return ret;
	if (can_follow_thread(plan)) {
		rings->all[rings->count++].cpu = ANY_CPU;
		return 0;
	}
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &opening->tracked))
			rings->all[rings->count++].cpu = cpu;
	return 0;
}

/* A ring has to hold a few of the largest records. */
static size_t least_ring(const struct pmuuser_profile_options *options)
{
	size_t least = options->stacks == PMUUSER_STACKS_DWARF ? 4 * options->stack_bytes : 0;
	size_t size = getpagesize();

	while (size < least || size < options->ring_bytes)
		size *= 2;
	return size;
}

static size_t default_ring(const struct opening *opening)
{
	const struct rings *rings = &opening->channels->rings;
	size_t size = DEFAULT_DWARF_RING, sampled = 0;

	if (opening->plan->options.stacks != PMUUSER_STACKS_DWARF)
		return DEFAULT_RING;
	for (size_t i = 0; i < rings->count; i++)
		sampled += is_sampled(opening, rings->all[i].cpu);
	while (size > DEFAULT_RING && size * sampled > DEFAULT_RINGS)
		size /= 2;
	return size;
}

static int open_channels(struct opening *opening)
{
	const struct pmuuser_profile_options *options = &opening->plan->options;
	size_t least = least_ring(options);

	opening->ring_bytes = options->ring_bytes ? least : default_ring(opening);
	for (;; opening->ring_bytes /= 2) {
		int ret = add_channels(opening);

		if (!opening->ring_refused || opening->ring_bytes <= least)
			return ret;
		opening->ring_refused = false;
		close_channels(opening->channels, 0);
	}
}

static int watch(const struct channels *channels, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	return epoll_ctl(channels->epoll, EPOLL_CTL_ADD, fd, &event) ? failed_to("poll a ring") : 0;
}

static int start_trackers(struct channels *channels)
{
	int ret = watch(channels, channels->bell);

	for (size_t i = 0; !ret && i < channels->count; i++) {
		const struct channel *channel = &channels->all[i];

		if (!is_tracking(channel->source))
			continue;
		if (!channel->source->attr.enable_on_exec &&
		    ioctl(channel->fd, PERF_EVENT_IOC_ENABLE, 0))
			return failed_to("enable an event");
		ret = watch(channels, channel->fd);
		channels->nr_watched++;
	}
	return ret;
}

/* Going offline ends a CPU's events, and no record tells of it. */
static int watch_cpus(struct channels *channels, const struct opening *opening)
{
	bool sampled = false;

	for (size_t i = 0; i < channels->count; i++)
		sampled |= channels->all[i].source->role != ROLE_TRACK;
	if (!sampled)
		return pmuuser__fail(EOPNOTSUPP, "none of those CPUs counts '%s'",
				     opening->plan->name);
	if (opening->plan->options.target != PMUUSER_TARGET_CPUS)
		return 0;
	return pmuuser__watch_open(&channels->watch, &opening->cpus, opening->plan->name);
}

int channels_open(struct channels *channels, struct plan *plan)
{
	struct opening opening = { .channels = channels, .plan = plan };
	int ret;

	channels->epoll = epoll_create1(EPOLL_CLOEXEC);
	channels->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (channels->epoll < 0 || channels->bell < 0)
		return failed_to("prepare to wait");
	/* A task's events can wait on a CPU that is offline. */
	ret = pmuuser__choose_cpus(NULL, plan->options.pid, &opening.tracked);
	if (!ret)
		ret = pmuuser__choose_cpus(plan->options.cpus, plan->options.pid, &opening.cpus);
	if (!ret)
		ret = choose_rings(&opening) ?: open_channels(&opening);
	if (!ret && (plan->options.target == PMUUSER_TARGET_CPUS || plan->options.cpus))
		ret = watch_cpus(channels, &opening);
	return ret ?: start_trackers(channels);
}

void channels_close(struct channels *channels)
{
	close_channels(channels, 0);
	rings_free(&channels->rings);
	free(channels->all);
	pmuuser__watch_close(channels->watch);
	if (channels->epoll >= 0)
		close(channels->epoll);
	if (channels->bell >= 0)
		close(channels->bell);
}

int channels_enable(const struct channels *channels, bool on)
{
	unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

	for (size_t i = 0; i < channels->count; i++)
		if (channels->all[i].source->role != ROLE_TRACK &&
		    ioctl(channels->all[i].fd, request, 0))
			return pmuuser__fail_safely(errno, "cannot enable or disable an event");
	return 0;
}

int channels_wait(struct channels *channels, int timeout_ms)
{
	struct epoll_event events[64];
	int count = epoll_wait(channels->epoll, events, ARRAY_SIZE(events), timeout_ms);
	eventfd_t rings;

	if (count < 0 && errno != EINTR)
		return failed_to("wait for samples");
	for (int i = 0; i < count; i++) {
		if (events[i].data.fd == channels->bell)
			eventfd_read(channels->bell, &rings);
		else if (events[i].events & EPOLLHUP &&
			 !epoll_ctl(channels->epoll, EPOLL_CTL_DEL, events[i].data.fd, NULL))
			channels->nr_watched--;
	}
	return 0;
}

static int by_id(const void *id, const void *channel)
{
	return THREE_WAY(*(const uint64_t *)id, ((const struct channel *)channel)->id);
}

const struct channel *channels_find(const struct channels *channels, uint64_t id)
{
	return bsearch(&id, channels->all, channels->count, sizeof(*channels->all), by_id);
}

struct reading {
	uint64_t count, enabled, running, lost;
};

/* Zero is what the kernel does not say. */
static struct reading read_channel(const struct channel *channel)
{
	struct reading reading = { 0 };

	return read(channel->fd, &reading, sizeof(reading)) > 0 ? reading : (struct reading){ 0 };
}

bool channels_read_lost(const struct channels *channels, uint64_t *samples, uint64_t *others)
{
	bool apart = true;

	for (size_t i = 0; i < channels->count; i++) {
		const struct source *source = channels->all[i].source;

		*(source->role == ROLE_TRACK ? others : samples) +=
			read_channel(&channels->all[i]).lost;
		apart &= source->attr.read_format & PERF_FORMAT_LOST &&
			 is_tracking(source) == (source->role == ROLE_TRACK);
	}
	return apart;
}

/*
 * Each of a thread's events is enabled wherever it runs, and one of them should be
 * running. They start, stop and are read one by one, which a hundredth allows for.
 */
uint64_t channels_read_missed(const struct channels *channels)
{
	const struct channel *channel = channels->all, *end = channel + channels->count;
	uint64_t missed = 0;

	while (channel < end) {
		uint64_t enabled = UINT64_MAX, running = 0;

		for (int of = channel->of; channel < end && channel->of == of; channel++) {
			struct reading reading;

			if (!channel->source->may_wait)
				continue;
			reading = read_channel(channel);
			enabled = reading.enabled < enabled ? reading.enabled : enabled;
			running += reading.running;
		}
		if (enabled != UINT64_MAX && running < enabled - enabled / 100)
			missed += enabled - running;
	}
	return missed;
}
