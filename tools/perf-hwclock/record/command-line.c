// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../message.h"
#include "command-line.h"
#include "option-table.h"
#include "base/sysfs.h"

/* The kernel counts pages in an int, and perf's watermark has 32 bits. */
#define MAX_BUFFER (1ULL << 33)

#define DEFAULT_WINDOW_NS 100000000
/* It must hold the guest's window, and some of its handshakes. */
#define KVM_WINDOW_NS 1000000000
#define DEFAULT_MAX_TRIGGERS 10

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
static const char *parse_size_up_to(const char *text, size_t unit, size_t max,
				    size_t *bytes)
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
	if (!count || count > max / unit)
		return NULL;
	*bytes = count * unit;
	return end + !!suffix;
}

static const char *parse_size(const char *text, size_t unit, size_t *bytes)
{
	return parse_size_up_to(text, unit, MAX_BUFFER, bytes);
}

static int parse_pids(const char *text, struct record_options *options)
{
	return parse_ids('p', text, &options->pids);
}

static int parse_tids(const char *text, struct record_options *options)
{
	return parse_ids('t', text, &options->tids);
}

static int parse_cpus(const char *text, struct record_options *options)
{
	options->some_cpus = true;
	return cpus_parse(text, &options->cpus) ?
		       0 :
		       usage_error("-C takes a list such as 0,2-3, not '%s'",
				   text);
}

static int parse_frequency(const char *text, struct record_options *options)
{
	if (strcasecmp(text, "max") != 0)
		return parse_positive('F', text, &options->frequency);
	options->frequency = hwclock_sysctl("perf_event_max_sample_rate", 1);
	return 0;
}

static int parse_count(const char *text, struct record_options *options)
{
	return parse_positive('c', text, &options->period);
}

static int parse_call_graph(const char *text, struct record_options *options)
{
	return call_graph_parse(text ?: "fp", &options->call_graph) ?
		       usage_error("--call-graph: %s", hwclock_error()) :
		       0;
}

static int parse_clock(const char *text, struct record_options *options)
{
	options->clock = text;
	return hwclock_clock_parse(text, &options->clockid) ?
		       usage_error("%s", hwclock_error()) :
		       0;
}

