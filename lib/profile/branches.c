// SPDX-License-Identifier: MIT
/* The words that choose branch records, which are those of perf record's -j. */
#include "profile/plan.h"

#define KINDS                                                                                   \
	(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | \
	 PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_IND_JUMP |  \
	 PERF_SAMPLE_BRANCH_COND)

static const struct word {
	const char *name;
	uint64_t bit;
} words[] = {
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
};

static int add_word_of(const char *typed, uint64_t *type)
{
	char known[128] = "";

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		const char *rest = pmuuser__after(typed, words[i].name);

		if (rest && !*rest) {
			*type |= words[i].bit;
			return 0;
		}
		pmuuser__append(known, sizeof(known), "%s%s", i ? ", " : "", words[i].name);
	}
	return pmuuser__fail(EINVAL, "'%s' chooses no branches on arm64; give some of %s", typed,
			     known);
}

int branches_parse(const char *list, uint64_t *type)
{
	char *copy = strdup(list), *rest = copy;
	int ret = copy ? 0 : no_memory();

	*type = 0;
	while (!ret && rest) {
		const char *typed = strsep(&rest, "," BLANKS);

		ret = *typed ? add_word_of(typed, type) : 0;
	}
	free(copy);
	if (!ret && !*type)
		return pmuuser__fail(EINVAL, "the list of branches is empty");
	*type |= *type & KINDS ? 0 : PERF_SAMPLE_BRANCH_ANY;
	return ret;
}
