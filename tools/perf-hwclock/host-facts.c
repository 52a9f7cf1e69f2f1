// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "duration.h"
#include "host-facts.h"
#include "text.h"

/* A measured ratio that is closer to 1 than this is not called scaled. */
#define LEAST_SCALING 0.0001

static const char *monitor_name(const struct hwclock_host_info *host)
{
	return hwclock_thread_name(
		hwclock_recording_find_thread(host->recording, host->pid,
					      UINT64_MAX),
		UINT64_MAX);
}

/* Rounded up, since it is a bound. */
static uint64_t error_ns(const struct reader *reader)
{
	return hwclock_recording_duration_ns(
		       reader->recording,
		       hwclock_host_info(reader->joined)->error) +
	       1;
}

void host_print_join(const struct reader *reader)
{
	const struct hwclock_host_info *host;

	if (!reader->joined)
		return;
	host = hwclock_host_info(reader->joined);
	fputs("The guest is ", stdout);
	text_print(stdout, monitor_name(host), 0);
	printf(" (%d) in ", host->pid);
	text_print(stdout, reader->host->info->name, 0);
	printf(". The TSCs are joined within %s, by %s%" PRIu64 " handshakes",
	       duration_of_ns(error_ns(reader)).text,
	       host->exact ? "KVM's offset and " : "", host->nr_handshakes);
	if (host->ratio < 1 - LEAST_SCALING || host->ratio > 1 + LEAST_SCALING)
		printf("; the guest's is scaled by %.6f", host->ratio);
	if (host->nr_offset_changes)
		printf("; changes of the offset: %" PRIu64,
		       host->nr_offset_changes);
	puts(".");
}

void host_write_join(const struct reader *reader, struct json *json)
{
	const struct hwclock_host_info *host;

	if (!reader->joined) {
		json_null(json, "host");
		return;
	}
	host = hwclock_host_info(reader->joined);
	json_begin_object(json, "host");
	json_string(json, "file", reader->host->info->name);
	json_u64(json, "pid", host->pid);
	json_string(json, "comm", monitor_name(host));
	json_u64(json, "handshakes", host->nr_handshakes);
	json_bool(json, "exact", host->exact);
	json_u64(json, "error_ns", error_ns(reader));
	json_u64(json, "transition_ns",
		 hwclock_recording_duration_ns(reader->recording,
					       host->transition));
	json_double(json, "tsc_ratio", host->ratio, 9);
	json_u64(json, "offset_changes", host->nr_offset_changes);
	json_u64(json, "first_tsc", host->first_tsc);
	json_u64(json, "last_tsc", host->last_tsc);
	json_u64(json, "covered_ns",
		 hwclock_recording_duration_ns(reader->recording,
					       host->covered));
	json_end_object(json);
}

/* --time is in perf's unit, which for a raw-clock file is the tick. */
static uint64_t tsc_of_time(const struct hwclock_recording *recording,
			    uint64_t time)
{
	uint64_t last = hwclock_recording_info(recording)->last_tsc;

	if (hwclock_recording_perf_time(recording, last) == last)
		return time;
	return hwclock_recording_to_tsc(recording, time);
}

struct tsc_range host_window(const struct reader *reader)
{
	const struct hwclock_host_info *host =
		hwclock_host_info(reader->joined);
	const struct hwclock_selection *selection = &reader->selection;
	const struct hwclock_recording *recording = reader->recording;
	uint64_t last = hwclock_recording_perf_time(recording, host->last_tsc);
	struct tsc_range window = { host->first_tsc, host->last_tsc };

	if (selection->start)
		window.start =
			max_u64(window.start,
				tsc_of_time(recording,
					    min_u64(selection->start, last)));
	if (selection->end && selection->end < last)
		window.end = tsc_of_time(recording, selection->end);
	return window;
}

bool host_interval_range(const struct reader *reader, struct tsc_range window,
			 const struct hwclock_interval *interval,
			 struct tsc_range *range)
{
	const struct hwclock_recording *host = reader->host->recording;

	if (!hwclock_host_to_guest(reader->joined,
				   tsc_of_time(host, interval->start),
				   &range->start) ||
	    !hwclock_host_to_guest(reader->joined,
				   tsc_of_time(host, interval->end),
				   &range->end))
		return false;
	range->start = max_u64(range->start, window.start);
	range->end = min_u64(range->end, window.end);
	return range->start < range->end;
}

const struct hwclock_vcpu *host_vcpu_of(const struct reader *reader,
					const struct hwclock_thread *thread)
{
	const struct hwclock_host_info *host =
		hwclock_host_info(reader->joined);

	for (size_t i = 0; thread->pid == host->pid && i < host->nr_vcpus;
	     i++) {
		if (host->vcpus[i]->thread == thread)
			return host->vcpus[i];
	}
	return NULL;
}
