// SPDX-License-Identifier: MIT
/* Finding the file of a library that is given by its name, such as "libc" or "libssl.so.3". */
#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "job.h"

/* @path is the first file that has @name, and @other any second. */
struct search {
	const char *name;
	const char *path;
	const char *other;
	struct stat file;
};

/* "ssl", "libssl" and "libssl.so" all name libssl.so.3, and "libc" does not name libcrypt. */
static bool is_short_for(const char *name, const char *whole)
{
	const char *rest = pmuuser__after(whole, name);

	return rest &&
	       (!*rest || *rest == '.' || (*rest == '-' && isdigit((unsigned char)rest[1])));
}

static bool has_name(const char *path, const char *name)
{
	const char *base = file_name(path), *stem = pmuuser__after(base, "lib");

	return is_short_for(name, base) || (stem && is_short_for(name, stem));
}

static bool is_file(const struct stat *file, const char *path)
{
	struct stat there;

	return !stat(path, &there) && there.st_dev == file->st_dev && there.st_ino == file->st_ino;
}

/* @way leads to the file that its process knows as @path. */
static void consider(struct search *search, const char *path, const char *way)
{
	struct stat file;

	if (stat(way, &file) || (search->path && is_file(&search->file, way)))
		return;
	path = lasting_copy(is_file(&file, path) ? path : way);
	if (search->path) {
		search->other = path;
	} else {
		search->path = path;
		search->file = file;
	}
}

/* A mapping is "START-END rwxp ... PATH". Its own link finds it in a container, or deleted. */
static void search_process(struct search *search, const char *directory)
{
	char way[PATH_MAX], *line = NULL;
	size_t room = 0;
	FILE *maps;

	(void)snprintf(way, sizeof(way), "%s/maps", directory);
	maps = fopen(way, "re");
	while (maps && getline(&line, &room, maps) > 0) {
		char *path = strchr(trim(line), '/'), *rest;
		unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);

		if (!path || rest[3] != 'x')
			continue;
		rest = strstr(path, " (deleted)");
		if (rest)
			*rest = '\0';
		(void)snprintf(way, sizeof(way), "%s/map_files/%lx-%lx", directory, start, end);
		if (has_name(path, search->name))
			consider(search, path, way);
	}
	if (maps)
		fclose(maps);
	free(line);
}

static void search_target(struct search *search, const struct pmuuser_profile_options *options)
{
	char directory[32];
	glob_t all;

	for (uint64_t i = 0; i < options->nr_pids; i++) {
		(void)snprintf(directory, sizeof(directory), "/proc/%d", options->pids[i]);
		search_process(search, directory);
	}
	if (options->nr_pids || glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &all))
		return;
	for (size_t i = 0; i < all.gl_pathc; i++)
		search_process(search, all.gl_pathv[i]);
	globfree(&all);
}

/* The dynamic linker says "NAME => PATH (ADDRESS)" of each, and runs nothing of the program. */
static void list_libraries(const char *program, FILE *listing)
{
	Dl_info loader;
	pid_t pid;

	if (!dladdr((void *)getauxval(AT_BASE), &loader))
		return;
	pid = fork();
	if (!pid) {
		dup2(fileno(listing), STDOUT_FILENO);
		close(STDERR_FILENO);
		execl(loader.dli_fname, loader.dli_fname, "--list", program, NULL);
		_exit(STATUS_CANNOT_EXECUTE);
	}
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

static void search_program(struct search *search, const char *program)
{
	FILE *listing = fdopen(memfd_create("libraries", MFD_CLOEXEC), "r");
	char line[2 * PATH_MAX];

	if (!listing)
		return;
	list_libraries(program, listing);
	rewind(listing);
	while (fgets(line, sizeof(line), listing)) {
		char *path = strchr(line, '/'), *end = strrchr(line, '(');

		if (!path || !end || end < path)
			continue;
		end[-1] = '\0';
		if (has_name(path, search->name))
			consider(search, path, path);
	}
	fclose(listing);
}

static int find_library(const struct pmuuser_profile_options *options, const char *program,
			const char **object)
{
	struct search search = { .name = *object };
	struct stat file;

	if (is_same_name(*object, "kernel") || is_same_name(*object, KERNEL_OBJECT)) {
		*object = KERNEL_OBJECT;
		return 0;
	}
	if (strchr(*object, '/') || (!stat(*object, &file) && S_ISREG(file.st_mode)))
		return 0;
	if (program)
		search_program(&search, program);
	else
		search_target(&search, options);
	if (!search.path)
		return complain("'%s' is no file, and no library that %s; give its path", *object,
				program ? "the program starts with" : "the target has mapped");
	if (search.other)
		return complain("'%s' could be %s or %s; give its path", *object, search.path,
				search.other);
	*object = search.path;
	return 0;
}

/* In the list, the name of a library runs from an '@' to a comma. */
int find_libraries(struct pmuuser_profile_options *options, const char *program)
{
	char *copy = must(strdup(options->function)), *rest = copy, *list = NULL;
	int ret = options->object ? find_library(options, program, &options->object) : 0;
	size_t size;
	FILE *found = must(open_memstream(&list, &size));

	while (!ret && rest) {
		const char *object;

		fputs(strsep(&rest, "@"), found);
		if (!rest)
			break;
		object = trim(strsep(&rest, ","));
		ret = find_library(options, program, &object);
		fprintf(found, "@%s%s", object, rest ? "," : "");
	}
	options->function = lasting_copy(must(fclose(found) ? NULL : list));
	free(list);
	free(copy);
	return ret;
}
