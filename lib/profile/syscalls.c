// SPDX-License-Identifier: MIT
/* The names of syscalls, and the kernel's filter for a list of them. */
#include <asm/unistd.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "profile/plan.h"
#include "profile/tasks.h"

#define NR_SYSCALLS 1024

/* The build makes the list from the kernel's headers. */
const char *pmuuser_profile_syscall_name(unsigned int number)
{
	static const char *const names[] = {
#include <syscall-names.h>
	};

	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}

const char *syscall_name(struct tasks *tasks, int64_t number, bool compat)
{
	char text[48];

	if (!compat && (uint64_t)number < NR_SYSCALLS && pmuuser_profile_syscall_name(number))
		return pmuuser_profile_syscall_name(number);
	(void)snprintf(text, sizeof(text), "syscall%s_%" PRId64, compat ? "32" : "", number);
	return tasks_keep_name(tasks, text);
}

/* arm64 has only the later form of many, such as openat for open and ppoll for poll. */
static int no_such_syscall(const char *typed)
{
	const char *like = NULL;

	for (unsigned int number = 0; number < NR_SYSCALLS; number++) {
		const char *name = pmuuser_profile_syscall_name(number);

		if (name && strcasestr(name, typed) && (!like || strlen(name) < strlen(like)))
			like = name;
	}
	if (like)
		return pmuuser__fail(ENOENT, "there is no syscall '%s' here; did you mean '%s'?",
				     typed, like);
	return pmuuser__fail(ENOENT, "there is no syscall '%s' here", typed);
}

static int choose(bool chosen[NR_SYSCALLS], const char *typed)
{
	bool found = false;

	if (!typed[strspn(typed, "0123456789")]) {
		unsigned long number = strtoul(typed, NULL, 10);

		if (number >= NR_SYSCALLS)
			return no_such_syscall(typed);
		chosen[number] = true;
		return 0;
	}
	for (unsigned int number = 0; number < NR_SYSCALLS; number++) {
		const char *name = pmuuser_profile_syscall_name(number);

		if (name && !fnmatch(typed, name, FNM_CASEFOLD)) {
			chosen[number] = true;
			found = true;
		}
	}
	return found ? 0 : no_such_syscall(typed);
}

/* rt_sigreturn forgets its number before it ends. */
static bool write_filter(const bool chosen[NR_SYSCALLS], char filter[FILTER_SIZE])
{
	stpcpy(filter, chosen[__NR_rt_sigreturn] ? "id==-1" : "");
	for (unsigned int first = 0, last; first < NR_SYSCALLS; first = last + 1) {
		for (last = first; chosen[last] && last + 1 < NR_SYSCALLS && chosen[last + 1];)
			last++;
		if (!chosen[first])
			continue;
		pmuuser__append(filter, FILTER_SIZE, "%s", *filter ? "||" : "");
		if (first == last)
			pmuuser__append(filter, FILTER_SIZE, "id==%u", first);
		else
			pmuuser__append(filter, FILTER_SIZE, "id>=%u&&id<=%u", first, last);
	}
	return strlen(filter) < FILTER_SIZE - 1;
}

int syscalls_filter(const char *list, char filter[FILTER_SIZE])
{
	bool chosen[NR_SYSCALLS] = { false };
	char *copy = strdup(list), *rest = copy;
	int ret = copy ? 0 : no_memory();

	while (!ret && rest) {
		const char *typed = strsep(&rest, "," BLANKS);

		ret = *typed ? choose(chosen, typed) : 0;
	}
	free(copy);
	if (!ret && !write_filter(chosen, filter))
		return pmuuser__fail(E2BIG, "the list of syscalls is too long for the kernel");
	return ret || *filter ? ret : pmuuser__fail(EINVAL, "the list of syscalls is empty");
}
