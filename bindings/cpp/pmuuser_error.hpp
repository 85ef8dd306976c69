/* SPDX-License-Identifier: MIT */
/* How the C++ classes fail. <pmuuser.hpp> includes this. */
#ifndef PMUUSER_ERROR_HPP
#define PMUUSER_ERROR_HPP

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

#include <pmuuser.h>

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

/* For a list or a path that C lets be NULL. */
inline const char *text_or_null(const std::string &string)
{
	return string.empty() ? nullptr : text(string);
}

template <auto Close> struct Closer {
	template <class T> void operator()(T *object) const
	{
		Close(object);
	}
};

} // namespace detail

} // namespace pmu

#endif /* PMUUSER_ERROR_HPP */
