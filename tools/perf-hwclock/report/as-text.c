// SPDX-License-Identifier: GPL-2.0
/* The report for people: one screen, with what they ask first at the top. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../text.h"
#include "report.h"

/* Rows that each table shows without --all. */
#define EVENT_ROWS 3
#define QUEUE_ROWS 6
#define THREAD_ROWS 8
#define GAP_ROWS 3

#define LABEL "%-11s"
#define LABEL_WIDTH 11
#define SCREEN_WIDTH 80
#define FEW_CYCLES_THRESH 3
#define COMM_WIDTH 15

/* Short text by value, so that several fit in one printf(). */
struct words {
	char text[32];
};

/* To three digits, in the first of @units, each 1000 of the last, that fits. */
static struct words scaled(double value, const char *const *units)
{
	bool whole = value < 999.5;
	struct words words;

	for (; value >= 999.5 && units[1]; units++)
		value /= 1000;
	snprintf(words.text, sizeof(words.text), "%.*f %s",
		 whole ? 0 : (value < 99.95) + (value < 9.995), value, *units);
	return words;
}

static struct words duration_ns(double ns)
{
	return scaled(ns, (const char *[]){ "ns", "us", "ms", "s", NULL });
}

static struct words duration(const struct report *report, double ticks)
{
	if (report->info->tsc_khz)
		return duration_ns(report_ns(report, ticks));
	return scaled(ticks,
		      (const char *[]){ "tk", "ktk", "Mtk", "Gtk", NULL });
}

static struct words size(uint64_t bytes)
{
	return scaled(bytes, (const char *[]){ "B", "kB", "MB", "GB", NULL });
}

static struct words number(uint64_t value, bool known)
{
	struct words words = { "-" };

	if (known)
		snprintf(words.text, sizeof(words.text), "%" PRIu64, value);
	return words;
}

static struct words id(int32_t value)
{
	return number(value, value >= 0);
}

static size_t rows(const struct report *report, size_t count, size_t most)
{
	/* The line that says what is left out would take the last row's place. */
	return report->all || count <= most + 1 ? count : most;
}

static void print_rest(size_t count, const char *what)
{
	if (count)
		printf("  and %zu more %s; --all shows them\n", count, what);
}

static void print_clock(const struct report *report)
{
	const struct hwclock_timeline_info *info = report->info;
	uint64_t first = info->has_tsc ? info->first_tsc : info->first_ns;
	uint64_t last = info->has_tsc ? info->last_tsc : info->last_ns;
	uint64_t ticks = info->duration_ticks;
	char range[HWCLOCK_RANGE_MAX];

	printf(LABEL, "Recording");
	text_print(stdout, report->info->name, 0);
	if (last)
		printf(", %s", (info->has_tsc ? duration(report, ticks) :
						duration_ns(last - first))
				       .text);
	if (info->unrecorded_ns)
		printf(", of which %s not recorded",
		       duration_ns(info->unrecorded_ns).text);
	puts(report->info->damaged ? ", damaged" : "");
	if (last)
		printf(LABEL "%s\n", "Time",
		       hwclock_recording_range(report->recording, first, last,
					       range));

	printf(LABEL "%s", "Clock", info->clock);
	if (info->route)
		printf(", on the TSC by the %s route", info->route);
	else if (!info->has_tsc)
		printf(", with no conversion from the TSC");
	if (info->tsc_khz)
		printf("; TSC %.3f MHz", info->tsc_khz / 1e3);
	if (info->nr_queues && !info->has_ns)
		printf("; PT times in ticks (tk) only");
	putchar('\n');
}

