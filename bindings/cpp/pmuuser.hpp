/* SPDX-License-Identifier: MIT */
/* libpmuuser for C++17. docs/cpp.md is the manual. C has taken the name "pmuuser". */
#ifndef PMUUSER_HPP
#define PMUUSER_HPP

#include <array>
#include <cerrno>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

#include <pmuuser.h>
#include <pmuuser_zone.hpp>

#define PMUUSER_ALWAYS_INLINE inline __attribute__((__always_inline__))

namespace pmu
{

/* code() is the errno, and what() the library's sentence. */
class Error : public std::system_error
{
public:
	Error(int number, const std::string &message)
		: std::system_error(number, std::generic_category()), message_(message)
	{
	}

	const char *what() const noexcept override
	{
		return message_.what();
	}

private:
	std::runtime_error message_;
};

namespace detail
{

[[noreturn]] inline void fail(int ret)
{
	throw Error(-ret, pmuuser_error());
}

inline int check(int ret)
{
	if (ret < 0)
		fail(ret);
	return ret;
}

inline const char *text(const std::string &string)
{
	if (string.find('\0') != std::string::npos)
		throw Error(EINVAL, "a name or list has a NUL in it");
	return string.c_str();
}

template <auto Close> struct Closer {
	template <class T> void operator()(T *object) const
	{
		Close(object);
	}
};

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
	PMUUSER_ALWAYS_INLINE uint64_t read(unsigned int index) const
	{
		if (index >= PMUUSER_MAX_EVENTS)
			refuse_index(index);
		return readers_[index].call(readers_[index].arg);
	}

