// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../message.h"
#include "options.h"
#include "sink.h"
#include "base/sysfs.h"

/* The kernel counts pages in an int, and perf's watermark has 32 bits. */
#define MAX_BUFFER (1ULL << 33)

static const char usage[] =
	"usage: perf hwclock record [OPTION...] [--] [COMMAND [ARG...]]\n"
	"\n"
	"What to follow (default: COMMAND, or without one every CPU):\n"
	"  -p, --pid PID,...         running processes\n"
	"  -t, --tid TID,...         running threads\n"
	"  -a, --all-cpus            every task\n"
	"  -C, --cpu LIST            only these CPUs, such as 0,2-3\n"
	"      --per-thread          a buffer for each thread; no new tasks\n"
	"  -i, --no-inherit          do not follow new threads and children\n"
	"\n"
	"What to record:\n"
	"  -e, --event EVENT,...     NAME[:MODIFIERS], rNNN, pmu/term=value/ or\n"
	"                            system:tracepoint (default: cycles, or cpu-clock)\n"
	"  -F, --freq HZ|max         samples a second (default: 4000)\n"
	"  -c, --count N             one sample every N events\n"
	"  -g, --call-graph fp       call chains, by frame pointers\n"
	"  -d, --data                data addresses\n"
	"  -R, --raw-samples         the PMU's raw data, such as IBS registers\n"
	"      --switch-events       context switches\n"
	"  -m, --mmap-pages N[,AUX]  buffer sizes, in pages or with B, K, M or G\n"
	"  -S, --snapshot[=e][SIZE]  keep Intel PT only on SIGUSR2 (e: and at exit)\n"
	"      --tsc-art-ratio N:D   TSC:CTC, where the machine does not say\n"
	"      --max-nonturbo-ratio N\n"
	"\n"
	"Time:\n"
	"  -k, --clockid CLOCK       perf_hw_clock_ns (default), perf_hw_clock, or a\n"
	"                            POSIX clock such as monotonic\n"
	"      --route NAME          demand kernel, native or fitted\n"
	"\n"
	"Output:\n"
	"  -o, --output FILE         default: perf.data; - is a pipe\n"
	"      --kcore               make it a directory, with the kernel's code too\n"
	"  -B, --no-buildid          write no build IDs\n"
	"  -N, --no-buildid-cache    leave perf's build-ID cache alone\n"
	"  -q, --quiet               print only warnings and errors\n"
	"      --dry-run [--json]    show each attr and its PMU; record nothing\n";

enum {
	OPT_PER_THREAD = 256,
	OPT_CALL_GRAPH,
	OPT_SWITCH_EVENTS,
	OPT_TSC_ART_RATIO,
	OPT_NONTURBO_RATIO,
	OPT_ROUTE,
	OPT_KCORE,
	OPT_DRY_RUN,
	OPT_JSON,
};

/* What people bring from "perf record" and will not find here. */
static const char perf_only[] =
	" -b -D -G -I -j -r -s -u -W -z --aux-sample --branch-any --branch-filter"
	" --cgroup --compression-level --control --delay --filter"
	" --max-size --off-cpu --overwrite --switch-output --threads --uid"
	" --user-regs --weight ";

static const char short_options[] = "+:p:t:aC:ie:F:c:gdRTm:S::k:o:BNqh";

static const struct option long_options[] = {
	{ "pid", required_argument, NULL, 'p' },
	{ "tid", required_argument, NULL, 't' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "per-thread", no_argument, NULL, OPT_PER_THREAD },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "data", no_argument, NULL, 'd' },
	{ "raw-samples", no_argument, NULL, 'R' },
	{ "timestamp", no_argument, NULL, 'T' },
	{ "sample-cpu", no_argument, NULL, 'T' },
	{ "no-bpf-event", no_argument, NULL, 'T' },
	{ "switch-events", no_argument, NULL, OPT_SWITCH_EVENTS },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "snapshot", optional_argument, NULL, 'S' },
	{ "tsc-art-ratio", required_argument, NULL, OPT_TSC_ART_RATIO },
	{ "max-nonturbo-ratio", required_argument, NULL, OPT_NONTURBO_RATIO },
	{ "clockid", required_argument, NULL, 'k' },
	{ "route", required_argument, NULL, OPT_ROUTE },
	{ "output", required_argument, NULL, 'o' },
	{ "kcore", no_argument, NULL, OPT_KCORE },
	{ "no-buildid", no_argument, NULL, 'B' },
	{ "no-buildid-cache", no_argument, NULL, 'N' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "dry-run", no_argument, NULL, OPT_DRY_RUN },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