/* On a line of its own, cut in whole characters if the screen is too narrow. */
static void print_event(const struct report *report, const char *label,
			size_t index)
{
	struct words count =
		number(report->summary->event_samples[index], true);
	const char *name =
		hwclock_recording_event_type(report->recording, index)->name;
	size_t room = SCREEN_WIDTH - LABEL_WIDTH - strlen(count.text) - 1;
	char start[SCREEN_WIDTH];

	printf(LABEL "%s ", label, count.text);
	if (report->all || text_width(name) <= room) {
		text_print(stdout, name, 0);
		putchar('\n');
	} else {
		text_escape(start, room - strlen("...") + 1, name);
		printf("%s...\n", start);
	}
}

/* The event with the most samples after @last in that order, or @count. */
static size_t next_event(const uint64_t *samples, size_t count, size_t last)
{
	size_t best = count;

	for (size_t i = 0; i < count; i++) {
		bool is_after = last == count || samples[i] < samples[last] ||
				(samples[i] == samples[last] && i > last);

		if (is_after && (best == count || samples[i] > samples[best]))
			best = i;
	}
	return best;
}

static void print_samples(const struct report *report)
{
	const uint64_t *samples = report->summary->event_samples;
	size_t count = report->info->nr_event_types, used = 0, event = count;
	const char *label = "Samples";

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		used += samples[i] > 0;
	if (used != 1) {
		printf(LABEL "%" PRIu64 "%s\n", label, report->summary->samples,
		       used ? " in all" : "");
		label = "";
	}
	for (size_t i = rows(report, used, EVENT_ROWS); i; i--, used--) {
		event = next_event(samples, count, event);
		print_event(report, label, event);
	}
	if (used)
		printf(LABEL "and %zu more events; --all shows them\n", "",
		       used);
}

/* Add to a list, of which @width columns are printed after the label. */
static void print_count(size_t *width, uint64_t count, const char *one,
			const char *many)
{
	const char *what = count == 1 ? one : many;
	struct words digits = number(count, true);
	size_t size = strlen(digits.text) + 1 + strlen(what);

	if (!count)
		return;
	if (LABEL_WIDTH + *width + size + strlen(", ,") > SCREEN_WIDTH) {
		printf(",\n" LABEL, "");
		*width = 0;
	}
	*width += printf("%s%s %s", *width ? ", " : "", digits.text, what);
}

static struct hwclock_queue_totals
sum_queues(const struct hwclock_summary *summary)
{
	struct hwclock_queue_totals sum = {};

	for (size_t i = 0; i < summary->nr_queues; i++) {
		const struct hwclock_queue_totals *queue = summary->queues[i];

		sum.bytes += queue->bytes;
		sum.errors += queue->errors;
		sum.losses += queue->losses;
		sum.pt.overflows += queue->pt.overflows;
		sum.mtcs += queue->mtcs;
		sum.ptwrites += queue->ptwrites;
		sum.skipped_mtcs += queue->skipped_mtcs;
		sum.unplaced += queue->unplaced;
		sum.held += queue->held;
		sum.corrupt_tmas += queue->corrupt_tmas;
	}
	return sum;
}

static void print_losses(const struct hwclock_summary *summary,
			 const struct hwclock_queue_totals *sum)
{
	size_t width = 0;

	printf(LABEL, "Lost");
	print_count(&width, summary->lost_records, "record", "records");
	print_count(&width, summary->lost_samples, "sample", "samples");
	print_count(&width, sum->losses, "piece of trace", "pieces of trace");
	print_count(&width, sum->pt.overflows, "overflow", "overflows");
	print_count(&width, sum->errors, "decoding error", "decoding errors");
	puts(width ? "" : "nothing");
}

static void print_resolution(const struct report *report)
{
	const struct hwclock_pt_setup *setup = report->setup;

	printf(LABEL, "Resolution");
	if (!setup->has_tsc)
		puts("none: the trace has no TSC packets");
	else if (setup->places_cyc && setup->cyc_thresh > FEW_CYCLES_THRESH)
		printf("%u cycles, the threshold of CYC packets\n",
		       1u << (setup->cyc_thresh - 1));
	else if (setup->places_cyc)
		puts("a few cycles, from CYC packets");
	else if (setup->places_mtc)
		printf("%s, the MTC period; record with intel_pt/cyc/ for finer\n",
		       duration(report, report_mtc_ticks(report)).text);
	else
		printf("coarse: only TSC packets give time%s\n",
		       setup->has_cycles ? "" : ", and cycles are unknown");
	if (setup->no_branches)
		printf(LABEL "%s\n", "",
		       "with branch=0, traced time and cycles are unknown");
}

