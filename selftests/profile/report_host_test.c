// SPDX-License-Identifier: GPL-2.0-only
/* How "pmuuser profile" shortens names, and finds percentiles. */
#include <kselftest_harness.h>

#include "../../tools/profile/list.c"
#include "../../tools/profile/names.c"
#include "../../tools/profile/spread.c"

#define LONG "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"

void *must(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

TEST(long_names_keep_their_scopes)
{
	static const char *const cases[][2] = {
		{ "a::f(int)", "a::f(int)" },
		{ "a::f(" LONG ") const", "a::f(...) const" },
		{ "unsigned long a::b<" LONG ">::f<int>()", "a::b<...>::f<int>()" },
		{ LONG " a::f<" LONG ">(void (*)(int))", "a::f<...>(...)" },
		{ "(anonymous namespace)::f(" LONG ")", "(anonymous namespace)::f(...)" },
		{ "a::operator<(" LONG ")", "a::operator<(...)" },
		{ "bool a::operator<< <" LONG ">(int)", "a::operator<< <...>(int)" },
		{ "a<" LONG ">::operator->()", "a<...>::operator->()" },
		{ "a<" LONG ">::operator()()", "a<...>::operator()()" },
		{ "a<" LONG ">::operator unsigned long()", "a<...>::operator unsigned long()" },
		{ "a::f(" LONG ")::{lambda()#1}::operator()() [clone .cold]",
		  "a::f(...)::{lambda()#1}::operator()() [clone .cold]" },
		{ "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
		  "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop" },
		{ "a<" LONG "::f()", "a<" LONG "::f()" },
		{ "example.org/a/long/path/to/some/package.(*Server).Serve",
		  "example.org/a/long/path/to/some/package.(*Server).Serve" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_STREQ(cases[i][1], shortened(cases[i][0]));
}

TEST(a_function_is_named_with_or_without_its_brackets)
{
	const char *name = "void a::b<" LONG ">::f(long) const";

	EXPECT_TRUE(is_name_of(name, name));
	EXPECT_TRUE(is_name_of("a::b<...>::f(...) const", name));
	EXPECT_TRUE(is_name_of("a::b::f", name));
	EXPECT_FALSE(is_name_of("a::b", name));
	EXPECT_FALSE(is_name_of("f", name));
}

TEST(a_percentile_is_within_a_hundredth)
{
	struct spread halves[2] = { 0 };

	for (uint64_t i = 0; i < 100000; i++)
		spread_add(&halves[i % 2], (i * 7919 % 100000 + 1) * 1000, 1);
	spread_merge(&halves[0], &halves[1]);
	for (unsigned int percent = 1; percent <= 100; percent++) {
		EXPECT_LE(percent * 1000000, spread_percentile(halves, percent));
		EXPECT_GE(percent * 1010000, spread_percentile(halves, percent));
	}
	EXPECT_EQ(100000000, spread_percentile(halves, 100));
	EXPECT_GT(2000, halves[0].count);
	free(halves[0].bins);
	free(halves[1].bins);
}

TEST_HARNESS_MAIN
