// SPDX-License-Identifier: MIT
/* From a list of names and wildcards to the functions that they stand for, and their probes. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/calls.h"

#define OR_REPLACE \
	"or if nothing throws through it, give --replace-return (PMUUSER_PROFILE_REPLACE_RETURN)"

/* A file, or the kernel, which has no @image and whose symbols are @kallsyms. */
struct probed {
	struct probed *next;
	const char *path;
	struct stat file;
	int fd;
	struct image *image;
	struct symbols kallsyms;
};

/* @typed is its name in the list, unless only a wildcard has matched it. */
struct choice {
	const struct probed *in;
	struct symbol *symbol;
	const char *typed;
};

struct chooser {
	struct calls *calls;
	bool may_replace;
	struct probed *files;
	unsigned int nr_in_kernel;
	unsigned int count;
	struct choice all[PMUUSER_PROFILE_MAX_FUNCTIONS];
};

int texts_add(struct texts *texts, const char *text)
{
	char **all = with_room(texts->all, &texts->room, texts->count, sizeof(*all));

	if (!all)
		return no_memory();
	texts->all = all;
	all[texts->count] = strdup(text);
	if (!all[texts->count])
		return no_memory();
	texts->count++;
	return 0;
}

static void texts_free(struct texts *texts)
{
	while (texts->count)
		free(texts->all[--texts->count]);
	free(texts->all);
	*texts = (struct texts){ 0 };
}

static int read_kernel(struct probed *kernel)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	int ret;

	if (!file)
		return pmuuser__fail(errno, "cannot read /proc/kallsyms: %s", strerror(errno));
	ret = symbols_read_kallsyms(&kernel->kallsyms, file);
	(void)fclose(file);
	if (!ret && !kernel->kallsyms.count)
		return pmuuser__fail(EACCES, "the kernel hides where its functions are; run as "
					     "root, with kernel.kptr_restrict below 2");
	return ret;
}

static int read_file(struct probed *probed)
{
	const char *path = probed->path;

	probed->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (probed->fd < 0)
		return pmuuser__fail(errno, "cannot read '%s': %s", path, strerror(errno));
	probed->image = image_open(probed->fd, path);
	if (!probed->image)
		return pmuuser__fail(ENOEXEC, "'%s' is not a program or library in ELF", path);
	return image_load(probed->image);
}

/* Two paths to one file share an entry, so that no function is probed twice. */
static int find_probed(struct chooser *chooser, const char *path, struct probed **result)
{
	bool kernel = !strcmp(path, KERNEL_OBJECT);
	struct stat file = { 0 };

	if (!kernel && stat(path, &file))
		return pmuuser__fail(errno, "cannot read '%s': %s", path, strerror(errno));
	for (*result = chooser->files; *result; *result = (*result)->next)
		if ((*result)->file.st_dev == file.st_dev && (*result)->file.st_ino == file.st_ino)
			return 0;
	*result = calloc(1, sizeof(**result));
	if (!*result)
		return no_memory();
	**result = (struct probed){ .next = chooser->files, .path = path, .file = file };
	chooser->files = *result;
	return kernel ? read_kernel(*result) : read_file(*result);
}

static struct symbols *symbols_of(struct probed *probed)
{
	return probed->image ? image_symbols(probed->image) : &probed->kallsyms;
}

/* Of several names for one function, a typed one wins, and then the public one. */
static int choose(struct chooser *chooser, const struct probed *in, struct symbol *symbol,
		  const char *typed)
{
	struct choice *choice = chooser->all, *end = choice + chooser->count;

	while (choice < end && (choice->in != in || choice->symbol->start != symbol->start))
		choice++;
	if (choice == chooser->all + ARRAY_SIZE(chooser->all))
		return pmuuser__fail(E2BIG, "that is more than %d functions; name fewer at once",
				     PMUUSER_PROFILE_MAX_FUNCTIONS);
	if (choice == end) {
		chooser->count++;
		chooser->nr_in_kernel += !in->image;
	} else if (choice->typed || (!typed && choice->symbol->rank >= symbol->rank)) {
		return 0;
	}
	*choice = (struct choice){ in, symbol, typed };
	return 0;
}

