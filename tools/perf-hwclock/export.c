// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/exporter.h"
#include "message.h"
#include "output.h"

#define MEGABYTE 1000000
#define DEFAULT_MAX_MB 80

enum {
	OPT_MAX_SIZE = 0x100
};

struct request {
	struct reader reader;
	const char *output;
	uint64_t max_mb;
};

static void usage(void)
{
	printf("usage: perf hwclock export -o FILE [OPTION...]\n"
	       "Write a recording as a trace for the Perfetto viewer.\n\n"
	       "  -o, --output FILE        the trace; - is standard output\n"
	       "      --max-size MB        merge dense events to stay below this (default %d)\n"
	       "%s%s",
	       DEFAULT_MAX_MB, reader_host_help, reader_help);
}

static int take_option(void *context, int option)
{
	struct request *request = context;

	if (option == 'o')
		request->output = optarg;
	else if (!hwclock_parse_u64(optarg, &request->max_mb) ||
		 !request->max_mb || request->max_mb > MEGABYTE)
		return usage_error(
			"--max-size takes megabytes, from 1 to %d, not '%s'",
			MEGABYTE, optarg);
	return 0;
}

static void explain(const struct exporter *exporter)
{
	const struct thinning *thinning = &exporter->thinning;
	bool reduced = exporter->timing_interval || exporter->reduced;

	if (exporter->untimed)
		pr_warning("left out %" PRIu64
			   " events that have no time in nanoseconds",
			   exporter->untimed);
	for (int kind = 0; kind < NR_TRACK_KINDS; kind++) {
		if (!thinning->merged[kind])
			continue;
		pr_info("%s: merged into buckets of %" PRIu64 " ns",
			track_name(kind), thinning_bucket_ns(thinning, kind));
		reduced = true;
	}
	if (thinning->threads_left_out)
		pr_warning(
			"left out the tracks of the %zu threads with the fewest events; choose some with --tid, or raise --max-size",
			thinning->threads_left_out);
	if (reduced)
		pr_info("this is an overview; export a part with --time for full detail");
}

static int write_trace(struct request *request, struct output *output)
{
	struct exporter exporter = { .reader = &request->reader };
	FILE *out = fdopen(dup(output->fd), "w");
	int status = 0;
	bool failed;

	if (!out)
		return failure("cannot write %s: %s", output->name,
			       strerror(errno));
	if (export_recording(&exporter, out, request->max_mb * MEGABYTE) ||
	    export_marks(&exporter))
		status = library_failure();
	failed = ferror(out);
	if ((fclose(out) || failed) && !status)
		status = failure("cannot write %s: %s", output->name,
				 strerror(errno));

	if (!status)
		explain(&exporter);
	if (!status && !exporter.tracks.last_id)
		status = failure(
			"no event of %s is selected and has a time, so there is nothing to show",
			request->reader.input);
	exporter_free(&exporter);
	return status;
}

static bool same_file(const char *one, const char *other)
{
	struct stat a, b;

	return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static int run(struct request *request)
{
	struct reader *reader = &request->reader;
	struct output output;
	int status;

	if (!request->output)
		return usage_error("name the trace to write with -o FILE");
	if (reader->marks && same_file(reader->marks, request->output))
		return failure("%s is the marks file; choose another output",
			       request->output);
	if (reader->host && reader->host->input &&
	    same_file(reader->host->input, request->output))
		return failure(
			"%s is the host's recording; choose another output",
			request->output);
	status = reader_open(reader) ?: reader_open_symbols(reader);
	if (status)
		return status;
	if (reader->opts.raw && !reader->info->has_ns)
		return failure(
			"a bare PT stream needs --tsc-khz to be shown in nanoseconds");
	status = output_open(&output, request->output, reader->input);
	if (!status)
		status = write_trace(request, &output);
	if (!status)
		status = output_commit(&output);
	output_close(&output);
	return status;
}

int cmd_export(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "max-size", required_argument, NULL, OPT_MAX_SIZE },
		READER_HOST_OPTIONS,
		READER_OPTIONS,
		{},
	};
	struct request request = {
		.reader = READER_INIT,
		.max_mb = DEFAULT_MAX_MB,
	};
	int status = reader_parse(&request.reader, argc, argv, options,
				  take_option, &request);

	if (!status && request.reader.help)
		usage();
	else if (!status)
		status = run(&request);
	reader_close(&request.reader);
	return status;
}
