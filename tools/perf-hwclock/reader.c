// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/id-list.h"
#include "message.h"
#include "perfdata/config.h"
#include "progress.h"
#include "pt/parallel.h"
#include "reader.h"

#define MAX_IDS 65536
#define TIME_TEXT_MAX 32

const char reader_help[] =
	"  -i, --input FILE         the recording; - is standard input [perf.data]\n"
	"  -j, --jobs THREADS       threads that decode [one for each CPU]\n"
	"  -C, --cpu CPUS           only these CPUs, as in 0,2-3\n"
	"      --tid TIDS           only these threads\n"
	"      --time A,B           only from A to B: seconds as in perf script, or\n"
	"                           TSC values; either may be left out\n"
	"      --tsc-art-ratio N:D  the TSC:CTC ratio [the file's, perf's\n"
	"                           configuration, or found in the trace]\n"
	"      --max-nonturbo-ratio N\n"
	"                           the TSC's rate over the bus clock's [the same]\n"
	"      --raw                the input is a bare Intel PT stream\n"
	"      --mtc-period N       its mtc_period, 0 to 15 [found in the trace]\n"
	"      --tsc-khz N          its TSC's rate, for nanoseconds\n";

static const char *activity;

/* Add "0,2-3" to a list, so that the option may be repeated. */
static int add_ids(const char *option, const int32_t **list, size_t *count)
{
	for (const char *text = optarg; text;) {
		int32_t first, last, *ids;

		if (!hwclock_id_list_next(&text, &first, &last))
			return usage_error(
				"%s takes numbers and ranges such as 0,2-3, not '%s'",
				option, optarg);
		if (*count + (last - first) >= MAX_IDS)
			return usage_error("%s takes at most %d numbers",
					   option, MAX_IDS);
		ids = reallocarray((void *)*list, *count + last - first + 1,
				   sizeof(*ids));
		if (!ids)
			return failure("no memory for %s", option);
		*list = ids;
		for (int64_t id = first; id <= last; id++)
			ids[(*count)++] = id;
	}
	return 0;
}

static int parse_number(const char *option, uint64_t min, uint64_t max,
			uint64_t *value)
{
	if (hwclock_parse_u64(optarg, value) && *value >= min && *value <= max)
		return 0;
	return usage_error("%s takes a number from %" PRIu64 " to %" PRIu64
			   ", not '%s'",
			   option, min, max, optarg);
}

/*
 * A whole number is seconds, as it is to perf, unless it is a thousand times
 * past the end of the recording. @timeline is NULL when only the form matters.
 */
static bool parse_whole_time(const struct hwclock_timeline *timeline,
			     const char *text, uint64_t *time)
{
	const struct hwclock_timeline_info *info;

	if (!hwclock_parse_u64(text, time))
		return false;
	if (!timeline)
		return true;
	info = hwclock_timeline_info(timeline);
	if (info->last_tsc &&
	    (strpbrk(text, "xX") ||
	     *time / 1000 >
		     hwclock_timeline_perf_time(timeline, info->last_tsc) /
				     NSEC_PER_SEC +
			     100))
		*time = hwclock_timeline_perf_time(timeline, *time);
	else
		*time = pt_scale(*time, NSEC_PER_SEC, 1);
	return true;
}

static bool parse_time(const struct hwclock_timeline *timeline,
		       const char *from, size_t size, uint64_t *time)
{
	uint64_t seconds = 0, unit = NSEC_PER_SEC;
	char text[TIME_TEXT_MAX], *digit;

	*time = 0;
	if (size >= sizeof(text))
		return false;
	snprintf(text, size + 1, "%s", from);
	digit = strchr(text, '.');
	if (!digit)
		return !size || parse_whole_time(timeline, text, time);
	*digit++ = '\0';
	if (size == 1 || strpbrk(text, "xX") ||
	    (*text && !hwclock_parse_u64(text, &seconds)))
		return false;
	for (; isdigit((unsigned char)*digit) && unit > 1; digit++) {
		unit /= 10;
		*time += (*digit - '0') * unit;
	}
	return !*digit &&
	       !__builtin_mul_overflow(seconds, NSEC_PER_SEC, &seconds) &&
	       !__builtin_add_overflow(*time, seconds, time);
}

static int parse_range(struct reader *reader)
{
	struct hwclock_selection *selection = &reader->selection;
	const char *text = reader->time, *comma = strchrnul(text, ',');
	const char *end = *comma ? comma + 1 : comma;

	if (!*text ||
	    !parse_time(reader->timeline, text, comma - text,
			&selection->start) ||
	    !parse_time(reader->timeline, end, strlen(end), &selection->end))
		return usage_error(
			"--time takes A,B in seconds with up to nine decimals, or as TSC values, not '%s'",
			text);
	if (reader->timeline && selection->end &&
	    selection->end < selection->start)
		return usage_error("--time %s ends before it starts", text);
	return 0;
}

