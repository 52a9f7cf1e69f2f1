// SPDX-License-Identifier: GPL-2.0
/*
 * The test VM's process 1. The root is the host's, read-only. run.sh fills the
 * share "job" with "shares", the directories to mount writable, and "script";
 * this leaves "stdout", "stderr" and, last of all, "status" there.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define JOB "/run/job"

static void mount_at(const char *source, const char *dir, const char *type,
		     const char *options)
{
	char path[PATH_MAX];

	/* Under a fresh tmpfs the parents are missing too. */
	snprintf(path, sizeof(path), "%s/", dir);
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	if (mount(source, dir, type, 0, options))
		err(1, "mount %s", dir);
}

/*
 * A kernel that has 9p in modules starts us in an initramfs, which has them in
 * the order of their names.
 */
static void leave_initramfs(void)
{
	glob_t modules;

	if (access("/vm-init", F_OK))
		return;
	if (!glob("/modules/*", 0, NULL, &modules)) {
		for (char **path = modules.gl_pathv; *path; path++) {
			int fd = open(*path, O_RDONLY);

			if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
				err(1, "%s", *path);
			close(fd);
		}
	}
	if (mount("host", "/host", "9p", MS_RDONLY,
		  "trans=virtio,msize=262144,cache=loose") ||
	    chdir("/host") || mount(".", "/", NULL, MS_MOVE, NULL) ||
	    chroot("."))
		err(1, "the host's files");
	mount_at("devtmpfs", "/dev", "devtmpfs", NULL);
}

static void mount_all(void)
{
	char dir[PATH_MAX], tag[32];
	FILE *shares;

	mount_at("proc", "/proc", "proc", NULL);
	mount_at("sysfs", "/sys", "sysfs", NULL);
	mount_at("tracefs", "/sys/kernel/tracing", "tracefs", NULL);
	mount_at("devpts", "/dev/pts", "devpts", NULL);
	mount_at("tmpfs", "/dev/shm", "tmpfs", NULL);
	mount_at("tmpfs", "/run", "tmpfs", "mode=755");
	mount_at("tmpfs", "/tmp", "tmpfs", NULL);
	mount_at("job", JOB, "9p", "trans=virtio,msize=262144");
	if (symlink("/proc/self/fd", "/dev/fd") ||
	    symlink("fd/0", "/dev/stdin") || symlink("fd/1", "/dev/stdout") ||
	    symlink("fd/2", "/dev/stderr"))
		err(1, "symlink");

	shares = fopen(JOB "/shares", "r");
	if (!shares)
		err(1, "shares");
	for (int i = 0; fgets(dir, sizeof(dir), shares); i++) {
		dir[strcspn(dir, "\n")] = '\0';
		snprintf(tag, sizeof(tag), "share%d", i);
		mount_at(tag, dir, "9p",
			 "trans=virtio,msize=262144,cache=mmap");
	}
	fclose(shares);
}

static void open_as(int target, const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0 || dup2(fd, target) < 0)
		err(1, "%s", path);
	close(fd);
}

/*
 * Start a process that copies what is written to @target to @path. A plain file
 * would lose its start when the command opened /dev/stderr, and perf record
 * would take a pipe on its standard output as the place to record to.
 */
static void start_copier(int target, const char *path)
{
	static char data[1 << 16];
	int ends[2];
	ssize_t size;
	pid_t pid;

	if (target == STDOUT_FILENO ?
		    socketpair(AF_UNIX, SOCK_STREAM, 0, ends) :
		    pipe(ends) || fchmod(ends[1], 0666))
		err(1, "%s", path);
	pid = fork();
	if (!pid) {
		close(ends[1]);
		open_as(STDOUT_FILENO, path, O_WRONLY | O_APPEND);
		while ((size = read(ends[0], data, sizeof(data))) > 0)
			if (write(STDOUT_FILENO, data, size) != size)
				_exit(1);
		_exit(0);
	}
	if (pid < 0 || dup2(ends[1], target) < 0)
		err(1, "copier");
	close(ends[0]);
	close(ends[1]);
}

static int wait_for(pid_t pid)
{
	int status;
	pid_t done;

	while ((done = wait(&status)) != pid)
		if (done < 0)
			err(1, "wait");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int run_script(bool on_terminal)
{
	pid_t pid = fork();
	int status;

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		setsid();
		open_as(STDIN_FILENO, on_terminal ? "/dev/ttyS0" : "/dev/null",
			O_RDWR);
		if (on_terminal) {
			dup2(STDIN_FILENO, STDOUT_FILENO);
			dup2(STDIN_FILENO, STDERR_FILENO);
		}
		execl("/bin/bash", "bash", JOB "/script", NULL);
		err(127, "/bin/bash");
	}
	status = wait_for(pid);
	/* What it left in the background would keep the pipes open. */
	kill(-pid, SIGKILL);
	return status;
}

static void on_alarm(int signal)
{
	(void)signal;
}

int main(void)
{
	struct sigaction alarm_action = { .sa_handler = on_alarm };
	FILE *file;
	int status;

	leave_initramfs();
	mount_all();
	start_copier(STDOUT_FILENO, JOB "/stdout");
	start_copier(STDERR_FILENO, JOB "/stderr");
	status = run_script(!access(JOB "/interactive", F_OK));

	/* Let the copiers finish, but do not wait for ever for a daemon. */
	open_as(STDOUT_FILENO, "/dev/console", O_WRONLY);
	open_as(STDERR_FILENO, "/dev/console", O_WRONLY);
	sigaction(SIGALRM, &alarm_action, NULL);
	alarm(10);
	while (wait(NULL) > 0)
		;
	alarm(0);
	sync();

	file = fopen(JOB "/status", "w");
	if (!file || fprintf(file, "%d\n", status) < 0 || fclose(file))
		err(1, "status");
	return reboot(RB_AUTOBOOT);
}