static void print_ratios(const struct hwclock_pt_setup *setup)
{
	printf(LABEL "TSC:CTC ", "Ratios");
	if (setup->ratio_origin)
		printf("%u:%u (%s)", setup->tsc_ctc_n, setup->tsc_ctc_d,
		       report_origin_name(setup->ratio_origin));
	else
		printf("unknown");
	if (setup->nonturbo_origin)
		printf(", non-turbo %u (%s)", setup->nonturbo,
		       report_origin_name(setup->nonturbo_origin));
	else
		printf(", non-turbo unknown");
	if (setup->has_mtc && setup->period_origin)
		printf(", MTC period %u (%s)", setup->mtc_period,
		       report_origin_name(setup->period_origin));
	putchar('\n');
}

static void print_pt(const struct report *report,
		     const struct hwclock_queue_totals *sum)
{
	const struct hwclock_pt_info *pt = report->info->pt_info;
	size_t width = 0;

	printf(LABEL "%s", "Intel PT", size(sum->bytes).text);
	if (pt)
		printf(", per %s%s; AUXTRACE_INFO of %u words",
		       pt->per_cpu ? "CPU" : "thread",
		       pt->snapshot ? ", snapshots" : "", pt->words);
	if (pt && pt->filter && *pt->filter) {
		printf("; ");
		text_print(stdout, pt->filter, 0);
	}
	putchar('\n');
	print_resolution(report);
	print_ratios(report->setup);

	printf(LABEL, "Packets");
	print_count(&width, sum->mtcs, "MTC", "MTC");
	print_count(&width, sum->ptwrites, "PTWRITE", "PTWRITE");
	print_count(&width, sum->skipped_mtcs, "MTC skipped", "MTC skipped");
	print_count(&width, sum->unplaced, "not placed", "not placed");
	print_count(&width, sum->held, "time held", "times held");
	print_count(&width, sum->corrupt_tmas, "corrupt TMA", "corrupt TMA");
	puts(width ? "" : "no MTC");
}

static void print_totals_head(void)
{
	printf(" %9s %13s %5s %5s %6s", "TRACED", "CYCLES", "MHZ", "OVF",
	       "GAPS");
}

static void print_totals(const struct report *report,
			 const struct hwclock_pt_totals *totals)
{
	uint64_t mhz = report_mhz(report, totals);
	bool known = !report->setup->no_branches;

	printf(" %9s %13s %5s %5" PRIu64 " %6" PRIu64,
	       known ? duration(report, totals->traced).text : "-",
	       number(totals->cycles, report->setup->has_cycles).text,
	       number(mhz, mhz).text, totals->overflows, totals->gaps);
}

/* The largest @count queues, in their own order. */
static bool is_shown(const struct hwclock_summary *summary, size_t index,
		     size_t count)
{
	uint64_t bytes = summary->queues[index]->bytes;
	size_t larger = 0;

	for (size_t i = 0; i < summary->nr_queues && larger < count; i++)
		larger += summary->queues[i]->bytes > bytes ||
			  (summary->queues[i]->bytes == bytes && i < index);
	return larger < count;
}

