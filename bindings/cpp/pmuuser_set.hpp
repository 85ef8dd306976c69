/* SPDX-License-Identifier: MIT */
/* Sets and regions for C++17. <pmuuser.hpp> includes this. */
#ifndef PMUUSER_SET_HPP
#define PMUUSER_SET_HPP

#include <array>
#include <iterator>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <pmuuser_error.hpp>

namespace pmu
{

namespace detail
{

using MetricsPtr = std::unique_ptr<pmuuser_metrics, Closer<pmuuser_metrics_close>>;
using RegionPtr = std::unique_ptr<pmuuser_region, Closer<pmuuser_region_close>>;

} // namespace detail

/* The names of the machine's core types, in the order of their first CPUs. */
inline std::vector<std::string> core_types()
{
	std::vector<std::string> names(detail::check(pmuuser_core_types()));

	for (unsigned int type = 0; type < names.size(); type++)
		names[type] = pmuuser_core_type_name(type);
	return names;
}

/* The events to count for some metrics, after any @events of one's own. */
inline std::string metric_events(const std::string &list, const std::string &events = "")
{
	pmuuser_metrics *metrics;

	detail::check(pmuuser_metrics_open(&metrics, detail::text(list), detail::text(events)));
	return pmuuser_metrics_events(detail::MetricsPtr(metrics).get());
}

/* A value is NaN if a divisor was zero, or a core type has no formula. */
struct Metric {
	double all;
	std::map<std::string, double> by_core_type;
};

using Counts = std::map<std::string, uint64_t>;

/* Counters for the thread that makes it, or attached to another. Any thread may read it. */
class Set
{
public:
	explicit Set(const std::string &events, unsigned int flags = 0)
	{
		pmuuser *set;

		detail::check(pmuuser_open(&set, detail::text(events), flags));
		adopt(set);
	}

	static Set attach(const std::string &events, pid_t tid, unsigned int flags = 0)
	{
		pmuuser *set;

		detail::check(pmuuser_attach(&set, detail::text(events), tid, flags));
		return Set(set);
	}

	static Set attach_process(const std::string &events, pid_t pid, unsigned int flags = 0)
	{
		pmuuser *set;

		detail::check(pmuuser_attach_process(&set, detail::text(events), pid, flags));
		return Set(set);
	}

	/* Whatever runs on @cpus, such as "0-3,6", or on all; and if @cgroup is given, in that. */
	static Set attach_cpus(const std::string &events, const std::string &cpus = "",
			       const std::string &cgroup = "", unsigned int flags = 0)
	{
		pmuuser *set;

		detail::check(pmuuser_attach_cpus(&set, detail::text(events),
						  detail::text_or_null(cpus),
						  detail::text_or_null(cgroup), flags));
		return Set(set);
	}

	Set(Set &&other) noexcept : readers_(other.readers_), open_(std::move(other.open_))
	{
		other.close();
	}

	Set &operator=(Set &&other) noexcept
	{
		if (this != &other) {
			readers_ = other.readers_;
			open_ = std::move(other.open_);
			other.close();
		}
		return *this;
	}

	/* Every later call throws. A Region keeps the counters for as long as it lives. */
	void close() noexcept
	{
		readers_.fill({ refuse_closed, nullptr });
		open_.reset();
	}

	/* As cheap as pmuuser_read(): what could go wrong has been settled in the reader. */
	[[gnu::always_inline]] uint64_t read(unsigned int index) const
	{
		if (index >= PMUUSER_MAX_EVENTS)
			refuse_index(index);
		return readers_[index].call(readers_[index].arg);
	}

	/* Every count, in the order of the list, into an array or a vector with room for them. */
	template <class Array> [[gnu::always_inline]] void read_all(Array &counts) const
	{
		const pmuuser *set = get();

		if (std::size(counts) < open_->size)
			refuse_room(std::size(counts));
		detail::check(pmuuser_read_all(set, std::data(counts)));
	}

	/* The register and nothing else. Any thread but the owner gets SIGILL or nonsense. */
	[[gnu::always_inline]] uint64_t raw(unsigned int index) const
	{
		return pmuuser_raw(get(), index);
	}

