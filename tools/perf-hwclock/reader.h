/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The options that every subcommand that reads a recording takes. It ends its own table
 * with READER_OPTIONS, and calls reader_parse(), reader_open() and reader_close().
 */
#ifndef HWCLOCK_READER_H
#define HWCLOCK_READER_H

#include <getopt.h>
#include <string.h>

#include "base/util.h"
#include "frame-names.h"
#include "perf-hwclock.h"

/* A subcommand's own long options stay below these. */
enum {
	OPT_TID = 0x1000,
	OPT_PID,
	OPT_COMM,
	OPT_TIME,
	OPT_MARKS,
	OPT_TSC_ART_RATIO,
	OPT_MAX_NONTURBO_RATIO,
	OPT_RAW,
	OPT_MTC_PERIOD,
	OPT_TSC_KHZ,
	OPT_SYMFS,
	OPT_KALLSYMS,
	OPT_VMLINUX,
	OPT_IMAGE,
	OPT_INLINE,
	OPT_HOST,
	OPT_HOST_SYMFS,
	OPT_HOST_KALLSYMS,
};

#define READER_DEFAULT_TOP 10
#define READER_MAX_TOP 1000

#define READER_SHORT "i:j:C:"
/* clang-format off */
#define READER_OPTIONS							\
	{ "help", no_argument, NULL, 'h' },				\
	{ "symfs", required_argument, NULL, OPT_SYMFS },		\
	{ "kallsyms", required_argument, NULL, OPT_KALLSYMS },		\
	{ "vmlinux", required_argument, NULL, OPT_VMLINUX },		\
	{ "image", required_argument, NULL, OPT_IMAGE },		\
	{ "inline", no_argument, NULL, OPT_INLINE },			\
	{ "input", required_argument, NULL, 'i' },			\
	{ "jobs", required_argument, NULL, 'j' },			\
	{ "cpu", required_argument, NULL, 'C' },			\
	{ "tid", required_argument, NULL, OPT_TID },			\
	{ "pid", required_argument, NULL, OPT_PID },			\
	{ "comm", required_argument, NULL, OPT_COMM },			\
	{ "marks", required_argument, NULL, OPT_MARKS },		\
	{ "time", required_argument, NULL, OPT_TIME },			\
	{ "tsc-art-ratio", required_argument, NULL, OPT_TSC_ART_RATIO },\
	{ "max-nonturbo-ratio", required_argument, NULL,		\
	  OPT_MAX_NONTURBO_RATIO },					\
	{ "raw", no_argument, NULL, OPT_RAW },				\
	{ "mtc-period", required_argument, NULL, OPT_MTC_PERIOD },	\
	{ "tsc-khz", required_argument, NULL, OPT_TSC_KHZ }
/* For the subcommands that can join a host's recording. */
#define READER_HOST_OPTIONS						\
	{ "host", required_argument, NULL, OPT_HOST },			\
	{ "host-symfs", required_argument, NULL, OPT_HOST_SYMFS },	\
	{ "host-kallsyms", required_argument, NULL, OPT_HOST_KALLSYMS }
/* clang-format on */

struct reader {
	const char *input;
	struct hwclock_timeline_opts opts;
	/* What the options select, and the marks. Copy it to add kinds. */
	struct hwclock_selection selection;
	struct hwclock_recording *recording;
	const struct hwclock_timeline_info *info;
	struct hwclock_marks *table; /* of --marks */
	/* With --host: its reader, which has its symbols open, and the join. */
	struct reader *host;
	struct hwclock_host *joined;

	/* As given; their meaning depends on the recording. */
	const char *time, *marks, *comms;
	const int32_t *pids;
	size_t nr_pids;
	struct hwclock_symbols_opts symbols;
	char **images;
	size_t nr_images, images_capacity;
	char *cache;
	bool inlined, help;
};

#define READER_INIT                                               \
	{                                                         \
		.input = "perf.data",                             \
		.opts.sz = sizeof(struct hwclock_timeline_opts),  \
		.selection.sz = sizeof(struct hwclock_selection), \
	}

/* These options' lines for -h; descriptions start in column 28. */
extern const char reader_help[], reader_host_help[];

/*
 * These print their own errors and give an exit status. reader_option() takes
 * any result of getopt_long(), '?' and ':' too. After reader_open(), warnings
 * are printed, and progress is when standard error is a terminal.
 */
int reader_option(struct reader *reader, int option, char **argv);
/* The value of the option that getopt_long() has just found. */
int reader_number(const char *option, uint64_t min, uint64_t max,
		  uint64_t *value);
/* After the last option: refuses what is left. */
int reader_no_arguments(int argc, char **argv);
/* All of the command line. @take gets the subcommand's own options. */
int reader_parse(struct reader *reader, int argc, char **argv,
		 const struct option *options,
		 int (*take)(void *context, int option), void *context);
int reader_open(struct reader *reader);
/* After that, for a subcommand that needs the selection's symbols. */
int reader_open_symbols(struct reader *reader);
/* Refuses --name without marks. */
int reader_check_name(const struct reader *reader);

/* Call this when the selection was empty; it warns if -C or --tid was given. */
void reader_found_nothing(const struct reader *reader);

/* Also needed after reader_option() alone. */
void reader_close(struct reader *reader);

#endif /* HWCLOCK_READER_H */
