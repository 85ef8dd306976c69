// SPDX-License-Identifier: MIT
#include "profile/image.h"

#define A64_RET 0xd65f03c0
#define MAX_FUNCTIONS 64

/*
 * @functions are the one that is called, and all that its jumps have led to so far.
 * @grows says that the last branch was a call of Go's runtime for more stack.
 */
struct search {
	struct image *image;
	struct returns *returns;
	const struct symbol *functions[MAX_FUNCTIONS];
	unsigned int count;
	bool grows;
};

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

/* retaa, retab, and their forms that are signed with the PC too. The kernel can probe none. */
static bool returns_and_authenticates(uint32_t word)
{
	return (word & 0xfffffbe0) == 0xd65f0be0 || (word & 0xffc0001f) == 0x5500001f;
}

/* br, its kin that authenticate, and a ret to some other register. */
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

static bool add_return(struct search *search, uint64_t address)
{
	struct returns *returns = search->returns;

	for (unsigned int i = 0; i < returns->count; i++)
		if (returns->at[i] == address)
			return true;
	/* Two probes on one instruction fire in no set order. */
	if (address == search->functions[0]->start || returns->count == MAX_RETURNS)
		return false;
	returns->at[returns->count++] = address;
	return true;
}

static bool add_target(struct search *search, uint64_t address)
{
	const struct symbol *target;

	search->returns->loops |= address == search->functions[0]->start;
	for (unsigned int i = 0; i < search->count; i++)
		if (address >= search->functions[i]->start && address < search->functions[i]->end)
			return true;
	target = image_function_at(search->image, address);
	if (!target || search->count == MAX_FUNCTIONS)
		return false;
	search->functions[search->count++] = target;
	return true;
}

static bool calls_for_more_stack(const struct search *search, uint64_t address, uint32_t word)
{
	const struct symbol *target;

	if ((word & 0xfc000000) != 0x94000000) /* bl */
		return false;
	target = symbols_find(image_symbols(search->image),
			      address + signed_field(word, 0, 26) * sizeof(word));
	return target && pmuuser__after(target->name, "runtime.morestack");
}

/* False if the instruction at @address leads where the search cannot follow. */
static bool follow(struct search *search, uint64_t address, uint32_t word)
{
	int64_t distance = branch_distance(word);

	/* A Go function then starts again, and that start counts in the place of the first. */
	if (search->grows && distance) {
		search->grows = false;
		if (address + distance * sizeof(word) == search->functions[0]->start)
			return true;
	}
	search->grows |= calls_for_more_stack(search, address, word);
	if (word == A64_RET)
		return add_return(search, address);
	if (returns_and_authenticates(word)) {
		search->returns->authenticates = true;
		return false;
	}
	if (jumps_by_register(word))
		return has_frame(search->image, address);
	return !distance || add_target(search, address + distance * sizeof(word));
}

void returns_find(struct image *image, const struct symbol *function, struct returns *returns)
{
	struct search search = { image, returns, { function }, 1, false };

	*returns = (struct returns){ 0 };
	for (unsigned int i = 0; i < search.count; i++) {
		const struct symbol *next = search.functions[i];
		const uint32_t *code = image_a64_code(image, next);

		returns->hidden |= !code;
		for (uint64_t at = next->start; code && at + sizeof(*code) <= next->end;
		     at += sizeof(*code))
			returns->hidden |= !follow(&search, at, *code++);
	}
	returns->hidden |= !returns->count;
}