	uint64_t raw_diff(unsigned int index, uint64_t before, uint64_t after) const
	{
		return pmuuser_raw_diff(get(), known(index), before, after);
	}

	uint64_t operator[](const std::string &event) const
	{
		return read(index(event));
	}

	unsigned int index(const std::string &event) const
	{
		return detail::check(pmuuser_index(get(), detail::text(event)));
	}

	std::vector<std::string> names() const
	{
		std::vector<std::string> names(pmuuser_size(get()));

		for (unsigned int i = 0; i < names.size(); i++)
			names[i] = pmuuser_name(get(), i);
		return names;
	}

	Counts counts() const
	{
		uint64_t values[PMUUSER_MAX_EVENTS];

		read_all(values);
		return by_name(values);
	}

	/* For the set's own thread: leave the current counts for snapshot(). */
	void publish()
	{
		detail::check(pmuuser_publish(get()));
	}

	/* For any thread: the counts that were last left, with no syscall and no interrupt. */
	Counts snapshot() const
	{
		uint64_t values[PMUUSER_MAX_EVENTS];

		detail::check(pmuuser_snapshot(get(), values));
		return by_name(values);
	}

	/* 1 for an exact count, and less for one that PMUUSER_ESTIMATE has scaled up. */
	double coverage(unsigned int index) const
	{
		return pmuuser_coverage(get(), known(index));
	}

	pmuuser_sched sched() const
	{
		pmuuser_sched sched;

		detail::check(pmuuser_read_sched(get(), &sched));
		return sched;
	}

	/* By event, and then by core type. An event that cannot be split has none. */
	std::map<std::string, Counts> split() const
	{
		uint64_t values[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES];
		std::map<std::string, Counts> split;

		detail::check(pmuuser_read_split(get(), values));
		for (unsigned int i = 0; i < pmuuser_size(get()); i++)
			split[pmuuser_name(get(), i)] =
				values[i][0] == UINT64_MAX ? Counts() : by_core_type(values[i]);
		return split;
	}

	/* The set must have the metric_events() of @list. */
	std::map<std::string, Metric> metrics(const std::string &list) const
	{
		pmuuser_metric_value values[PMUUSER_MAX_METRICS];
		std::map<std::string, Metric> result;
		pmuuser_metrics *opened;

		detail::check(pmuuser_metrics_open_for(&opened, detail::text(list), get()));
		detail::MetricsPtr metrics(opened);
		detail::check(pmuuser_metrics_read(opened, get(), values));
		for (unsigned int i = 0; const char *name = pmuuser_metrics_name(opened, i); i++)
			result.emplace(name,
				       Metric{ values[i].all, by_core_type(values[i].core_types) });
		return result;
	}

	void enable()
	{
		detail::check(pmuuser_enable(get()));
	}

	void disable()
	{
		detail::check(pmuuser_disable(get()));
	}

	void reset()
	{
		detail::check(pmuuser_reset(get()));
	}

	bool uses_module() const
	{
		return pmuuser_path(get()) == PMUUSER_PATH_MODULE;
	}

	/* For the C calls. */
	pmuuser *get() const
	{
		if (!open_)
			refuse_closed(nullptr);
		return open_->set.get();
	}

private:
	friend class Region;

	struct Event {
		const pmuuser *set;
		unsigned int index;
	};

	struct Open {
		std::unique_ptr<pmuuser, detail::Closer<pmuuser_close>> set;
		std::array<Event, PMUUSER_MAX_EVENTS> events;
		unsigned int size;
	};

	explicit Set(pmuuser *set)
	{
		adopt(set);
	}

	void adopt(pmuuser *set)
	{
		decltype(Open::set) owned(set);

		open_ = std::make_shared<Open>();
		open_->set = std::move(owned);
		open_->size = pmuuser_size(set);
		for (unsigned int i = 0; i < PMUUSER_MAX_EVENTS; i++) {
			open_->events[i] = { set, i };
			if (uses_module() && pmuuser_is_direct(set, i))
				detail::check(
					pmuuser_reader_with(set, i, read_or_throw, &readers_[i]));
			else
				readers_[i] = { read_event, &open_->events[i] };
		}
	}

