/* SPDX-License-Identifier: MIT */
/* Zones for C++17. <pmuuser.hpp> includes this. */
#ifndef PMUUSER_ZONE_HPP
#define PMUUSER_ZONE_HPP

#include <string_view>

#include <pmuuser.h>
#include <pmuuser_task.hpp>

namespace pmu
{
namespace detail
{

struct OwnFrame {
};

/* clang inlines no caller of this, and so no such coroutine into the frame that holds its state. */
#if defined(__clang__) && defined(PMUUSER_FRAME_MATTERS)
[[gnu::returns_twice, gnu::noinline]] inline OwnFrame own_frame() noexcept
{
	PMUUSER_ZONE_RELOAD();
	return {};
}
#else
constexpr OwnFrame own_frame() noexcept
{
	return {};
}
#endif

} // namespace detail

/*
 * The thread is in the zone for as long as this lives. From C++20, it counts only as a local
 * variable of a function that is no coroutine. Anywhere else, the report says that it did not.
 * The name may be built at run time. For a literal, PMUUSER_ZONE() costs less.
 */
class Zone
{
public:
	[[gnu::always_inline]] explicit Zone(std::string_view name,
					     detail::OwnFrame = detail::own_frame()) noexcept
		: Zone(name.data() ? name.data() : "", name.size(), {})
	{
	}

	[[gnu::always_inline]] ~Zone()
	{
		pmuuser_zone_leave(&token_);
	}

	Zone(const Zone &) = delete;
	Zone &operator=(const Zone &) = delete;

private:
	[[gnu::always_inline]] Zone(const char *name, size_t length, detail::OwnFrame) noexcept
	{
#ifdef PMUUSER_FRAME_MATTERS
		if (!pmuuser_frame_has(&token_)) {
			pmuuser_zone_refuse(name, length);
			return;
		}
#endif
		token_ = pmuuser_zone_enter_bytes(name, length, probe);
	}

	static void probe()
	{
		Zone outer(nullptr, 0, detail::own_frame()), inner(nullptr, 0, detail::own_frame());
	}

	void *token_ = nullptr;
};

} // namespace pmu

#endif /* PMUUSER_ZONE_HPP */
