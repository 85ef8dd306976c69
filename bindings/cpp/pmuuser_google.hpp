/* SPDX-License-Identifier: MIT */
/* Counts for Google Benchmark. <pmuuser.hpp> includes this. */
#ifndef PMUUSER_GOOGLE_HPP
#define PMUUSER_GOOGLE_HPP

#include <optional>

#include <pmuuser_set.hpp>

namespace pmu
{

/*
 * Gives a Google Benchmark, whose header this does not need, its counts for each iteration.
 * Loop over it in the place of the State, to count the iterations and nothing else.
 */
template <class State> class BenchmarkCounters
{
public:
	struct Iterator {
		[[gnu::always_inline]] auto operator*() const
		{
			return decltype(*std::declval<State &>().begin())();
		}

		[[gnu::always_inline]] Iterator &operator++()
		{
			--left;
			return *this;
		}

		[[gnu::always_inline]] bool operator!=(const Iterator &) const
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
	[[gnu::always_inline]] Iterator begin()
	{
		if (!state_.KeepRunningBatch(state_.max_iterations))
			return end();
		totals_.fill(0);
		start();
		return { this, static_cast<uint64_t>(state_.max_iterations) };
	}

	[[gnu::always_inline]] Iterator end()
	{
		return { nullptr, 0 };
	}

	/* In the place of State::PauseTiming() and ResumeTiming(). */
	[[gnu::always_inline]] void pause()
	{
		stop();
		paused_ = true;
		state_.PauseTiming();
	}

	[[gnu::always_inline]] void resume()
	{
		state_.ResumeTiming();
		start();
	}

private:
	[[gnu::always_inline]] void end_loop()
	{
		stop();
		state_.KeepRunningBatch(state_.max_iterations);
	}

	[[gnu::always_inline]] void start()
	{
		counting_ = region_.get();
		if (counting_)
			pmuuser_begin(counting_);
	}

	[[gnu::always_inline]] void stop()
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

#endif /* PMUUSER_GOOGLE_HPP */
