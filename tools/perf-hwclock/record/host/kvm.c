// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "kvm.h"
#include "tracefs.h"

#define VCPU_DIR_MAX 128

struct vcpu {
	char dir[VCPU_DIR_MAX]; /* or "" */
	uint64_t turn;
};

static int open_root(void)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/kernel/debug/kvm",
		 hwclock_sysfs_root());
	if (access(path, F_OK))
		return mount_privately("debugfs");
	*strrchr(path, '/') = '\0';
	return open(path, O_PATH | O_CLOEXEC);
}

/* The offset is signed, and strtoull() wraps it around as the hardware does. */
static bool read_number(const char *dir, const char *name, uint64_t *value)
{
	char path[PATH_MAX], text[32], *end;

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	if (!hwclock_read_text(text, sizeof(text), path))
		return false;
	*value = strtoull(text, &end, 10);
	return end > text;
}

static bool is_run_by(const char *dir, int tid)
{
	uint64_t thread;

	return *dir && read_number(dir, "pid", &thread) &&
	       thread == (uint64_t)tid;
}

/* A guest's directory is named after the thread that made it, which may be any. */
static bool find_vcpu(int root, int tid, struct vcpu *vcpu)
{
	char pattern[VCPU_DIR_MAX];
	glob_t found;

	*vcpu->dir = '\0';
	snprintf(pattern, sizeof(pattern), "/proc/self/fd/%d/kvm/*-*/vcpu*",
		 root);
	if (glob(pattern, GLOB_ONLYDIR | GLOB_NOSORT, NULL, &found))
		return false;
	for (size_t i = 0; i < found.gl_pathc && !*vcpu->dir; i++) {
		if (is_run_by(found.gl_pathv[i], tid))
			snprintf(vcpu->dir, sizeof(vcpu->dir), "%s",
				 found.gl_pathv[i]);
	}
	globfree(&found);
	return *vcpu->dir;
}

bool kvm_read_tsc(struct kvm_debugfs *debugfs, int pid, int tid, uint64_t turn,
		  struct vcpu_tsc *tsc)
{
	const int key[] = { pid, tid };
	uint64_t offset, ratio, bits;
	struct vcpu *vcpu;
	bool is_new;

	if (!debugfs->is_open)
		debugfs->root = open_root();
	debugfs->is_open = true;
	vcpu = map_get(&debugfs->vcpus, key, struct vcpu);
	if (debugfs->root < 0 || !vcpu || vcpu->turn == turn)
		return false;
	is_new = !vcpu->turn;
	vcpu->turn = turn;
	/* The search is slow, so one that has failed is not repeated. */
	if (!is_new && !*vcpu->dir)
		return false;
	if (!is_run_by(vcpu->dir, tid) && !find_vcpu(debugfs->root, tid, vcpu))
		return false;
	if (!read_number(vcpu->dir, "tsc-offset", &offset))
		return false;
	/* Only a CPU that can scale the TSC has these. */
	if (!read_number(vcpu->dir, "tsc-scaling-ratio", &ratio) ||
	    !read_number(vcpu->dir, "tsc-scaling-ratio-frac-bits", &bits)) {
		ratio = 1;
		bits = 0;
	}
	*tsc = (struct vcpu_tsc){ VCPU_TSC_VERSION, bits, offset, ratio };
	return true;
}

void kvm_debugfs_close(struct kvm_debugfs *debugfs)
{
	if (debugfs->is_open && debugfs->root >= 0)
		close(debugfs->root);
	hwclock_map_free(&debugfs->vcpus);
}
