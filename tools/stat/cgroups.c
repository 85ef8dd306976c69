// SPDX-License-Identifier: MIT
/* pmuuser stat: the cgroups that -G and --for-each-cgroup name. */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "stat/cgroups.h"

#define MAX_CGROUPS 10000
#define SEPARATORS ",\n"

/**
 * struct search - a walk over the hierarchy
 * @cgroups: receives those that match
 * @pattern: a wildcard, unless there is @regex
 * @regex: or NULL
 * @path: the directory at hand
 * @mount_length: that of the mount, which @path starts with
 * @matches: how many there have been
 */
struct search {
	struct cgroups *cgroups;
	const char *pattern;
	const regex_t *regex;
	char path[PATH_MAX];
	size_t mount_length;
	size_t matches;
};

/* One that has just been removed is left out, and one that is named again counts once. */
static int add_one(struct cgroups *cgroups, const char *name, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno == ENOENT ? 0 : complain("cannot look at the cgroup '%s': %m", name);
	for (size_t i = 0; i < cgroups->count; i++)
		if (cgroups->all[i].id == status.st_ino)
			return 0;
	if (cgroups->count == MAX_CGROUPS)
		return complain("at most %d cgroups can be counted at once", MAX_CGROUPS);
	cgroups->all = must(reallocarray(cgroups->all, cgroups->count + 1, sizeof(*cgroups->all)));
	cgroups->all[cgroups->count++] = (struct cgroup){ .name = must(strdup(name)),
							  .path = must(strdup(path)),
							  .id = status.st_ino };
	return 0;
}

static int add_if_matching(struct search *search)
{
	const char *rest = search->path + search->mount_length, *name = *rest ? rest + 1 : "/";
	const char *pattern = search->pattern;
	int flags = FNM_PATHNAME | FNM_NOESCAPE, ret;
	char path[PATH_MAX];

	if (search->regex ? regexec(search->regex, name, 0, NULL, 0) :
			    fnmatch(pattern, *pattern == '/' ? rest : name, flags) &&
				    fnmatch(pattern, search->path, flags))
		return 0;
	/* This finds out whether perf can watch it. */
	ret = pmuuser_cgroup_path(name, path, sizeof(path));
	if (ret)
		return ret == -ENOENT ? 0 : check_library(ret);
	search->matches++;
	return add_one(search->cgroups, name, path);
}

static int is_subdirectory(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0;
}

/* nftw() would stat each of a cgroup's many files, and keeps no order. */
/* NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds it */
static int walk(struct search *search)
{
	size_t length = strlen(search->path), room = sizeof(search->path) - length;
	int count, ret = add_if_matching(search);
	struct dirent **entries;

	count = scandir(search->path, &entries, is_subdirectory, versionsort);
	if (count < 0)
		return ret || errno == ENOENT ?
			       ret :
			       complain("cannot list the cgroups in '%s': %m", search->path);
	for (int i = 0; i < count; i++) {
		if (!ret &&
		    (size_t)snprintf(search->path + length, room, "/%s", entries[i]->d_name) < room)
			ret = walk(search);
		free(entries[i]);
	}
	free(entries);
	search->path[length] = '\0';
	return ret;
}

static int add_matches(struct cgroups *cgroups, const char *pattern, const regex_t *regex)
{
	struct search search = { .cgroups = cgroups, .pattern = pattern, .regex = regex };
	int ret = check_library(pmuuser_cgroup_path("/", search.path, sizeof(search.path)));

	cgroups->listed = true;
	search.mount_length = strlen(search.path);
	ret = ret ?: walk(&search);
	if (!ret && !search.matches)
		return complain("no cgroup under %s matches the %s '%s'", search.path,
				regex ? "regular expression" : "wildcard", pattern);
	return ret;
}

/* As in perf, it is a basic one, and may match any part of a name. */
static int add_regex(struct cgroups *cgroups, const char *pattern)
{
	regex_t regex;
	int ret = regcomp(&regex, pattern, REG_NOSUB);
	char why[128];

	if (ret) {
		regerror(ret, &regex, why, sizeof(why));
		return complain("'%s' is no regular expression: %s", pattern, why);
	}
	ret = add_matches(cgroups, pattern, &regex);
	regfree(&regex);
	return ret;
}

static int add_word(struct cgroups *cgroups, char *word, bool as_perf)
{
	size_t length = strlen(word);
	char path[PATH_MAX];
	int ret = pmuuser_cgroup_path(word, path, sizeof(path));

	if (ret != -ENOENT || !strpbrk(word, as_perf ? "{}[]()|*+?^$" : "*?["))
		return check_library(ret) ?: add_one(cgroups, word, path);
	if (as_perf)
		return add_regex(cgroups, word);
	if (word[length - 1] == '/')
		word[length - 1] = '\0';
	return add_matches(cgroups, word, NULL);
}

int cgroups_add(struct cgroups *cgroups, char *list, bool as_perf)
{
	char path[PATH_MAX], *word;
	int ret = 0;

	if (!list[strspn(list, BLANKS SEPARATORS)])
		return usage_error("the list of cgroups cannot be empty");
	cgroups->listed |= as_perf || cgroups->count;
	/* A cgroup's own name may have a comma in it, or blanks around it. */
	if (strpbrk(list, BLANKS SEPARATORS) && !pmuuser_cgroup_path(list, path, sizeof(path)))
		return add_one(cgroups, list, path);
	for (size_t words = 0; !ret && (word = strsep(&list, SEPARATORS));) {
		word = trim(word);
		if (!*word)
			continue;
		cgroups->listed |= words++ > 0;
		ret = add_word(cgroups, word, as_perf);
	}
	return ret || cgroups->count ? ret : complain("the cgroup has just been removed");
}

bool cgroups_nest(struct cgroups *cgroups)
{
	struct cgroup *end = cgroups->all + cgroups->count;
	bool any = false;

	for (struct cgroup *outer = cgroups->all; outer < end; outer++) {
		size_t length = strlen(outer->path);

		for (struct cgroup *inner = cgroups->all; inner < end; inner++) {
			if (strncmp(inner->path, outer->path, length) != 0 ||
			    inner->path[length] != '/')
				continue;
			if (!inner->above || strlen(inner->above->path) < length)
				inner->above = outer;
			any = true;
		}
	}
	return any;
}

int cgroups_check(const struct cgroups *cgroups)
{
	struct stat status;

	for (size_t i = 0; i < cgroups->count; i++)
		if (!stat(cgroups->all[i].path, &status) && status.st_ino != cgroups->all[i].id)
			return complain(
				"the cgroup '%s' has been removed and made again, and the new "
				"one is not counted; start again, or count its parent",
				cgroups->all[i].name);
	return 0;
}

void cgroups_free(struct cgroups *cgroups)
{
	for (size_t i = 0; i < cgroups->count; i++) {
		free(cgroups->all[i].name);
		free(cgroups->all[i].path);
	}
	free(cgroups->all);
}
