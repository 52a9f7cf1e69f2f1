// SPDX-License-Identifier: GPL-2.0
/*
 * A user's program, compiled against the headers of a release and run on today's
 * shared library. It prints all that those let it see of a recording and marks.
 * Usage: reader RECORDING MARKS
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <perf-hwclock.h>

static void must(int status)
{
	if (status)
		errx(1, "%s", hwclock_error());
}

static const char *or_none(const char *text)
{
	return text ? text : "-";
}

static void print_warning(void *context, const char *message)
{
	printf("%s: %s\n", (const char *)context, message);
}

static void print_events(struct hwclock_timeline *timeline,
			 const struct hwclock_selection *selection)
{
	const struct hwclock_event *e;
	int status;

	must(hwclock_timeline_select(timeline, selection));
	while (!(status = hwclock_timeline_next(timeline, &e)))
		printf("%s %x %" PRIu64 " %" PRIu64 " %d %d %d %d %" PRIu64
		       " %" PRIu64 " %" PRIx64 " %" PRIx64 " %" PRIu64
		       " %s %s [%s]\n",
		       hwclock_kind_name(e->kind), e->flags, e->tsc, e->ns,
		       e->cpu, e->pid, e->tid, e->queue, e->cycles, e->offset,
		       e->ip, e->addr, e->value, or_none(e->comm),
		       or_none(e->name), hwclock_timeline_detail(timeline));
	must(status != HWCLOCK_END);
}

static void print_info(const struct hwclock_timeline *timeline)
{
	const struct hwclock_timeline_info *info =
		hwclock_timeline_info(timeline);
	char range[HWCLOCK_RANGE_MAX];

	printf("%s %s %d %d %" PRIu64 " %" PRIu64 " %" PRIu64 " %u %" PRIu64
	       "\n",
	       info->clock, or_none(info->route), info->has_tsc, info->has_ns,
	       info->tsc_khz, info->first_ns, info->last_ns, info->nr_queues,
	       info->pt_bytes);
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %s\n",
	       hwclock_timeline_to_ns(timeline, info->last_tsc),
	       hwclock_timeline_to_tsc(timeline, info->last_ns),
	       hwclock_timeline_perf_time(timeline, info->last_tsc),
	       hwclock_timeline_range(timeline, info->first_tsc, info->last_tsc,
				      range));
}

static void print_clocks(void)
{
	const struct hwclock_conv conv = { .zero = 5, .mult = 3, .shift = 1 };
	int32_t id;

	must(hwclock_clock_parse("CLOCK_PERF_HW_CLOCK_NS", &id));
	printf("%x %s %s %" PRIu64 " %" PRIu64 "\n", id, hwclock_clock_name(id),
	       hwclock_route_name(HWCLOCK_ROUTE_FITTED),
	       hwclock_conv_to_time(&conv, 100),
	       hwclock_conv_to_ticks(&conv, 155));
}

int main(int argc, char **argv)
{
	struct hwclock_timeline_opts opts = { .sz = sizeof(opts),
					      .warn = print_warning,
					      .context = "warning" };
	struct hwclock_selection selection = { .sz = sizeof(selection) };
	const struct hwclock_timeline_info *info;
	struct hwclock_timeline *timeline;
	struct hwclock_marks *marks;
	int32_t tid;

	if (argc != 3)
		return 2;
	print_clocks();
	must(hwclock_timeline_open(&timeline, argv[1], &opts));
	must(hwclock_marks_load(&marks, argv[2], print_warning, "marks"));
	print_info(timeline);
	info = hwclock_timeline_info(timeline);
	printf("%zu outside\n",
	       hwclock_marks_check(marks, info->first_tsc, info->last_tsc, NULL,
				   NULL, NULL));

#ifdef PERF_HWCLOCK_RECORDING_H
	selection.mark_table = marks;
#endif
	print_events(timeline, &selection);

	/* A second pass, over the later half and for one thread. */
	selection.start_tsc = (info->first_tsc + info->last_tsc) / 2;
	tid = hwclock_marks_get(marks, hwclock_marks_count(marks) - 1)->tid;
	selection.tids = &tid;
	selection.nr_tids = 1;
	selection.kinds = ~HWCLOCK_KINDS_TIMING;
	print_events(timeline, &selection);

	hwclock_timeline_close(timeline);
	hwclock_marks_free(marks);
	return 0;
}