int ids_add(struct ids *ids, int id)
{
	int err;

	for (size_t i = 0; i < ids->count; i++) {
		if (ids->list[i] == id)
			return 0;
	}
	err = hwclock_grow(&ids->list, &ids->capacity, ids->count + 1,
			   sizeof(id));
	if (!err)
		ids->list[ids->count++] = id;
	return err;
}

static int parse_ids(int letter, const char *text, struct ids *ids)
{
	for (const char *at = text;;) {
		char *end;
		long id = strtol(at, &end, 10);

		if (!isdigit((unsigned char)*at) || id < 1 || id > INT_MAX ||
		    (*end && *end != ','))
			return usage_error(
				"-%c takes IDs separated by commas, not '%s'",
				letter, text);
		if (ids_add(ids, id))
			return library_failure();
		if (!*end)
			return 0;
		at = end + 1;
	}
}

static int parse_positive(int letter, const char *text, uint64_t *value)
{
	if (hwclock_parse_u64(text, value) && *value && *value <= INT64_MAX)
		return 0;
	return usage_error("-%c takes a positive whole number, not '%s'",
			   letter, text);
}

/* A number of @unit bytes, or of what its suffix says. NULL if it is none. */
static const char *parse_size(const char *text, size_t unit, size_t *bytes)
{
	static const char suffixes[] = "BKMG";
	const char *suffix;
	uint64_t count;
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	count = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
	if (suffix)
		unit = 1ULL << 10 * (suffix - suffixes);
	if (!count || count > MAX_BUFFER / unit)
		return NULL;
	*bytes = count * unit;
	return end + !!suffix;
}

static int parse_buffers(const char *text, struct record_options *options)
{
	const char *at = text;

	if (*at != ',')
		at = parse_size(at, getpagesize(), &options->data_bytes);
	if (at && *at == ',')
		at = parse_size(at + 1, getpagesize(), &options->aux_bytes);
	if (at && !*at)
		return 0;
	return usage_error(
		"-m takes sizes such as 256, 4M or 512K,16M, up to 8G, not '%s'",
		text);
}

static int parse_snapshot(const char *text, struct record_options *options)
{
	const char *at = text ? text : "";

	options->snapshot = true;
	options->snapshot_at_exit = *at == 'e';
	at += options->snapshot_at_exit;
	if (*at)
		at = parse_size(at, 1, &options->snapshot_bytes);
	if (at && !*at)
		return 0;
	return usage_error(
		"-S takes e, a size, or both, as in -Se64K, not '%s'", text);
}

static int parse_route(const char *text, enum hwclock_route *route)
{
	for (*route = 0; hwclock_route_name(*route); ++*route) {
		if (!strcmp(text, hwclock_route_name(*route)))
			return 0;
	}
	return usage_error(
		"unknown route '%s'; the routes are kernel, native and fitted",
		text);
}

static int parse_ratio(int option, const char *text,
		       struct hwclock_pt_config *ratios)
{
	if (option == OPT_TSC_ART_RATIO &&
	    !hwclock_parse_tsc_art_ratio(text, &ratios->tsc_ctc_n,
					 &ratios->tsc_ctc_d))
		return usage_error(
			"--tsc-art-ratio takes N:D, such as 200:2, not '%s'",
			text);
	if (option == OPT_NONTURBO_RATIO &&
	    !hwclock_parse_nonturbo_ratio(text, &ratios->max_nonturbo_ratio))
		return usage_error(
			"--max-nonturbo-ratio takes 1 to 255, not '%s'", text);
	return 0;
}

static int add_event(const char *text, struct record_options *options)
{
	if (hwclock_grow(&options->events, &options->max_events,
			 options->nr_events + 1, sizeof(text)))
		return library_failure();
	options->events[options->nr_events++] = text;
	return 0;
}

