// SPDX-License-Identifier: GPL-2.0
/*
 * Write a small recording in a format that no machine at hand can make.
 * Usage: make-recording KIND [NUMBER]
 */
#include <time.h>
#include <zstd.h>

#include "../support/pipe-records.h"

static void attr_size(uint64_t size)
{
	sized_event(cpu_clock(0), size, 1);
	sample(SECOND);
}

/* Every field, each with a size that is easy to get wrong. AUX is the last. */
static void fields(uint64_t branch_counters)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.sample_type = (PERF_SAMPLE_CODE_PAGE_SIZE << 1) - 1,
		.read_format = (PERF_FORMAT_LOST << 1) - 1,
		.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
		.sample_regs_user = 0x105,
		.sample_regs_intr = 0x3,
	};
	/* clang-format off */
	const uint64_t front[] = {
		7, 0x1234, THREAD, SECOND, 0xadd, 7, 7, 3, 1, /* to the period */
		2, 11, 12, 100, 7, 0, 200, 8, 0, /* a group's counts */
		2, 0x1234, 0x5678, /* callchain */
		12, 0, /* raw */
		1, 9, 0xf0, 0x70, 0, /* branch stack */
	};
	const uint64_t back[] = {
		2, 1, 2, 3, /* user registers */
		16, 0, 0, 8, /* user stack */
		5, 0, 0, /* weight, data source, transaction */
		2, 1, 2, /* registers at the interrupt */
		0x1000, 1, 4096, 4096, /* physical address, cgroup, page sizes */
		24, 0, 0, 0, /* AUX */
	};
	/* clang-format on */

	event(attr, 7);
	if (branch_counters)
		attr.branch_sample_type |= PERFDATA_BRANCH_COUNTERS;
	event(attr, 8);
	header(PERF_RECORD_SAMPLE,
	       sizeof(front) + 8 * branch_counters + sizeof(back));
	put(front, sizeof(front));
	put(&branch_counters, 8 * branch_counters);
	put(back, sizeof(back));
}

/* Linux 7.3's vector registers, in both places, and AUX data after them. */
static void simd(uint64_t unused __maybe_unused)
{
	struct perf_event_attr attr = cpu_clock(0);

	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR |
			    PERF_SAMPLE_AUX;
	attr.sample_regs_user = attr.sample_regs_intr = 1;
	event(attr, 1);
	/* clang-format off */
	RECORD(PERF_RECORD_SAMPLE, 0x1234, THREAD, SECOND,
	       6, 99, 2, 2, 1, 1, 99, 99, 99, 99, 99,
	       6, 99, 1, 4, 0, 0, 99, 99, 99, 99,
	       16, 0, 0);
	/* clang-format on */
}

/* One long sleep of thread 42, written by thread 7, and perf's final total. */
static void off_cpu(uint64_t unused __maybe_unused)
{
	const uint64_t times[] = { SECOND, ~0ULL << 32 };
	struct perf_event_attr attr = cpu_clock(0);

	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	attr.sample_type |= PERF_SAMPLE_RAW;
	event(attr, 1);
	record(PERFDATA_RECORD_EVENT_UPDATE,
	       "\2\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0offcpu-time\0\0\0\0", 32);
	time_conv(1, 1, -10 * SECOND, 0);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		header(PERF_RECORD_SAMPLE, 80);
		put(WORDS(0x9999, 7ULL << 32 | 7, times[i]));
		put(&(uint32_t){ 52 }, 4);
		put(WORDS(THREAD, 5000, 2, PERF_CONTEXT_USER, 0x1234, 0));
		put(&(uint32_t){ 0 }, 4);
	}
}

static void tracing_data(const char *format)
{
	static const char start[] = "\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0"
				    "header_page\0\0\0\0\0\0\0\0\0"
				    "header_event\0\0\0\0\0\0\0\0\0"
				    "\0\0\0\0\1\0\0\0demo\0\1\0\0";
	uint64_t len = strlen(format), size = sizeof(start) + 8 + len;
	const char zeros[24] = "";

	RECORD(PERFDATA_RECORD_TRACING_DATA, ROUND_UP(size + 16, 8));
	put(start, sizeof(start));
	put(&len, sizeof(len));
	put(format, len);
	put(zeros, ROUND_UP(size + 16, 8) - size);
}

