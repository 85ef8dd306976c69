/* SPDX-License-Identifier: MIT */
/* Zones for C++20's coroutines. <pmuuser.hpp> includes this. Before C++20 it is empty. */
#ifndef PMUUSER_TASK_HPP
#define PMUUSER_TASK_HPP

#ifdef __cpp_impl_coroutine

#include <coroutine>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <pmuuser.h>

namespace pmu
{

/* Only a coroutine whose promise is Zoned can await this. */
struct [[nodiscard("in_zone() does nothing without co_await")]] InZone
{
	std::string name;
};

/*
 * From "co_await pmu::in_zone(name)" to its end, or to the next such line, the coroutine is in the
 * zone whenever it runs. Each stretch between two suspensions is a call.
 */
inline InZone in_zone(std::string name)
{
	return { std::move(name) };
}

namespace detail
{

/* A coroutine's zone, if it has one. It is open only while the coroutine runs. */
class TaskZone
{
public:
	void rename(std::string name) noexcept
	{
		leave();
		name_ = std::move(name);
		enter();
	}

	[[gnu::always_inline]] void enter() noexcept
	{
		if (name_ && !token_)
			token_ = pmuuser_zone_enter_bytes(name_->data(), name_->size(), probe);
	}

	[[gnu::always_inline]] void leave() noexcept
	{
		pmuuser_zone_leave(&token_);
		token_ = nullptr;
	}

	void finish() noexcept
	{
		leave();
		name_.reset();
	}

private:
	static void probe()
	{
		void *outer = pmuuser_zone_enter_bytes(nullptr, 0, probe);
		void *inner = pmuuser_zone_enter_bytes(nullptr, 0, probe);

		pmuuser_zone_leave(&inner);
		pmuuser_zone_leave(&outer);
	}

	std::optional<std::string> name_;
	void *token_ = nullptr;
};

/* What co_await makes of its operand. */
template <class Awaitable> decltype(auto) awaiter_of(Awaitable &&operand)
{
	if constexpr (requires { std::forward<Awaitable>(operand).operator co_await(); })
		return std::forward<Awaitable>(operand).operator co_await();
	else if constexpr (requires { operator co_await(std::forward<Awaitable>(operand)); })
		return operator co_await(std::forward<Awaitable>(operand));
	else
		return (operand);
}

/* Awaits what @make returns, outside the zone. That need not be movable, so it is made in place. */
template <class Promise, class Awaitable, bool NoThrow> class Outside
{
public:
	template <class Make>
	Outside(Promise &promise, TaskZone &zone, Make make)
		: promise_(promise), zone_(zone), operand_(make()),
		  awaiter_(awaiter_of(std::forward<Awaitable>(operand_)))
	{
	}

	Outside(const Outside &) = delete;
	Outside &operator=(const Outside &) = delete;

	~Outside() = default;

	bool await_ready() noexcept(NoThrow)
	{
		return awaiter_.await_ready();
	}

	/* Another thread may resume the coroutine before this returns, so the zone is left first. */
	auto await_suspend(std::coroutine_handle<>) noexcept(NoThrow)
	{
		auto handle = std::coroutine_handle<Promise>::from_promise(promise_);

		zone_.leave();
#ifdef __cpp_exceptions
		if constexpr (!NoThrow) {
			try {
				return awaiter_.await_suspend(handle);
			} catch (...) {
				/* The coroutine goes on, with no await_resume(). */
				zone_.enter();
				throw;
			}
		}
#endif
		return awaiter_.await_suspend(handle);
	}

	decltype(auto) await_resume() noexcept(NoThrow)
	{
		zone_.enter();
		return awaiter_.await_resume();
	}

private:
	Promise &promise_;
	TaskZone &zone_;
	Awaitable operand_;
	decltype(awaiter_of(std::declval<Awaitable>())) awaiter_;
};

/* Naming a member of this is ambiguous just when Promise has one too. */
struct Transforms {
	void await_transform();
};

template <class Promise> struct BothTransform : Promise, Transforms {
};

template <class Promise>
concept takes_any_operand = requires
{
	&BothTransform<Promise>::await_transform;
};

} // namespace detail

/* A promise that does what Promise does, and lets its coroutine await in_zone(). */
template <class Promise> class Zoned : public Promise
{
	template <bool NoThrow = false, class Make> auto outside(Make make)
	{
		return detail::Outside<Promise, decltype(make()), NoThrow>(*this, zone_, make);
	}

	detail::TaskZone zone_;

public:
	using Promise::Promise;

	std::suspend_never await_transform(InZone zone) noexcept
	{
		zone_.rename(std::move(zone.name));
		return {};
	}

	template <class Operand>
	auto
	await_transform(Operand &&operand) requires(!std::is_same_v<std::decay_t<Operand>, InZone>)
	{
		return outside([&]() -> decltype(auto) {
			if constexpr (detail::takes_any_operand<Promise>)
				return std::forward<Operand>(operand);
			else
				return Promise::await_transform(std::forward<Operand>(operand));
		});
	}

	template <class Value> auto yield_value(Value &&value)
	{
		return outside([&]() -> decltype(auto) {
			return Promise::yield_value(std::forward<Value>(value));
		});
	}

	auto initial_suspend()
	{
		return outside([&]() -> decltype(auto) { return Promise::initial_suspend(); });
	}

	auto final_suspend() noexcept
	{
		zone_.finish();
		return outside<true>([&]() -> decltype(auto) { return Promise::final_suspend(); });
	}

	/* If Promise's throws, there is no final_suspend(). */
	void unhandled_exception()
	{
		zone_.finish();
		Promise::unhandled_exception();
	}
};

} // namespace pmu

#endif /* __cpp_impl_coroutine */

#endif /* PMUUSER_TASK_HPP */
