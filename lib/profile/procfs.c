// SPDX-License-Identifier: MIT
/* Reading threads and mappings from /proc. */
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

#include "base/file.h"
#include "profile/record.h"
#include "target/event.h"

union made_record {
	struct perf_event_header header;
	struct mmap_record mmap;
	struct comm_record comm;
	char bytes[sizeof(struct mmap_record) + PATH_MAX + sizeof(struct record_end)];
};

pid_t procfs_process_of(pid_t tid)
{
	char path[32], text[512];
	const char *line;

	(void)snprintf(path, sizeof(path), "/proc/%d/status", tid);
	pmuuser__read_file(AT_FDCWD, path, text, sizeof(text));
	line = strstr(text, "\nTgid:");
	return line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : 0;
}

/* End @record with @text, at @offset, and with what every record ends with. */
static void finish(union made_record *record, size_t offset, const char *text, pid_t pid, pid_t tid)
{
	size_t length = strnlen(text, PATH_MAX - 1), padded = (length + 8) & ~7UL;
	struct record_end end = { .pid = pid, .tid = tid };

	memset(record->bytes + offset, 0, padded);
	memcpy(record->bytes + offset, text, length);
	memcpy(record->bytes + offset + padded, &end, sizeof(end));
	record->header.size = offset + padded + sizeof(end);
}

/* Take a number and the character @after it. A failure leaves *@text NULL. */
static uint64_t take_number(char **text, int base, char after)
{
	uint64_t number = *text ? strtoull(*text, text, base) : 0;

	*text = *text && **text == after ? *text + 1 : NULL;
	return number;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_mapping(char *line, pid_t pid, union made_record *record)
{
	struct mmap_record *map = &record->mmap;

	*map = (struct mmap_record){ .header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0 },
				     .pid = pid,
				     .tid = pid,
				     .prot = PROT_READ | PROT_EXEC,
				     .flags = MAP_PRIVATE };
	map->start = take_number(&line, 16, '-');
	map->length = take_number(&line, 16, ' ') - map->start;
	if (!line || strnlen(line, 5) < 5 || line[2] != 'x')
		return false;
	line += 5;
	map->offset = take_number(&line, 16, ' ');
	map->major = take_number(&line, 16, ':');
	map->minor = take_number(&line, 16, ' ');
	map->inode = take_number(&line, 10, ' ');
	if (!line)
		return false;
	line += strspn(line, " ");
	line[strcspn(line, "\n")] = '\0';
	finish(record, sizeof(*map), *line ? line : "//anon", pid, pid);
	return true;
}

int procfs_read_maps(FILE *maps, pid_t pid, record_fn *report, void *data)
{
	union made_record record;
	char *line = NULL;
	size_t room = 0;
	int ret = 0;

	while (!ret && getline(&line, &room, maps) > 0)
		if (parse_mapping(line, pid, &record))
			ret = report(data, &record.header);
	free(line);
	return ret;
}

static int scan_thread(pid_t pid, pid_t tid, record_fn *report, void *data)
{
	union made_record record;
	char path[48], comm[80];
	ssize_t length;

	(void)snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pid, tid);
	length = pmuuser__read_file(AT_FDCWD, path, comm, sizeof(comm));
	if (length <= 0)
		return 0;
	comm[length - 1] = '\0';
	record.comm =
		(struct comm_record){ .header.type = PERF_RECORD_COMM, .pid = pid, .tid = tid };
	finish(&record, sizeof(record.comm), comm, pid, tid);
	return report(data, &record.header);
}

int procfs_scan(pid_t pid, record_fn *report, void *data)
{
	struct pids threads;
	int ret = pmuuser__list_pids(pid, &threads) == -ENOMEM ? -ENOMEM : 0;
	bool mapped = false;

	for (size_t i = 0; !ret && i < threads.count; i++)
		ret = scan_thread(pid, threads.all[i], report, data);

	/* A main thread that has ended before the others shows no mappings. */
	for (size_t i = 0; !ret && !mapped && i < threads.count; i++) {
		char path[48];
		FILE *maps;

		(void)snprintf(path, sizeof(path), "/proc/%d/task/%d/maps", pid, threads.all[i]);
		maps = fopen(path, "re");
		if (!maps)
			continue;
		ret = procfs_read_maps(maps, pid, report, data);
		mapped = ftello(maps) > 0;
		(void)fclose(maps);
	}
	free(threads.all);
	return ret;
}
