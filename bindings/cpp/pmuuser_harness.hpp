/* SPDX-License-Identifier: MIT */
/* Pinning and the harness for C++17. <pmuuser.hpp> includes this. */
#ifndef PMUUSER_HARNESS_HPP
#define PMUUSER_HARNESS_HPP

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <pmuuser_error.hpp>

namespace pmu
{

/* Bind the calling thread to one CPU, or to those of one of the core_types(). */
inline void pin_cpu(unsigned int cpu)
{
	detail::check(pmuuser_pin_cpu(cpu));
}

inline void pin_core_type(unsigned int core_type)
{
	detail::check(pmuuser_pin_core_type(core_type));
}

/* Give it back the CPUs that it had before the first of those. */
inline void unpin()
{
	detail::check(pmuuser_unpin());
}

/* Stop the compiler from dropping the work that made @value. */
template <class T> [[gnu::always_inline]] inline void keep(const T &value)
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
	const pmuuser_result *original;
};

/* Measures callables on each core type. */
class Harness
{
public:
	explicit Harness(const std::string &events, pmuuser_harness_options options = {})
	{
		pmuuser_harness *harness;

		options.size = sizeof(options);
		detail::check(
			pmuuser_harness_open(&harness, detail::text_or_null(events), &options));
		harness_.reset(harness, pmuuser_harness_close);
	}

	/*
	 * All of a benchmark's main(), with the command line of pmuuser_harness_start().
	 * It calls @benchmarks with a Harness, and returns the status to exit with.
	 */
	template <class Benchmarks>
	static int main(int argc, char *const *argv, Benchmarks benchmarks,
			const std::string &events = "", pmuuser_harness_options options = {})
	{
		try {
			pmuuser_harness *started;
			int status;

			options.size = sizeof(options);
			status = pmuuser_harness_start(&started, argc, argv,
						       detail::text_or_null(events), &options);
			if (!started)
				return status;
			Harness harness(started);
			benchmarks(harness);
			return pmuuser_harness_finish(harness.get());
		} catch (const std::exception &error) {
			(void)fprintf(stderr, "%s: %s\n", argc > 0 ? argv[0] : "benchmark",
				      error.what());
			return 1;
		}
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

	/* And a second, at each value of the first. */
	Harness &sweep2(const std::string &parameter, uint64_t &variable,
			const std::vector<uint64_t> &values)
	{
		detail::check(pmuuser_harness_sweep2(get(), detail::text(parameter), &variable,
						     values.data(), values.size()));
		return *this;
	}

	/* Have later runs measure a single case again. */
	Harness &end_sweep()
	{
		detail::check(pmuuser_harness_sweep(get(), nullptr, nullptr, nullptr, 0));
		return *this;
	}

	/* Have later runs give their counts for each @unit too, of which a call has @amount. */
	Harness &per(const std::string &unit, uint64_t &amount)
	{
		detail::check(pmuuser_harness_per(get(), detail::text(unit), &amount));
		return *this;
	}

	Harness &end_per()
	{
		detail::check(pmuuser_harness_per(get(), nullptr, nullptr));
		return *this;
	}

	/* Have later runs call @setup before each call, and not count it. An empty one ends that. */
	Harness &setup(std::function<void()> setup)
	{
		detail::check(pmuuser_harness_setup(get(), nullptr));
		setup_ = std::move(setup);
		return *this;
	}

	/* What @function returns is kept, and what it throws passes through. */
	template <class Function> Harness &run(const std::string &name, Function function)
	{
		auto nothing = [] {};
		Alone<Function, decltype(nothing)> calls{ std::move(function), nothing, &setup_ };

		return run_calls(name, calls);
	}

	/* The same, less what @baseline counts. */
	template <class Function, class Baseline>
	Harness &run_against(const std::string &name, Function function, Baseline baseline)
	{
		Rivals<Function, Baseline> calls{ &setup_, std::move(function),
						  std::move(baseline) };

		return run_calls(name, calls);
	}

	/* One of the options' metrics, for the case and core type of @result. */
	double metric(const Result &result, const std::string &name) const
	{
		double value;

		detail::check(
			pmuuser_harness_metric(get(), result.original, detail::text(name), &value));
		return value;
	}

	std::vector<Result> results() const
	{
		std::vector<Result> results;

		while (const pmuuser_result *result = pmuuser_harness_result(get(), results.size()))
			results.push_back({ *result, harness_, result });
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
	/* The function is first, so that it costs no instruction to find. */
	template <class Function, class Baseline> struct Alone {
		Function function;
		Baseline baseline;
		std::function<void()> *setup;
	};

	/* Neither is first, so that they cost the same to find. */
	template <class Function, class Baseline> struct Rivals {
		std::function<void()> *setup;
		Function function;
		Baseline baseline;
	};

	/* The setup knows the type of one run's argument, so it must not outlast that run. */
	struct EndSetup {
		void operator()(pmuuser_harness *harness) const
		{
			pmuuser_harness_setup(harness, nullptr);
		}
	};

	explicit Harness(pmuuser_harness *harness) : harness_(harness, pmuuser_harness_close)
	{
	}

	template <class Calls> Harness &run_calls(const std::string &name, Calls &calls)
	{
		std::unique_ptr<pmuuser_harness, EndSetup> with_setup(setup_ ? get() : nullptr);

		if (with_setup)
			pmuuser_harness_setup(get(), [](void *arg) {
				(*static_cast<Calls *>(arg)->setup)();
			});
		detail::check(pmuuser_harness_run_against(get(), detail::text(name),
							  call<Calls, &Calls::function>,
							  call<Calls, &Calls::baseline>, &calls));
		return *this;
	}

	template <class Calls, auto Member> static void call(void *arg)
	{
		auto &function = static_cast<Calls *>(arg)->*Member;

		if constexpr (std::is_void_v<decltype(function())>)
			function();
		else
			keep(function());
	}

	std::function<void()> setup_;
	std::shared_ptr<pmuuser_harness> harness_;
};

} // namespace pmu

#endif /* PMUUSER_HARNESS_HPP */
