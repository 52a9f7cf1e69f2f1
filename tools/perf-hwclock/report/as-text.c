// SPDX-License-Identifier: GPL-2.0
/* The report for people: one screen, with what they ask first at the top. */
#include <inttypes.h>
#include <stdio.h>

#include "../text.h"
#include "report.h"

/* Rows that each table shows without --all. */
#define EVENT_ROWS 3
#define QUEUE_ROWS 6
#define THREAD_ROWS 8
#define GAP_ROWS 3

#define LABEL "%-11s"
#define COMM_WIDTH 15

/* Short text by value, so that several fit in one printf(). */
struct words {
	char text[32];
};

static struct words duration_ns(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct words words;
	size_t unit = 0;

	for (; ns >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	snprintf(words.text, sizeof(words.text), "%.*f %s",
		 !unit || ns >= 100 ? 0 :
		 ns >= 10	    ? 1 :
				      2,
		 ns, units[unit]);
	return words;
}

static struct words duration(const struct report *report, double ticks)
{
	struct words words;

	if (report->info->tsc_khz)
		return duration_ns(report_ns(report, ticks));
	snprintf(words.text, sizeof(words.text),
		 ticks < 1e6 ? "%.0f tk" : "%.1e tk", ticks);
	return words;
}

static struct words size(uint64_t bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
	double value = bytes;
	struct words words;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	snprintf(words.text, sizeof(words.text), "%.*f %s", unit && value < 100,
		 value, units[unit]);
	return words;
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
	char range[HWCLOCK_RANGE_MAX];

	printf(LABEL, "Recording");
	text_print(stdout, report->file->name, 0);
	if (info->has_tsc && info->last_tsc)
		printf(", %s",
		       duration(report, info->last_tsc - info->first_tsc).text);
	else if (info->last_ns)
		printf(", %s",
		       duration_ns(info->last_ns - info->first_ns).text);
	puts(report->file->damaged ? ", damaged" : "");
	if (info->has_tsc && info->last_tsc)
		printf(LABEL "%s\n", "Time",
		       hwclock_timeline_range(report->timeline, info->first_tsc,
					      info->last_tsc, range));

	printf(LABEL "%s", "Clock", info->clock);
	if (info->route)
		printf(", on the TSC by the %s route", info->route);
	else if (!info->has_tsc)
		printf(", with no conversion from the TSC");
	if (info->tsc_khz)
		printf("; TSC %.3f MHz", info->tsc_khz / 1e3);
	if (info->nr_queues && !info->has_ns)
		printf("; PT times in ticks only");
	putchar('\n');
}

static void print_samples(const struct report *report)
{
	const struct summary *summary = &report->summary;
	size_t shown = 0, hidden = 0;

	if (!report->file->nr_evsels)
		return;
	printf(LABEL "%" PRIu64, "Samples", summary->samples);
	for (size_t i = 0; i < report->file->nr_evsels; i++) {
		if (!summary->event_samples[i])
			continue;
		if (shown == EVENT_ROWS && !report->all) {
			hidden++;
			continue;
		}
		fputs(shown++ ? ", " : ": ", stdout);
		text_print(stdout, report->file->evsels[i]->name, 0);
		printf(" %" PRIu64, summary->event_samples[i]);
	}
	if (hidden)
		printf(", and %zu more events", hidden);
	putchar('\n');
}

static void print_count(const char **before, uint64_t count, const char *one,
			const char *many)
{
	if (!count)
		return;
	printf("%s%" PRIu64 " %s", *before, count, count == 1 ? one : many);
	*before = ", ";
}

static struct queue_summary sum_queues(const struct summary *summary)
{
	struct queue_summary sum = {};

	for (size_t i = 0; i < summary->nr_queues; i++) {
		const struct queue_summary *queue = &summary->queues[i];

		sum.bytes += queue->bytes;
		sum.errors += queue->errors;
		sum.losses += queue->losses;
		sum.pt.overflows += queue->pt.overflows;
		hwclock_pt_add_counts(&sum.counts, &queue->counts);
	}
	return sum;
}

static void print_losses(const struct summary *summary,
			 const struct queue_summary *sum)
{
	const char *before = "";

	printf(LABEL, "Lost");
	print_count(&before, summary->lost_records, "record", "records");
	print_count(&before, summary->lost_samples, "sample", "samples");
	print_count(&before, sum->losses, "piece of trace", "pieces of trace");
	print_count(&before, sum->pt.overflows, "overflow", "overflows");
	print_count(&before, sum->errors, "decoding error", "decoding errors");
	puts(*before ? "" : "nothing");
}

static void print_resolution(const struct report *report)
{
	const struct pt_setup *setup = report->setup;

	printf(LABEL, "Resolution");
	if (!setup->has_tsc)
		puts("none: the trace has no TSC packets");
	else if (setup->config.cyc)
		puts("a few cycles, from CYC packets");
	else if (setup->places_mtc)
		printf("%s, the MTC period; record with intel_pt/cyc/ for finer\n",
		       duration(report, report_mtc_ticks(report)).text);
	else
		puts("coarse: only TSC packets give time, and cycles are unknown");
}

static void print_ratios(const struct pt_setup *setup)
{
	printf(LABEL "TSC:CTC ", "Ratios");
	if (setup->ratio_origin)
		printf("%u:%u (%s)", setup->tsc_ctc_n, setup->tsc_ctc_d,
		       report_origin_name(setup->ratio_origin));
	else
		printf("unknown");
	if (setup->nonturbo_origin)
		printf(", non-turbo %u (%s)", setup->config.nonturbo,
		       report_origin_name(setup->nonturbo_origin));
	else
		printf(", non-turbo unknown");
	if (setup->has_mtc && setup->period_origin)
		printf(", MTC period %u (%s)", setup->config.mtc_period,
		       report_origin_name(setup->period_origin));
	putchar('\n');
}

static void print_pt(const struct report *report,
		     const struct queue_summary *sum)
{
	const struct hwclock_pt_info *pt = report->file->pt;
	const char *before = "";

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
	print_count(&before, sum->counts.mtcs, "MTC", "MTC");
	print_count(&before, sum->counts.ptwrites, "PTWRITE", "PTWRITE");
	print_count(&before, sum->counts.lost_mtcs, "MTC skipped",
		    "MTC skipped");
	print_count(&before, sum->counts.unplaced, "not placed", "not placed");
	print_count(&before, sum->counts.held, "time held", "times held");
	print_count(&before, sum->counts.corrupt_tmas, "corrupt TMA",
		    "corrupt TMA");
	puts(*before ? "" : "no MTC");
}

static void print_totals_head(void)
{
	printf(" %9s %13s %5s %5s %6s", "TRACED", "CYCLES", "MHZ", "OVF",
	       "GAPS");
}

static void print_totals(const struct report *report,
			 const struct pt_totals *totals)
{
	double mhz = report_mhz(report, totals);

	printf(" %9s %13s %5s %5" PRIu64 " %6" PRIu64,
	       duration(report, totals->traced).text,
	       number(totals->cycles, report->setup->has_cycles).text,
	       number(mhz + 0.5, mhz > 0).text, totals->overflows,
	       totals->gaps);
}

/* The largest @count queues, in their own order. */
static bool is_shown(const struct summary *summary, size_t index, size_t count)
{
	uint64_t bytes = summary->queues[index].bytes;
	size_t larger = 0;

	for (size_t i = 0; i < summary->nr_queues && larger < count; i++)
		larger += summary->queues[i].bytes > bytes ||
			  (summary->queues[i].bytes == bytes && i < index);
	return larger < count;
}

static void print_queues(const struct report *report)
{
	const struct summary *summary = &report->summary;
	size_t count = rows(report, summary->nr_queues, QUEUE_ROWS);

	if (!count)
		return;
	printf("\n%8s %8s", summary->queues->tid < 0 ? "CPU" : "TID", "SIZE");
	print_totals_head();
	printf(" %5s %6s\n", "LOST", "ERRORS");
	for (size_t i = 0; i < summary->nr_queues; i++) {
		const struct queue_summary *queue = &summary->queues[i];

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
			 const struct thread_summary *thread)
{
	printf("%8s ", id(thread->tid).text);
	text_print(stdout,
		   thread->tid < 0 ? "(unknown)" :
		   thread->comm	   ?:
				     "-",
		   COMM_WIDTH);
	printf(" %8" PRIu64, thread->samples);
	if (report->info->nr_queues)
		print_totals(report, &thread->pt);
	else
		printf(" %8" PRIu64 " %8s", thread->switches,
		       id(thread->pid).text);
	putchar('\n');
}

/* With PT, threads that were only seen switching are not worth a row. */
static size_t busy_threads(const struct report *report)
{
	const struct thread_summary *threads = report->summary.threads;
	size_t count = report->summary.nr_threads;

	while (count && report->info->nr_queues && !report->all &&
	       !threads[count - 1].samples && !threads[count - 1].pt.traced &&
	       !threads[count - 1].pt.cycles)
		count--;
	return count;
}

static void print_threads(const struct report *report)
{
	const struct summary *summary = &report->summary;
	size_t count = rows(report, busy_threads(report), THREAD_ROWS);
	bool has_unknown = thread_summary_is_used(&summary->no_thread);

	if (!report->file->nr_evsels || (!count && !has_unknown))
		return;
	printf("\n%8s %-*s %8s", "TID", COMM_WIDTH, "COMM", "SAMPLES");
	if (report->info->nr_queues)
		print_totals_head();
	else
		printf(" %8s %8s", "SWITCHES", "PID");
	putchar('\n');
	for (size_t i = 0; i < count; i++)
		print_thread(report, &summary->threads[i]);
	if (has_unknown)
		print_thread(report, &summary->no_thread);
	print_rest(summary->nr_threads - count, "threads");
}

void report_print_totals(const struct report *report)
{
	struct queue_summary sum = sum_queues(&report->summary);

	print_clock(report);
	print_samples(report);
	print_losses(&report->summary, &sum);
	if (report->info->nr_queues)
		print_pt(report, &sum);
	print_queues(report);
	print_threads(report);
}

static void print_gap_list(const struct report *report, const char *title,
			   const struct gap_list *list)
{
	size_t count = report->all || list->count < GAP_ROWS ? list->count :
							       GAP_ROWS;
	char range[HWCLOCK_RANGE_MAX];

	if (!count)
		return;
	printf("\n%-21s %3s %7s  %s\n", title, "CPU", "TID",
	       report->info->route ? "perf script" : "perf hwclock script");
	for (const struct gap *gap = list->longest; gap < list->longest + count;
	     gap++) {
		printf("%9s %-11s %3s %7s  ",
		       gap->timed ?
			       duration(report, gap->end - gap->start).text :
			       "-",
		       report_gap_name(gap->cause), id(gap->cpu).text,
		       id(gap->tid).text);
		if (gap->timed)
			printf("--time %s\n",
			       hwclock_timeline_range(report->timeline,
						      gap->start, gap->end,
						      range));
		else
			printf("at offset %" PRIu64 "\n", gap->offset);
	}
}

void report_print_gaps(const struct report *report)
{
	print_gap_list(report, "Longest gaps", &report->summary.gaps);
	print_gap_list(report, "Longest overflows", &report->summary.overflows);
}