/* False when @option is not a plain switch. */
static bool set_switch(int option, struct record_options *options)
{
	bool always;
	const struct {
		int option;
		bool *value;
	} switches[] = {
		{ 'a', &options->system_wide },
		{ 'i', &options->no_inherit },
		{ 'g', &options->callchains },
		{ 'd', &options->addresses },
		{ 'R', &options->raw },
		{ 'T', &always },
		{ 'B', &options->no_build_ids },
		{ 'N', &options->no_cache },
		{ 'q', &options->quiet },
		{ 'h', &options->help },
		{ OPT_PER_THREAD, &options->per_thread },
		{ OPT_SWITCH_EVENTS, &options->switch_events },
		{ OPT_KCORE, &options->kcore },
		{ OPT_DRY_RUN, &options->dry_run },
		{ OPT_JSON, &options->json },
	};

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		if (switches[i].option == option) {
			*switches[i].value = true;
			return true;
		}
	}
	return false;
}

static int unknown_option(int result, char **argv)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	const char *word = optopt ? letter : argv[optind - 1];
	int len = strcspn(word, "=");
	char entry[32];

	snprintf(entry, sizeof(entry), " %.*s ", len, word);
	if (result == '?' && !strchr(word, ' ') && strstr(perf_only, entry))
		return usage_error(
			"only 'perf record' has %.*s; with the patch series it also takes -k perf_hw_clock_ns",
			len, word);
	return option_error(result, argv);
}

static int set_option(int option, const char *text,
		      struct record_options *options)
{
	switch (option) {
	case 'p':
		return parse_ids(option, text, &options->pids);
	case 't':
		return parse_ids(option, text, &options->tids);
	case 'C':
		options->some_cpus = true;
		if (cpus_parse(text, &options->cpus))
			return 0;
		return usage_error("-C takes a list such as 0,2-3, not '%s'",
				   text);
	case 'e':
		return add_event(text, options);
	case 'F':
		if (strcasecmp(text, "max") != 0)
			return parse_positive(option, text,
					      &options->frequency);
		options->frequency =
			hwclock_sysctl("perf_event_max_sample_rate", 1);
		return 0;
	case 'c':
		return parse_positive(option, text, &options->period);
	case OPT_CALL_GRAPH:
		options->callchains = true;
		if (!strcmp(text, "fp"))
			return 0;
		return usage_error(
			"--call-graph takes only fp, not '%s'; build with -fno-omit-frame-pointer",
			text);
	case 'm':
		return parse_buffers(text, options);
	case 'S':
		return parse_snapshot(text, options);
	case OPT_TSC_ART_RATIO:
	case OPT_NONTURBO_RATIO:
		return parse_ratio(option, text, &options->ratios.values);
	case 'k':
		options->clock = text;
		if (hwclock_clock_parse(text, &options->clockid))
			return usage_error("%s", hwclock_error());
		return 0;
	case OPT_ROUTE:
		return parse_route(text, &options->route);
	case 'o':
		options->output = text;
		return *text ? 0 : usage_error("-o needs a file's name");
	default:
		return unknown_option(option, options->argv);
	}
}

static int check_together(struct record_options *options)
{
	bool attach = options_attach(options);

	if (options->system_wide && attach)
		return usage_error(
			"-a follows every task; leave out -p and -t");
	if (options->per_thread && (options->system_wide || options->some_cpus))
		return usage_error("--per-thread does not go with -a or -C");
	if (options->per_thread && !attach && !options->command &&
	    !options->dry_run)
		return usage_error("--per-thread needs a command, -p or -t");
	if (options->kcore && sink_is_stdout(options->output))
		return usage_error(
			"--kcore makes a directory, so not with -o -");
	if (options->frequency && options->period)
		return usage_error("give -F or -c, not both");
	if (options->json && !options->dry_run)
		return usage_error("--json needs --dry-run");
	if (!attach && !options->per_thread &&
	    (options->some_cpus || !options->command))
		options->system_wide = true;
	if (options->per_thread ||
	    (options->tids.count && !options->pids.count))
		options->no_inherit = true;
	return 0;
}

int record_options_parse(struct record_options *options, int argc, char **argv)
{
	int option, status;

	*options = (struct record_options){
		.argc = argc,
		.argv = argv,
		.output = "perf.data",
		.clockid = CLOCK_PERF_HW_CLOCK_NS,
	};
	while ((option = getopt_long(argc, argv, short_options, long_options,
				     NULL)) != -1) {
		status = set_switch(option, options) ?
				 0 :
				 set_option(option, optarg, options);
		if (status)
			return status;
		if (options->help) {
			fputs(usage, stdout);
			return 0;
		}
	}
	if (optind < argc)
		options->command = argv + optind;
	return check_together(options);
}

void record_options_free(struct record_options *options)
{
	free(options->events);
	free(options->pids.list);
	free(options->tids.list);
}
