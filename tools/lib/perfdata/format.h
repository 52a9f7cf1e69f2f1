/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The bytes of a perf.data file. The kernel's records are described in
 * <linux/perf_event.h>; this adds what the perf tool puts around them, and
 * what is newer than the oldest kernel headers that we build with.
 */
#ifndef HWCLOCK_PERFDATA_FORMAT_H
#define HWCLOCK_PERFDATA_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

#include "base/attr.h"

/* Where the 2022 proposal had ns_clockid; defer_callchain since Linux 6.19. */
#define ATTR_NS_CLOCKID_2022 (1ULL << 38)

/* In branch_sample_type: a word of counters follows for each branch. */
#define PERFDATA_BRANCH_COUNTERS (1ULL << 19)

/* In a sample's register ABI: vector and predicate registers follow. */
#define PERFDATA_REGS_ABI_SIMD (1ULL << 2)

#define PERFDATA_RECORD_CALLCHAIN_DEFERRED 22

/*
 * From here up, a time is only a sort key: perf gives such values to the totals
 * of --off-cpu, and -1 to some records that it makes up.
 */
#define PERFDATA_FIRST_FALSE_TIME (~0ULL << 32)

#define PERFDATA_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */
#define PERFDATA_FEATURE_BITS 256

struct perfdata_section {
	uint64_t offset;
	uint64_t size;
};

/*
 * A table of sections follows the data, one for each feature bit that is set.
 * A pipe has only the first two words, and then records.
 */
struct perfdata_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size; /* an attr and the section of its IDs */
	struct perfdata_section attrs;
	struct perfdata_section data;
	struct perfdata_section event_types;
	uint64_t features[PERFDATA_FEATURE_BITS / 64];
};

#define PERFDATA_PIPE_HEADER_SIZE 16

enum perfdata_feature {
	PERFDATA_FEAT_TRACING_DATA = 1,
	PERFDATA_FEAT_BUILD_ID = 2,
	PERFDATA_FEAT_HOSTNAME = 3,
	PERFDATA_FEAT_OSRELEASE = 4,
	PERFDATA_FEAT_VERSION = 5,
	PERFDATA_FEAT_ARCH = 6,
	PERFDATA_FEAT_NRCPUS = 7,
	PERFDATA_FEAT_CPUDESC = 8,
	PERFDATA_FEAT_CPUID = 9,
	PERFDATA_FEAT_TOTAL_MEM = 10,
	PERFDATA_FEAT_CMDLINE = 11,
	PERFDATA_FEAT_EVENT_DESC = 12,
	PERFDATA_FEAT_CPU_TOPOLOGY = 13,
	PERFDATA_FEAT_NUMA_TOPOLOGY = 14,
	PERFDATA_FEAT_BRANCH_STACK = 15,
	PERFDATA_FEAT_PMU_MAPPINGS = 16,
	PERFDATA_FEAT_GROUP_DESC = 17,
	PERFDATA_FEAT_AUXTRACE = 18,
	PERFDATA_FEAT_STAT = 19,
	PERFDATA_FEAT_CACHE = 20,
	PERFDATA_FEAT_SAMPLE_TIME = 21,
	PERFDATA_FEAT_MEM_TOPOLOGY = 22,
	PERFDATA_FEAT_CLOCKID = 23,
	PERFDATA_FEAT_DIR_FORMAT = 24,
	PERFDATA_FEAT_BPF_PROG_INFO = 25,
	PERFDATA_FEAT_BPF_BTF = 26,
	PERFDATA_FEAT_COMPRESSED = 27,
	PERFDATA_FEAT_CPU_PMU_CAPS = 28,
	PERFDATA_FEAT_CLOCK_DATA = 29,
	PERFDATA_FEAT_HYBRID_TOPOLOGY = 30,
	PERFDATA_FEAT_PMU_CAPS = 31,
	PERFDATA_FEAT_SIMPLEPERF_META = 129,
};

/* Records that the tool writes. They never end in a sample ID. */
enum perfdata_record_type {
	PERFDATA_RECORD_USER_START = 64,
	PERFDATA_RECORD_ATTR = 64,
	PERFDATA_RECORD_EVENT_TYPE = 65,
	PERFDATA_RECORD_TRACING_DATA = 66,
	PERFDATA_RECORD_BUILD_ID = 67,
	PERFDATA_RECORD_FINISHED_ROUND = 68,
	PERFDATA_RECORD_ID_INDEX = 69,
	PERFDATA_RECORD_AUXTRACE_INFO = 70,
	PERFDATA_RECORD_AUXTRACE = 71,
	PERFDATA_RECORD_AUXTRACE_ERROR = 72,
	PERFDATA_RECORD_THREAD_MAP = 73,
	PERFDATA_RECORD_CPU_MAP = 74,
	PERFDATA_RECORD_STAT_CONFIG = 75,
	PERFDATA_RECORD_STAT = 76,
	PERFDATA_RECORD_STAT_ROUND = 77,
	PERFDATA_RECORD_EVENT_UPDATE = 78,
	PERFDATA_RECORD_TIME_CONV = 79,
	PERFDATA_RECORD_FEATURE = 80,
	PERFDATA_RECORD_COMPRESSED = 81,
	PERFDATA_RECORD_FINISHED_INIT = 82,
	PERFDATA_RECORD_COMPRESSED2 = 83,
	PERFDATA_RECORD_BPF_METADATA = 84,
	PERFDATA_RECORD_TYPES = 128, /* more than any that we know */
};

