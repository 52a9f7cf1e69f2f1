// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "refusal.h"

bool is_denial(int err)
{
	return err == EACCES || err == EPERM;
}

static int explain_denial(const struct record_options *options,
			  const struct event *event, int tid, int err)
{
	long paranoid = hwclock_sysctl("perf_event_paranoid", 2), need = 2;
	const char *what = "recording";

	if (event->probed_file || event->probes.count)
		return hwclock_fail(HWCLOCK_ESYS, PROBES_NEED_ROOT);
	if (event->attr.type == PERF_TYPE_TRACEPOINT) {
		what = "a tracepoint";
		need = -1;
	} else if (tid < 0) {
		what = "following every task (-a, -C, or no command)";
		need = 0;
	} else if (!event->attr.exclude_kernel) {
		what = "sampling the kernel";
		need = 1;
	}
	if (paranoid > need && geteuid())
		return hwclock_fail(
			HWCLOCK_ESYS,
			"%s needs root, CAP_PERFMON or 'sysctl kernel.perf_event_paranoid=%ld' (it is %ld)",
			what, need, paranoid);
	if (tid > 0 && options_attach(options) && geteuid())
		return hwclock_fail(
			HWCLOCK_ESYS,
			"thread %d belongs to another user or is protected; run as its owner, as root or with CAP_PERFMON",
			tid);
	return hwclock_fail(
		HWCLOCK_ESYS,
		"%s; check kernel.perf_event_paranoid, CAP_PERFMON and any security policy",
		strerror(err));
}

static const char *likely_cause(const struct event *event, int err)
{
	if (err == EMFILE || err == ENFILE)
		return "each event needs a descriptor for each thread and CPU; raise 'ulimit -n'";
	if (err == EBUSY)
		return "another program has the PMU to itself";
	if (err == ENOENT)
		return "this machine's PMU does not have that event";
	if (event->attr.type == PERF_TYPE_BREAKPOINT)
		return "x86 has four breakpoints, for w, rw or x, on 1, 2, 4 or 8 aligned bytes";
	if (event->place_in_group && err == EINVAL)
		return "a group's events must be of one PMU or software, and fit its counters";
	if (event->attr.precise_ip && (err == EINVAL || err == EOPNOTSUPP))
		return "perhaps it cannot be sampled precisely; leave out p";
	if (event->attr.use_clockid &&
	    (event->attr.clockid == CLOCK_REALTIME ||
	     event->attr.clockid == CLOCK_BOOTTIME ||
	     event->attr.clockid == CLOCK_TAI) &&
	    event->attr.type != PERF_TYPE_SOFTWARE)
		return "that clock cannot be read in an NMI; leave out -k";
	if (err == EINVAL || err == EOPNOTSUPP)
		return "its PMU may only count and not sample, or may not take these terms and modifiers";
	return "see dmesg";
}

int explain_refusal(const struct record_options *options,
		    const struct event *event, int tid, int err)
{
	const char *fault = plan_fault(event, options);

	if (is_denial(err))
		explain_denial(options, event, tid, err);
	else if (fault && err != EMFILE)
		hwclock_set_error("%s", fault);
	else
		hwclock_set_error("%s: %s", strerror(err),
				  likely_cause(event, err));
	return hwclock_fail(HWCLOCK_ESYS, "cannot open %s: %s", event->name,
			    hwclock_error());
}
