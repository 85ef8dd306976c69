/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_JUDGE_H
#define SELFTESTS_JUDGE_H

#include "play.h"

/* Whether the ADOPTED play is as it must be. If not, it can @explain on stderr. */
bool judge(const struct script *script, const struct outcome *outcomes, bool explain);
/* How many comparisons of each kind have been made. */
void print_comparisons(void);

#endif /* SELFTESTS_JUDGE_H */
