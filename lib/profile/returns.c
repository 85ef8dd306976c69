// SPDX-License-Identifier: MIT
#include "profile/image.h"

#define A64_RET 0xd65f03c0

static int64_t signed_field(uint32_t word, unsigned int low, unsigned int bits)
{
	return (int32_t)(word << (32 - low - bits)) >> (32 - bits);
}

/* In instructions; 0 for a call, and for all that is not a direct branch. */
static int64_t branch_distance(uint32_t word)
{
	if ((word & 0xfc000000) == 0x14000000) /* b */
		return signed_field(word, 0, 26);
	if ((word & 0xff000000) == 0x54000000 || /* b.cond */
	    (word & 0x7e000000) == 0x34000000) /* cbz, cbnz */
		return signed_field(word, 5, 19);
	if ((word & 0x7e000000) == 0x36000000) /* tbz, tbnz */
		return signed_field(word, 5, 14);
	return 0;
}

/* br, and its kin that authenticate. The kernel cannot probe retaa, which is among them. */
static bool jumps_by_register(uint32_t word)
{
	return (word & 0xfe200000) == 0xd6000000;
}

/* A jump by register from such a place is a switch statement, and not a tail call. */
static bool has_frame(struct image *image, uint64_t address)
{
	struct unwind_rule rule = image_unwind_rule(image, address);

	return rule.cfa_from_fp || rule.cfa_offset;
}

/* How many instructions @function has at *@code. */
static int64_t get_code(struct image *image, const struct symbol *function, const uint32_t **code)
{
	*code = image_a64_code(image, function);
	return *code ? (int64_t)((function->end - function->start) / sizeof(**code)) : 0;
}

bool returns_to_entry(struct image *image, const struct symbol *function)
{
	const uint32_t *code;

	for (int64_t i = get_code(image, function, &code) - 1; i > 0; i--)
		if (branch_distance(code[i]) == -i)
			return true;
	return false;
}

unsigned int returns_find(struct image *image, const struct symbol *function,
			  uint64_t at[MAX_RETURNS])
{
	const uint32_t *code;
	int64_t length = get_code(image, function, &code);
	unsigned int count = 0;

	for (int64_t i = 0; i < length; i++) {
		int64_t target = i + branch_distance(code[i]);
		uint64_t distance = i * sizeof(*code);

		if (code[i] == A64_RET) {
			/* Two probes on one instruction fire in no set order. */
			if (!i || count == MAX_RETURNS)
				return 0;
			at[count++] = distance;
		} else if (jumps_by_register(code[i])) {
			if (!has_frame(image, function->start + distance))
				return 0;
		} else if (target < 0 || target >= length) {
			return 0;
		}
	}
	return count;
}
