// SPDX-License-Identifier: MIT
/* A board's file: making it, passing it on to programs, and finding another process's. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "zones/board.h"

#define FILE_NAME "pmuuser-zones"
#define FILE_LINK "/memfd:" FILE_NAME " (deleted)"
/* No reader can then get SIGBUS. */
#define SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

/*
 * All of it is mapped at once, so that a program may close the descriptor. Only what is
 * used takes memory.
 */
#define LARGEST_BOARD ((size_t)1 << (SIZE_MAX > UINT32_MAX ? 32 : 27))
#define SMALLEST_BOARD ((size_t)256 << 10)
/* Of a limit on the address space, the board takes no more than one part in this many. */
#define SHARE_OF_LIMIT 16
/* Clear of the numbers that scripts and service managers choose. */
#define FIRST_DESCRIPTOR 100

static size_t within_limit(size_t size, int resource, unsigned int parts)
{
	struct rlimit limit;

	while (!getrlimit(resource, &limit) && size > limit.rlim_cur / parts)
		size /= 2;
	return size;
}

static int cannot_map(void)
{
	int err = errno;

	return pmuuser__fail(err, "cannot map the memory for zones: %s", strerror(err));
}

/* A limit on locked memory may allow less than the whole. */
static int map_board(struct pmuuser_zones *zones, int fd, bool writing)
{
	int seals = fcntl(fd, F_GET_SEALS);
	void *board = MAP_FAILED;
	struct stat file;
	size_t size;

	*zones = (struct pmuuser_zones){ .fd = -1 };
	if (seals < 0 || (seals & SEALS) != SEALS || fstat(fd, &file) ||
	    file.st_size < (off_t)SMALLEST_BOARD || (uint64_t)file.st_size > LARGEST_BOARD)
		return pmuuser__fail(EBADMSG, "the file of the zones is not one of libpmuuser's");

	errno = ENOMEM;
	for (size = within_limit(file.st_size, RLIMIT_AS, writing ? SHARE_OF_LIMIT : 2);
	     size >= SMALLEST_BOARD; size /= 2) {
		board = mmap(NULL, size, writing ? PROT_NONE : PROT_READ, MAP_SHARED, fd, 0);
		if (board != MAP_FAILED)
			break;
	}
	if (board == MAP_FAILED)
		return cannot_map();
	(void)madvise(board, size, MADV_DONTDUMP);
	zones->board = board;
	zones->size = size;
	zones->usable = writing ? SMALLEST_BOARD : size;
	return writing && mprotect(board, SMALLEST_BOARD, PROT_READ | PROT_WRITE) ? cannot_map() :
										    0;
}

void pmuuser__board_close(struct pmuuser_zones *zones)
{
	if (zones->board)
		munmap(zones->board, zones->size);
	if (zones->fd >= 0)
		pmuuser__close_file(zones->fd);
	*zones = (struct pmuuser_zones){ .fd = -1 };
}

static int out_of_the_way(int fd)
{
	int higher = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR);

	if (higher < 0)
		return fd;
	pmuuser__close_file(fd);
	return higher;
}