static void tracepoint(uint64_t unused __maybe_unused)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.config = 300,
		.sample_type = BASIC | PERF_SAMPLE_RAW,
	};
	const char raw[] = "\x3c\0\0\0"
			   "\x2c\1\0\0\0\0\0\0"
			   "\xfe\xff\xfe\xff"
			   "full"
			   "\x10\x32\0\0\0\0\0\0"
			   "\1\0\0\0\2\1\0\0"
			   "\x34\0\4\0\x10\0\4\0\x34\0\xff\0"
			   "\xde\xad\xbe\xef\0\0\0\0"
			   "abc\0xyz";

	event(attr, 1);
	tracing_data(
		"name: all\nID: 300\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:short minus;\toffset:8;\tsize:2;\tsigned:1;\n"
		"\tfield:u16 plus;\toffset:10;\tsize:2;\tsigned:0;\n"
		"\tfield:char text[LEN];\toffset:12;\tsize:4;\tsigned:1;\n"
		"\tfield:const char * ptr;\toffset:16;\tsize:8;\tsigned:0;\n"
		"\tfield:u32 pair[2];\toffset:24;\tsize:8;\tsigned:0;\n"
		"\tfield:__data_loc char[] dyn;\toffset:32;\tsize:4;\tsigned:1;\n"
		"\tfield:__rel_loc char[] rel;\toffset:36;\tsize:4;\tsigned:1;\n"
		"\tfield:__data_loc char[] wild;\toffset:40;\tsize:4;\tsigned:1;\n"
		"\tfield:unsigned char mac[4];\toffset:44;\tsize:4;\tsigned:0;\n"
		"\tfield:int beyond;\toffset:58;\tsize:4;\tsigned:1;\n"
		"\nprint fmt: \"%d\", 1 / 0\n");
	header(PERF_RECORD_SAMPLE, 24 + sizeof(raw));
	put(WORDS(0x1234, THREAD, SECOND));
	put(raw, sizeof(raw));
}

/* AUXTRACE_INFO of @count words, and no TIME_CONV. */
static void pt(uint64_t count)
{
	/* clang-format off */
	const uint64_t info[] = {
		PERFDATA_AUXTRACE_INTEL_PT,
		8, 1, 1, 0, 1, /* the PMU and the conversion: 2 GHz */
		1 << 10, 1 << 11, 0, 0, 1,
		1 << 9, 15 << 14, 100, 2, 2, 20, /* MTC, CYC and the ratios */
		0, 0, 1, 1, 99,
	};
	/* clang-format on */
	struct perf_event_attr attr = cpu_clock(0);

	attr.type = 8;
	event(attr, 1);
	record(PERFDATA_RECORD_AUXTRACE_INFO, info,
	       8 * (1 + (count ? count : 20)));
	RECORD(PERFDATA_RECORD_AUXTRACE, 16, 0, 0, 0, 0);
	put(WORDS(0x8202820282028202, 0x8202820282028202));
	sample(SECOND);
}

static void put_compressed(uint32_t type, const char *data, uint64_t size)
{
	if (type == PERFDATA_RECORD_COMPRESSED) {
		record(type, data, size);
		return;
	}
	header(type, 8 + ROUND_UP(size, 8));
	put(&size, 8);
	put(data, size);
	put(&(uint64_t){ 0 }, ROUND_UP(size, 8) - size);
}

/* Both record types, cut every @step bytes, with other records between. */
static void compress_samples(uint64_t count, uint64_t interval, size_t step)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	static char packed[60000];
	size_t size = 0;
	char *plain;

	event(cpu_clock(0), 1);
	out = open_memstream(&plain, &size);
	for (uint64_t i = 0; i < count; i++)
		sample(SECOND + i * interval);
	fclose(out);
	out = stdout;
	for (size_t at = 0; at < size; at += step) {
		ZSTD_inBuffer in = { plain + at,
				     size - at < step ? size - at : step, 0 };
		ZSTD_outBuffer to = { packed, sizeof(packed), 0 };

		ZSTD_compressStream2(zstd, &to, &in, ZSTD_e_flush);
		put_compressed(at / step % 2 ? PERFDATA_RECORD_COMPRESSED :
					       PERFDATA_RECORD_COMPRESSED2,
			       packed, to.pos);
		header(PERFDATA_RECORD_FINISHED_ROUND, 0);
	}
	ZSTD_freeCCtx(zstd);
	free(plain);
}

static void compressed(uint64_t unused __maybe_unused)
{
	compress_samples(100, 1, 77);
}

static void bomb(uint64_t unused __maybe_unused)
{
	compress_samples(2 << 20, 0, 32 << 20);
}

static void many_events(uint64_t count)
{
	struct perf_event_attr attr = cpu_clock(0);

	attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
	for (uint64_t i = 1; i <= count; i++) {
		attr.config = i == count ? PERF_COUNT_SW_PAGE_FAULTS : 0;
		event(attr, i);
	}
	RECORD(PERF_RECORD_SAMPLE, count, 0x1234, THREAD, SECOND);
	RECORD(PERF_RECORD_SAMPLE, count + 1, 0x1234, THREAD, SECOND);
}

/* The most that a record holds, in each of 512 events. */
static void many_ids(uint64_t unused __maybe_unused)
{
	static uint64_t body[8190];
	struct perf_event_attr attr = cpu_clock(0);

	memcpy(body, &attr, PERF_ATTR_SIZE_VER0);
	for (int i = 0; i < 512; i++)
		record(PERFDATA_RECORD_ATTR, body, sizeof(body));
}

static void many_names(uint64_t count)
{
	static uint64_t body[2 + 4096] = { PERFDATA_EVENT_UPDATE_NAME, 1 };

	memset(&body[2], 'x', sizeof(body) - 16);
	event(cpu_clock(0), 1);
	while (count--)
		record(PERFDATA_RECORD_EVENT_UPDATE, body, sizeof(body));
}

