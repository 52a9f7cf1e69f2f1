// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "signals.h"

/* A signal that ends the recording has been read. */
static bool told_to_stop;

bool signals_say_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	return told_to_stop || sigismember(&pending, SIGINT) ||
	       sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP);
}

/*
 * perf runs us as its child and passes on no signals. One that ends perf must
 * not leave us recording for ever.
 */
static void end_with_perf(void)
{
	char path[64], name[32];

	snprintf(path, sizeof(path), "/proc/%d/comm", getppid());
	hwclock_read_text(name, sizeof(name), path);
	if (!strcmp(name, "perf") || !strncmp(name, "perf_", strlen("perf_")))
		prctl(PR_SET_PDEATHSIG, SIGTERM);
}

int signals_catch(struct signals *signals)
{
	struct sigaction hangup;
	sigset_t caught, blocked;

	end_with_perf();
	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGCHLD);
	sigaddset(&caught, SIGUSR2);
	/* Respect nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	/* Were it ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	/* A closed pipe and a size limit become errors of write(). */
	blocked = caught;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &signals->old_mask);
	signals->fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return hwclock_fail_errno("cannot catch signals");
	return 0;
}

enum signal_meaning signals_next(struct signals *signals)
{
	struct signalfd_siginfo info;

	if (read(signals->fd, &info, sizeof(info)) != sizeof(info))
		return SIGNAL_NONE;
	if (info.ssi_signo == SIGUSR2)
		return SIGNAL_SAVE;
	if (info.ssi_signo == SIGCHLD)
		return SIGNAL_CHILD;
	signals->interrupted |= info.ssi_signo == SIGINT;
	told_to_stop = true;
	return SIGNAL_STOP;
}

void signals_release(struct signals *signals)
{
	sigset_t set;

	if (signals->fd >= 0)
		close(signals->fd);
	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	/* Ignoring a signal drops any that came while we were finishing. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
}
