// SPDX-License-Identifier: GPL-2.0
/*
 * Trace this thread while it makes system calls between reads of the TSC, and
 * decode the trace as "report" would. Each call gives two branches: the one
 * into the kernel comes right after the first read, and the one back right
 * before the second. So a time that is early shows, and so does a late one.
 */
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../record/host/pmu.h"
#include "../record/capture/ring.h"
#include "findings.h"
#include "perf-hwclock/timeline.h"
#include "pt/clock.h"

#define CALLS 100
#define AUX_BYTES (256 << 10)
/* An interrupt right behind a call looks like one more, and spoils the count. */
#define ATTEMPTS 10

struct calls {
	uint64_t before[CALLS], after[CALLS];
	uint64_t return_ip;
};

static void make_calls(struct calls *calls)
{
	for (int i = 0; i < CALLS; i++) {
		calls->before[i] = hwclock_read_ticks();
#ifdef __x86_64__
		long number = SYS_getppid;

		asm volatile("syscall\n1: lea 1b(%%rip), %1"
			     : "+a"(number), "=r"(calls->return_ip)
			     :
			     : "rcx", "r11", "memory");
#endif
		calls->after[i] = hwclock_read_ticks();
	}
}

/* Leaves the trace in the file @out. */
static int trace_calls(struct perf_event_attr *attr, struct calls *calls,
		       int out)
{
	int fd = hwclock_event_open(attr, 0, -1, -1), err;
	struct ring ring = { 0 };

	if (fd < 0)
		return hwclock_fail_errno("cannot open " INTEL_PT);
	err = ring_map(&ring, fd, getpagesize());
	err = err ? err : ring_map_aux(&ring, AUX_BYTES, false);
	if (!err) {
		struct span span;

		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		make_calls(calls);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		span = ring_aux_begin(&ring);
		if (ftruncate(out, 0) ||
		    pwrite(out, span.part[0], span.size[0], 0) < 0)
			err = hwclock_fail_errno("cannot keep the trace");
	}
	ring_unmap(&ring);
	close(fd);
	return err;
}

/* Ticks from @earlier to @later, or 0. A bare trace has only their low bits. */
static uint64_t lead(uint64_t earlier, uint64_t later)
{
	int64_t ticks = (later - earlier) << (64 - PT_TSC_BITS);

	return ticks > 0 ? ticks >> (64 - PT_TSC_BITS) : 0;
}

static void judge(struct pt_proof *proof, const struct calls *calls,
		  uint64_t tsc, uint64_t tsc_khz)
{
	unsigned int call = proof->branches++ / 2 % CALLS;
	uint64_t miss =
		lead(tsc, calls->before[call]) + lead(calls->after[call], tsc);
	uint64_t ns = ((__uint128_t)miss * 1000000 + tsc_khz - 1) / tsc_khz;

	proof->inside += !miss;
	if (ns > proof->error_ns)
		proof->error_ns = ns;
}

static int decode(const char *path, const struct hwclock_timeline_opts *opts,
		  const struct calls *calls, struct pt_proof *proof)
{
	struct hwclock_timeline *timeline;
	const struct hwclock_event *event;
	int err = hwclock_timeline_open(&timeline, path, opts);
	uint64_t left = 0;

	if (err)
		return err;
	*proof = (struct pt_proof){ 0 };
	while (!(err = hwclock_timeline_next(timeline, &event))) {
		if (event->kind == HWCLOCK_KIND_PGD)
			left = event->tsc;
		if (event->kind != HWCLOCK_KIND_PGE ||
		    event->ip != calls->return_ip)
			continue;
		judge(proof, calls, left, opts->tsc_khz);
		judge(proof, calls, event->tsc, opts->tsc_khz);
	}
	hwclock_timeline_close(timeline);
	return err == HWCLOCK_END ? 0 : err;
}

static int prove(struct pt_finding *pt, uint64_t tsc_khz, int file)
{
	struct perf_event_attr attr = {
		.type = pmu_type(INTEL_PT),
		.size = sizeof(attr),
		.config = pt_default_config() |
			  (pt->cyc ? pmu_config_mask(INTEL_PT, "cyc") : 0),
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	const struct hwclock_timeline_opts opts = {
		.sz = sizeof(opts),
		.threads = 1,
		.raw = true,
		.has_mtc_period = true,
		.mtc_period = pt_config_value(attr.config, "mtc_period"),
		.tsc_art_n = pt->ratios.values.tsc_ctc_n,
		.tsc_art_d = pt->ratios.values.tsc_ctc_d,
		.max_nonturbo_ratio = pt->ratios.values.max_nonturbo_ratio,
		.tsc_khz = tsc_khz,
	};
	struct calls calls = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	for (int i = 0; i < ATTEMPTS; i++) {
		int err = trace_calls(&attr, &calls, file);

		err = err ? err : decode(path, &opts, &calls, &pt->proof);
		if (err || pt->proof.branches == 2 * CALLS)
			return err;
	}
	return hwclock_fail(HWCLOCK_EUNSUPPORTED,
			    "the trace has %u branches where %d were made",
			    pt->proof.branches, 2 * CALLS);
}

void prove_pt(struct pt_finding *pt, uint64_t tsc_khz)
{
	int file = memfd_create("trace", MFD_CLOEXEC);

	if (file < 0)
		hwclock_set_errno_error("cannot keep a trace");
	else if (!tsc_khz)
		hwclock_set_error("the TSC's rate is unknown");
	else if (!pt->mtc)
		hwclock_set_error(
			"without MTC a branch has no time of its own");
	else if (!prove(pt, tsc_khz, file))
		pt->proof.done = true;

	if (!pt->proof.done) {
		pt->proof = (struct pt_proof){ 0 };
		snprintf(pt->proof.cause, sizeof(pt->proof.cause), "%s",
			 hwclock_error());
	}
	if (file >= 0)
		close(file);
}