	unsigned int known(unsigned int index) const
	{
		if (index >= pmuuser_size(get()))
			refuse_index(index);
		return index;
	}

	Counts by_name(const uint64_t *values) const
	{
		Counts counts;

		for (unsigned int i = 0; i < open_->size; i++)
			counts[pmuuser_name(get(), i)] = values[i];
		return counts;
	}

	static uint64_t read_or_throw(const pmuuser *set, unsigned int index)
	{
		uint64_t counts[PMUUSER_MAX_EVENTS];

		detail::check(pmuuser_read_all(set, counts));
		return counts[index];
	}

	static uint64_t read_event(const void *arg)
	{
		auto [set, index] = *static_cast<const Event *>(arg);
		uint64_t count;

		if (index >= pmuuser_size(set))
			refuse_index(index);
		count = pmuuser_is_direct(set, index) ? pmuuser_read(set, index) : UINT64_MAX;
		return count == UINT64_MAX ? read_or_throw(set, index) : count;
	}

	[[noreturn]] static void refuse_index(unsigned int index)
	{
		throw std::out_of_range("the set has no event " + std::to_string(index));
	}

	[[noreturn]] void refuse_room(size_t room) const
	{
		throw std::out_of_range("the set has " + std::to_string(open_->size) +
					" events, and the array has room for " +
					std::to_string(room));
	}

	[[noreturn]] static uint64_t refuse_closed(const void *)
	{
		throw Error(EBADF, "the set is closed");
	}

	template <class T> static std::map<std::string, T> by_core_type(const T *values)
	{
		/* Never destroyed, since a set may be read while the program exits. */
		static const auto &names = *new std::vector<std::string>(core_types());
		std::map<std::string, T> result;

		for (const std::string &name : names)
			result.emplace_hint(result.end(), name, *values++);
		return result;
	}

	std::array<pmuuser_reader, PMUUSER_MAX_EVENTS> readers_{};
	std::shared_ptr<Open> open_;
};

/* The counts of the last scope(), less what an empty one counts. For the set's own thread. */
class Region
{
	/* A destructor cannot throw, so a failure waits here to be asked for. */
	struct Status {
		int ret = -EINVAL;
		char message[256] = "no scope of the region has ended yet";
	};

public:
	class Scope
	{
	public:
		Scope(const Scope &) = delete;
		Scope &operator=(const Scope &) = delete;

		[[gnu::always_inline]] ~Scope()
		{
			status_.ret = pmuuser_end(region_);
			if (status_.ret < 0)
				snprintf(status_.message, sizeof(status_.message), "%s",
					 pmuuser_error());
		}

	private:
		friend class Region;

		[[gnu::always_inline]] Scope(pmuuser_region *region, Status &status)
			: region_(region), status_(status)
		{
			pmuuser_begin(region);
		}

		pmuuser_region *region_;
		Status &status_;
	};

	explicit Region(const Set &set) : set_(set.open_, set.get())
	{
		pmuuser_region *region;

		detail::check(pmuuser_region_open_with(&region, set_.get(), probe));
		region_.reset(region);
	}

	Region(const Region &) = delete;
	Region &operator=(const Region &) = delete;

	[[nodiscard]] [[gnu::always_inline]] Scope scope()
	{
		return Scope(region_.get(), status_);
	}

	uint64_t operator[](const std::string &event) const
	{
		return get().counts[detail::check(pmuuser_index(set_.get(), detail::text(event)))];
	}

	/* Whether the thread was switched out. The counts are still its own, but its caches were not. */
	bool disturbed() const
	{
		return get().switches;
	}

	const pmuuser_region &get() const
	{
		if (status_.ret < 0)
			throw Error(-status_.ret, status_.message);
		return *region_;
	}

private:
	static int probe(pmuuser_region *region)
	{
		Status status;

		{
			Scope empty(region, status);
		}
		/* A tail call would move this function's epilogue into the interval. */
		__asm__ __volatile__("" : : : "memory");
		return status.ret;
	}

	std::shared_ptr<const pmuuser> set_;
	detail::RegionPtr region_;
	Status status_;
};

} // namespace pmu

#endif /* PMUUSER_SET_HPP */
