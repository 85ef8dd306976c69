// SPDX-License-Identifier: GPL-2.0-only
/* zones_prog SCENE: a program with zones in it, used well or badly. It runs on any machine. */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pmuuser.h>

static char **words;

/* Take exactly @count page faults, which any machine can count. */
static void fault(int count)
{
	size_t size = sysconf(_SC_PAGESIZE);

	while (count--) {
		volatile char *page = mmap(NULL, size, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*page = 1;
		munmap((void *)page, size);
	}
}

static void *request(void *unused)
{
	PMUUSER_ZONE("request");

	fault(1);
	for (int i = 1; i <= 3; i++) {
		pmuuser_zone_begin("parse");
		fault(i);
		pmuuser_zone_end();
	}
	return unused;
}

static void in_thread(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static int number(int otherwise)
{
	return words[0] ? atoi(words[0]) : otherwise;
}

static void plain(void)
{
	/* The first faults in the code. */
	fault(1);
	for (int i = number(10); i; i--)
		request(NULL);
}

static long descriptors(void)
{
	DIR *dir = opendir("/proc/self/fd");
	long count = 0;

	while (readdir(dir))
		count++;
	closedir(dir);
	return count;
}

static void threads(void)
{
	long before = descriptors();

	for (int i = number(4); i; i--)
		in_thread(request);
	if (descriptors() != before)
		errx(1, "the sets of those that ended are still open");
}

static void reap(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "a child ended with %#x", status);
}

/* Half of the children come by a way that libc knows nothing of. */
static void forks(void)
{
	PMUUSER_ZONE("server");

	request(NULL);
	for (int i = number(4); i; i--) {
		pid_t child = i % 2 ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

		if (!child) {
			request(NULL);
			_exit(0);
		}
		reap(child);
	}
}

static void vforks(void)
{
	pid_t child;

	request(NULL);
	child = vfork();
	if (!child) {
		request(NULL);
		_exit(0);
	}
	reap(child);
}

static void close_all(void)
{
	for (int fd = 3; fd < 256; fd++)
		close(fd);
}

static void closes(void)
{
	request(NULL);
	pmuuser_zone_begin("closing");
	close_all();
	pmuuser_zone_end();
	request(NULL);
	in_thread(request);
}

static void execs(void)
{
	request(NULL);
	close_all();
	execl("/proc/self/exe", "again", "plain", "2", NULL);
	err(1, "exec");
}

static void *starved(void *unused)
{
	while (dup(0) >= 0)
		continue;
	return request(unused);
}

static void starves(void)
{
	in_thread(starved);
	close_all();
}

static void crashes(void)
{
	PMUUSER_ZONE("doomed");

	plain();
	raise(SIGKILL);
}

static void strays(void)
{
	request(NULL);
	pmuuser_zone_end();
	request(NULL);
}

static jmp_buf escape;

static __attribute__((__noinline__)) void thrower(void)
{
	PMUUSER_ZONE("thrower");

	longjmp(escape, 1);
}

static __attribute__((__noinline__)) void try_it(void)
{
	if (!setjmp(escape))
		thrower();
}

static void jumps(void)
{
	for (int i = 0; i < 3; i++) {
		PMUUSER_ZONE("catcher");

		try_it();
	}
	pmuuser_zone_begin("bare");
	try_it();
	pmuuser_zone_end();
}

static sigjmp_buf way_out;
static char *unreadable;

static void jump_out(int signo)
{
	request(NULL);
	siglongjmp(way_out, signo);
}

/* The handler comes in the middle of the begin, which reads the name. */
static __attribute__((__noinline__)) void begin_badly(void)
{
	if (!sigsetjmp(way_out, 1))
		pmuuser_zone_begin(unreadable);
}

/* The second time, the handler has a stack of its own, above the code that it interrupts. */
static void escapes(void)
{
	char room[1 << 16];

	unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = jump_out, .sa_flags = SA_ONSTACK },
		  NULL);
	for (int i = 0; i < 2; i++) {
		pmuuser_zone_begin("outer");
		begin_badly();
		request(NULL);
		begin_badly();
		pmuuser_zone_end();
		request(NULL);
		sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL);
	}
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

static void descend(int levels)
{
	PMUUSER_ZONE("r");

	if (levels > 1)
		descend(levels - 1);
}

static void recurses(void)
{
	descend(100);
	request(NULL);
}

/* Each argument is a name, and they all pass through one buffer. */
static void names(void)
{
	static char buffer[4096];

	for (; *words; words++) {
		PMUUSER_ZONE(strncpy(buffer, *words, sizeof(buffer) - 1));

		fault(1);
	}
}

static void many(void)
{
	char name[16];

	for (int i = 0; i < PMUUSER_MAX_ZONE_PATHS + 5; i++) {
		snprintf(name, sizeof(name), "%d", i);
		pmuuser_zone_begin(name);
		pmuuser_zone_end();
	}
}

static void serves(void)
{
	request(NULL);
	puts("serving");
	fflush(stdout);
	while (access(words[0], F_OK)) {
		request(NULL);
		usleep(2000);
	}
}

static void keeps_errno(void)
{
	struct pmuuser *set;

	pmuuser_open(&set, "nonesuch", 0);
	errno = EDOM;
	pmuuser_zone_begin("a");
	pmuuser_zone_end();
	if (errno != EDOM || !strstr(pmuuser_error(), "nonesuch"))
		errx(1, "a zone left errno %d and '%s'", errno, pmuuser_error());
}

static void starts(void)
{
	request(NULL);
	if (pmuuser_zones_start(words[0], NULL, 0) < 0)
		errx(1, "%s", pmuuser_error());
	request(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "plain", plain },	{ "threads", threads },	  { "forks", forks },
		{ "vforks", vforks },	{ "closes", closes },	  { "execs", execs },
		{ "starves", starves }, { "crashes", crashes },	  { "strays", strays },
		{ "jumps", jumps },	{ "recurses", recurses }, { "names", names },
		{ "many", many },	{ "serves", serves },	  { "errno", keeps_errno },
		{ "starts", starts },	{ "escapes", escapes },
	};

	words = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "no such scene");
}
