// SPDX-License-Identifier: MIT
/* perf's -D -1 and --control, by which a program says when it is to be measured. */
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/control.h"
#include "common/options.h"

/* perf sends the NUL too, and programs read five bytes for each answer. */
static const char answer[] = "ack\n";

int control_parse_delay(struct control *control, char *text, unsigned long *delay_ms)
{
	*delay_ms = 0;
	control->starts_off = !strcmp(trim(text), "-1");
	return control->starts_off ? 0 : parse_number("-D", text, 0, MAX_MS, delay_ms);
}

/* For both reading and writing, so that neither the open nor a read depends on the other end. */
static int open_fifo(const char *path, int flags, int *fd)
{
	struct stat status;

	(void)flags;
	if (!stat(path, &status) && !S_ISFIFO(status.st_mode))
		return complain("'%s' of --control is not a FIFO; make one with mkfifo", path);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*fd < 0)
		return complain("cannot open the FIFO '%s' of --control: %m%s", path,
				errno == ENOENT ? "; make it with mkfifo" : "");
	return 0;
}

/* Its flags are shared with whoever gave it to us, so they stay as they are. */
static int take_descriptor(const char *text, int access_mode, int *fd)
{
	unsigned long number;
	int flags, ret = parse_number("--control fd:", text, 0, INT_MAX, &number);

	if (ret)
		return ret;
	*fd = (int)number;
	flags = fcntl(*fd, F_GETFL);
	if (flags < 0 || ((flags & O_ACCMODE) != O_RDWR && (flags & O_ACCMODE) != access_mode))
		return complain("descriptor %d of --control is not open for %s", *fd,
				access_mode == O_RDONLY ? "reading" : "writing");
	return 0;
}

static bool hears_itself(const struct control *control)
{
	struct stat in, out;

	return !fstat(control->fd, &in) && !fstat(control->ack, &out) && S_ISFIFO(in.st_mode) &&
	       in.st_dev == out.st_dev && in.st_ino == out.st_ino;
}

static int open_ends(struct control *control, char *rest)
{
	const char *kind = trim(strsep(&rest, ":"));
	char *commands = strsep(&rest, ",");
	bool fifo = is_same_name(kind, "fifo");
	int (*open_end)(const char *, int, int *) = fifo ? open_fifo : take_descriptor;
	int ret;

	if (!commands || !*trim(commands) || (!fifo && !is_same_name(kind, "fd")))
		return usage_error("--control takes fifo:COMMANDS[,ACKS] or fd:COMMANDS[,ACKS]");
	control->ack = -1;
	ret = open_end(trim(commands), O_RDONLY, &control->fd);
	if (!ret && rest && *trim(rest))
		ret = open_end(trim(rest), O_WRONLY, &control->ack);
	if (!ret && hears_itself(control))
		return usage_error("--control needs one FIFO for commands, and another for acks");
	control->is_open = !ret;
	return ret;
}

int control_open(struct control *control)
{
	char *copy;
	int ret;

	if (!control->how)
		return control->starts_off ?
			       usage_error("-D -1 waits for a command, so it needs --control") :
			       0;
	copy = must(strdup(control->how));
	ret = open_ends(control, copy);
	free(copy);
	return ret;
}

struct pollfd control_watch(const struct control *control)
{
	return (struct pollfd){ .fd = control->is_open ? control->fd : -1, .events = POLLIN };
}

/* A program that does not read its answers must not hold us up. */
static void acknowledge(struct control *control)
{
	struct pollfd room = { .fd = control->ack, .events = POLLOUT };

	if (poll(&room, 1, 0) == 1 && room.revents == POLLOUT &&
	    write(control->ack, answer, sizeof(answer)) < 0 && errno != EAGAIN)
		control->ack = -1;
}

enum command { ENABLE, DISABLE, STOP, PING, UNKNOWN };

static enum command command_in(const char *line)
{
	static const char *const names[] = { "enable", "disable", "stop", "ping" };
	enum command command = ENABLE;

	while (command < UNKNOWN && !is_same_name(line, names[command]))
		command++;
	return command;
}

/* One that fails or is unknown is answered too, or its sender would wait for ever. */
static int obey(struct control *control, int (*turn)(void *arg, bool on), void *arg)
{
	const char *line = trim(control->line);
	enum command command = command_in(line);
	int ret = 0;

	if (command == ENABLE || command == DISABLE || command == STOP)
		ret = turn(arg, command == ENABLE);
	else if (command == UNKNOWN && *line)
		complain("warning: --control knows enable, disable, stop and ping, but not '%s'",
			 line);
	control->stopped |= command == STOP;
	if (*line)
		acknowledge(control);
	control->line[0] = '\0';
	return ret;
}

int control_serve(struct control *control, short revents, int (*turn)(void *arg, bool on),
		  void *arg)
{
	char data[PIPE_BUF];
	ssize_t length;
	int ret = 0;

	if (!revents)
		return 0;
	length = read(control->fd, data, sizeof(data));
	if (length < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	control->is_open = length > 0;
	if (length < 0)
		return complain("cannot read the commands of --control: %m");

	for (ssize_t i = 0; !ret && !control->stopped && i < length; i++) {
		unsigned char c = data[i];

		if (!c || c == '\n')
			ret = obey(control, turn, arg);
		else
			pmuuser__append(control->line, sizeof(control->line), "%c",
					isspace(c) ? ' ' :
					isprint(c) ? c :
						     '?');
	}
	/* As in perf, the last command needs no line end. */
	if (!ret && (!length || command_in(trim(control->line)) != UNKNOWN))
		ret = obey(control, turn, arg);
	return ret;
}
