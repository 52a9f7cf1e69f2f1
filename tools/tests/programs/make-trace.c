// SPDX-License-Identifier: GPL-2.0
/*
 * Write a PT recording from a description.
 * Usage: make-trace FILE WORD[=A,B,...]...
 *
 * Settings come first. Packets collect in a buffer, which records take their
 * data from. The tables below list the words; times are in ticks.
 */
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "../support/pt-core.h"
#include "../support/pt-file.h"

#define MAX_ARGS 5

static struct pt_file file = PT_FILE_DEFAULTS;
static struct hwclock_bytes trace;
static const char *path;
static bool raw;
static uint64_t last_ip, reference;

static const char *name, *text;
static uint64_t args[MAX_ARGS];

static bool is(const char *word)
{
	return !strcmp(name, word);
}

static bool setting(void)
{
	struct hwclock_pt_info *info = &file.info;

	if (is("ratio")) {
		info->tsc_ctc_n = args[0];
		info->tsc_ctc_d = args[1];
	} else if (is("conv")) {
		info->conv = (struct hwclock_conv){ args[2], args[0], args[1] };
	} else if (is("nonturbo")) {
		info->max_nonturbo_ratio = args[0];
	} else if (is("period")) {
		file.mtc_period = args[0];
	} else if (is("config")) { /* bits to turn over */
		file.other_config = args[0];
	} else if (is("filter")) {
		info->filter = text;
	} else if (is("reference")) {
		reference = args[0];
	} else {
		raw |= is("raw");
		file.cyc |= is("with-cyc");
		file.pipe |= is("pipe");
		file.aux_samples |= is("with-aux-samples");
		info->snapshot |= is("with-snapshots");
		info->per_cpu &= !is("per-thread");
		return is("raw") || is("pipe") || is("per-thread") ||
		       !strncmp(name, "with-", 5);
	}
	return true;
}

/* random=SEED,BYTES,START: a simulated core, on the settings so far */
static void add_random(void)
{
	struct core_setup setup = {
		.seed = args[0],
		.size = args[1],
		.start = args[2] ?: 1000000,
		.n = file.info.tsc_ctc_n ?: 250,
		.d = file.info.tsc_ctc_d ?: 3,
		.nonturbo = 20,
		.mtc_period = file.mtc_period,
		.psb_period = 512,
		.cyc = file.cyc,
		.upsets = true,
	};
	struct core_trace made;

	core_run(&setup, &made);
	hwclock_bytes_add(&trace, made.bytes.data, made.bytes.size);
	core_trace_free(&made);
}

