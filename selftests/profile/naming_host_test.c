// SPDX-License-Identifier: GPL-2.0-only
/* Lists of functions, and their wildcards. */
#include <kselftest_harness.h>

#include "profile/naming.c"

TEST(a_comma_in_a_name_does_not_end_it)
{
	static const char *const names[] = {
		"plain",
		"f(int, long)",
		"std::map<int, long>::at",
		"a::operator<(a const&, a const&)",
		"a::operator<<",
		"a::operator->",
		"a::operator,(int)",
		"operator",
		"get[a,b]*",
		"free@/odd (path/libc.so",
		"last",
	};
	char text[512] = "", *list = text;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		list += sprintf(list, "%s%s", i ? "," : "", names[i]);
	list = text;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name = list ? take_name(&list) : "nothing";

		ASSERT_STREQ(names[i], name);
	}
	EXPECT_EQ(NULL, list);
}

TEST(a_wildcard_need_not_cover_the_types)
{
	static const struct {
		const char *pattern, *shown;
		bool matches;
	} cases[] = {
		{ "shop::*", "shop::basket::add(int)", true },
		{ "*::add", "shop::basket::add(int) const", true },
		{ "shop::*::add", "unsigned long shop::basket<int, long>::add<char>(int)", true },
		{ "ad?", "(anonymous namespace)::add(int)", true },
		{ "*::name", "a::name[abi:cxx11]()", true },
		{ "*(int)", "add(int)", true },
		{ "*::add", "shop::basket::address(int)", false },
		{ "*::add", "f(shop::add)", false },
		{ "*int*", "add(int)", false },
		{ "std::*", "std::string shop::name<int>()", false },
		{ "*4shop*", "shop::add()", false },
		{ "_ZN4shop*", "shop::add()", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		bool matches = name_matches(cases[i].pattern, "_ZN4shop3addEv", cases[i].shown);

		EXPECT_EQ(cases[i].matches, matches) TH_LOG("case %zu", i);
	}
}

TEST_HARNESS_MAIN
