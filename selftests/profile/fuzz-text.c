// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer on the profiler's parsers of text. Each input goes to them all, with
 * '|' for a newline: kallsyms, perf-PID.map, /proc's maps and status, a PMU's
 * terms and formats, a tracepoint's name and data, and a function's name.
 */
#include <assert.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

#include <traceevent/event-parse.h>

#include "base/file.h"
#include "events/pmus.h"
#include "profile/image.h"
#include "profile/record.h"
#include "profile/roots.h"
#include "profile/tracepoint.h"

static const char format[] =
	"name: point\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:int number;\toffset:4;\tsize:4;\tsigned:1;\n"
	"\tfield:char comm[8];\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:__data_loc char[] path;\toffset:16;\tsize:4;\tsigned:0;\n"
	"\tfield:__rel_loc u8[] bytes;\toffset:20;\tsize:4;\tsigned:0;\n"
	"\tfield:char rest[];\toffset:24;\tsize:0;\tsigned:0;\n\n"
	"print fmt: \"%d\", REC->number\n";

static char root[PATH_MAX];
static struct tracepoint known;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A file under the root, or a directory if @text is NULL. */
static void put(const char *name, const char *text)
{
	char path[2 * PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", root, name);
	if (!text) {
		mkdir(path, 0700);
		return;
	}
	file = fopen(path, "we");
	fputs(text, file);
	fclose(file);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static void remove_root(void)
{
	nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char *const tree[][2] = {
		{ "events" },
		{ "events/some" },
		{ "events/some/point" },
		{ "events/some/point/format", format },
		{ "arm_spe_0" },
		{ "arm_spe_0/type", "9\n" },
		{ "arm_spe_0/cpumask", "0-3\n" },
		{ "arm_spe_0/format" },
		{ "arm_spe_0/format/jitter", "config:16\n" },
		{ "arm_spe_0/format/min_latency", "config2:0-11\n" },
		{ "arm_spe_0/events" },
		{ "arm_spe_0/events/slow", "jitter,min_latency=0x100\n" },
	};
	int ret;

	snprintf(root, sizeof(root), "%s/fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(root))
		abort();
	atexit(remove_root);
	for (size_t i = 0; i < ARRAY_SIZE(tree); i++)
		put(tree[i][0], tree[i][1]);
	ret = tracepoint_read(&known, root, "some:point");
	assert(!ret && known.event->id == 7);
	return 0;
}

/* Whatever a search finds covers the address, and it misses nothing. */
static void check_symbols(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++) {
		const struct symbol *symbol = &symbols->all[i];
		struct symbol *found = symbols_find(symbols, symbol->start);

		assert(found || symbol->end <= symbol->start);
		assert(!found || (found->start <= symbol->start && symbol->start < found->end));
	}
	symbols_free(symbols);
}

static int check_record(void *data, const struct perf_event_header *record)
{
	assert(record_is_whole(record));
	return 0;
}

static void read_files(char *text, size_t size)
{
	FILE *file = fmemopen(text, size, "r");
	struct symbols symbols = { 0 };
	off_t taken = 0;

	symbols_read_kallsyms(&symbols, file);
	check_symbols(&symbols);
	rewind(file);
	symbols_read_perf_map(&symbols, file, &taken, size);
	assert(!taken || text[taken - 1] == '\n');
	check_symbols(&symbols);
	rewind(file);
	procfs_read_maps(file, 1, check_record, NULL);
	fclose(file);
}

static int check_instance(const struct pmu_instance *instance, void *arg)
{
	assert(instance->attr.type == 9);
	return 0;
}

static void read_event(const char *text)
{
	char path[2 * PATH_MAX], found[NAME_MAX + 1];

	snprintf(path, sizeof(path), "%s/events/some", root);
	if (pmuuser__find_entry(AT_FDCWD, path, text, found))
		assert(!strcmp(found, "point"));
	put("arm_spe_0/format/fuzzed", text);
	pmuuser__pmus_visit(root, "arm_spe/fuzzed=5/", true, check_instance, NULL);
	pmuuser__pmus_visit(root, text, true, check_instance, NULL);
}

static void read_fields(const uint8_t *data, size_t size)
{
	struct pmuuser_field field;
	const char *name;

	for (unsigned int i = 0; (name = tracepoint_field_name(&known, i)); i++)
		if (!tracepoint_field(&known, data, size, name, &field))
			assert(field.type == PMUUSER_FIELD_TEXT ?
				       strlen(field.data) == field.length :
				       (const uint8_t *)field.data + field.length <= data + size);
}

/* Its first line is what was typed, and the rest a demangled name. */
static void match_names(char *text)
{
	char *shown = text;

	assert(naming_of(text, "_Z", text) == NAMES_IN_FULL);
	strsep(&shown, "\n");
	naming_of(text, "_Z", shown ?: "");
	name_matches("*::a?", "_Z", text);
	for (char *list = text; list;)
		take_name(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = calloc(1, size + 1);

	for (size_t i = 0; i < size; i++)
		text[i] = data[i] == '|' ? '\n' : data[i];
	if (size)
		read_files(text, size);
	parse_identity(text, text, &(struct identity){ 0 });
	read_event(text);
	read_fields(data, size);
	match_names(text);
	free(text);
	return 0;
}
