// SPDX-License-Identifier: MIT
/* Tables of symbols; /proc/kallsyms and perf-PID.map. */
#include "profile/image.h"

/* kallsyms gives no sizes. A wider gap than this is not one function. */
#define MAX_KERNEL_FUNCTION (256 << 10)

/* The rest of a longer line in a JIT's map is passed over. */
#define MAX_JIT_LINE 4096

int symbols_add(struct symbols *symbols, const struct symbol *symbol)
{
	struct symbol *all = with_room(symbols->all, &symbols->room, symbols->count, sizeof(*all));

	if (!all)
		return no_memory();
	symbols->all = all;
	all[symbols->count++] = *symbol;
	return 0;
}

static int by_start(const void *a, const void *b)
{
	return THREE_WAY(((const struct symbol *)a)->start, ((const struct symbol *)b)->start);
}

static size_t run_start(const struct symbols *symbols, unsigned int run)
{
	return run ? symbols->run_ends[run - 1] : 0;
}

static void find_reaches(struct symbols *symbols, size_t first)
{
	uint64_t reach = 0;

	for (size_t i = first; i < symbols->count; i++) {
		if (symbols->all[i].end > reach)
			reach = symbols->all[i].end;
		symbols->all[i].reach = reach;
	}
}

void symbols_sort(struct symbols *symbols)
{
	size_t first = run_start(symbols, symbols->nr_runs);

	if (first == symbols->count)
		return;
	while (first &&
	       first - run_start(symbols, symbols->nr_runs - 1) <= 2 * (symbols->count - first))
		first = run_start(symbols, --symbols->nr_runs);
	qsort(symbols->all + first, symbols->count - first, sizeof(*symbols->all), by_start);
	find_reaches(symbols, first);
	symbols->run_ends[symbols->nr_runs++] = symbols->count;
}

/* The best of @best and those in @run. */
static struct symbol *find_in_run(const struct symbols *symbols, unsigned int run, uint64_t address,
				  struct symbol *best)
{
	size_t first = run_start(symbols, run), low = first, high = symbols->run_ends[run];

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- > first && symbols->all[low].reach > address) {
		struct symbol *symbol = &symbols->all[low];

		if (symbol->end > address && (!best || symbol->rank > best->rank))
			best = symbol;
	}
	return best;
}

struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	struct symbol *best = NULL;

	for (unsigned int run = 0; run < symbols->nr_runs; run++)
		best = find_in_run(symbols, run, address, best);
	return best;
}

void symbols_free(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++) {
		free(symbols->all[i].demangled);
		if (symbols->owns_names)
			free((char *)symbols->all[i].name);
	}
	free(symbols->all);
	*symbols = (struct symbols){ 0 };
}

const char *symbol_name(struct symbol *symbol)
{
	if (!symbol->demangled && symbol->name)
		symbol->demangled = demangle(symbol->name);
	return symbol->demangled ?: symbol->name;
}

int symbols_add_owned(struct symbols *symbols, const struct symbol *symbol)
{
	int ret = symbol->name ? symbols_add(symbols, symbol) : no_memory();

	symbols->owns_names = true;
	if (ret)
		free((char *)symbol->name);
	return ret;
}

/* "ADDRESS TYPE NAME", and then a tab and "[MODULE]" if it is in one. */
static int add_kernel_line(struct symbols *symbols, char *line)
{
	struct symbol symbol = { .start = strtoull(line, &line, 16) };
	char *name, *tab;

	if (!symbol.start || line[0] != ' ' || !line[1] || line[2] != ' ' || line[3] == '$')
		return 0;
	name = strndup(line + 3, strcspn(line + 3, "\n"));
	tab = name ? strchr(name, '\t') : NULL;
	if (tab) {
		*tab = '\0';
		symbol.module = tab + 1;
	}
	symbol.name = name;
	/* The rest have no rank, and serve only to end the function before them. */
	if (name && strchr("tTwW", line[1]) && strcmp(name, "_etext") != 0 &&
	    strcmp(name, "_einittext") != 0)
		symbol.rank = UINT32_MAX - strspn(name, "_");
	return symbols_add_owned(symbols, &symbol);
}

int symbols_read_kallsyms(struct symbols *symbols, FILE *file)
{
	uint64_t next = 0;
	char *line = NULL;
	size_t room = 0;
	int ret = 0;

	while (!ret && getline(&line, &room, file) > 0)
		ret = add_kernel_line(symbols, line);
	free(line);
	symbols_sort(symbols);
	for (size_t i = symbols->count; i--;) {
		struct symbol *symbol = &symbols->all[i];

		if (i + 1 < symbols->count && symbol[1].start != symbol->start)
			next = symbol[1].start;
		if (symbol->rank && next - symbol->start <= MAX_KERNEL_FUNCTION)
			symbol->end = next;
	}
	find_reaches(symbols, 0);
	return ret;
}

/* "START SIZE NAME". Code is compiled again in the same place, so the last line wins. */
static int add_jit_line(struct symbols *symbols, char *line)
{
	struct symbol symbol = { .start = strtoull(line, &line, 16), .rank = symbols->count };

	symbol.end = symbol.start + strtoull(line, &line, 16);
	if (symbol.end <= symbol.start || (*line != ' ' && *line != '\t'))
		return 0;
	line = trimmed(line);
	if (!*line)
		return 0;
	symbol.name = strdup(line);
	return symbols_add_owned(symbols, &symbol);
}

/* The start of a line, and its whole length; 0 if it is unfinished, not text, or over @most. */
static off_t take_line(FILE *file, char line[MAX_JIT_LINE], off_t most)
{
	char rest[MAX_JIT_LINE];
	off_t length = 0;

	for (char *to = line; length <= most && fgets(to, MAX_JIT_LINE, file); to = rest) {
		size_t part = strlen(to);

		length += (off_t)part;
		if (part && to[part - 1] == '\n')
			return length;
		if (part < MAX_JIT_LINE - 1)
			break;
	}
	return 0;
}

int symbols_read_perf_map(struct symbols *symbols, FILE *file, off_t *taken, off_t end)
{
	char line[MAX_JIT_LINE];
	off_t length;
	int ret = 0;

	while (!ret && *taken < end && (length = take_line(file, line, 256L * MAX_JIT_LINE))) {
		ret = add_jit_line(symbols, line);
		*taken += length;
	}
	symbols_sort(symbols);
	return ret;
}
