// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"
#include "cgroups.h"

static const struct version {
	const char *quota, *threads, *throttled;
	uint64_t unit_ns;
} v1 = { "cpu.cfs_quota_us", "tasks", "throttled_time ", 1 },
  v2 = { "cpu.max", "cgroup.threads", "throttled_usec ", 1000 };

static const struct version *version;

const char *cgroups_root(void)
{
	static char root[PATH_MAX];
	static bool known;
	FILE *mounts = known ? NULL : setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;

	known = true;
	/* Where both are mounted, a controller that version 1 has is not in version 2. */
	while (mounts && version != &v1 && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, "cgroup") &&
		    hasmntopt(mount, "cpu"))
			version = &v1;
		else if (!strcmp(mount->mnt_type, "cgroup2") && !version)
			version = &v2;
		else
			continue;
		snprintf(root, sizeof(root), "%s", mount->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	return version ? root : NULL;
}

static bool read_file(char *text, size_t size, const char *path,
		      const char *name)
{
	char file[PATH_MAX];

	snprintf(file, sizeof(file), "%s/%s", path, name);
	return hwclock_read_text(text, size, file);
}

bool cgroup_has_quota(const char *path)
{
	char text[64];

	/* Without one, it starts with "-1" or "max". */
	return read_file(text, sizeof(text), path, version->quota) &&
	       isdigit((unsigned char)text[0]);
}

static bool find_counter(const char *text, const char *label, uint64_t *value)
{
	const char *at = strstr(text, label);

	if (at)
		*value = strtoull(at + strlen(label), NULL, 10);
	return at;
}

bool cgroup_read_counters(const char *path, struct cgroup_counters *counters)
{
	char text[1024];

	if (!read_file(text, sizeof(text), path, "cpu.stat") ||
	    !find_counter(text, "nr_periods ", &counters->periods) ||
	    !find_counter(text, version->throttled, &counters->throttled_ns))
		return false;
	counters->throttled_ns *= version->unit_ns;
	return true;
}

FILE *cgroup_open_threads(const char *path)
{
	char file[PATH_MAX];

	snprintf(file, sizeof(file), "%s/%s", path, version->threads);
	return fopen(file, "re");
}
