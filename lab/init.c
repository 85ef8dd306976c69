// SPDX-License-Identifier: GPL-2.0-only
/*
 * Process 1 of a lab guest: set the machine up, run one command, power off.
 *
 * The host leaves its orders in /run/lab:
 *
 *   argv, environ  the command, as NUL-terminated strings
 *   drivers/       modules that the virtio ports need
 *   insmod         if present, load $PMUUSER_KO with these parameters
 *   kmemleak       if present, look for leaks at the end
 *
 * Three virtio ports lead back: the command's stdout, its stderr, and one line
 * of verdict, "exit STATUS" or "fail REASON". That is followed by a line of
 * "name ADDRESS SYMBOL+OFFSET" for each address in the order checker's reports.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/klog.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORDERS "/run/lab/"
#define KMEMLEAK "/sys/kernel/debug/kmemleak"
#define PORT_DRIVER "/sys/bus/virtio/drivers/virtio_console/"
#define PMUUSER_GID 900

#define SYSLOG_ACTION_CONSOLE_LEVEL 8

/* The kernel's taints for a bad page, an oops, a warning and a soft lockup. */
#define BAD_TAINTS (1 << 5 | 1 << 7 | 1 << 9 | 1 << 14)

enum { PORT_STDOUT, PORT_STDERR, PORT_VERDICT, NR_PORTS };

/* Until its port is open, the verdict goes to the console. */
static int ports[NR_PORTS] = { [PORT_VERDICT] = STDERR_FILENO };

static bool send_to(int port, const char *data, size_t size);

struct symbol {
	unsigned long address;
	char name[256];
	char module[64];
};

/* Find the symbol that @address is in. A module that has gone leaves a gap between two others. */
static bool look_up(unsigned long address, struct symbol *below)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	struct symbol above = { .address = -1 }, next;
	char line[1024];

	below->address = 0;
	while (file && fgets(line, sizeof(line), file)) {
		next.module[0] = '\0';
		if (sscanf(line, "%lx %*c %255s %63s", &next.address, next.name, next.module) < 2)
			continue;
		if (next.address > address && next.address < above.address)
			above = next;
		else if (next.address <= address && next.address > below->address)
			*below = next;
	}
	if (file)
		fclose(file);
	return below->address && !strcmp(below->module, above.module);
}

static void name_disorders(void)
{
	for (;;) {
		unsigned long address;
		struct symbol symbol;
		char line[512];

		__asm__ __volatile__("mrs %0, s3_3_c9_c15_6" : "=r"(address));
		if (!address)
			return;
		if (!look_up(address, &symbol))
			continue;
		snprintf(line, sizeof(line), "name %#lx %s+%#lx%s%s\n", address, symbol.name,
			 address - symbol.address, *symbol.module ? " " : "", symbol.module);
		send_to(PORT_VERDICT, line, strlen(line));
	}
}

static void __attribute__((noreturn)) power_off(int unused __attribute__((unused)))
{
	reboot(RB_POWER_OFF);
	_exit(1);
}

static void __attribute__((noreturn, format(printf, 1, 2))) finish(const char *format, ...)
{
	char verdict[512];
	va_list args;

	va_start(args, format);
	vsnprintf(verdict, sizeof(verdict), format, args);
	va_end(args);
	send_to(PORT_VERDICT, verdict, strlen(verdict));
	/* A machine without the model's PMU lacks the register. */
	signal(SIGILL, power_off);
	name_disorders();
	power_off(0);
}

