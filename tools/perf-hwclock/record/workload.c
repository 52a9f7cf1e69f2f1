// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../message.h"
#include "host/programs.h"
#include "workload.h"

#define GRACE_MS 1000

static int cannot_run(const struct workload *workload, int err)
{
	const char *name = workload->argv[0];

	return hwclock_fail(HWCLOCK_ESYS, "cannot run '%s': %s", name,
			    err == ENOENT && !strchr(name, '/') ?
				    "command not found" :
				    strerror(err));
}

static void run_child(char **argv, int channel, const sigset_t *mask, bool mute)
{
	int err;
	char go;

	if (mute)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (read(channel, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(argv[0], argv);
	err = errno;
	send(channel, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

int workload_prepare(struct workload *workload, char **argv,
		     const sigset_t *mask, bool mute)
{
	char path[PATH_MAX];
	/* Look first, so that a mistyped command costs no earlier recording. */
	int ends[2], err = find_program(argv[0], path);
	pid_t pid;

	*workload = (struct workload){
		.argv = argv,
		.channel = -1,
		.status = EXIT_FAILURE,
	};
	if (err)
		return cannot_run(workload, err);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return hwclock_fail_errno("cannot start '%s'", argv[0]);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		run_child(argv, ends[1], mask, mute);
	}
	err = pid < 0 ? hwclock_fail_errno("cannot start '%s'", argv[0]) : 0;
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	workload->pid = pid;
	workload->channel = ends[0];
	return 0;
}

int workload_start(struct workload *workload)
{
	bool failed;
	int err;

	/* A successful exec closes the other end with nothing said. */
	send(workload->channel, "", 1, MSG_NOSIGNAL);
	failed = read(workload->channel, &err, sizeof(err)) == sizeof(err);
	close(workload->channel);
	workload->channel = -1;
	if (!failed)
		return 0;
	waitpid(workload->pid, NULL, 0);
	workload->pid = 0;
	return cannot_run(workload, err);
}

static bool reap(struct workload *workload, int flags, bool tell)
{
	int status;

	if (!workload->pid || waitpid(workload->pid, &status, flags) <= 0)
		return false;
	workload->pid = 0;
	workload->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
						 WEXITSTATUS(status);
	if (tell && WIFSIGNALED(status) && WTERMSIG(status) != SIGINT)
		pr_info("%s: %s", workload->argv[0],
			strsignal(WTERMSIG(status)));
	return true;
}

bool workload_reap(struct workload *workload)
{
	return reap(workload, WNOHANG, true);
}

void workload_wait(struct workload *workload)
{
	reap(workload, 0, true);
}

void workload_stop(struct workload *workload, bool interrupted)
{
	/* Ctrl-C reaches it too, so let it clear up in its own way. */
	for (int ms = 0; interrupted && workload->pid && ms < GRACE_MS; ms++) {
		if (!reap(workload, WNOHANG, false))
			usleep(1000);
	}
	if (!workload->pid)
		return;
	if (workload->channel >= 0) {
		/* It never started, and leaves when it sees this. */
		close(workload->channel);
	} else {
		kill(workload->pid, SIGTERM);
		kill(workload->pid, SIGCONT);
	}
	reap(workload, 0, false);
}
