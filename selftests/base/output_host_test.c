// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes make a valid JSON string. */
#include <kselftest_harness.h>

#include "base/output.h"

static const char *quoted(const char *text)
{
	static char buffer[256];
	FILE *file = fmemopen(buffer, sizeof(buffer), "w");

	pmuuser__json_text(&(struct json){ .file = file }, NULL, text);
	fclose(file);
	return buffer;
}

TEST(escapes)
{
	EXPECT_STREQ("\"\"", quoted(""));
	EXPECT_STREQ("null", quoted(NULL));
	EXPECT_STREQ("\"a\\\"b\\\\c\\u000a\\u001b\\u007f\"", quoted("a\"b\\c\n\033\177"));
}

TEST(keeps_utf8)
{
	EXPECT_STREQ("\"\u00e9\u20ac\U0010ffff\"", quoted("\u00e9\u20ac\U0010ffff"));
}

TEST(replaces_what_is_not_utf8)
{
	/* Stray, cut short, overlong, a surrogate, and past the last code point. */
	EXPECT_STREQ("\"\\ufffd\\ufffd\"", quoted("\x80\xff"));
	EXPECT_STREQ("\"\\ufffd\\ufffd\\\"\"", quoted("\xe2\x82\""));
	EXPECT_STREQ("\"\\ufffd\"", quoted("\xf0"));
	EXPECT_STREQ("\"\\ufffd\\ufffd\"", quoted("\xc0\xaf"));
	EXPECT_STREQ("\"\\ufffd\\ufffd\\ufffd\"", quoted("\xed\xa0\x80"));
	EXPECT_STREQ("\"\\ufffd\\ufffd\\ufffd\\ufffd\"", quoted("\xf4\x90\x80\x80"));
}

TEST_HARNESS_MAIN