/* The kernel's other symbols have no end. */
static bool is_function(const struct symbol *symbol)
{
	return symbol->end;
}

/* The compiler moves the rare paths of a function to a symbol that nothing calls. */
static bool can_be_called(const struct symbol *symbol)
{
	return is_function(symbol) && !strstr(symbol->name, ".cold");
}

/* Returns how many it has matched, or -errno. */
static int choose_matches(struct chooser *chooser, struct probed *in, const char *pattern)
{
	const struct symbols *symbols = symbols_of(in);
	int count = 0, ret = 0;

	for (size_t i = 0; !ret && i < symbols->count; i++) {
		struct symbol *symbol = &symbols->all[i];

		if (!can_be_called(symbol) ||
		    !name_matches(pattern, symbol->name, symbol_name(symbol)))
			continue;
		count++;
		ret = choose(chooser, in, symbol, NULL);
	}
	return ret ?: count;
}

/* *@result stays NULL if there is none. */
static int find_named(struct probed *in, const char *name, struct symbol **result)
{
	const struct symbols *symbols = symbols_of(in);
	enum naming best = NAMES_NOT;
	struct symbol *found = NULL;
	bool several = false;

	for (size_t i = 0; i < symbols->count; i++) {
		struct symbol *symbol = &symbols->all[i];
		enum naming naming = naming_of(name, symbol->name, symbol_name(symbol));

		if (naming == NAMES_NOT || naming < best || !is_function(symbol))
			continue;
		several = found && naming == best && (several || found->start != symbol->start);
		found = symbol;
		best = naming;
	}
	*result = found;
	if (several && best == NAMES_IN_FULL)
		return pmuuser__fail(EINVAL,
				     "'%s' has several functions called '%s'; to time them all "
				     "together, give '%s*'",
				     in->path, name, name);
	if (several)
		return pmuuser__fail(EINVAL,
				     "'%s' has several functions called '%s'; give one in full, "
				     "such as '%s'",
				     in->path, name, symbol_name(found));
	return 0;
}

/* "f(char*)" and "operator[]" are names, so a wildcard is only what names nothing. */
static int choose_item(struct chooser *chooser, char *item, const char *path)
{
	char *at = strchr(item, '@');
	struct symbol *symbol = NULL;
	struct probed *in = NULL;
	int ret;

	if (at) {
		*at = '\0';
		path = trimmed(at + 1);
	}
	item = trimmed(item);
	if (!path || !*path)
		return pmuuser__fail(EINVAL, "name the program or library that has '%s'", item);
	ret = find_probed(chooser, path, &in);
	if (ret || !in)
		return ret;
	ret = find_named(in, item, &symbol);
	if (ret || symbol)
		return ret ?: choose(chooser, in, symbol, item);
	ret = strpbrk(item, "*?[") ? choose_matches(chooser, in, item) : 0;
	if (ret)
		return ret < 0 ? ret : 0;
	if (!in->image)
		return pmuuser__fail(ENOENT, "the kernel has no function '%s'; it may be inlined",
				     item);
	return pmuuser__fail(ENOENT,
			     "'%s' has no function '%s'; it may be inlined or stripped, or in a "
			     "library or the kernel, which must be named",
			     path, item);
}

/* These return -EOPNOTSUPP, with a message, for a function that cannot be timed. */
static int check_returns(const struct returns *returns, const char *name, bool go, bool may_replace)
{
	if (returns->loops)
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' begins with a loop, so its rounds cannot be told from "
				     "its calls; name its caller",
				     name);
	if (returns->hidden && go)
		return pmuuser__fail(EOPNOTSUPP,
				     "not all of the returns of '%s' can be found, and to replace "
				     "a return address would crash a Go program; name its caller",
				     name);
	if (returns->authenticates && !may_replace)
		return pmuuser__fail(
			EOPNOTSUPP,
			"timing '%s' would make an exception fatal, since it returns "
			"by 'retaa' or 'retab', which the kernel cannot probe; compile "
			"it with -march=armv8.2-a or -mbranch-protection=bti, " OR_REPLACE,
			name);
	if (returns->hidden && !may_replace)
		return pmuuser__fail(EOPNOTSUPP,
				     "timing '%s' would make an exception fatal, since not all of "
				     "its exits lead to arm64's plain 'ret' in a known function of "
				     "its file; name the function that it jumps to, " OR_REPLACE,
				     name);
	return 0;
}