static int must(int result, const char *what)
{
	if (result < 0)
		finish("fail %s: %m\n", what);
	return result;
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

/* Returns a file's contents up to each NUL, as an array that ends in NULL. */
static char **read_strings(const char *path)
{
	FILE *file = fdopen(must(open(path, O_RDONLY), path), "r");
	char **strings = NULL;

	for (size_t n = 0;; n++) {
		size_t size = 0;

		strings = reallocarray(strings, n + 1, sizeof(*strings));
		must(file && strings ? 0 : -1, path);
		strings[n] = NULL;
		if (getdelim(&strings[n], &size, '\0', file) < 0) {
			strings[n] = NULL;
			fclose(file);
			return strings;
		}
	}
}

static const char *read_text(const char *path)
{
	return read_strings(path)[0] ?: "";
}

static void write_text(const char *path, const char *text)
{
	int fd = must(open(path, O_WRONLY), path);

	must(write(fd, text, strlen(text)), path);
	close(fd);
}

static void mount_at(const char *path, const char *type)
{
	mkdir(path, 0755);
	must(mount(type, path, type, 0, NULL), path);
}

static void set_up_files(void)
{
	mount_at("/proc", "proc");
	mount_at("/sys", "sysfs");
	mount_at("/dev", "devtmpfs");
	mount_at("/dev/pts", "devpts");
	mount_at("/dev/shm", "tmpfs");
	mount_at("/tmp", "tmpfs");
	mount_at("/sys/kernel/debug", "debugfs");
	mount_at("/sys/kernel/tracing", "tracefs");

	must(symlink("/proc/self/fd", "/dev/fd"), "/dev/fd");
	must(symlink("fd/0", "/dev/stdin"), "/dev/stdin");
	must(symlink("fd/1", "/dev/stdout"), "/dev/stdout");
	must(symlink("fd/2", "/dev/stderr"), "/dev/stderr");
	must(chmod("/", 0755), "/");
	must(chown("/home/user", 1000, 1000), "/home/user");
	must(chown("/home/other", 1001, 1001), "/home/other");

	if (!must(fork(), "fork")) {
		execl("/bin/busybox", "busybox", "--install", "-s", "/usr/bin", NULL);
		_exit(1);
	}
	wait(NULL);
}

static void set_up_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = must(socket(AF_UNIX, SOCK_DGRAM, 0), "socket");

	must(ioctl(fd, SIOCSIFFLAGS, &request), "lo");
	close(fd);
}

static void load_module(const char *path, const char *parameters)
{
	int fd = must(open(path, O_RDONLY), path);

	if (syscall(SYS_finit_module, fd, parameters, 0))
		finish("fail cannot load %s: %m\n", basename(path));
	close(fd);
}

static bool hung_up(int fd)
{
	struct pollfd event = { .fd = fd, .events = POLLOUT };

	return poll(&event, 1, -1) > 0 && event.revents & POLLHUP;
}

/*
 * A port's file appears some time after its driver, and works a little later
 * still, or never if a suspend intervenes. Port 0 is kept for consoles.
 */
static int open_port(int index)
{
	char pattern[32];
	glob_t found;
	int fd = -1;

	snprintf(pattern, sizeof(pattern), "/dev/vport*p%d", index + 1);
	for (int tries = 0; tries < 1000; tries++) {
		if (fd < 0 && !glob(pattern, 0, NULL, &found)) {
			fd = open(found.gl_pathv[0], O_WRONLY | O_NONBLOCK | O_CLOEXEC);
			globfree(&found);
		}
		if (fd >= 0 && !hung_up(fd))
			return fd;
		usleep(1000);
	}
	close(fd);
	return -1;
}

/* Opens all of them, or none. */
static bool open_ports(void)
{
	int fds[NR_PORTS];

	for (int i = 0; i < NR_PORTS; i++) {
		fds[i] = open_port(i);
		if (fds[i] >= 0)
			continue;
		while (i--)
			close(fds[i]);
		return false;
	}
	memcpy(ports, fds, sizeof(ports));
	return true;
}

static void load_drivers(void)
{
	glob_t drivers;

	if (!glob(ORDERS "drivers/*", 0, NULL, &drivers))
		for (size_t i = 0; i < drivers.gl_pathc; i++)
			load_module(drivers.gl_pathv[i], "");
}

/* After a suspend, Linux 7.3's driver fails to greet the host, and the ports stay dead. */
static void revive_ports(void)
{
	for (int i = 0; i < NR_PORTS; i++)
		close(ports[i]);
	ports[PORT_VERDICT] = STDERR_FILENO;
	do {
		write_text(PORT_DRIVER "unbind", "virtio0");
		write_text(PORT_DRIVER "bind", "virtio0");
	} while (!open_ports());
}

static bool send_to(int port, const char *data, size_t size)
{
	while (size) {
		ssize_t done = write(ports[port], data, size);

		if (done >= 0) {
			data += done;
			size -= done;
		} else if (errno != EAGAIN) {
			return false;
		} else if (hung_up(ports[port])) {
			revive_ports();
		}
	}
	return true;
}

