// SPDX-License-Identifier: GPL-2.0-only
/* The writers of JSON, CSV and tables. Any bytes make a valid JSON string. */
#include <math.h>

#include <kselftest_harness.h>

#include "base/output.h"

static const char *quoted(const char *text)
{
	static char buffer[256];
	FILE *file = fmemopen(buffer, sizeof(buffer), "w");

	pmuuser__json(&(struct pmuuser__json){ .file = file }, "%s", text);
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

static char written[512];

static FILE *memory(void)
{
	return fmemopen(written, sizeof(written), "w");
}

static const char *document(bool compact)
{
	struct pmuuser__json json = { .file = memory(), .compact = compact };

	pmuuser__json(&json, "{%s: %d, rows: [\n", "a:b", true);
	pmuuser__json(&json, "{n: %ju, x: %f}, [%u, %f, %f]", UINT64_MAX, NAN, 7U, 0.5, 1e-9);
	pmuuser__json(&json, "], none: [\n]}");
	fclose(json.file);
	return written;
}

TEST(json_nests)
{
	EXPECT_STREQ("{\"a:b\": true, \"rows\": [\n"
		     "  {\"n\": 18446744073709551615, \"x\": null},\n"
		     "  [7, 0.500000, 1.00e-09]\n"
		     "], \"none\": []}\n",
		     document(false));
	EXPECT_EQ(NULL, strstr(document(true), ": "));
}

TEST(csv_keeps_text_as_text)
{
	struct pmuuser__table csv = { .file = memory(), .separator = ";" };

	pmuuser__cells(&csv, "a||%s|%s|%s", "b;c", "=1", "d\"|e");
	pmuuser__cells(&csv, "%f|%f\n", -1.0, NAN);
	fclose(csv.file);
	EXPECT_STREQ("a;;\"b;c\";\"'=1\";\"d\"\"|e\";-1.000000;\n", written);
}

static void fill(struct pmuuser__table *table, const void *arg)
{
	pmuuser__cells(table, "name||%5s|%%\n", "n");
	pmuuser__cells(table, "%s||%u|%.1f%%\n", "\u00e9|\n", 12U, 0.01);
	pmuuser__cells(table, "%s||%u|\n", "far too wide", 3U);
}

TEST(columns_fit_their_cells)
{
	struct pmuuser__table table = { .file = memory(), .left = BIT(0), .widest = 8 };

	pmuuser__table(&table, fill, NULL);
	fclose(table.file);
	EXPECT_STREQ("name      n     %\n"
		     "\u00e9|?      12  0.0%\n"
		     "far too wide      3\n",
		     written);
}

TEST_HARNESS_MAIN
