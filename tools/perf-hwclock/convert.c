// SPDX-License-Identifier: GPL-2.0
/* perf hwclock convert: the same recording in nanoseconds or in ticks. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "convert/rewrite.h"
#include "message.h"
#include "output.h"
#include "reader.h"
#include "timeline/recording.h"

enum {
	OPT_TO = 0x100
};

struct convert {
	struct reader reader;
	const char *unit, *output;
	bool to_ticks, help;
};

static const char help[] =
	"usage: perf hwclock convert --to ns|ticks -o FILE [OPTION...]\n"
	"Write a recording again on the other unit, with missing Intel PT ratios filled in.\n"
	"\n"
	"      --to ns               true seconds in any perf.data reader\n"
	"      --to ticks            the TSC, as rdtsc reads it\n"
	"  -o, --output FILE         '-' writes a pipe to standard output\n"
	"  -i, --input FILE          default perf.data; '-' is standard input\n"
	"  -j, --jobs N              threads for reading\n"
	"      --tsc-art-ratio N:D   the TSC:CTC ratio to write\n"
	"      --max-nonturbo-ratio N\n"
	"                            the non-turbo ratio to write\n";

static int take_option(struct convert *convert, int option, char **argv)
{
	switch (option) {
	case 'h':
		convert->help = true;
		return EXIT_SUCCESS;
	case 'o':
		convert->output = optarg;
		return EXIT_SUCCESS;
	case OPT_TO:
		convert->unit = optarg;
		convert->to_ticks = !strcasecmp(optarg, "ticks");
		if (!convert->to_ticks && strcasecmp(optarg, "ns") != 0)
			return usage_error("--to takes ns or ticks, not '%s'",
					   optarg);
		return EXIT_SUCCESS;
	case 'C':
	case OPT_TID:
	case OPT_PID:
	case OPT_COMM:
	case OPT_MARKS:
	case OPT_TIME:
		return usage_error(
			"convert keeps every record, so it takes no -C, --tid or --time, nor --pid, --comm or --marks");
	case OPT_RAW:
	case OPT_MTC_PERIOD:
	case OPT_TSC_KHZ:
		return usage_error(
			"convert needs a perf.data; --raw, --mtc-period and --tsc-khz are for bare PT streams");
	default:
		return reader_option(&convert->reader, option, argv);
	}
}

static int parse_options(struct convert *convert, int argc, char **argv)
{
	static const struct option options[] = {
		{ "to", required_argument, NULL, OPT_TO },
		{ "output", required_argument, NULL, 'o' },
		READER_OPTIONS,
		{}
	};
	int option, status = EXIT_SUCCESS;

	while (!status && (option = getopt_long(argc, argv, ":ho:" READER_SHORT,
						options, NULL)) >= 0)
		status = take_option(convert, option, argv);
	if (status || convert->help)
		return status;
	status = reader_no_arguments(argc, argv);
	if (status)
		return status;
	if (!convert->unit)
		return usage_error(
			"choose the unit with --to ns or --to ticks");
	if (!convert->output || !convert->output[0])
		return usage_error("name the output with -o FILE");
	return EXIT_SUCCESS;
}

static int check_possible(const struct hwclock_perfdata *file, bool to_ticks)
{
	if (to_ticks && !hwclock_timebase_has_tsc(&file->time))
		return failure(
			"%s has no conversion between its clock and the TSC; record with 'perf hwclock record' to get one",
			file->name);
	if (!to_ticks && !hwclock_timebase_has_ns(&file->time))
		return failure(
			"%s is in ticks, and has no TIME_CONV that gives their rate",
			file->name);
	if (file->auxtrace_type && !file->pt &&
	    to_ticks != hwclock_timebase_is_raw(&file->time))
		return failure(
			"%s has an AUX trace that is not readable Intel PT, whose times would stay in the old unit",
			file->name);
	return EXIT_SUCCESS;
}

static void fill_ratios(const struct hwclock_pt_setup *setup,
			struct hwclock_pt_info *pt)
{
	uint32_t n = setup->tsc_ctc_n, d = setup->tsc_ctc_d;
	uint32_t nonturbo = setup->nonturbo;

	if (n && d && (n != pt->tsc_ctc_n || d != pt->tsc_ctc_d)) {
		pr_info("setting the TSC:CTC ratio to %u:%u", n, d);
		pt->tsc_ctc_n = n;
		pt->tsc_ctc_d = d;
	}
	if (nonturbo && nonturbo != pt->max_nonturbo_ratio) {
		pr_info("setting the non-turbo ratio to %u", nonturbo);
		pt->max_nonturbo_ratio = nonturbo;
	}
}

static void tell_outcome(const struct rewrite *rewrite, const char *output)
{
	const struct hwclock_perfdata *file = rewrite->file;
	const char *unit = rewrite->to_ticks ? "ticks" : "nanoseconds";
	char kcore[PATH_MAX];

	if (rewrite->nr_dropped)
		pr_warning("left out %" PRIu64 " unreadable records",
			   rewrite->nr_dropped);
	if (file->pt && !rewrite->to_ticks && file->time.nr_pieces > 1)
		pr_warning(
			"the conversion changes during the recording, and perf decodes Intel PT with the first only; --to ticks has no such limit");
	snprintf(kcore, sizeof(kcore), "%s/kcore_dir", file->name);
	if (file->directory && !access(kcore, F_OK))
		pr_warning(
			"%s is not copied; perf finds it in a directory where the output is called data",
			kcore);
	if (rewrite_changes_unit(rewrite))
		pr_info("wrote %s, with %" PRIu64 " time%s converted to %s",
			output, rewrite->nr_times,
			rewrite->nr_times == 1 ? "" : "s", unit);
	else
		pr_info("wrote %s; the times were in %s already", output, unit);
}

static int write_output(struct rewrite *rewrite, struct output *output)
{
	int err = hwclock_writer_open(output->fd, output->name, output->stream,
				      &rewrite->writer);

	if (!err)
		err = rewrite_header(rewrite);
	if (!err)
		err = rewrite_records(rewrite);
	hwclock_writer_close(rewrite->writer);
	return err ? library_failure() : output_commit(output);
}

static int run(struct convert *convert, struct output *output)
{
	struct reader *reader = &convert->reader;
	struct rewrite rewrite = {
		.to_ticks = convert->to_ticks,
		.to_pipe = output->stream,
	};
	struct hwclock_pt_info pt;
	int status = reader_open(reader);

	if (status)
		return status;
	rewrite.file = reader->recording->file;
	status = check_possible(rewrite.file, convert->to_ticks);
	if (status)
		return status;
	if (rewrite.file->pt) {
		pt = *rewrite.file->pt;
		rewrite.pt = &pt;
		fill_ratios(&reader->recording->setup.found, &pt);
	} else if (reader->opts.tsc_art_n || reader->opts.max_nonturbo_ratio) {
		pr_warning("%s has no Intel PT, so no ratio is written",
			   rewrite.file->name);
	}
	status = write_output(&rewrite, output);
	if (!status)
		tell_outcome(&rewrite, output->name);
	return status;
}

int cmd_convert(int argc, char **argv)
{
	struct convert convert = { .reader = READER_INIT };
	int status = parse_options(&convert, argc, argv);
	struct output output;

	if (!status && convert.help) {
		fputs(help, stdout);
	} else if (!status) {
		status = output_open(&output, convert.output,
				     convert.reader.input);
		if (!status)
			status = run(&convert, &output);
		output_close(&output);
	}
	reader_close(&convert.reader);
	return status;
}
