// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/id-list.h"
#include "message.h"
#include "progress.h"
#include "reader.h"

#define LARGE_BLOCK (1 << 20)

#define MAX_IDS 65536
#define TIME_TEXT_MAX 32

const char reader_help[] =
	"  -i, --input FILE         the recording; - is standard input [perf.data]\n"
	"      --marks FILE         a table of rdtsc stamps, tsc,name[,end][,tid][,id],\n"
	"                           in place of the recording's own marks\n"
	"  -j, --jobs THREADS       threads that decode [one for each CPU]\n"
	"  -C, --cpu CPUS           only these CPUs, as in 0,2-3\n"
	"      --tid TIDS           only these threads\n"
	"      --pid PIDS           only the threads of these processes\n"
	"      --comm NAMES         only the threads that have one of these names\n"
	"      --time A,B           only from A to B: seconds as in perf script, or\n"
	"                           TSC values; either may be left out\n"
	"      --symfs DIR          look for the recorded files under this directory\n"
	"      --kallsyms FILE      the kernel's symbols\n"
	"      --vmlinux FILE       or its image, with source lines\n"
	"      --image FILE[@ADDR]  code to put in every process: an ELF file, or plain\n"
	"                           bytes at that address; may be repeated\n"
	"      --tsc-art-ratio N:D  the TSC:CTC ratio [the file's, perf's\n"
	"                           configuration, or found in the trace]\n"
	"      --max-nonturbo-ratio N\n"
	"                           the TSC's rate over the bus clock's [the same]\n"
	"      --raw                the input is a bare Intel PT stream\n"
	"      --mtc-period N       its mtc_period, 0 to 15 [found in the trace]\n"
	"      --tsc-khz N          its TSC's rate, for nanoseconds\n";

const char reader_host_help[] =
	"      --host FILE          join the recording of this guest's host, which\n"
	"                           'perf hwclock record --kvm' has made\n"
	"      --host-symfs DIR     as --symfs, for the host's files\n"
	"      --host-kallsyms FILE as --kallsyms, for the host's kernel\n";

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

int reader_number(const char *option, uint64_t min, uint64_t max,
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
 * past the end of the recording. @recording is NULL when only the form matters.
 */
static bool parse_whole_time(const struct hwclock_recording *recording,
			     const char *text, uint64_t *time)
{
	const struct hwclock_timeline_info *info;

	if (!hwclock_parse_u64(text, time))
		return false;
	if (!recording)
		return true;
	info = hwclock_recording_info(recording);
	if (info->last_tsc &&
	    (strpbrk(text, "xX") ||
	     *time / 1000 >
		     hwclock_recording_perf_time(recording, info->last_tsc) /
				     NSEC_PER_SEC +
			     100))
		*time = hwclock_recording_perf_time(recording, *time);
	else if (__builtin_mul_overflow(*time, NSEC_PER_SEC, time))
		*time = UINT64_MAX;
	return true;
}

static bool parse_time(const struct hwclock_recording *recording,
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
		return !size || parse_whole_time(recording, text, time);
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
	    !parse_time(reader->recording, text, comma - text,
			&selection->start) ||
	    !parse_time(reader->recording, end, strlen(end), &selection->end))
		return usage_error(
			"--time takes A,B in seconds with up to nine decimals, or as TSC values, not '%s'",
			text);
	if (reader->recording && selection->end &&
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
		status = reader_number("--max-nonturbo-ratio", 1, UINT8_MAX,
				       &value);
		opts->max_nonturbo_ratio = value;
		break;
	case OPT_MTC_PERIOD:
		status = reader_number("--mtc-period", 0, 15, &value);
		opts->mtc_period = value;
		opts->has_mtc_period = true;
		break;
	default:
		status = reader_number("--tsc-khz", 1, HWCLOCK_MAX_TSC_KHZ,
				       &opts->tsc_khz);
	}
	return status;
}

