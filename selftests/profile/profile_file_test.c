// SPDX-License-Identifier: GPL-2.0-only
/* libpmuuser-profile: several events, and reading back what it has saved. */
#include <errno.h>

#include <kselftest_harness.h>
#include <pmuuser/profile.h>

#include "jit.h"

#define FILE_NAME "/tmp/profile_file_test.data"
#define MILLION (1000000 / STRIDE)

KEPT void before(void)
{
	stride(2 * MILLION);
}

KEPT void after(void)
{
	stride(4 * MILLION);
}

/* Add each event's weight in the two functions to @weights. */
static int add_up(struct pmuuser_profile *profile, uint64_t weights[2][2])
{
	const struct pmuuser_sample *sample;
	int ret;

	while ((ret = pmuuser_profile_next(profile, &sample)) > 0) {
		const char *name = sample->stack->frames[0]->function ?: "";

		if (strcmp(sample->name, pmuuser_profile_event_name(profile, sample->event)) != 0)
			return -EINVAL;
		if (!strcmp(name, "before") || !strcmp(name, "after"))
			weights[sample->event][*name == 'a'] += sample->weight;
	}
	return ret;
}

TEST(a_file_has_the_stacks_that_were_forgotten)
{
	struct pmuuser_profile_options options = { .size = sizeof(options),
						   .target = PMUUSER_TARGET_THREAD,
						   .event = "cycles,instructions",
						   .period = 100003,
						   .perf_data = FILE_NAME };
	uint64_t live[2][2] = { 0 }, saved[2][2] = { 0 };
	struct pmuuser_profile *profile;

	ASSERT_EQ(0, pmuuser_profile_open(&profile, &options));
	before();
	ASSERT_EQ(0, add_up(profile, live));
	ASSERT_EQ(0, pmuuser_profile_forget(profile));
	after();
	pmuuser_profile_disable(profile);
	ASSERT_EQ(0, add_up(profile, live));
	pmuuser_profile_close(profile);
	EXPECT_LT(0, live[0][0]);
	EXPECT_LT(3700000, live[1][1]);
	EXPECT_GT(4300000, live[1][1]);

	ASSERT_EQ(0, pmuuser_profile_open_file(&profile, FILE_NAME, 0));
	unlink(FILE_NAME);
	EXPECT_STREQ("instructions", pmuuser_profile_event_name(profile, 1));
	EXPECT_EQ(NULL, pmuuser_profile_event_name(profile, 2));
	EXPECT_EQ(-EINVAL, pmuuser_profile_enable(profile));
	while (pmuuser_profile_wait(profile, -1) > 0)
		ASSERT_EQ(0, add_up(profile, saved));
	EXPECT_EQ(0, memcmp(live, saved, sizeof(live)));
	pmuuser_profile_close(profile);
}

TEST(what_is_no_profile_is_refused)
{
	struct pmuuser_profile *profile;

	EXPECT_EQ(-ENOENT, pmuuser_profile_open_file(&profile, "/no/such/file", 0));
	EXPECT_EQ(-EISDIR, pmuuser_profile_open_file(&profile, "/", 0));
	EXPECT_EQ(-EBADMSG, pmuuser_profile_open_file(&profile, "/dev/null", 0));
	EXPECT_EQ(-EBADMSG, pmuuser_profile_open_file(&profile, "/dev/zero", 0));
	EXPECT_EQ(-EINVAL, pmuuser_profile_open_file(&profile, NULL, 0));
	EXPECT_EQ(NULL, profile);
}

TEST_HARNESS_MAIN