static int find_places(const struct choice *choice, const char *name, bool may_replace,
		       struct places *places)
{
	struct image *image = choice->in->image;
	const struct symbol *function = choice->symbol;
	struct returns returns;

	places->fd = choice->in->fd;
	places->go = image_is_go(image, function->start);
	if (!image_offset_of(image, function->start, &places->entry))
		return pmuuser__fail(EOPNOTSUPP, "'%s' has no code for '%s'", choice->in->path,
				     name);
	if (function->indirect)
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' only chooses among several versions as the program "
				     "loads; name one of those",
				     name);
	returns_find(image, function, &returns);
	for (unsigned int i = 0; i < returns.count; i++)
		returns.hidden |= !image_offset_of(image, returns.at[i], &places->returns[i]);
	places->nr_returns = returns.hidden ? 0 : returns.count;
	return check_returns(&returns, name, places->go, may_replace);
}

/* Returns 1 if it cannot be timed, with a message. */
static int add_choice(struct chooser *chooser, const struct choice *choice)
{
	const char *name = choice->typed ?: symbol_name(choice->symbol);
	struct calls *calls = chooser->calls;
	uint32_t number = calls->names.count;
	struct places places;
	int ret;

	if (choice->in->image && find_places(choice, name, chooser->may_replace, &places))
		return 1;
	ret = choice->in->image ? probes_add(&calls->probes, number, &places) :
				  probes_add_kernel(&calls->probes, number, choice->symbol->start,
						    chooser->nr_in_kernel);
	if (ret != -ENOEXEC)
		return ret ?: texts_add(&calls->names, name);
	pmuuser__fail(EOPNOTSUPP, "the kernel lets no probe be put on '%s'; name its caller", name);
	return 1;
}

/* A wildcard passes over what cannot be timed, so long as something can. */
static int add_choices(struct chooser *chooser)
{
	struct calls *calls = chooser->calls;
	int ret = probes_prepare(&calls->probes);

	for (unsigned int i = 0; !ret && i < chooser->count; i++) {
		ret = add_choice(chooser, &chooser->all[i]);
		if (ret > 0)
			ret = chooser->all[i].typed ?
				      -EOPNOTSUPP :
				      texts_add(&calls->left_out, pmuuser_profile_error());
	}
	if (!ret && !calls->names.count)
		return pmuuser__fail(EOPNOTSUPP, "no function that matches can be timed: %s",
				     calls->left_out.all[0]);
	return ret;
}

static int choose_all(struct chooser *chooser, char *list, const char *path)
{
	int ret = 0;

	while (!ret && list) {
		char *item = trimmed(take_name(&list));

		ret = *item ? choose_item(chooser, item, path) : 0;
	}
	if (!ret && !chooser->count)
		return pmuuser__fail(EINVAL, "name the function whose calls are to be timed");
	return ret;
}

int calls_add(struct calls *calls, const struct pmuuser_profile_options *options)
{
	bool runs = options->pid && !(options->flags & PMUUSER_PROFILE_FROM_EXEC);
	struct chooser *chooser = calloc(1, sizeof(*chooser));
	char exe[32], *list = strdup(options->function);
	int ret = chooser && list ? 0 : no_memory();

	(void)snprintf(exe, sizeof(exe), "/proc/%d/exe", options->pid);
	if (!ret) {
		chooser->calls = calls;
		chooser->may_replace = options->flags & PMUUSER_PROFILE_REPLACE_RETURN;
		ret = choose_all(chooser, list, options->object ?: (runs ? exe : NULL)) ?:
			      add_choices(chooser);
	}
	while (chooser && chooser->files) {
		struct probed *probed = chooser->files;

		chooser->files = probed->next;
		image_close(probed->image);
		symbols_free(&probed->kallsyms);
		free(probed);
	}
	free(chooser);
	free(list);
	return ret;
}

void calls_free(struct calls *calls)
{
	probes_remove(&calls->probes);
	texts_free(&calls->names);
	texts_free(&calls->left_out);
}