static bool plain_packet(void)
{
	static const struct {
		const char *name;
		unsigned int opcode;
		int size; /* -1 for an address */
	} packets[] = {
		{ "tsc", OP_TSC, 7 },	{ "mtc", OP_MTC, 1 },
		{ "cbr", OP_CBR, 2 },	{ "psbend", OP_PSBEND, 0 },
		{ "ovf", OP_OVF, 0 },	{ "tnt", 0x06, 0 },
		{ "ptw", OP_PTW, 8 },	{ "ptw-fup", OP_PTW_FUP, 8 },
		{ "mode", OP_MODE, 1 }, { "tip", OP_TIP, -1 },
		{ "fup", OP_FUP, -1 },	{ "pge", OP_PGE, -1 },
		{ "pgd", OP_PGD, -1 },	{ "pip", OP_PIP, 6 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(packets); i++) {
		if (!is(packets[i].name))
			continue;
		if (packets[i].size < 0)
			encode_ip(&trace, packets[i].opcode, args[0], &last_ip);
		else
			encode(&trace, packets[i].opcode, args[0],
			       packets[i].size);
		return true;
	}
	return false;
}

static bool packet(void)
{
	if (is("psb")) {
		encode_psb(&trace);
		last_ip = 0;
	} else if (is("tma")) { /* CTC,FAST_COUNTER */
		encode_tma(&trace, args[0], args[1]);
	} else if (is("cyc")) {
		encode_cyc(&trace, args[0]);
	} else if (is("bits")) { /* of a short TNT, such as 011 */
		encode(&trace,
		       (1 << strlen(text) | strtoul(text, NULL, 2)) << 1, 0, 0);
	} else if (is("hex")) {
		for (size_t i = 0; i + 1 < strlen(text); i += 2)
			encode(&trace,
			       strtoul((char[]){ text[i], text[i + 1], 0 },
				       NULL, 16),
			       0, 0);
	} else if (is("random")) {
		add_random();
	} else if (is("zeros")) {
		hwclock_bytes_add(&trace, NULL, args[0]);
	} else {
		return plain_packet();
	}
	return true;
}

/* Bytes FROM up to TO of the buffer; TO 0 is its end. */
static size_t piece(uint64_t from, uint64_t to)
{
	return (to && to < trace.size ? to : trace.size) - from;
}

static bool data_record(void)
{
	struct pt_place buffer = { args[0], -1, reference };
	struct pt_place sample = { args[0], args[1], args[2] };

	if (!file.info.per_cpu)
		buffer = (struct pt_place){ -1, args[0], reference };
	if (is("aux")) /* CPU_OR_TID,FROM,TO,OFFSET_LESS_FROM */
		pt_file_auxtrace(&file, buffer, args[1] + args[3],
				 trace.data + args[1], piece(args[1], args[2]));
	else if (is("truncated")) /* CPU_OR_TID,OFFSET */
		pt_file_record(&file, buffer, PERF_RECORD_AUX, 0,
			       (uint64_t[]){ 0, args[1],
					     PERF_AUX_FLAG_TRUNCATED },
			       24);
	else if (is("partial")) /* the same */
		pt_file_record(
			&file, buffer, PERF_RECORD_AUX, 0,
			(uint64_t[]){ 0, args[1], PERF_AUX_FLAG_PARTIAL }, 24);
	else if (is("sample")) /* CPU,TID,TIME,FROM,TO */
		pt_file_sample(&file, sample, trace.data + args[3],
			       file.aux_samples ? piece(args[3], args[4]) : 0);
	else if (is("samples")) /* CPU,TID,FIRST_TIME,STEP,COUNT: each has all of the trace */
		for (uint64_t i = 0; i < args[4]; i++, sample.tsc += args[3])
			pt_file_sample(&file, sample, trace.data, trace.size);
	else
		return false;
	return true;
}

/* switches=CPU,FIRST_TIME,STEP,COUNT: threads 1 and 2 take turns */
static void add_switches(void)
{
	for (uint64_t i = 0; i < args[3]; i++)
		pt_file_record(&file,
			       (struct pt_place){ args[0], 1 + i % 2,
						  args[1] + i * args[2] },
			       PERF_RECORD_SWITCH, 0, NULL, 0);
}

/* mmap=CPU,TID,TIME,ADDRESS:PATH, of one page */
static void add_mmap(struct pt_place place)
{
	struct {
		int32_t pid, tid;
		uint64_t start, size, offset;
		uint32_t major, minor;
		uint64_t inode, generation;
		uint32_t protection, flags;
		char path[PATH_MAX];
	} map = { place.tid, place.tid, args[3], .size = 4096,
		  .protection = PROT_READ | PROT_EXEC };
	struct stat st;

	snprintf(map.path, sizeof(map.path), "%s", strchrnul(text, ':') + 1);
	if (!stat(map.path, &st)) {
		map.major = major(st.st_dev);
		map.minor = minor(st.st_dev);
		map.inode = st.st_ino;
	}
	pt_file_record(&file, place, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
		       &map, sizeof(map) - PATH_MAX + strlen(map.path) + 1);
}

static bool sideband_record(void)
{
	struct pt_place place = { args[0], args[1],
				  args[2] }; /* CPU,TID,TIME */
	uint16_t misc = strstr(name, "out") ? PERF_RECORD_MISC_SWITCH_OUT : 0;
	struct {
		int32_t pid, tid;
		char comm[64];
	} task = { args[3], args[3], "" };

	if (is("in") || is("out")) {
		pt_file_record(&file, place, PERF_RECORD_SWITCH, misc, NULL, 0);
	} else if (is("wide-in") || is("wide-out")) { /* ...,OTHER_TID */
		pt_file_record(&file, place, PERF_RECORD_SWITCH_CPU_WIDE, misc,
			       &task, 8);
	} else if (is("comm")) { /* ...:NAME */
		task.pid = task.tid = place.tid;
		snprintf(task.comm, sizeof(task.comm), "%s",
			 strchrnul(text, ':') + 1);
		pt_file_record(&file, place, PERF_RECORD_COMM, 0, &task,
			       9 + strlen(task.comm));
	} else if (is("lost")) { /* ...,COUNT */
		pt_file_record(&file, place, PERF_RECORD_LOST, 0,
			       (uint64_t[]){ 0, args[3] }, 16);
	} else if (is("lost-samples")) { /* ...,COUNT,MISC */
		pt_file_record(&file, place, PERF_RECORD_LOST_SAMPLES, args[4],
			       &args[3], 8);
	} else if (is("mmap")) {
		add_mmap(place);
	} else if (is("switches")) {
		add_switches();
	} else if (is("round")) {
		pt_file_round(&file);
	} else {
		return false;
	}
	return true;
}

static void parse(char *word)
{
	char *value = strchrnul(word, '=');

	if (*value)
		*value++ = '\0';
	name = word;
	text = value;
	memset(args, 0, sizeof(args));
	for (int i = 0; i < MAX_ARGS; i++) {
		args[i] = strtoull(value, &value, 0);
		if (*value++ != ',')
			break;
	}
}

int main(int argc, char **argv)
{
	FILE *out;

	if (argc < 3)
		errx(2, "usage: make-trace FILE WORD...");
	path = argv[1];
	for (int i = 2; i < argc; i++) {
		parse(argv[i]);
		if (setting() || packet())
			continue;
		if (!file.writer)
			pt_file_begin(&file, path);
		if (!data_record() && !sideband_record())
			errx(2, "unknown word '%s'", name);
	}
	if (!raw) {
		if (!file.writer) {
			pt_file_begin(&file, path);
			pt_file_auxtrace(&file,
					 (struct pt_place){ 0, -1, reference },
					 0, trace.data, trace.size);
		}
		pt_file_end(&file);
		return 0;
	}
	out = fopen(path, "w");
	if (!out || fwrite(trace.data, 1, trace.size, out) != trace.size ||
	    fclose(out))
		err(1, "%s", path);
	return 0;
}
