// SPDX-License-Identifier: GPL-2.0-only
/* Coroutines take turns on a thread. It prints each zone's calls and units of work, and the notes. */
#include <cstring>
#include <memory>
#include <thread>

#include <sys/mman.h>

#include <pmuuser_zone.hpp>

struct Promise;

struct Task {
	using promise_type = pmu::Zoned<Promise>;

	~Task()
	{
		handle.destroy();
	}

	/* As a library's would, it hands over to the task, which hands back at its end. */
	auto operator co_await() &&;

	std::coroutine_handle<Promise> handle;
};

struct Promise {
	struct Return : std::suspend_always {
		std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> self) noexcept
		{
			return self.promise().caller;
		}
	};

	Task get_return_object()
	{
		return { std::coroutine_handle<Promise>::from_promise(*this) };
	}

	std::suspend_always initial_suspend()
	{
		return {};
	}

	Return final_suspend() noexcept
	{
		return {};
	}

	std::suspend_always yield_value(int)
	{
		return {};
	}

	void return_void()
	{
	}

	void unhandled_exception()
	{
		throw;
	}

	std::coroutine_handle<> caller = std::noop_coroutine();
};

auto Task::operator co_await() &&
{
	struct Call : std::suspend_always {
		std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller)
		{
			callee.promise().caller = caller;
			return callee;
		}

		std::coroutine_handle<Promise> callee;
	};

	return Call{ {}, handle };
}

struct Throws : std::suspend_always {
	void await_suspend(std::coroutine_handle<>)
	{
		throw 1;
	}
};

/* A unit of work is more page faults than all else that a zone here could take. */
static const int UNIT = 200;

[[gnu::noinline]] static void work(int units)
{
	for (int i = 0; i < units * UNIT; i++) {
		void *page = mmap(nullptr, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*static_cast<volatile char *>(page) = 1;
		munmap(page, 1);
	}
}

static inline void plain()
{
	PMUUSER_ZONE("plain");
	pmu::Zone built(std::string("built"));

	work(1);
}

static Task guarded()
{
	for (int i = 0; i < 2; i++) {
		plain();
		co_yield 0;
	}
	PMUUSER_ZONE("macro");
	pmu::Zone zone("class");
	auto boxed = std::make_unique<pmu::Zone>("heap");

	co_await std::suspend_always();
}

static Task child()
{
	co_await pmu::in_zone("child");
	work(3);
}

static Task zoned()
{
	work(1);
	co_await pmu::in_zone("task");
	work(1);
	co_await std::suspend_never();
	co_await std::suspend_always();
	work(1);
	co_yield 0;
	co_await child();
	try {
		co_await Throws();
	} catch (int) {
		work(1);
	}
	co_await pmu::in_zone("last");
	work(1);
	co_yield 0;
	throw 1;
}

/* So simple that clang may keep its state in the caller's frame, and inline it there. */
struct Brief {
	struct promise_type : Promise {
		Brief get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}

		std::suspend_always final_suspend() noexcept
		{
			return {};
		}

		void unhandled_exception()
		{
		}
	};

	~Brief()
	{
		handle.destroy();
	}

	std::coroutine_handle<promise_type> handle;
};

static Brief brief() noexcept
{
	PMUUSER_ZONE("elided");

	co_yield 0;
}

static Brief brief_class() noexcept
{
	pmu::Zone zone("elided class");

	co_yield 0;
}

/* Like an executor's tasks, it has its state on the heap. */
static Task (*volatile spawn_guarded)() = guarded;

static void take_turns()
{
	Task first = spawn_guarded(), second = zoned(), dropped = zoned();

	while (!first.handle.done()) {
		first.handle.resume();
		work(1);
	}
	second.handle.resume();
	work(1);
	std::thread([&] { second.handle.resume(); }).join();
	second.handle.resume();
	try {
		second.handle.resume();
	} catch (int) {
		work(1);
	}
	dropped.handle.resume();
}

template <Brief (*Start)()> [[gnu::noinline]] static void elide()
{
	Brief task = Start();

	task.handle.resume();
	work(1);
	task.handle.resume();
}

int main()
{
	pmuuser_zone_report *report;
	char path[64];

	if (pmuuser_zones_start("page-faults", nullptr, PMUUSER_ZONES_QUIET) < 0)
		return puts(pmuuser_error()), 1;
	take_turns();
	elide<brief>();
	elide<brief_class>();
	if (pmuuser_zones_snapshot(&report, nullptr, nullptr, PMUUSER_ZONES_ENDED) < 0)
		return puts(pmuuser_error()), 1;
	for (size_t i = 0; i < report->nr_zones; i++) {
		const pmuuser_zone *zone = report->zones[i];

		printf("%s %d %d\n", pmuuser_zone_path(zone, path, sizeof(path)),
		       int(zone->all->calls),
		       zone->all->calls ? int(zone->all->total[0] / UNIT) : 0);
	}
	for (size_t i = 0; i < report->nr_notes; i++)
		printf("%.*s\n", int(strcspn(report->notes[i], ",")), report->notes[i]);
	pmuuser_zones_free(report);
}