static void many_convs(uint64_t count)
{
	event(cpu_clock(0), 1);
	while (count--)
		RECORD(PERFDATA_RECORD_TIME_CONV, 1, 1, 0);
}

/* 2 GHz from 10 s before the clock's start, in a TIME_CONV of @size bytes. */
static void conv_size(uint64_t size)
{
	const uint64_t conv[] = { 1, 1, -10 * SECOND, 0, 0, 1 };

	event(cpu_clock(0), 1);
	record(PERFDATA_RECORD_TIME_CONV, conv, size - 8);
	sample(SECOND);
	sample(0);
}

/* Records that one version of perf wrote and another stops at. */
static void other_perfs(uint64_t unused __maybe_unused)
{
	event(cpu_clock(0), 1);
	RECORD(PERFDATA_RECORD_FEATURE, PERFDATA_FEAT_NRCPUS, 4ULL << 32 | 4);
	time_conv(1, 1, 0, 0);
	record(PERFDATA_RECORD_CPU_MAP, "\0\0\3\0\0\0\1\0\2\0\0", 12);
	RECORD(PERFDATA_RECORD_BPF_METADATA, 'x', 0, 0);
	sample(SECOND);
}

static void oddities(uint64_t unused __maybe_unused)
{
	event(cpu_clock(0), 1);
	RECORD(PERFDATA_RECORD_FEATURE, 200, 1, 2);
	/* How perf 5.0 ended the features. */
	RECORD(PERFDATA_RECORD_FEATURE, PERFDATA_FEAT_DIR_FORMAT);
	record(63, "of a later kernel, with a sample ID....", 40);
	record(1000, "odd", 3);
	RECORD(PERF_RECORD_FORK, 1);
	RECORD(PERF_RECORD_SAMPLE, 0x1234);
	RECORD(PERFDATA_RECORD_TIME_CONV, 0, 0, 0);
	sample(SECOND);
}

/* One of each record that has a time, at @unit, 2 * @unit and so on. */
static void timed_records(uint64_t unit)
{
	RECORD(PERF_RECORD_COMM, THREAD, 'a', 0, 0);
	RECORD(PERF_RECORD_FORK, 41ULL << 32 | 41, 41ULL << 32 | 42, unit,
	       THREAD, 2 * unit);
	sample(3 * unit);
	RECORD(PERF_RECORD_THROTTLE, 4 * unit, 1, 1, THREAD, 5 * unit);
	RECORD(PERF_RECORD_UNTHROTTLE, 6 * unit, 1, 1, THREAD, 7 * unit);
	RECORD(PERF_RECORD_SWITCH, THREAD, 8 * unit);
	RECORD(PERF_RECORD_EXIT, 41ULL << 32 | 41, 41ULL << 32 | 42, 9 * unit,
	       THREAD, 10 * unit);
	RECORD(PERFDATA_RECORD_AUXTRACE_ERROR, 1ULL << 32 | 1, 0, 1ULL << 32, 0,
	       11 * unit, 'x');
}

/* A 4 GHz TSC, with ns = ticks / 4 - 1000, and attr flag number @bit set. */
static void raw_clock(uint64_t bit)
{
	struct perf_event_attr attr = cpu_clock(CLOCK_PERF_HW_CLOCK);

	((char *)&attr)[ATTR_FLAGS_OFFSET + bit / 8] |= 1 << bit % 8;
	event(attr, 1);
	RECORD(PERFDATA_RECORD_FEATURE, PERFDATA_FEAT_SAMPLE_TIME, 12 * SECOND,
	       12 * SECOND);
	time_conv(31, 1 << 29, -1000, 0);
	time_conv(0, 1, 0, 0);
	timed_records(4 * SECOND);
}

/* A 2 GHz TSC that from 5.5 s on runs at 4 GHz. */
static void fitted(uint64_t unused __maybe_unused)
{
	event(cpu_clock(CLOCK_MONOTONIC_RAW), 1);
	RECORD(PERFDATA_RECORD_FEATURE, PERFDATA_FEAT_CLOCK_DATA,
	       (uint64_t)CLOCK_MONOTONIC_RAW << 32 | 1, 1700000000 * SECOND,
	       SECOND);
	time_conv(24, 1 << 23, 0, 0);
	timed_records(SECOND);
	sample(12 * SECOND);
	time_conv(24, 1 << 22, 11 * SECOND / 4, 11 * SECOND);
}

static const struct recording_kind kinds[] = {
	{ "attr-size", attr_size },
	{ "fields", fields },
	{ "tracepoint", tracepoint },
	{ "pt", pt },
	{ "compressed", compressed },
	{ "bomb", bomb },
	{ "many-events", many_events },
	{ "oddities", oddities },
	{ "raw-clock", raw_clock },
	{ "fitted", fitted },
	{ "simd", simd },
	{ "off-cpu", off_cpu },
	{ "many-ids", many_ids },
	{ "many-names", many_names },
	{ "many-convs", many_convs },
	{ "conv-size", conv_size },
	{ "other-perfs", other_perfs },
};

int main(int argc, char **argv)
{
	return make_kind(kinds, ARRAY_SIZE(kinds), argc, argv);
}
