// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "../duration.h"
#include "host.h"

#define TEXT_MAX_REASONS 10

/* In the guest's ticks. The first three add up to the time that is covered. */
struct vcpu_totals {
	uint64_t in_guest, halted, in_exits;
	uint64_t runnable; /* its thread, which is a part of the last two */
	uint64_t nr_exits;
};

struct reason_totals {
	const char *name;
	uint64_t count, ticks, longest;
};

static const struct hwclock_host_info *info_of(const struct host_report *report)
{
	return hwclock_host_info(report->reader->joined);
}

static bool is_selected(const struct host_report *report,
			const struct hwclock_vcpu *vcpu)
{
	const struct hwclock_selection *selection = &report->reader->selection;

	return id_selected(selection->cpus, selection->nr_cpus, vcpu->cpu);
}

static int add_exit(void *context, const struct hwclock_vm_exit *exit)
{
	struct host_report *report = context;
	struct vcpu_totals *vcpu = &report->vcpus[exit->vcpu->index];
	const struct tsc_range window = report->window;
	uint64_t ticks =
		overlap_u64(exit->start, exit->end, window.start, window.end);
	struct reason_totals *reason;

	vcpu->in_guest +=
		overlap_u64(exit->end, exit->until, window.start, window.end);
	if (!ticks || !is_selected(report, exit->vcpu))
		return 0;
	vcpu->nr_exits++;
	if (exit->halted)
		vcpu->halted += ticks;
	else
		vcpu->in_exits += ticks;
	reason = map_get(&report->reasons, exit->reason, struct reason_totals);
	if (!reason)
		return HWCLOCK_ESYS;
	reason->name = exit->reason;
	reason->count++;
	reason->ticks += ticks;
	reason->longest = max_u64(reason->longest, ticks);
	return 0;
}

static int add_interval(void *context, const struct hwclock_interval *interval)
{
	struct host_report *report = context;
	const struct hwclock_vcpu *vcpu;
	struct tsc_range range;

	if (interval->state != HWCLOCK_STATE_PREEMPTED &&
	    interval->state != HWCLOCK_STATE_WOKEN)
		return 0;
	vcpu = host_vcpu_of(report->reader, interval->thread);
	if (vcpu && host_interval_range(report->reader, report->window,
					interval, &range))
		report->vcpus[vcpu->index].runnable += range.end - range.start;
	return 0;
}

static int longest_first(const void *a, const void *b)
{
	const struct reason_totals *x = *(void *const *)a,
				   *y = *(void *const *)b;

	if (x->ticks != y->ticks)
		return x->ticks > y->ticks ? -1 : 1;
	return strcmp(x->name, y->name);
}

int host_report_add_up(struct host_report *report)
{
	const struct hwclock_host_info *host = info_of(report);
	struct reason_totals *reason;
	size_t count = 0;
	int err;

	report->window = host_window(report->reader);
	err = hwclock_calloc(&report->vcpus, host->nr_vcpus,
			     sizeof(*report->vcpus));
	if (!err)
		err = hwclock_vm_exits(report->reader->joined, add_exit,
				       report);
	if (!err)
		err = hwclock_thread_intervals(host->recording, add_interval,
					       report);
	if (!err)
		err = hwclock_calloc(&report->ranked, report->reasons.count,
				     sizeof(void *));
	if (err)
		return err;
	map_for_each(&report->reasons, reason)
		report->ranked[count++] = reason;
	qsort(report->ranked, count, sizeof(void *), longest_first);
	return 0;
}

static void print_ticks(const struct host_report *report, uint64_t ticks)
{
	printf(" %10s",
	       duration_of_ticks(report->reader->recording, ticks).text);
}

static void print_reasons(const struct host_report *report, bool all)
{
	size_t count = report->reasons.count;
	size_t shown = all ? count : min_u64(count, TEXT_MAX_REASONS);

	printf("\n  %-24s %9s %10s %10s %10s\n", "exit reason", "count", "time",
	       "mean", "longest");
	for (size_t i = 0; i < shown; i++) {
		const struct reason_totals *reason = report->ranked[i];

		printf("  %-24s %9" PRIu64, reason->name, reason->count);
		print_ticks(report, reason->ticks);
		print_ticks(report, reason->ticks / reason->count);
		print_ticks(report, reason->longest);
		putchar('\n');
	}
	if (shown < count)
		printf("  and %zu more, which --all lists\n", count - shown);
}

void host_report_print(const struct host_report *report, bool all)
{
	const struct hwclock_host_info *host = info_of(report);

	putchar('\n');
	host_print_join(report->reader);
	printf("\n  %3s %9s %10s %10s %10s %9s %10s\n", "cpu", "host tid",
	       "in guest", "halted", "in exits", "exits", "runnable");
	for (size_t i = 0; i < host->nr_vcpus; i++) {
		const struct vcpu_totals *totals = &report->vcpus[i];
		const struct hwclock_vcpu *vcpu = host->vcpus[i];

		if (!is_selected(report, vcpu))
			continue;
		printf("  %3d %9d", vcpu->cpu, vcpu->thread->tid);
		print_ticks(report, totals->in_guest);
		print_ticks(report, totals->halted);
		print_ticks(report, totals->in_exits);
		printf(" %9" PRIu64, totals->nr_exits);
		print_ticks(report, totals->runnable);
		putchar('\n');
	}
	printf("  For each exit, about %s of the time in the guest is the CPU's switch out and back.\n",
	       duration_of_ticks(report->reader->recording, host->transition)
		       .text);
	print_reasons(report, all);
}

static void write_vcpu(const struct host_report *report, struct json *json,
		       const struct hwclock_vcpu *vcpu)
{
	const struct hwclock_recording *recording = report->reader->recording;
	const struct vcpu_totals *totals = &report->vcpus[vcpu->index];

	json_begin_object(json, NULL);
	json_u64(json, "cpu", vcpu->cpu);
	json_u64(json, "vcpu_id", vcpu->id);
	json_u64(json, "host_tid", vcpu->thread->tid);
	json_u64(json, "exits", totals->nr_exits);
	duration_write(json, recording, "in_guest", totals->in_guest, true);
	duration_write(json, recording, "halted", totals->halted, true);
	duration_write(json, recording, "in_exits", totals->in_exits, true);
	duration_write(json, recording, "runnable", totals->runnable, true);
	json_end_object(json);
}

void host_report_write(const struct host_report *report, struct json *json)
{
	const struct hwclock_recording *recording = report->reader->recording;
	const struct hwclock_host_info *host = info_of(report);

	host_write_join(report->reader, json);
	json_begin_array(json, "vcpus");
	for (size_t i = 0; i < host->nr_vcpus; i++) {
		if (is_selected(report, host->vcpus[i]))
			write_vcpu(report, json, host->vcpus[i]);
	}
	json_end_array(json);
	json_begin_array(json, "exits");
	for (size_t i = 0; i < report->reasons.count; i++) {
		const struct reason_totals *reason = report->ranked[i];

		json_begin_object(json, NULL);
		json_string(json, "reason", reason->name);
		json_u64(json, "count", reason->count);
		duration_write(json, recording, "total", reason->ticks, true);
		duration_write(json, recording, "longest", reason->longest,
			       true);
		json_end_object(json);
	}
	json_end_array(json);
}

void host_report_free(struct host_report *report)
{
	free(report->vcpus);
	free(report->ranked);
	hwclock_map_free(&report->reasons);
}