static int host_option(struct reader *reader, int option)
{
	if (!reader->host) {
		reader->host = malloc(sizeof(*reader->host));
		if (!reader->host)
			return failure("no memory for --host");
		*reader->host = (struct reader)READER_INIT;
		reader->host->input = NULL;
	}
	if (option == OPT_HOST)
		reader->host->input = optarg;
	else if (option == OPT_HOST_SYMFS)
		reader->host->symbols.symfs = optarg;
	else
		reader->host->symbols.kallsyms = optarg;
	return 0;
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
		status = reader_number("-j", 1, HWCLOCK_MAX_THREADS, &threads);
		reader->opts.threads = threads;
		return status;
	case 'C':
		return add_ids("-C", &selection->cpus, &selection->nr_cpus);
	case OPT_TID:
		return add_ids("--tid", &selection->tids, &selection->nr_tids);
	case OPT_PID:
		return add_ids("--pid", &reader->pids, &reader->nr_pids);
	case 'h':
		reader->help = true;
		return 0;
	case OPT_SYMFS:
		reader->symbols.symfs = optarg;
		return 0;
	case OPT_KALLSYMS:
		reader->symbols.kallsyms = optarg;
		return 0;
	case OPT_VMLINUX:
		reader->symbols.vmlinux = optarg;
		return 0;
	case OPT_IMAGE:
		if (hwclock_grow(&reader->images, &reader->images_capacity,
				 reader->nr_images + 1, sizeof(char *)))
			return library_failure();
		reader->images[reader->nr_images++] = optarg;
		return 0;
	case OPT_INLINE:
		reader->inlined = true;
		return 0;
	case OPT_HOST:
	case OPT_HOST_SYMFS:
	case OPT_HOST_KALLSYMS:
		return host_option(reader, option);
	case OPT_COMM:
		reader->comms = optarg;
		return 0;
	case OPT_MARKS:
		if (reader->marks)
			return usage_error(
				"--marks takes one file; join several with cat, headers and all");
		reader->marks = optarg;
		return 0;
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

int reader_parse(struct reader *reader, int argc, char **argv,
		 const struct option *options,
		 int (*take)(void *context, int option), void *context)
{
	const char *letters = ":h" READER_SHORT;
	int option, status = 0;

	for (const struct option *own = options; own->name; own++)
		letters = own->val == 'o' ? ":ho:" READER_SHORT : letters;
	while (!status && (option = getopt_long(argc, argv, letters, options,
						NULL)) >= 0) {
		if (option >= OPT_TID ||
		    (option < 256 && strchr("?:h" READER_SHORT, option)))
			status = reader_option(reader, option, argv);
		else
			status = take(context, option);
	}
	return status ?: reader_no_arguments(argc, argv);
}

static void warn(void *context __maybe_unused, const char *message)
{
	progress_clear();
	pr_warning("%s%s", message, remedy(hwclock_error_problem()));
}

static void warn_of_host(void *context __maybe_unused, const char *message)
{
	enum hwclock_problem problem = hwclock_error_problem();
	const char *advice = remedy(problem);

	if (problem == HWCLOCK_PROBLEM_NO_KERNEL_SYMBOLS)
		advice =
			"; give a copy of its /proc/kallsyms with --host-kallsyms FILE";
	else if (strstr(advice, "--symfs"))
		advice =
			"; give a copy of its files with --host-symfs DIR, or unpack 'perf archive' of its recording into ~/.debug";
	progress_clear();
	pr_warning("on the host: %s%s", message, advice);
}

static void check_range(const struct reader *reader)
{
	const struct hwclock_recording *recording = reader->recording;
	const struct hwclock_timeline_info *info =
		hwclock_recording_info(recording);
	const struct hwclock_selection *selection = &reader->selection;
	uint64_t first = info->has_tsc ? info->first_tsc : info->first_ns;
	uint64_t last = info->has_tsc ? info->last_tsc : info->last_ns;
	uint64_t end = hwclock_recording_perf_time(recording, last);
	char range[HWCLOCK_RANGE_MAX];

	/* The samples and the trace are then on two clocks. */
	if (!info->has_tsc && info->nr_queues)
		return;
	if (selection->start <= end &&
	    (!selection->end ||
	     selection->end >= hwclock_recording_perf_time(recording, first)))
		return;
	pr_warning(
		"--time %s lies outside the recording, which is %s%s",
		reader->time,
		hwclock_recording_range(recording, first, last, range),
		info->has_ns && end != info->last_ns ?
			"; as in perf, those are ticks / 10^9, not true seconds" :
			"");
}

static bool is_listed(const char *list, const char *name)
{
	size_t size = name ? strlen(name) : 0;

	for (const char *at = list; size && at; at = strchr(at, ',')) {
		at += *at == ',';
		if (!strncmp(at, name, size) && (!at[size] || at[size] == ','))
			return true;
	}
	return false;
}

static bool is_chosen(const struct reader *reader,
		      const struct hwclock_thread *thread)
{
	const struct hwclock_selection *selection = &reader->selection;

	return thread->tid >= 0 &&
	       id_selected(selection->tids, selection->nr_tids, thread->tid) &&
	       id_selected(reader->pids, reader->nr_pids, thread->pid) &&
	       (!reader->comms ||
		is_listed(reader->comms,
			  hwclock_thread_name(thread, UINT64_MAX)));
}

/* Narrow the selection's threads down to those that --pid and --comm name. */
static int choose_threads(struct reader *reader)
{
	struct hwclock_selection *selection = &reader->selection;
	size_t nr_threads = 0, count = 0;
	bool *chosen;
	int32_t *tids;

	if (!reader->nr_pids && !reader->comms)
		return 0;
	while (hwclock_recording_thread(reader->recording, nr_threads))
		nr_threads++;
	if (hwclock_calloc(&chosen, nr_threads, sizeof(*chosen)))
		return library_failure();
	selection->threads = chosen;
	if (hwclock_calloc(&tids, nr_threads, sizeof(*tids)))
		return library_failure();
	for (size_t i = 0; i < nr_threads; i++) {
		const struct hwclock_thread *thread =
			hwclock_recording_thread(reader->recording, i);

		chosen[i] = is_chosen(reader, thread);
		if (chosen[i])
			tids[count++] = thread->tid;
	}
	free((void *)selection->tids);
	selection->tids = tids;
	selection->nr_tids = count;
	if (!count)
		return failure(
			"no thread of %s matches; 'perf hwclock report --all' lists them",
			reader->info->name);
	return 0;
}

/* Only good enough to say how far off a mark is. */
static struct hwclock_conv rough_conv(const struct reader *reader)
{
	const struct hwclock_timeline_info *info = reader->info;
	struct hwclock_conv conv = { .shift = 20 };

	if (info->has_ns && info->tsc_khz) {
		conv.mult = (1000000ULL << conv.shift) / info->tsc_khz;
		conv.zero = hwclock_recording_to_ns(reader->recording,
						    info->first_tsc) -
			    hwclock_conv_to_time(&conv, info->first_tsc);
	}
	return conv;
}

struct tid_check {
	const struct hwclock_recording *recording;
	size_t marks, strangers;
	int32_t example;
};

static int check_tid(void *context, const struct hwclock_mark *mark)
{
	struct tid_check *check = context;
	const struct hwclock_thread *thread = hwclock_recording_find_thread(
		check->recording, mark->tid, UINT64_MAX);

	check->marks += mark->tid > 0;
	if (mark->tid > 0 && !(thread && hwclock_thread_was_active(thread)) &&
	    !check->strangers++)
		check->example = mark->tid;
	return 0;
}

/* A container's thread IDs are small, and outside it name no thread or some idle one. */
static int warn_of_foreign_threads(const struct reader *reader)
{
	struct tid_check check = { .recording = reader->recording };
	int err = hwclock_marks_each(reader->table, check_tid, &check);

	if (!err && check.strangers * 2 > check.marks)
		pr_warning(
			"%s: %zu of %zu marks are on threads that did nothing in the recording, such as %d; IDs from another PID namespace do not match, but 'perf hwclock record' takes such marks from the program itself, with no --marks",
			reader->marks, check.strangers, check.marks,
			check.example);
	return err;
}

static int load_marks(struct reader *reader)
{
	const struct hwclock_timeline_info *info = reader->info;
	struct hwclock_conv conv = rough_conv(reader);

	reader->selection.mark_table = info->marks;
	if (!reader->marks)
		return 0;
	if (hwclock_marks_load(&reader->table, reader->marks,
			       print_library_warning, NULL))
		return library_failure();
	if (!info->has_tsc && !info->nr_queues)
		return failure(
			"%s has no conversion to the TSC, so marks cannot be placed in it; record with 'perf hwclock record'",
			reader->input);
	reader->selection.mark_table = reader->table;
	if (warn_of_foreign_threads(reader))
		return library_failure();
	if (info->last_tsc)
		hwclock_marks_check(reader->table, info->first_tsc,
				    info->last_tsc, &conv,
				    print_library_warning, NULL);
	return 0;
}

static int open_recording(struct reader *reader, hwclock_warn_fn *warning)
{
	int err;

	if (!strcmp(reader->input, "-") && isatty(STDIN_FILENO))
		return usage_error(
			"-i - reads a recording from standard input, which is a terminal");
	reader->opts.warn = warning;
	reader->opts.progress = progress_show;
	reader->opts.context = &activity;
	reader->opts.use_perf_config = true;
	activity = "Reading";
	err = hwclock_recording_open(&reader->recording, reader->input,
				     &reader->opts);
	activity = "Decoding";
	progress_clear();
	if (err)
		return library_failure();
	reader->info = hwclock_recording_info(reader->recording);
	err = reader->time ? parse_range(reader) : 0;
	if (!err && reader->time)
		check_range(reader);
	return err ?: choose_threads(reader) ?: load_marks(reader);
}

static int join_host(struct reader *reader)
{
	struct reader *host = reader->host;
	int status;

	host->opts.threads = reader->opts.threads;
	status = open_recording(host, warn_of_host);
	if (!status)
		status = reader_open_symbols(host);
	if (status)
		return status;
	if (hwclock_host_join(&reader->joined, reader->recording,
			      host->recording, host->selection.symbols))
		return library_failure();
	reader->selection.host = reader->joined;
	return 0;
}

int reader_open(struct reader *reader)
{
	const struct reader *host = reader->host;
	int status;

	if (host && !host->input)
		return usage_error(
			"--host-symfs and --host-kallsyms need --host");
	if (host && !strcmp(host->input, "-") && !strcmp(reader->input, "-"))
		return usage_error(
			"only one recording can come from standard input");
	/* Left to itself, malloc() would keep each pass's batches once they are freed. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BLOCK);
	status = open_recording(reader, warn);
	if (status || !host)
		return status;
	return join_host(reader);
}

/* A file's own name may have an @ too, but then no number follows it. */
static int add_image(struct hwclock_symbols *symbols, char *text)
{
	char *at = strrchr(text, '@');
	uint64_t address;

	if (!at || !access(text, F_OK))
		return hwclock_symbols_add_image(symbols, text, NULL) ?
			       library_failure() :
			       0;
	if (!hwclock_parse_u64(at + 1, &address) ||
	    (at[1] == '0' && isdigit((unsigned char)at[2])))
		return usage_error(
			"--image takes FILE@ADDRESS with an address such as 0x400000, not '%s'",
			at + 1);
	*at = '\0';
	return hwclock_symbols_add_image(symbols, text, &address) ?
		       library_failure() :
		       0;
}

static void tell_of_download(void *context __maybe_unused, const char *message)
{
	progress_clear();
	pr_info("%s", message);
}

int reader_open_symbols(struct reader *reader)
{
	const char *dir = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	int status = 0;

	if ((!dir || !*dir) && home &&
	    asprintf(&reader->cache, "%s/.debug", home) < 0) {
		reader->cache = NULL;
		return failure("no memory for a path");
	}
	reader->symbols.sz = sizeof(reader->symbols);
	reader->symbols.download = tell_of_download;
	reader->symbols.build_id_cache = reader->cache ?: dir;
	if (hwclock_symbols_open(&reader->selection.symbols, reader->recording,
				 &reader->symbols))
		return library_failure();
	for (size_t i = 0; !status && i < reader->nr_images; i++)
		status =
			add_image(reader->selection.symbols, reader->images[i]);
	return status;
}

int reader_check_name(const struct reader *reader)
{
	if ((reader->selection.span_name || reader->selection.span_id) &&
	    !reader->selection.mark_table)
		return failure(
			"--name and --id choose spans, but %s has no marks; give --marks FILE",
			reader->info->name);
	return 0;
}

void reader_found_nothing(const struct reader *reader)
{
	const struct hwclock_selection *selection = &reader->selection;

	if (selection->nr_cpus || selection->nr_tids)
		pr_warning(
			"nothing is selected; 'perf hwclock report --all' lists the recording's CPUs and threads");
}

static void close_recording(struct reader *reader)
{
	hwclock_symbols_close(reader->selection.symbols);
	free(reader->images);
	free(reader->cache);
	hwclock_marks_free(reader->table);
	hwclock_recording_close(reader->recording);
	free((void *)reader->pids);
	free((void *)reader->selection.cpus);
	free((void *)reader->selection.tids);
	free((void *)reader->selection.threads);
}

void reader_close(struct reader *reader)
{
	progress_clear();
	hwclock_host_close(reader->joined);
	if (reader->host)
		close_recording(reader->host);
	free(reader->host);
	close_recording(reader);
}

int reader_no_arguments(int argc, char **argv)
{
	if (optind == argc)
		return 0;
	return usage_error(
		"unexpected argument '%s'; a recording is named with -i",
		argv[optind]);
}
