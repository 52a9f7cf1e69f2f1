// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/file-identity.h"
#include "base/sysfs.h"

bool hwclock_file_is(int fd, const struct file_identity *identity)
{
	struct statfs fs;
	long generation = 0;
	struct stat st;

	if (fstat(fd, &st) || st.st_ino != identity->inode)
		return false;
	/* It is random, and unlike a device's number it is the same after a reboot. */
	if (identity->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation))
		return (uint32_t)generation == identity->generation;
	if (st.st_dev == makedev(identity->major, identity->minor))
		return true;
	/* On these, stat() gives another device than the kernel's records do. */
	return !fstatfs(fd, &fs) && (fs.f_type == OVERLAYFS_SUPER_MAGIC ||
				     fs.f_type == BTRFS_SUPER_MAGIC);
}

struct build_id hwclock_file_stamp(int fd)
{
	struct stat st;

	if (fstat(fd, &st))
		return (struct build_id){};
	return hwclock_build_id(
		(const uint32_t[]){ st.st_ctim.tv_nsec, st.st_ctim.tv_sec,
				    st.st_dev, st.st_ino, st.st_size },
		5 * sizeof(uint32_t));
}

static struct id_name name_of(const char *what,
			      const struct file_identity *identity)
{
	struct id_name name;

	snprintf(name.text, sizeof(name.text),
		 "[%s:%u:%u:%" PRIu64 ":%" PRIu64 "]", what, identity->major,
		 identity->minor, identity->inode, identity->generation);
	return name;
}

struct id_name hwclock_name_of_build_id(const struct file_identity *identity)
{
	return name_of("inode", identity);
}

struct id_name hwclock_name_of_copy(const struct file_identity *identity)
{
	return name_of("copy", identity);
}

struct id_name hwclock_name_of_perf_map(int32_t pid)
{
	struct id_name name;

	snprintf(name.text, sizeof(name.text), "[perf-map:%d]", pid);
	return name;
}

int32_t hwclock_innermost_pid(int32_t pid)
{
	char path[64], status[4096], *line;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	if (!hwclock_read_text(status, sizeof(status), path))
		return pid;
	line = strstr(status, "\nNSpid:\t");
	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return strtol(strrchr(line, '\t'), NULL, 10);
}