static int parse_output(const char *text, struct record_options *options)
{
	options->output = text;
	return *text ? 0 : usage_error("-o needs a file's name");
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

static int parse_route(const char *text, struct record_options *options)
{
	enum hwclock_route *route = &options->route;

	for (*route = 0; hwclock_route_name(*route); ++*route) {
		if (!strcmp(text, hwclock_route_name(*route)))
			return 0;
	}
	return usage_error(
		"unknown route '%s'; the routes are kernel, native and fitted",
		text);
}

static int parse_tsc_art_ratio(const char *text, struct record_options *options)
{
	struct hwclock_pt_config *ratios = &options->ratios.values;

	if (hwclock_parse_tsc_art_ratio(text, &ratios->tsc_ctc_n,
					&ratios->tsc_ctc_d))
		return 0;
	return usage_error("--tsc-art-ratio takes N:D, such as 200:2, not '%s'",
			   text);
}

static int parse_nonturbo_ratio(const char *text,
				struct record_options *options)
{
	if (hwclock_parse_nonturbo_ratio(
		    text, &options->ratios.values.max_nonturbo_ratio))
		return 0;
	return usage_error("--max-nonturbo-ratio takes 1 to 255, not '%s'",
			   text);
}

static int add_event_option(struct event_option option,
			    struct record_options *options)
{
	if (hwclock_grow(&options->events, &options->max_events,
			 options->nr_events + 1, sizeof(option)))
		return library_failure();
	options->events[options->nr_events++] = option;
	return 0;
}

static int add_event(const char *text, struct record_options *options)
{
	return add_event_option((struct event_option){ text, false }, options);
}

static int add_filter(const char *text, struct record_options *options)
{
	return options->nr_events ?
		       add_event_option((struct event_option){ text, true },
					options) :
		       usage_error("--filter goes after the -e that it is for");
}

static int parse_delay(const char *text, struct record_options *options)
{
	if (hwclock_parse_u64(text, &options->delay_ms) &&
	    options->delay_ms <= INT_MAX)
		return 0;
	return usage_error(
		"-D takes milliseconds, not '%s'; for perf's other forms add --perf",
		text);
}

static int add_span(const char *text, struct record_options *options)
{
	const char *name;

	if (span_options_add(&options->spans, text, &name))
		return usage_error("--span: %s", hwclock_error());
	return 0;
}

static int add_trigger(const char *text, struct record_options *options)
{
	options->has_trigger = true;
	if (!strcmp(text, "signal"))
		return 0;
	if (hwclock_grow(&options->triggers, &options->triggers_capacity,
			 options->nr_triggers + 1,
			 sizeof(*options->triggers)) ||
	    trigger_parse(text, &options->triggers[options->nr_triggers],
			  &options->spans))
		return usage_error("--trigger: %s", hwclock_error());
	options->nr_triggers++;
	return 0;
}

static int parse_window(const char *text, struct record_options *options)
{
	options->flight_option = "--window";
	options->has_window = true;
	return parse_duration(text, &options->window_ns) ?
		       usage_error("--window: %s", hwclock_error()) :
		       0;
}

static int parse_max_triggers(const char *text, struct record_options *options)
{
	options->flight_option = "--max-triggers";
	if (hwclock_parse_u64(text, &options->max_triggers) &&
	    options->max_triggers)
		return 0;
	return usage_error(
		"--max-triggers takes a positive whole number, not '%s'", text);
}

static int parse_backlog(const char *text, struct record_options *options)
{
	const char *end = parse_size(text, 1, &options->backlog_bytes);

	return end && !*end ?
		       0 :
		       usage_error(
			       "--backlog takes a size such as 256M, up to 8G, not '%s'",
			       text);
}

static int parse_cache_size(const char *text, struct record_options *options)
{
	const char *end =
		parse_size_up_to(text, 1, SIZE_MAX / 2, &options->cache_bytes);

	if (!end || *end)
		return usage_error(
			"--buildid-cache-size takes a size such as 500M or 20G, not '%s'",
			text);
	return 0;
}

#define FLAG(member) .flag = offsetof(struct record_options, member)

/* The one list of the options, which gives the parser and the help. */
static const struct option_spec specs[] = {
	{ .help = "What to follow (default: COMMAND, or without one every CPU):" },
	{ 'p', "pid", "PID,...", "running processes", .parse = parse_pids },
	{ 't', "tid", "TID,...", "running threads", .parse = parse_tids },
	{ 'a', "all-cpus", NULL, "every task", FLAG(system_wide) },
	{ 'C', "cpu", "LIST", "only these CPUs, such as 0,2-3",
	  .parse = parse_cpus },
	{ 0, "per-thread", NULL, "a buffer for each thread; no new tasks",
	  FLAG(per_thread) },
	{ 'i', "no-inherit", NULL, "do not follow new threads and children",
	  FLAG(no_inherit) },

	{ .help = "What to record:" },
	{ 'e', "event", "EVENT,...",
	  "NAME[:MODIFIERS], rNNN, pmu/term=value/,\nsystem:tracepoint, mem:ADDRESS or {GROUP}\n(default: cycles, or cpu-clock)",
	  .parse = add_event },
	{ 0, "filter", "FILTER",
	  "for the -e before: a tracepoint's condition, or\nfor Intel PT 'filter FUNCTION @ FILE'",
	  .parse = add_filter },
	{ 'D', "delay", "MS", "start so many milliseconds later",
	  .parse = parse_delay },
	{ 0, "perf", NULL,
	  "let the installed perf record, with any of its\noptions, and add the conversion to the TSC",
	  FLAG(ignored) },
	{ 0, "waits", NULL,
	  "all that 'explain' needs: switches, wake-ups,\ninterrupts and samples, with their stacks",
	  FLAG(waits) },
	{ 0, "kvm", NULL,
	  "on a host: all that --host needs, of every guest\nor of those of -p",
	  FLAG(kvm) },
	{ 0, "span", "SOURCE",
	  "spans from a program as it is: port:N,\nfunction:FUNCTION[@FILE] or\nusdt:PROVIDER:BEGIN,END[@FILE];\nNAME= in front names them",
	  .parse = add_span },
	{ 'F', "freq", "HZ|max",
	  "samples a second (default: 4000; 997 with\n--waits or --span)",
	  .parse = parse_frequency },
	{ 'c', "count", "N", "one sample every N events",
	  .parse = parse_count },
	{ 'g', NULL, NULL, "call chains, by frame pointers",
	  .parse = parse_call_graph },
	{ 0, "call-graph", "MODE", "fp, or dwarf[,BYTES] to copy the stack",
	  .parse = parse_call_graph },
	{ 'd', "data", NULL, "data addresses", FLAG(addresses) },
	{ 'R', "raw-samples", NULL, "the PMU's raw data, such as IBS registers",
	  FLAG(raw) },
	{ 0, "switch-events", NULL, "context switches", FLAG(switch_events) },
	{ 'm', "mmap-pages", "N[,AUX]",
	  "buffer sizes, in pages or with B, K, M or G",
	  .parse = parse_buffers },
	{ 'S', "snapshot", "[=e][SIZE]",
	  "keep Intel PT only on SIGUSR2 (e: and at exit)",
	  .parse = parse_snapshot },
	{ 0, "tsc-art-ratio", "N:D", "TSC:CTC, where the machine does not say",
	  .parse = parse_tsc_art_ratio },
	{ 0, "max-nonturbo-ratio", "N", "", .parse = parse_nonturbo_ratio },

	{ .help = "Keep data in memory, and save only what matters:" },
	{ 0, "trigger", "CONDITION",
	  "'span:NAME>50ms', 'SOURCE>50ms' (with its --span),\nfunction:NAME[@FILE] or signal; SIGUSR2 always\ntriggers",
	  .parse = add_trigger },
	{ 0, "window", "DURATION",
	  "how much before it to save (default: 100ms, or 1s\nwith --kvm)",
	  .parse = parse_window },
	{ 0, "max-triggers", "N", "stop after so many (default: 10)",
	  .parse = parse_max_triggers },
	{ 0, "backlog", "SIZE",
	  "the memory to use (default: 64M, or 256M with PT)",
	  .parse = parse_backlog },
	{ 0, "overwrite", NULL,
	  "save the last -m of data at exit and on SIGUSR2", FLAG(overwrite) },

	{ .help = "Time:" },
	{ 'k', "clockid", "CLOCK",
	  "perf_hw_clock_ns (default), perf_hw_clock, or a\nPOSIX clock such as monotonic",
	  .parse = parse_clock },
	{ 0, "route", "NAME", "demand kernel, native or fitted",
	  .parse = parse_route },

	{ .help = "Output:" },
	{ 'o', "output", "FILE", "default: perf.data; - is a pipe",
	  .parse = parse_output },
	{ 0, "kcore", NULL, "make it a directory, with the kernel's code too",
	  FLAG(kcore) },
	{ 'B', "no-buildid", NULL, "write no build IDs", FLAG(no_build_ids) },
	{ 'N', "no-buildid-cache", NULL, "leave perf's build-ID cache alone",
	  FLAG(no_cache) },
	{ 0, "buildid-cache-size", "SIZE",
	  "the most that our copies take there; default: 4G",
	  .parse = parse_cache_size },
	{ 'q', "quiet", NULL, "print only warnings and errors", FLAG(quiet) },
	{ 0, "dry-run", NULL, "show each attr and its PMU; record nothing",
	  FLAG(dry_run) },
	{ 0, "json", NULL, "with --dry-run, as JSON", FLAG(json) },

	/* The rest have no line in the help. */
	{ 'h', "help", NULL, NULL, FLAG(help) },
	/* Accepted for compatibility with perf; no effect. */
	{ 'T', "timestamp", NULL, NULL, FLAG(ignored) },
	{ 0, "sample-cpu", NULL, NULL, FLAG(ignored) },
	{ 0, "no-bpf-event", NULL, NULL, FLAG(ignored) },
};

/* What people bring from "perf record" and will not find here. */
static const char perf_only[] =
	" -b -G -I -j -n -P -r -s -u -W -z --affinity --aio --all-cgroups --all-kernel --all-user"
	" --aux-sample --branch-any --branch-filter --buildid-all --buildid-mmap --cgroup"
	" --code-page-size --compression-level --control --data-page-size --debuginfod"
	" --exclude-perf --intr-regs --kernel-callchains --max-size --mmap-flush --namespaces"
	" --no-buffering --no-samples --off-cpu --period --phys-data --proc-map-timeout --realtime"
	" --running-time --sample-identifier --stat --strict-freq --switch-max-files --switch-output"
	" --switch-output-event --synth --tail-synthesize --threads --timestamp-boundary"
	" --timestamp-filename --transaction --uid --user-callchains --user-regs --vmlinux --weight ";

static int unknown_option(int result, char **argv)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	const char *word = optopt ? letter : argv[optind - 1];
	int len = strcspn(word, "=");
	char entry[32];

	snprintf(entry, sizeof(entry), " %.*s ", len, word);
	if (result == '?' && !strchr(word, ' ') && strstr(perf_only, entry))
		return usage_error(
			"only 'perf record' has %.*s; add --perf to have it do the recording",
			len, word);
	return option_error(result, argv);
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
	if (options->kvm && (options->per_thread || options->some_cpus))
		return usage_error(
			"--kvm follows vCPUs across all CPUs, so not with --per-thread or -C");
	if (options->waits && options->per_thread)
		return usage_error(
			"--waits follows threads across CPUs, so not with --per-thread");
	if (options->kcore && options_to_stdout(options))
		return usage_error(
			"--kcore makes a directory, so not with -o -");
	if (options->frequency && options->period)
		return usage_error("give -F or -c, not both");
	if (options->flight_option && !options->has_trigger)
		return usage_error("%s needs --trigger",
				   options->flight_option);
	if (options->backlog_bytes && !options_in_flight(options))
		return usage_error("--backlog needs --trigger or --overwrite");
	if (options->has_trigger && options->overwrite)
		return usage_error("give --trigger or --overwrite, not both");
	if (options->snapshot && options_in_flight(options))
		return usage_error(
			"--trigger and --overwrite keep the trace in memory too; leave out -S");
	if (options->json && !options->dry_run)
		return usage_error("--json needs --dry-run");
	if (!attach && !options->per_thread &&
	    (options->some_cpus || !options->command))
		options->system_wide = true;
	/* Any task of the host can hold up a guest. */
	if (options->kvm)
		options->system_wide = options->waits = true;
	if (!options->has_window)
		options->window_ns = options->kvm ? KVM_WINDOW_NS :
						    DEFAULT_WINDOW_NS;
	if (options->per_thread ||
	    (options->tids.count && !options->pids.count))
		options->no_inherit = true;
	return 0;
}

int record_options_parse(struct record_options *options, int argc, char **argv)
{
	int status;

	*options = (struct record_options){
		.argc = argc,
		.argv = argv,
		.output = "perf.data",
		.max_triggers = DEFAULT_MAX_TRIGGERS,
		.clockid = CLOCK_PERF_HW_CLOCK_NS,
	};
	status = option_table_parse(specs, ARRAY_SIZE(specs), options,
				    unknown_option);
	if (!status && options->help) {
		puts("usage: perf hwclock record [OPTION...] [--] [COMMAND [ARG...]]");
		option_table_print(specs, ARRAY_SIZE(specs));
	}
	if (status || options->help)
		return status;
	if (optind < argc)
		options->command = argv + optind;
	return check_together(options);
}

void record_options_free(struct record_options *options)
{
	for (size_t i = 0; i < options->nr_triggers; i++)
		free(options->triggers[i].name);
	free(options->triggers);
	span_options_free(&options->spans);
	free(options->events);
	free(options->pids.list);
	free(options->tids.list);
}