	/* Every count, in the order of the list, into an array or a vector with room for them. */
	template <class Array> PMUUSER_ALWAYS_INLINE void read_all(Array &counts) const
	{
		const pmuuser *set = get();

		if (std::size(counts) < open_->size)
			refuse_room(std::size(counts));
		detail::check(pmuuser_read_all(set, std::data(counts)));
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
		Counts counts;

		read_all(values);
		for (unsigned int i = 0; i < open_->size; i++)
			counts[pmuuser_name(get(), i)] = values[i];
		return counts;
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

		PMUUSER_ALWAYS_INLINE ~Scope()
		{
			status_.ret = pmuuser_end(region_);
			if (status_.ret < 0)
				snprintf(status_.message, sizeof(status_.message), "%s",
					 pmuuser_error());
		}

	private:
		friend class Region;

		PMUUSER_ALWAYS_INLINE Scope(pmuuser_region *region, Status &status)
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

	[[nodiscard]] PMUUSER_ALWAYS_INLINE Scope scope()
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

/* Stop the compiler from dropping the work that made @value. */
template <class T> PMUUSER_ALWAYS_INLINE void keep(const T &value)
{
	/* Given the choice of a register, GCC copies a large value. */
	if constexpr (std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(void *))
		__asm__ __volatile__("" : : "r,m"(value) : "memory");
	else
		__asm__ __volatile__("" : : "m"(value) : "memory");
}

/* It keeps its strings and samples alive. */
struct Result : pmuuser_result {
	std::shared_ptr<const pmuuser_harness> harness;
};

/* Measures callables on each core type. */
class Harness
{
public:
	explicit Harness(const std::string &events, pmuuser_harness_options options = {})
	{
		pmuuser_harness *harness;

		options.size = sizeof(options);
		detail::check(pmuuser_harness_open(
			&harness, events.empty() ? nullptr : detail::text(events), &options));
		harness_.reset(harness, pmuuser_harness_close);
	}

	Harness(Harness &&) = default;
	Harness &operator=(Harness &&) = default;

	/* Have each later run set @variable to each of @values in turn. */
	Harness &sweep(const std::string &parameter, uint64_t &variable,
		       const std::vector<uint64_t> &values)
	{
		detail::check(pmuuser_harness_sweep(get(), detail::text(parameter), &variable,
						    values.data(), values.size()));
		return *this;
	}

	/* Have later runs give their counts for each @unit too, of which a call has @amount. */
	Harness &per(const std::string &unit, uint64_t &amount)
	{
		detail::check(pmuuser_harness_per(get(), detail::text(unit), &amount));
		return *this;
	}

	/* What @function returns is kept, and what it throws passes through. */
	template <class Function> Harness &run(const std::string &name, Function function)
	{
		auto nothing = [] {};

		detail::check(pmuuser_harness_run_against(get(), detail::text(name), call<Function>,
							  call<decltype(nothing)>, &function));
		return *this;
	}

	std::vector<Result> results() const
	{
		std::vector<Result> results;

		while (const pmuuser_result *result = pmuuser_harness_result(get(), results.size()))
			results.push_back({ *result, harness_ });
		return results;
	}

	void print(unsigned int format = PMUUSER_FORMAT_SUMMARY, FILE *file = stdout) const
	{
		detail::check(pmuuser_harness_print(get(), file, format));
	}

	pmuuser_harness *get() const
	{
		if (!harness_)
			throw Error(EBADF, "the harness has been moved from");
		return harness_.get();
	}

private:
	template <class Function> static void call(void *arg)
	{
		Function &function = *static_cast<Function *>(arg);

		if constexpr (std::is_void_v<decltype(function())>)
			function();
		else
			keep(function());
	}

	std::shared_ptr<pmuuser_harness> harness_;
};

/*
 * Gives a Google Benchmark, whose header this does not need, its counts for each iteration.
 * Loop over it in the place of the State, to count the iterations and nothing else.
 */
template <class State> class BenchmarkCounters
{
public:
	struct Iterator {
		PMUUSER_ALWAYS_INLINE auto operator*() const
		{
			return decltype(*std::declval<State &>().begin())();
		}

		PMUUSER_ALWAYS_INLINE Iterator &operator++()
		{
			--left;
			return *this;
		}

		PMUUSER_ALWAYS_INLINE bool operator!=(const Iterator &) const
		{
			if (__builtin_expect(left != 0, 1))
				return true;
			if (counters)
				counters->end_loop();
			return false;
		}

		BenchmarkCounters *counters;
		uint64_t left;
	};

	BenchmarkCounters(State &state, const std::string &events) : state_(state)
	{
		try {
			pmuuser_region *region;

			set_.emplace(events);
			detail::check(pmuuser_region_open(&region, set_->get()));
			region_.reset(region);
		} catch (const Error &error) {
			fail(error.what());
		}
		start();
	}

	BenchmarkCounters(const BenchmarkCounters &) = delete;
	BenchmarkCounters &operator=(const BenchmarkCounters &) = delete;

	~BenchmarkCounters()
	{
		using Counter = typename decltype(state_.counters)::mapped_type;

		stop();
		for (unsigned int i = 0; region_ && i < pmuuser_size(set_->get()); i++)
			state_.counters[pmuuser_name(set_->get(), i)] =
				Counter(totals_[i], Counter::kAvgIterations);
		/* Nothing tells of a State::PauseTiming(), so say that one would not be heeded. */
		if (region_)
			state_.counters["includes_paused"] =
				Counter(!paused_, Counter::kAvgThreads);
	}

	/* The State sees one batch, so its clocks start and stop outside the counts. */
	PMUUSER_ALWAYS_INLINE Iterator begin()
	{
		if (!state_.KeepRunningBatch(state_.max_iterations))
			return end();
		totals_.fill(0);
		start();
		return { this, static_cast<uint64_t>(state_.max_iterations) };
	}

	PMUUSER_ALWAYS_INLINE Iterator end()
	{
		return { nullptr, 0 };
	}

	/* In the place of State::PauseTiming() and ResumeTiming(). */
	PMUUSER_ALWAYS_INLINE void pause()
	{
		stop();
		paused_ = true;
		state_.PauseTiming();
	}

	PMUUSER_ALWAYS_INLINE void resume()
	{
		state_.ResumeTiming();
		start();
	}

private:
	PMUUSER_ALWAYS_INLINE void end_loop()
	{
		stop();
		state_.KeepRunningBatch(state_.max_iterations);
	}

	PMUUSER_ALWAYS_INLINE void start()
	{
		counting_ = region_.get();
		if (counting_)
			pmuuser_begin(counting_);
	}

	PMUUSER_ALWAYS_INLINE void stop()
	{
		if (counting_)
			add(pmuuser_end(counting_));
	}

	void add(int status)
	{
		counting_ = nullptr;
		if (status < 0)
			return fail(pmuuser_error());
		for (unsigned int i = 0; i < pmuuser_size(set_->get()); i++)
			totals_[i] += region_->counts[i];
	}

	void fail(const char *message)
	{
		state_.SkipWithError(message);
		region_.reset();
	}

	State &state_;
	std::optional<Set> set_;
	detail::RegionPtr region_;
	pmuuser_region *counting_ = nullptr;
	std::array<uint64_t, PMUUSER_MAX_EVENTS> totals_{};
	bool paused_ = false;
};

} // namespace pmu

#undef PMUUSER_ALWAYS_INLINE

#endif /* PMUUSER_HPP */
