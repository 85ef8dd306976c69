// SPDX-License-Identifier: GPL-2.0-only
/* The profiler's check of its options, as it will be built once their structure has grown. */
#include <kselftest_harness.h>

#define pmuuser_profile_options todays_options
#include <pmuuser/profile.h>
#undef pmuuser_profile_options

struct pmuuser_profile_options {
	struct todays_options;
	uint64_t grown;
};

#include "profile/options.c"

/* That of release 1.0.0. */
#define FIRST_SIZE 128

static struct pmuuser_profile_options taken;

static struct {
	struct pmuuser_profile_options known;
	uint64_t later;
} given = { .known.period = 7 };

static int take_options(uint32_t size)
{
	given.known.size = size;
	taken = (struct pmuuser_profile_options){ 0 };
	return options_take(&taken, &given.known);
}

TEST(a_released_caller_gets_the_default_of_a_new_field)
{
	given.known.grown = UINT64_MAX;
	ASSERT_EQ(0, take_options(FIRST_SIZE));
	EXPECT_EQ(7, taken.period);
	EXPECT_EQ(0, taken.grown);
	ASSERT_EQ(0, take_options(sizeof(given.known)));
	EXPECT_EQ(UINT64_MAX, taken.grown);
}

TEST(a_later_caller_may_ask_for_nothing_new)
{
	EXPECT_EQ(0, take_options(sizeof(given)));
	given.later = 1ULL << 63;
	EXPECT_EQ(-E2BIG, take_options(sizeof(given)));
	given.known.reserved[3] = 1ULL << 63;
	EXPECT_EQ(-E2BIG, take_options(FIRST_SIZE));
}

TEST(a_size_that_no_release_had_is_refused)
{
	EXPECT_EQ(-EINVAL, take_options(FIRST_SIZE - 1));
	EXPECT_EQ(-EINVAL, take_options(UINT32_MAX));
}

TEST_HARNESS_MAIN