static int make_file(struct pmuuser_zones *zones)
{
	/* Going past this limit would be a SIGXFSZ. */
	size_t size = within_limit(LARGEST_BOARD, RLIMIT_FSIZE, 1);
	int fd, ret;

	if (size < SMALLEST_BOARD)
		return pmuuser__fail(EFBIG, "zones need a file of %zu kB; raise 'ulimit -f'",
				     SMALLEST_BOARD >> 10);
	fd = memfd_create(FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return cannot_map();
	ret = ftruncate(fd, (off_t)size) || fcntl(fd, F_ADD_SEALS, SEALS) ?
		      cannot_map() :
		      map_board(zones, fd, true);
	zones->fd = out_of_the_way(fd);
	return ret;
}

static int describe(struct board *board, const char *events, const char *metric_list)
{
	struct pmuuser_metrics *metrics = NULL;
	int types = pmuuser_core_types();
	struct pmuuser *set;
	int ret = 0;

	if (types < 0)
		return types;
	if (metric_list && *metric_list) {
		ret = pmuuser_metrics_open(&metrics, metric_list, events);
		if (ret < 0)
			return ret;
		events = pmuuser_metrics_events(metrics);
		(void)snprintf(board->metrics, sizeof(board->metrics), "%s", metric_list);
	} else if (!events || !*events) {
		events = types ? "cycles,instructions" : "task-clock,page-faults";
	}
	ret = pmuuser_open(&set, events, 0);
	(void)snprintf(board->list, sizeof(board->list), "%s", events);
	pmuuser_metrics_close(metrics);
	if (ret < 0)
		return ret;

	board->shape.nr_events = pmuuser_size(set);
	for (unsigned int i = 0; i < pmuuser_size(set); i++)
		(void)snprintf(board->events[i], BOARD_NAME_SIZE, "%s", pmuuser_name(set, i));
	pmuuser_close(set);
	board->shape.nr_types = MAX(types, 1);
	for (unsigned int i = 0; i < board->shape.nr_types; i++)
		(void)snprintf(board->types[i], BOARD_NAME_SIZE, "%s",
			       types ? pmuuser_core_type_name(i) : "cpu");
	return 0;
}

int pmuuser__board_new(struct pmuuser_zones *zones, const char *events, const char *metrics,
		       unsigned int ring)
{
	int ret;

	*zones = (struct pmuuser_zones){ .fd = -1 };
	ret = make_file(zones);
	if (!ret && zones->board)
		ret = describe(zones->board, events, metrics);
	if (ret || !zones->board) {
		pmuuser__board_close(zones);
		return ret ?: no_memory();
	}
	zones->board->cookie = monotonic_time();
	zones->board->shape.ring = ring;
	zones->board->used = howmany(sizeof(struct board), PLACE_SIZE);
	memcpy(zones->board->magic, BOARD_MAGIC, sizeof(BOARD_MAGIC));
	return pmuuser__board_check(zones);
}

/* Opens the link of /proc only if it is to a board, since opening a device can do things. */
static int open_link(int dir, const char *path, int flags)
{
	char target[sizeof(FILE_LINK)];
	ssize_t length = readlinkat(dir, path, target, sizeof(target));
	int pinned, fd;

	if (length < 0)
		return -errno;
	if (length != sizeof(target) - 1 || memcmp(target, FILE_LINK, length) != 0)
		return -ENOENT;
	/* Its owner may have put another file there by now. */
	pinned = pmuuser__open_file(dir, path, O_PATH);
	if (pinned >= 0) {
		char own[64];
		struct stat file;

		(void)snprintf(own, sizeof(own), "/proc/self/fd/%d", pinned);
		fd = fstat(pinned, &file) || !S_ISREG(file.st_mode) ?
			     -ENOENT :
			     pmuuser__open_file(AT_FDCWD, own, flags | O_NONBLOCK);
		pmuuser__close_file(pinned);
		return fd;
	}
	return pinned;
}

static bool has_cookie(int fd, uint64_t cookie)
{
	uint64_t found;

	return fcntl(fd, F_GET_SEALS) > 0 &&
	       pread(fd, &found, sizeof(found), offsetof(struct board, cookie)) == sizeof(found) &&
	       found == cookie;
}

/* If the descriptor was closed on the way here, its maker still has it. */
int pmuuser__board_join(struct pmuuser_zones *zones, const char *value)
{
	char *rest, path[64];
	long pid = strtol(value, &rest, 10);
	int fd = (int)strtol(rest, &rest, 10);
	uint64_t cookie = strtoull(rest, NULL, 16);
	bool inherited = has_cookie(fd, cookie);
	int ret;

	*zones = (struct pmuuser_zones){ .fd = -1 };
	if (!inherited) {
		(void)snprintf(path, sizeof(path), "/proc/%ld/fd/%d", pid, fd);
		fd = open_link(AT_FDCWD, path, O_RDWR);
	}
	if (fd < 0 || !has_cookie(fd, cookie))
		ret = pmuuser__fail(ENOENT,
				    "the descriptor that " BOARD_VARIABLE " names was not "
				    "inherited, and process %ld's is out of reach",
				    pid);
	else
		ret = map_board(zones, fd, true) ?: pmuuser__board_check(zones);
	if (!inherited && fd >= 0)
		zones->fd = out_of_the_way(fd);
	if (ret)
		pmuuser__board_close(zones);
	return ret;
}

/* Returns a descriptor or a negative errno. */
static int find_link(pid_t pid, const char *folder)
{
	const struct dirent *entry;
	int fd = -ENOENT;
	char path[64];
	DIR *links;

	(void)snprintf(path, sizeof(path), "/proc/%d/%s", pid, folder);
	links = pmuuser__open_dir(AT_FDCWD, path);
	if (!links)
		return errno == ENOENT ? -ESRCH : -errno;
	while (fd == -ENOENT && (entry = readdir(links)))
		if (entry->d_name[0] != '.')
			fd = open_link(dirfd(links), entry->d_name, 0);
	closedir(links);
	return fd;
}

static int find_file(pid_t pid)
{
	int fd = find_link(pid, "fd");

	if (fd == -ENOENT) {
		fd = find_link(pid, "map_files");
		if (fd == -EPERM)
			return pmuuser__fail(EPERM,
					     "process %d has closed the descriptor of its "
					     "zones, so only root can watch them",
					     pid);
	}
	if (fd == -ENOENT)
		return pmuuser__fail(ENOENT,
				     "process %d has no zones on; start it with "
				     "PMUUSER_ZONES=EVENTS in its environment",
				     pid);
	if (fd == -ESRCH)
		return pmuuser__fail(ESRCH, "there is no process %d in /proc", pid);
	if (fd == -EACCES || fd == -EPERM)
		return pmuuser__fail(-fd,
				     "this user may not look into process %d; run as its "
				     "user, or as root if it has changed user",
				     pid);
	return fd < 0 ? pmuuser__fail(-fd, "cannot look into process %d: %s", pid, strerror(-fd)) :
			fd;
}

static int new_zones(struct pmuuser_zones **zones)
{
	if (!zones)
		return pmuuser__fail(EINVAL, "the place to put the zones in is NULL");
	*zones = malloc(sizeof(**zones));
	if (!*zones)
		return no_memory();
	**zones = (struct pmuuser_zones){ .fd = -1 };
	return 0;
}

static int keep_unless(int ret, struct pmuuser_zones **zones)
{
	if (ret && zones) {
		pmuuser_zones_close(*zones);
		*zones = NULL;
	}
	return ret;
}

int pmuuser_zones_watch(struct pmuuser_zones **zones, pid_t pid)
{
	int fd = new_zones(zones) ?: find_file(pid), ret;

	if (fd < 0)
		return keep_unless(fd, zones);
	ret = map_board(*zones, fd, false) ?: pmuuser__board_check(*zones);
	pmuuser__close_file(fd);
	return keep_unless(ret, zones);
}

int pmuuser_zones_share(struct pmuuser_zones **zones, const char *events, const char *metrics,
			unsigned int calls)
{
	int ret = new_zones(zones);
	char value[64];

	if (!ret && calls > PMUUSER_MAX_ZONE_CALLS)
		ret = pmuuser__fail(EINVAL, "a thread keeps at most %d calls",
				    PMUUSER_MAX_ZONE_CALLS);
	ret = ret ?: pmuuser__board_new(*zones, events, metrics, calls);
	if (ret)
		return keep_unless(ret, zones);
	(void)fcntl((*zones)->fd, F_SETFD, 0);
	(void)snprintf(value, sizeof(value), "%d %d %" PRIx64, getpid(), (*zones)->fd,
		       (*zones)->board->cookie);
	return keep_unless(setenv(BOARD_VARIABLE, value, 1) ? no_memory() : 0, zones);
}

void pmuuser_zones_close(struct pmuuser_zones *zones)
{
	if (zones)
		pmuuser__board_close(zones);
	free(zones);
}