static void print_queues(const struct report *report)
{
	const struct hwclock_summary *summary = report->summary;
	size_t count = rows(report, summary->nr_queues, QUEUE_ROWS);

	if (!count)
		return;
	printf("\n%8s %8s", summary->queues[0]->tid < 0 ? "CPU" : "TID",
	       "SIZE");
	print_totals_head();
	printf(" %5s %6s\n", "LOST", "ERRORS");
	for (size_t i = 0; i < summary->nr_queues; i++) {
		const struct hwclock_queue_totals *queue = summary->queues[i];

		if (count < summary->nr_queues && !is_shown(summary, i, count))
			continue;
		printf("%8s %8s",
		       id(queue->tid < 0 ? queue->cpu : queue->tid).text,
		       size(queue->bytes).text);
		print_totals(report, &queue->pt);
		printf(" %5" PRIu64 " %6" PRIu64 "\n", queue->losses,
		       queue->errors);
	}
	print_rest(summary->nr_queues - count, "queues");
}

static void print_thread(const struct report *report,
			 const struct hwclock_thread_totals *thread)
{
	const char *comm = thread->comm ?: "-";

	printf("%8s ", id(thread->tid).text);
	text_print(stdout, thread->tid < 0 ? "(unknown)" : comm, COMM_WIDTH);
	printf(" %8" PRIu64, thread->samples);
	if (report->info->nr_queues)
		print_totals(report, &thread->pt);
	else
		printf(" %8" PRIu64 " %8s", thread->switches,
		       id(thread->pid).text);
	putchar('\n');
}

/* With PT, threads that were only seen switching are not worth a row. */
static bool is_busy(const struct report *report,
		    const struct hwclock_thread_totals *thread)
{
	if (report->all || !report->info->nr_queues)
		return report_is_used(thread);
	return thread->samples || thread->pt.traced || thread->pt.cycles;
}

static void print_threads(const struct report *report)
{
	const struct hwclock_summary *summary = report->summary;
	bool has_unknown = is_busy(report, summary->no_thread);
	size_t count = summary->nr_threads;

	while (count && !is_busy(report, summary->threads[count - 1]))
		count--;
	count = rows(report, count, THREAD_ROWS);
	if (!report->info->nr_event_types || (!count && !has_unknown))
		return;
	printf("\n%8s %-*s %8s", "TID", COMM_WIDTH, "COMM", "SAMPLES");
	if (report->info->nr_queues)
		print_totals_head();
	else
		printf(" %8s %8s", "SWITCHES", "PID");
	putchar('\n');
	for (size_t i = 0; i < count; i++)
		print_thread(report, summary->threads[i]);
	if (has_unknown)
		print_thread(report, summary->no_thread);
	print_rest(summary->nr_threads - count, "threads");
}

void report_print_totals(const struct report *report)
{
	struct hwclock_queue_totals sum = sum_queues(report->summary);

	print_clock(report);
	print_samples(report);
	print_losses(report->summary, &sum);
	if (report->info->nr_queues)
		print_pt(report, &sum);
	print_queues(report);
	print_threads(report);
}

static void print_gap_list(const struct report *report, const char *title,
			   struct hwclock_gap *const *list)
{
	char range[HWCLOCK_RANGE_MAX];

	if (!*list)
		return;
	printf("\n%-21s %3s %7s  %s\n", title, "CPU", "TID",
	       report->info->route ? "perf script" : "perf hwclock script");
	for (size_t i = 0; list[i] && (report->all || i < GAP_ROWS); i++) {
		const struct hwclock_gap *gap = list[i];

		printf("%9s %-11s %3s %7s  ",
		       gap->timed ?
			       duration(report, gap->end - gap->start).text :
			       "-",
		       report_gap_name(report, gap->cause), id(gap->cpu).text,
		       id(report_gap_tid(gap)).text);
		if (gap->timed)
			printf("--time %s\n",
			       hwclock_recording_range(report->recording,
						       gap->start, gap->end,
						       range));
		else
			printf("at offset %" PRIu64 "\n", gap->offset);
	}
}

void report_print_gaps(const struct report *report)
{
	print_gap_list(report, "Longest gaps", report->summary->gaps);
	print_gap_list(report, "Longest overflows", report->summary->overflows);
}
