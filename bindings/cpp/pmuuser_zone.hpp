/* SPDX-License-Identifier: MIT */
/* Zones for C++17. <pmuuser.hpp> includes this. */
#ifndef PMUUSER_ZONE_HPP
#define PMUUSER_ZONE_HPP

#include <string_view>

#include <pmuuser.h>

namespace pmu
{

/*
 * The thread is in the zone for as long as this lives, which must not be across a co_await.
 * The name may be built at run time. For a literal, PMUUSER_ZONE() costs less.
 */
class Zone
{
public:
	[[gnu::always_inline]] explicit Zone(std::string_view name) noexcept
		: Zone(name.data() ? name.data() : "", name.size())
	{
	}

	[[gnu::always_inline]] ~Zone()
	{
		pmuuser_zone_leave(&token_);
	}

	Zone(const Zone &) = delete;
	Zone &operator=(const Zone &) = delete;

private:
	[[gnu::always_inline]] Zone(const char *name, size_t length) noexcept
		: token_(pmuuser_zone_enter_bytes(name, length, probe))
	{
	}

	static void probe()
	{
		Zone outer(nullptr, 0), inner(nullptr, 0);
	}

	void *token_;
};

} // namespace pmu

#endif /* PMUUSER_ZONE_HPP */
