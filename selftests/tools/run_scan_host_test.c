// SPDX-License-Identifier: GPL-2.0-only
/* What "pmuuser run" finds in ELF files, whole and damaged. */
#include <stdarg.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#undef ARRAY_SIZE
#undef __printf
#include "run/scan.c"

static char complaint[512];

int complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(complaint, sizeof(complaint), format, args);
	va_end(args);
	return STATUS_FAILED;
}

/* The code fills more than one of the scanner's reads, and a constant follows it. */
struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr section;
	uint32_t code[CHUNK + 1];
	uint32_t constant;
};

static struct image image_ending_with(uint32_t instruction)
{
	const size_t code = offsetof(struct image, code), size = (CHUNK + 1) * sizeof(uint32_t);

	return (struct image){
		.header.e_phoff = offsetof(struct image, segment),
		.header.e_phnum = 1,
		.header.e_shoff = offsetof(struct image, section),
		.header.e_shnum = 1,
		.segment = { PT_LOAD, PF_R | PF_X, code, 0x10000, .p_filesz = size + 4 },
		.section = { 0, SHT_PROGBITS, SHF_EXECINSTR, 0x10000, code, size },
		.code[CHUNK] = instruction,
	};
}

/* The complaint, or "" if the first @size bytes would be served. */
static const char *verdict(const struct image *image, size_t size)
{
	int fd = memfd_create("image", 0);
	bool served;

	write(fd, image, size);
	served = run_scan_code(fd, "image");
	close(fd);
	return served ? "" : complaint;
}

#define WRITE_PMCR 0xd51b9c00

TEST(names_each_kind_of_access)
{
	/* Encodings from the assembler. */
	static const struct {
		uint32_t instruction;
		const char *words;
	} cases[] = {
		{ 0xd53b9d03, NULL }, /* mrs x3, pmccntr_el0 */
		{ 0xd53b9e00, NULL }, /* mrs x0, pmuserenr_el0 */
		{ 0xd53be040, NULL }, /* mrs x0, cntvct_el0 */
		{ 0xd51bd040, NULL }, /* msr tpidr_el0, x0 */
		{ 0xd51b9d1f, "writes pmccntr_el0 at 0x14000," },
		{ WRITE_PMCR, "writes pmcr_el0" },
		{ 0xd53b9c00, "reads pmcr_el0" },
		{ 0xd53b9d40, "reads pmxevcntr_el0" },
		{ 0xd53be800, "reads pmevcntr0_el0" },
		{ 0xd53bebc0, "reads pmevcntr30_el0" },
		{ 0xd51beca0, "writes pmevtyper5_el0" },
		{ 0xd51befe0, "writes pmccfiltr_el0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct image image = image_ending_with(cases[i].instruction);
		const char *said = verdict(&image, sizeof(image));
		const char *words = cases[i].words;

		EXPECT_STREQ(words ?: "", words && strstr(said, words) ? words : said);
	}
}

TEST(skips_constants_unless_the_sections_are_stripped)
{
	struct image image = image_ending_with(0);

	image.constant = WRITE_PMCR;
	EXPECT_STREQ("", verdict(&image, sizeof(image)));
	image.header.e_shnum = 0;
	EXPECT_STRNE("", verdict(&image, sizeof(image)));
}

TEST(survives_damage)
{
	struct image image = image_ending_with(WRITE_PMCR);

	for (size_t size = 0; size < offsetof(struct image, code[2]); size++)
		EXPECT_STREQ("", verdict(&image, size));
	image.section.sh_size = UINT64_MAX;
	EXPECT_STRNE("", verdict(&image, sizeof(image)));
	image.header.e_shoff = UINT64_MAX;
	image.header.e_phnum = UINT16_MAX;
	EXPECT_STRNE("", verdict(&image, sizeof(image)));
}

TEST_HARNESS_MAIN
