/* SPDX-License-Identifier: MIT */
/* The profiler for C++17. Link with libpmuuser-profile. */
#ifndef PMUUSER_PROFILE_HPP
#define PMUUSER_PROFILE_HPP

#include <cstddef>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include <pmuuser/profile.h>
#include <pmuuser_error.hpp>

namespace pmu
{

struct Source {
	std::string file;
	int line;
};

/* A field of a tracepoint: a number, a text or some bytes. */
using Field = std::variant<uint64_t, int64_t, std::string, std::vector<uint8_t>>;

/* The frames of @sample, the innermost first. They last until the profile forgets or ends. */
inline std::vector<const pmuuser_frame *> frames(const pmuuser_sample &sample)
{
	return { sample.stack->frames, sample.stack->frames + sample.stack->depth };
}

/*
 * Samples with stacks and symbols. One thread at a time reads it, and any may disable it.
 * A loop over it waits for more until it is disabled or its target has ended.
 */
class Profile
{
public:
	/* A sample lasts until the next is taken. */
	class Iterator
	{
	public:
		using iterator_category = std::input_iterator_tag;
		using value_type = pmuuser_sample;
		using difference_type = std::ptrdiff_t;
		using pointer = const pmuuser_sample *;
		using reference = const pmuuser_sample &;

		reference operator*() const
		{
			return *sample_;
		}

		pointer operator->() const
		{
			return sample_;
		}

		Iterator &operator++()
		{
			do
				sample_ = profile_->next();
			while (!sample_ && profile_->wait());
			return *this;
		}

		void operator++(int)
		{
			++*this;
		}

		bool operator==(const Iterator &other) const
		{
			return sample_ == other.sample_;
		}

		bool operator!=(const Iterator &other) const
		{
			return sample_ != other.sample_;
		}

	private:
		friend class Profile;

		Profile *profile_ = nullptr;
		pointer sample_ = nullptr;
	};

	/* By default, the cycles of this process. */
	explicit Profile(pmuuser_profile_options options = {})
	{
		pmuuser_profile *profile;

		options.size = sizeof(options);
		check(pmuuser_profile_open(&profile, &options));
		profile_.reset(profile);
	}

	/* The samples in a perf.data. */
	static Profile from_file(const std::string &path, uint32_t flags = 0)
	{
		pmuuser_profile *profile;

		check(pmuuser_profile_open_file(&profile, detail::text(path), flags));
		return Profile(profile);
	}

	void enable()
	{
		check(pmuuser_profile_enable(get()));
	}

	void disable()
	{
		check(pmuuser_profile_disable(get()));
	}

	/* The next sample, or nullptr if there is none for now. */
	const pmuuser_sample *next()
	{
		const pmuuser_sample *sample;

		return check(pmuuser_profile_next(get(), &sample)) ? sample : nullptr;
	}

	/* Sleep until there may be more. False if there never will be. */
	bool wait(int timeout_ms = -1)
	{
		return check(pmuuser_profile_wait(get(), timeout_ms));
	}

	Iterator begin()
	{
		Iterator first;

		first.profile_ = this;
		return ++first;
	}

	Iterator end()
	{
		return {};
	}

	/* Nothing, if there is no debugging information for @frame. */
	std::optional<Source> source(const pmuuser_frame &frame)
	{
		const char *file;
		int line = check(pmuuser_profile_source(get(), &frame, &file));

		return line && file ? std::optional(Source{ file, line }) : std::nullopt;
	}

	/* Of the last sample, which must be a tracepoint's. */
	Field field(const std::string &name)
	{
		pmuuser_field found;

		check(pmuuser_profile_field(get(), detail::text(name), &found));
		const auto *bytes = static_cast<const uint8_t *>(found.data);
		switch (found.type) {
		case PMUUSER_FIELD_UNSIGNED:
			return found.number;
		case PMUUSER_FIELD_SIGNED:
			return static_cast<int64_t>(found.number);
		case PMUUSER_FIELD_TEXT:
			return std::string(bytes, bytes + found.length);
		default:
			return std::vector<uint8_t>(bytes, bytes + found.length);
		}
	}

	std::map<std::string, Field> fields()
	{
		std::map<std::string, Field> all;

		for (unsigned int i = 0; const char *each = pmuuser_profile_field_name(get(), i);
		     i++)
			all.emplace(each, field(each));
		return all;
	}

	/* How many samples have been read and lost. */
	pmuuser_profile_status status()
	{
		pmuuser_profile_status result;

		check(pmuuser_profile_read_status(get(), &result));
		return result;
	}

	/* Do the slow naming of the frames that have been given out: see pmuuser_profile_name(). */
	void name()
	{
		check(pmuuser_profile_name(get()));
	}

	/* Free those frames. */
	void forget()
	{
		check(pmuuser_profile_forget(get()));
	}

	/* For the C calls. */
	pmuuser_profile *get() const
	{
		if (!profile_)
			throw Error(EBADF, "the profile has been moved from");
		return profile_.get();
	}

private:
	explicit Profile(pmuuser_profile *profile) : profile_(profile)
	{
	}

	static int check(int ret)
	{
		if (ret < 0)
			throw Error(-ret, pmuuser_profile_error());
		return ret;
	}

	std::unique_ptr<pmuuser_profile, detail::Closer<pmuuser_profile_close>> profile_;
};

} // namespace pmu

#endif /* PMUUSER_PROFILE_HPP */