/* Pass on what one read of a pipe gives. Returns false if that was nothing. */
static bool relay(int from, int port)
{
	static char buffer[32768];
	ssize_t size = read(from, buffer, sizeof(buffer));

	if (size > 0 && !send_to(port, buffer, size))
		finish("fail virtio port: %m\n");
	return size > 0;
}

static void __attribute__((noreturn)) exec_command(int out, int err)
{
	char **argv = read_strings(ORDERS "argv");
	sigset_t none;
	int error;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(err, STDERR_FILENO);

	execvp(argv[0], argv);
	error = errno;
	fprintf(stderr, "lab: cannot run '%s' in the guest: %m\n", argv[0]);
	_exit(error == ENOENT ? 127 : 126);
}

/*
 * A port can be open only once, so the command writes to pipes, which it can
 * open again as /dev/stdout, even as another user.
 */
static int run_command(void)
{
	int pipes[2][2], status;
	struct pollfd fds[3];
	sigset_t sigchld;
	pid_t command, pid = 0;

	for (int i = 0; i < 2; i++) {
		must(pipe2(pipes[i], O_CLOEXEC), "pipe");
		fchmod(pipes[i][0], 0666);
		fcntl(pipes[i][0], F_SETFL, O_NONBLOCK);
		fds[i] = (struct pollfd){ .fd = pipes[i][0], .events = POLLIN };
	}
	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	sigprocmask(SIG_BLOCK, &sigchld, NULL);
	fds[2].fd = must(signalfd(-1, &sigchld, SFD_CLOEXEC), "signalfd");
	fds[2].events = POLLIN;

	command = must(fork(), "fork");
	if (!command)
		exec_command(pipes[PORT_STDOUT][1], pipes[PORT_STDERR][1]);

	while (pid != command) {
		struct signalfd_siginfo info;

		if (poll(fds, 3, -1) < 0)
			continue;
		for (int i = 0; i < 2; i++)
			if (fds[i].revents)
				relay(fds[i].fd, i);
		if (!fds[2].revents)
			continue;
		must(read(fds[2].fd, &info, sizeof(info)), "signalfd");
		do
			pid = waitpid(-1, &status, WNOHANG);
		while (pid > 0 && pid != command);
	}

	/* What the command left running ends with it, while the kernel is still watched. */
	kill(-1, SIGKILL);
	for (int i = 0; i < 2; i++)
		while (relay(fds[i].fd, i))
			;
	while (wait(NULL) > 0)
		;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void check_for_leaks(void)
{
	const char *leaks;

	/* The last references to the module are dropped by deferred work. */
	sleep(1);
	if (syscall(SYS_delete_module, "pmuuser", O_NONBLOCK) && errno != ENOENT)
		finish("fail cannot unload pmuuser: %m\n");

	/* An object is reported once it is 5 seconds old and successive scans agree. */
	sleep(6);
	for (int i = 0; i < 3; i++)
		write_text(KMEMLEAK, "scan");
	leaks = read_text(KMEMLEAK);
	if (*leaks) {
		dprintf(STDERR_FILENO, "%s", leaks);
		finish("fail kmemleak found leaks\n");
	}
}

int main(void)
{
	long taints;
	int status;

	if (getpid() != 1) {
		fputs("this program is the init of a lab guest\n", stderr);
		return 1;
	}

	environ = read_strings(ORDERS "environ");
	set_up_files();
	set_up_loopback();
	load_drivers();
	while (!open_ports())
		;

	/* Booting is quiet because that is faster; from here the console gets it all. */
	klogctl(SYSLOG_ACTION_CONSOLE_LEVEL, NULL, 7);
	if (exists(ORDERS "insmod")) {
		load_module(getenv("PMUUSER_KO"), read_text(ORDERS "insmod"));
		/* An installed system has a udev rule for this. */
		if (exists("/dev/pmuuser"))
			must(chown("/dev/pmuuser", 0, PMUUSER_GID), "/dev/pmuuser");
	}

	must(chdir(getenv("PWD")), "working directory");
	status = run_command();

	if (exists(ORDERS "kmemleak"))
		check_for_leaks();
	/* This catches a warning even if the command has silenced the console. */
	taints = atol(read_text("/proc/sys/kernel/tainted"));
	if (taints & BAD_TAINTS)
		finish("fail the kernel reported a fault (taint %#lx)\n", taints);
	finish("exit %d\n", status);
}