/* The kernel's records, up to their sample ID. */

struct perfdata_lost {
	struct perf_event_header header;
	uint64_t id;
	uint64_t lost;
};

struct perfdata_lost_samples {
	struct perf_event_header header;
	uint64_t lost;
};

struct perfdata_comm {
	struct perf_event_header header;
	int32_t pid, tid;
	char comm[]; /* a damaged file may lack the terminator */
};

/* Of LOST_SAMPLES: they were not lost, but left out on purpose. */
#define PERFDATA_MISC_FILTERED (1 << 15)
#define PERFDATA_MISC_MMAP_BUILD_ID (1 << 14)

/* PERF_RECORD_MMAP has its name where this has the file. */
struct perfdata_mmap2 {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		} file;
		struct {
			uint8_t size, reserved[3];
			uint8_t bytes[20];
		} build_id; /* with PERFDATA_MISC_MMAP_BUILD_ID */
	};
	uint32_t prot, flags;
	char name[];
};

/* Its name follows. */
struct perfdata_ksymbol {
	struct perf_event_header header;
	uint64_t address;
	uint32_t size;
	uint16_t type, flags;
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct perfdata_task {
	struct perf_event_header header;
	int32_t pid, ppid;
	int32_t tid, ptid;
	uint64_t time;
};

/* PERF_RECORD_THROTTLE and PERF_RECORD_UNTHROTTLE */
struct perfdata_throttle {
	struct perf_event_header header;
	uint64_t time;
	uint64_t id;
	uint64_t stream_id;
};

struct perfdata_aux {
	struct perf_event_header header;
	uint64_t aux_offset;
	uint64_t aux_size;
	uint64_t flags;
};

struct perfdata_itrace_start {
	struct perf_event_header header;
	int32_t pid, tid;
};

struct perfdata_switch_cpu_wide {
	struct perf_event_header header;
	int32_t next_prev_pid, next_prev_tid;
};

/* The tool's records. */

#define PERFDATA_MISC_BUILD_ID_SIZE (1 << 15)

/* The file's name follows. */
struct perfdata_build_id {
	struct perf_event_header header;
	int32_t pid;
	uint8_t bytes[20];
	uint8_t size, reserved[3]; /* with PERFDATA_MISC_BUILD_ID_SIZE */
};

/* @size bytes follow the record. */
struct perfdata_tracing_data {
	struct perf_event_header header;
	uint32_t size;
};

struct perfdata_id_index_entry {
	uint64_t id;
	uint64_t idx; /* of the buffer, as in perfdata_auxtrace */
	uint64_t cpu;
	uint64_t tid;
};

/* A record may have one of these for each entry, after the last entry. */
struct perfdata_id_index_guest {
	uint64_t machine_pid; /* 0 for the host */
	uint64_t vcpu;
};

struct perfdata_id_index {
	struct perf_event_header header;
	uint64_t nr;
	struct perfdata_id_index_entry entries[];
};

#define PERFDATA_AUXTRACE_INTEL_PT 1

struct perfdata_auxtrace_info {
	struct perf_event_header header;
	uint32_t type;
	uint32_t reserved;
	uint64_t words[];
};

/* @size bytes of trace follow the record, the last 0 to 7 being padding. */
struct perfdata_auxtrace {
	struct perf_event_header header;
	uint64_t size;
	uint64_t offset; /* in the stream of buffer @idx */
	uint64_t reference; /* for Intel PT, the TSC when it was copied */
	uint32_t idx;
	int32_t tid;
	int32_t cpu; /* -1 in a per-thread trace */
	uint32_t reserved;
};

struct perfdata_auxtrace_error {
	struct perf_event_header header;
	uint32_t type, code;
	int32_t cpu, pid, tid;
	uint32_t format; /* 0: the message starts where @time is */
	uint64_t ip;
	uint64_t time;
};

#define PERFDATA_EVENT_UPDATE_NAME 2

struct perfdata_event_update {
	struct perf_event_header header;
	uint64_t type;
	uint64_t id;
	char data[];
};

/* Before Linux 5.10 the record ended after @time_zero. */
struct perfdata_time_conv {
	struct perf_event_header header;
	uint64_t time_shift;
	uint64_t time_mult;
	uint64_t time_zero;
	/* Without cap_user_time_short: the TSC that this applies from. */
	uint64_t time_cycles;
	uint64_t time_mask;
	uint8_t cap_user_time_zero;
	uint8_t cap_user_time_short;
	uint8_t reserved[6];
};

#define PERFDATA_TIME_CONV_OLD_SIZE 32

struct perfdata_feature_record {
	struct perf_event_header header;
	uint64_t feature;
	char data[];
};

struct perfdata_compressed2 {
	struct perf_event_header header;
	uint64_t size; /* of @data without its padding */
	char data[];
};

/* PERFDATA_FEAT_CLOCK_DATA: one instant on the wall clock and the file's. */
struct perfdata_clock_data {
	uint32_t version; /* 1 */
	uint32_t clockid;
	uint64_t wall_ns;
	uint64_t time;
};

#endif /* HWCLOCK_PERFDATA_FORMAT_H */