static int pt_option(struct hwclock_timeline_opts *opts, int option)
{
	uint64_t value = 0;
	int status = 0;

	switch (option) {
	case OPT_TSC_ART_RATIO:
		if (!hwclock_parse_tsc_art_ratio(optarg, &opts->tsc_art_n,
						 &opts->tsc_art_d))
			return usage_error(
				"--tsc-art-ratio takes N:D, both above zero, not '%s'",
				optarg);
		break;
	case OPT_MAX_NONTURBO_RATIO:
		status = parse_number("--max-nonturbo-ratio", 1, UINT8_MAX,
				      &value);
		opts->max_nonturbo_ratio = value;
		break;
	case OPT_MTC_PERIOD:
		status = parse_number("--mtc-period", 0, 15, &value);
		opts->mtc_period = value;
		opts->has_mtc_period = true;
		break;
	default:
		status = parse_number("--tsc-khz", 1, TIMELINE_MAX_TSC_KHZ,
				      &opts->tsc_khz);
	}
	return status;
}

int reader_option(struct reader *reader, int option, char **argv)
{
	struct hwclock_selection *selection = &reader->selection;
	uint64_t threads = 0;
	int status;

	switch (option) {
	case 'i':
		reader->input = optarg;
		return 0;
	case 'j':
		status = parse_number("-j", 1, PT_MAX_THREADS, &threads);
		reader->opts.threads = threads;
		return status;
	case 'C':
		return add_ids("-C", &selection->cpus, &selection->nr_cpus);
	case OPT_TID:
		return add_ids("--tid", &selection->tids, &selection->nr_tids);
	case OPT_TIME:
		reader->time = optarg;
		return parse_range(reader);
	case OPT_RAW:
		reader->opts.raw = true;
		return 0;
	case OPT_TSC_ART_RATIO:
	case OPT_MAX_NONTURBO_RATIO:
	case OPT_MTC_PERIOD:
	case OPT_TSC_KHZ:
		return pt_option(&reader->opts, option);
	default:
		return option_error(option, argv);
	}
}

static void warn(void *context, const char *message)
{
	progress_clear();
	print_library_warning(context, message);
}

static void check_range(const struct reader *reader)
{
	const struct hwclock_timeline *timeline = reader->timeline;
	const struct hwclock_timeline_info *info =
		hwclock_timeline_info(timeline);
	const struct hwclock_selection *selection = &reader->selection;
	uint64_t first = info->has_tsc ? info->first_tsc : info->first_ns;
	uint64_t last = info->has_tsc ? info->last_tsc : info->last_ns;
	uint64_t end = hwclock_timeline_perf_time(timeline, last);
	char range[HWCLOCK_RANGE_MAX];

	/* The samples and the trace are then on two clocks. */
	if (!info->has_tsc && info->nr_queues)
		return;
	if (selection->start <= end &&
	    (!selection->end ||
	     selection->end >= hwclock_timeline_perf_time(timeline, first)))
		return;
	pr_warning(
		"--time %s lies outside the recording, which is %s%s",
		reader->time,
		hwclock_timeline_range(timeline, first, last, range),
		info->has_ns && end != info->last_ns ?
			"; as in perf, those are ticks / 10^9, not true seconds" :
			"");
}

int reader_open(struct reader *reader)
{
	int err;

	if (!strcmp(reader->input, "-") && isatty(STDIN_FILENO))
		return usage_error(
			"-i - reads a recording from standard input, which is a terminal");
	reader->opts.warn = warn;
	reader->opts.progress = progress_show;
	reader->opts.context = &activity;
	activity = "Reading";
	err = hwclock_timeline_open(&reader->timeline, reader->input,
				    &reader->opts);
	activity = "Decoding";
	progress_clear();
	if (err)
		return library_failure();
	reader->recording = reader->timeline->recording;
	if (!reader->time)
		return 0;
	err = parse_range(reader);
	if (!err)
		check_range(reader);
	return err;
}

void reader_found_nothing(const struct reader *reader)
{
	const struct hwclock_selection *selection = &reader->selection;

	if (selection->nr_cpus || selection->nr_tids)
		pr_warning(
			"nothing is selected; 'perf hwclock report --all' lists the recording's CPUs and threads");
}

void reader_close(struct reader *reader)
{
	progress_clear();
	hwclock_timeline_close(reader->timeline);
	free((void *)reader->selection.cpus);
	free((void *)reader->selection.tids);
}

int reader_no_arguments(int argc, char **argv)
{
	if (optind == argc)
		return 0;
	return usage_error(
		"unexpected argument '%s'; a recording is named with -i",
		argv[optind]);
}
